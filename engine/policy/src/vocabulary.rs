//! The guard's word lists, from config/guard-words.toml.

use shell::pattern;

/// Words or patterns, parted by single spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words(pub &'static str);

include!(concat!(env!("OUT_DIR"), "/vocabulary.rs"));

impl Words {
    pub fn iter(self) -> impl Iterator<Item = &'static str> + Clone {
        self.0.split(' ').filter(|word| !word.is_empty())
    }

    pub fn has(self, word: &str) -> bool {
        self.iter().any(|listed| listed == word)
    }

    /// Whether `text`, in any case, fits one of the patterns.
    pub fn fit(self, text: &str) -> bool {
        /// No pattern is meant for a longer text, and each would cost its length.
        const LONGEST: usize = 4096;
        text.len() <= LONGEST && {
            let text = text.to_ascii_lowercase();
            self.iter().any(|listed| pattern::matches(listed, &text))
        }
    }
}

/// Whether a variable's name says that its value is a secret.
pub fn names_secret(name: &str) -> bool {
    SECRET_NAMES.fit(name) && !HARMLESS_NAMES.fit(name)
}
