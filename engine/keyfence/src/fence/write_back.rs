//! Turns the markers in an edit back into values, for the file that the edit is made to.

use std::ops::Range;
use std::path::Path;

use detect::Secret;
use detect::marker::{marker, markers, splice};
use detect::restore::{Elsewhere, Original, RestoreError};
use policy::Verdict;
use vault::{EnvFile, Standing, TextFile, git};

use super::sources::is_env_file;
use super::{Fence, Masker};

/// The text that an edit replaces, or none for the whole file; and its new text.
pub type Replacement = (Option<String>, String);

impl Fence {
    /// The edit with its values restored, or why it must not be made. `None` if it holds no marker to restore.
    pub fn write_back(&self, path: &Path, old: Option<&str>, new: &str) -> Result<Option<Replacement>, Verdict> {
        let has_markers = markers(old.unwrap_or_default()).chain(markers(new)).next().is_some();
        let text = match TextFile::read_or_new(path) {
            _ if !has_markers && old.is_none() => return Ok(None),
            Err(_) if !has_markers => return Ok(None),
            read => read,
        };
        let text = text.map_err(|error| {
            Verdict::deny("write-back", format!("Its markers cannot be restored: {error}."), "Edit around the markers.")
        })?;
        // The host matches and writes an edit with plain line feeds.
        let text = cell_sources(path, &text.text).unwrap_or_else(|| text.text.replace("\r\n", "\n"));
        let secrets = Masker::new(self).find(&text);
        let is_newcomer = |name: &str| {
            !secrets.iter().any(|held| held.name == name) && !old.unwrap_or_default().contains(&marker(name))
        };
        let newcomer = |name: &str| is_newcomer(name).then(|| self.writable(path, name)).flatten();
        let quoted = EnvFile::with_values(new, |value| filled(value.expose(), newcomer));
        match (Original { text: &text, secrets: &secrets }).restore(old, &quoted, |name| self.elsewhere(path, name)) {
            Ok(restored) => Ok((restored.0.as_deref() != old || restored.1 != new).then_some(restored)),
            Err(error) => Err(refusal(&error)),
        }
    }

    /// Whether this project's captured values may be written to a file.
    pub fn takes_values(&self, path: &Path) -> bool {
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.into());
        let is_inside = [path, &real].iter().all(|path| self.is_in_project(path));
        is_inside && is_env_file(path) && git::ignores(&real) == Some(true)
    }

    fn is_in_project(&self, path: &Path) -> bool {
        let is_plain = !path.components().any(|part| part == std::path::Component::ParentDir);
        is_plain
            && (path.starts_with(&self.project)
                || dunce::canonicalize(&self.project).is_ok_and(|real| path.starts_with(real)))
    }

    fn writable(&self, path: &Path, name: &str) -> Option<Secret> {
        let entry = self.known.named(name).filter(|entry| entry.is_secret() && entry.standing == Standing::Own)?;
        self.takes_values(path).then(|| self.value_of(&entry).ok()?).flatten()
    }

    /// Outside a whole assignment nothing tells how to quote a value, so only one that needs no quotes is written.
    fn elsewhere(&self, path: &Path, name: &str) -> Elsewhere {
        match self.writable(path, name) {
            Some(value) if !EnvFile::needs_quotes(&value) => Elsewhere::Writable(value),
            _ if self.known.named(name).is_some_and(|entry| entry.is_secret()) => Elsewhere::Forbidden,
            _ => Elsewhere::Unknown,
        }
    }
}

/// `text` with a value for each of its markers. `None` if it has none, or one has no value.
pub fn filled(text: &str, value_of: impl Fn(&str) -> Option<Secret>) -> Option<Secret> {
    let spelt = |span: &Range<usize>, value: Secret| {
        let is_in_login = text[..span.start].rsplit_once("://").is_some_and(|(_, login)| !login.contains(['/', '@']));
        // A password that comes from a URL is encoded already.
        let ends_it_early = value.expose().contains(['/', '@', '#', '?', ' ']);
        match is_in_login && ends_it_early && text[span.end..].starts_with('@') {
            true => Secret::new(
                url::form_urlencoded::byte_serialize(value.expose().as_bytes()).collect::<String>().replace('+', "%20"),
            ),
            false => value,
        }
    };
    let values = markers(text).map(|found| Some((spelt(&found.span, value_of(&found.name)?), found.span)));
    let values = values.collect::<Option<Vec<_>>>().filter(|values| !values.is_empty())?;
    Some(Secret::new(splice(text, values.iter().map(|(value, span)| (span.clone(), value.expose())))))
}

/// A notebook is edited by its cells' text, not by the JSON that stores it.
fn cell_sources(path: &Path, text: &str) -> Option<String> {
    use serde_json::Value;
    path.extension().filter(|extension| *extension == "ipynb")?;
    let notebook: Value = serde_json::from_str(text).ok()?;
    let source = |cell: &Value| match &cell["source"] {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        whole => whole.as_str().unwrap_or_default().to_owned(),
    };
    Some(notebook["cells"].as_array()?.iter().map(source).collect::<Vec<String>>().join("\n"))
}

fn refusal(error: &RestoreError) -> Verdict {
    let instead = match error {
        RestoreError::Spreads(name) => format!(
            "In code, read {name} from the environment; in prose, write ${name}. `keyfence env set .env {name}='⟨{name}⟩'` stores it in an \
             env file that git ignores."
        ),
        RestoreError::Overwrites(_) => "Read the file again, and keep the markers that it shows.".to_owned(),
        RestoreError::Misplaced(_) => {
            "Read the file again, since names can change. To exchange values, use Edit.".to_owned()
        }
        RestoreError::Splits(_) => "Match more of the line, with any marker whole.".to_owned(),
    };
    Verdict::deny("write-back", format!("T{}.", &error.to_string()[1..]), instead)
}
