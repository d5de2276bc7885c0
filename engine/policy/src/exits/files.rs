//! What may be written to which file.

use std::cell::LazyCell;
use std::path::Path;

use detect::marker::markers;
use shell::pattern;

use super::Guard;
use crate::mark::{Data, Mark, Origin};
use crate::vocabulary::{SOURCE_FILES, TEST_PATHS};
use crate::{Change, Copied, FileWrite, GitStatus, Place, Variable, Verdict, paths, stores};

impl Guard<'_> {
    /// A command changes a file on this machine, putting `data` into it.
    pub fn write(&mut self, write: FileWrite, data: &Data) {
        let (path, change) = (&write.path, write.change);
        self.guard_change(path, change);
        self.guard_system_file(path, change);
        self.guard_settings_from_shell(path, change, &data.text);
        if change != Change::Remove {
            self.keep_values(path, change, &data.text);
            // What git would take already is no more exposed under another name.
            let is_exposed = LazyCell::new(|| {
                write.from.as_ref().is_some_and(|from| self.world.git_status(from) == GitStatus::Taken)
            });
            let is_exposed = data.marks.iter().any(Mark::is_secret) && *is_exposed && !stores::is_template(path);
            let mut content = self.store(path, data, is_exposed);
            if change != Change::Replace {
                let mut whole = self.written.remove(path).unwrap_or_else(|| self.read(path));
                whole.append(&content);
                content = whole;
            } else if !content.marks.iter().any(Mark::is_secret) {
                self.forget_copy(Place::File(path.clone()));
            }
            self.written.insert(path.clone(), content);
        }
        if path.ends_with(".gitignore") || path.ends_with("info/exclude") {
            self.ignores_less |= change != Change::Append;
            self.newly_ignored.extend(data.text.lines().map(|line| line.trim().trim_matches('/').to_owned()));
        }
        self.judgement.writes.push(write);
    }

    /// Judges `data` as new content of `path`, and gives it back with marks for the secrets in its text.
    pub fn store(&mut self, path: &Path, data: &Data, is_exposed: bool) -> Data {
        let world = self.world;
        let before = LazyCell::new(|| world.read(path).unwrap_or_default());
        let mut content = data.clone();
        content.mark(&self.typed_except(&data.text, |value| before.contains(value)));
        let real = LazyCell::new(|| world.link_target(path).unwrap_or_else(|| path.to_owned()));
        for mark in content.marks.iter().filter(|mark| mark.is_secret()) {
            let is_excused = match mark.origin {
                Origin::Suspect(_) => true,
                Origin::Typed { known: false, .. } => {
                    !self.config.egress.block_new_secrets_in_tracked_files
                        || (mark.doubtful && TEST_PATHS.fit(&paths::folded(path)))
                }
                _ => false,
            };
            if !is_excused && !is_exposed {
                self.place(mark, &real);
            }
        }
        content
    }

    /// Whether this action has told git to ignore `file`, a path from the top of the tree.
    pub fn is_newly_ignored(&self, file: &str) -> bool {
        let fits = |ignored: &String| {
            pattern::matches(ignored, file) || file.split('/').any(|name| pattern::matches(ignored, name))
        };
        self.newly_ignored.iter().any(fits)
    }

    fn place(&mut self, mark: &Mark, path: &Path) {
        let (name, shown) = (paths::file_name(path), self.shortened(path));
        let store = self.store_at(path);

        let reason = |what: &str| format!("This would put {} into {shown}, {what}.", mark.describe());
        let by_reference = "Keep the value in an env file that git ignores, and have this file read it by name.";
        if shown.starts_with('$') && store.is_none() {
            self.tighten(Verdict::ask(
                "exit-file",
                reason("a path that cannot be told from the command"),
                "Write the path out.",
            ));
        } else if stores::is_template(path) {
            self.object(
                mark,
                "exit-file",
                reason("an example that is meant to be shared"),
                "Leave the values empty: `sed 's/=.*/=/' .env` does that.",
            );
        } else if !self.is_newly_ignored(&shown) && self.world.git_status(path) == GitStatus::Taken {
            let ignore_it = format!("Have git ignore it first: `echo '{name}' >> .gitignore`.");
            self.object(
                mark,
                "exit-file",
                reason("which git does not ignore"),
                if store.is_some() { &ignore_it } else { by_reference },
            );
        } else if store.is_none() && SOURCE_FILES.fit(&name) {
            self.object(mark, "exit-file", reason("a source file"), by_reference);
        }
        if store.is_none_or(|store| store.doubtful) {
            self.note_copy(Place::File(path.to_owned()), mark);
        }
    }

    pub fn note_copy(&mut self, place: Place, mark: &Mark) {
        let of = match &mark.origin {
            _ if mark.doubtful || !mark.is_secret() => return,
            Origin::Named(name) | Origin::Typed { name, .. } | Origin::Copy(name) => name.to_string(),
            _ => mark.describe(),
        };
        self.judgement.copies.push(Copied { place, of });
    }

    pub fn forget_copy(&mut self, place: Place) {
        if self.world.copy_in(&place).is_some_and(|of| !of.is_empty()) {
            self.judgement.copies.push(Copied { place, of: String::new() });
        }
    }

    /// A shell writes a marker as the text that it is, which would take the place of the value.
    fn keep_values(&mut self, path: &Path, change: Change, text: &str) {
        let world = self.world;
        let held = LazyCell::new(|| world.read(path).map(|before| world.secrets_in(&before)).unwrap_or_default());
        let is_env_file = LazyCell::new(|| stores::find(path).is_some_and(|store| store.env));
        let is_known = |name: &str| matches!(world.variable(name), Variable::Secret(_));
        let endangers = |name: &String| match change {
            Change::Append => *is_env_file && is_known(name),
            _ => {
                held.iter().any(|secret| name.starts_with(&secret.name))
                    || (is_known(name) && (*is_env_file || !held.is_empty()))
            }
        };
        let Some(name) = markers(text).map(|marker| marker.name.to_string()).find(endangers) else { return };
        let shown = self.shortened(path);
        let instead = match *is_env_file {
            true => format!("Run `keyfence env set {shown} {name}='⟨{name}⟩'`, or write \"${name}\" in the command."),
            false => {
                "Make the change with the Edit or Write tool, which turns the marker back into the value.".to_owned()
            }
        };
        let reason = format!("The shell would write ⟨{name}⟩ into {shown} as plain text, where the value belongs.");
        self.tighten(Verdict::deny("marker-over-secret", reason, instead));
    }
}
