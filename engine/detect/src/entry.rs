//! Judges one variable of an env file or of the environment, and values on their own.

use crate::context::label::{Label, Strength, is_working_directory, variable_name};
use crate::context::shape::{self, Shape};
use crate::context::words::Class;
use crate::context::{Form, Url, Value};
use crate::{Detector, Finding, Source};

/// In an env file these name a secret, though in code they are too common to be labels.
const KEY_MATERIAL_WORDS: &[&str] = &["salt", "pepper", "mnemonic", "enc"];
/// These name what is random and yet meant to be seen.
const OPEN_WORDS: &[&str] = &[
    "id",
    "ids",
    "sid",
    "public",
    "publishable",
    "anon",
    "site",
    "name",
    "bucket",
    "project",
    "ref",
    "version",
    "hash",
];

impl Detector {
    /// The credential in a variable's value, if it holds one. The span lies within `value`, and the finding has the
    /// variable's name if it is all of it.
    pub fn entry(&self, name: &str, value: &str) -> Option<Finding> {
        if is_working_directory(name, value) {
            return None;
        }
        let label = Label::of(name);
        let whole = Value::new(value, 0..value.len(), Form::Quoted);
        // The name stands before the value so that formats which need a label are recognised.
        let line = format!("{name}={value}");
        let lead = name.len() + 1;
        let mut found = self.scan(&line, Source::Output).into_iter().filter(|finding| finding.span.start >= lead);
        let found =
            found.next().map(|finding| Finding { span: finding.span.start - lead..finding.span.end - lead, ..finding });
        let labelled = label.filter(|&label| whole.fits(label) || is_spaced_password(label, value));
        let mut finding = match (found, labelled) {
            (Some(finding), _) if finding.service.is_some() || labelled.is_none() || finding.span == whole.span => {
                finding
            }
            (_, Some(label)) if !Self::is_public_key(value) => whole.finding(label.rule(), label.role, name),
            (found, _) => found?,
        };
        if finding.span == whole.span {
            finding.name = variable_name(name, finding.role);
        }
        Some(finding)
    }

    /// The same for an env file, which is where secrets are kept: there a random value needs no label.
    pub fn env_file_entry(&self, name: &str, value: &str) -> Option<Finding> {
        self.entry(name, value).or_else(|| {
            let name_has = |words: &[&str]| {
                name.split(['_', '.', '-']).any(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word)))
            };
            let is_random = || self.scan(value, Source::Prompt).iter().any(|found| found.span.len() == value.len());
            let is_secret =
                !name_has(OPEN_WORDS) && is_distinctive(value) && (name_has(KEY_MATERIAL_WORDS) || is_random());
            is_secret
                .then(|| Value::new(value, 0..value.len(), Form::Quoted).finding("env-file", crate::Role::Token, name))
        })
    }
}

/// A variable's value has known ends, so a password in one may hold spaces.
fn is_spaced_password(label: Label, value: &str) -> bool {
    label.strength == Strength::Password
        && value.len() >= 8
        && Shape::of(value) == Shape::Text
        && !shape::is_technical(value)
        && !value.contains("$(")
}

/// Whether a name says that its value is a credential.
pub fn is_label(name: &str) -> bool {
    Label::of(name).is_some()
}

/// Whether a name says that its value is a password, which may be a plain word.
pub fn is_password_name(name: &str) -> bool {
    Label::of(name).is_some_and(|label| label.role == crate::Role::Password)
}

/// Whether a name says nothing of whose credential it is: `PASSWORD`, `API_KEY`, `SECRET_2`, or a provisional one.
pub fn is_generic_name(name: &str) -> bool {
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_').to_ascii_lowercase();
    let word = stem.strip_prefix("api_").unwrap_or(&stem);
    name.starts_with("KF_") || Class::of(word).is(Class::LABEL) && !word.contains('_')
}

/// Whether a value may be remembered and masked wherever it stands: it is no word or placeholder, and not very short.
pub fn is_distinctive(value: &str) -> bool {
    match Shape::of(value) {
        Shape::Placeholder | Shape::Word => false,
        Shape::Number => value.len() >= 12,
        Shape::Identifier => {
            value.len() >= 12 && (!shape::is_technical(value) || value.matches(char::is_numeric).count() >= 12)
        }
        Shape::Scrambled | Shape::Decorated => value.len() >= 6,
        Shape::Chosen | Shape::Phrase | Shape::Random | Shape::Serial | Shape::Digest => value.len() >= 7,
        Shape::Reference | Shape::Text => {
            pieces(value).any(is_doubtful)
                || has_login(value)
                || (value.len() >= 16 && value.contains(' ') && !shape::is_technical(value))
        }
    }
}

/// Whether a variable's value is plainly no secret, and may be shown.
pub fn is_harmless(name: &str, value: &str) -> bool {
    if Label::of(name).is_some() {
        let is_variable = value.starts_with('$') && Shape::of(value) == Shape::Reference && !value.contains(":-");
        return value.is_empty() || is_variable || ["true", "false"].contains(&value.to_ascii_lowercase().as_str());
    }
    !has_login(value)
        && !is_doubtful(value)
        && !pieces(value).any(is_doubtful)
        && Detector::default().entry(name, value).is_none()
}

fn has_login(value: &str) -> bool {
    value.match_indices("://").any(|(at, _)| Url::around(value, at).password.is_some())
}

fn pieces(value: &str) -> impl Iterator<Item = &str> {
    value.split(|character: char| character.is_whitespace() || "/:=&?,;@\"'".contains(character))
}

fn is_doubtful(piece: &str) -> bool {
    let shape = Shape::of(piece);
    piece.len() >= 8
        && (shape.is_opaque()
            || shape == Shape::Digest
            || (shape.is_made_up() && (shape != Shape::Chosen || !shape::is_technical(piece))))
}
