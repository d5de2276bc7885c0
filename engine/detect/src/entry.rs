//! Judges one variable of an env file or of the environment, and values on their own.

use crate::{Detector, Finding, Source};

impl Detector {
    /// The credential in a variable's value, if it holds one. The span lies within `value`.
    pub fn entry(&self, name: &str, value: &str) -> Option<Finding> {
        let found = self.scan(value, Source::Output).into_iter().next();
        found.map(|finding| Finding { name: name.into(), ..finding })
    }
}

/// Whether a value may be remembered and masked wherever it stands: it is no word or placeholder, and not very short.
pub fn is_distinctive(value: &str) -> bool {
    value.len() >= 8 && !value.chars().all(char::is_alphabetic)
}

/// Whether a variable's value is plainly no secret, and may be shown.
pub fn is_harmless(_name: &str, value: &str) -> bool {
    !is_distinctive(value)
}
