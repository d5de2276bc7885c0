//! Reads a user's own message, and turns what it carries into records.
//!
//! `tokens` splits it into words, `grammar` says which words belong together, `score` picks the credentials, and
//! `naming` says whose they are.

mod filing;
mod grammar;
mod naming;
mod outline;
mod output;
mod plain;
mod record;
mod score;
mod tokens;

pub use outline::Outline;
pub(crate) use output::read_sentence;
pub use record::{Credential, Field, Message};
pub(crate) use score::{overlaps, read_prompt};

use crate::{Detector, Source};

impl Detector {
    /// The credentials in a user's message. `project` is the name of the project's folder.
    pub fn message(&self, text: &str, project: &str) -> Message {
        let found = self.scan(text, Source::Prompt);
        let words = tokens::split(text, 0..text.len());
        let mut candidates = score::candidates(text, &words, &found);
        candidates.retain(|candidate| !Self::is_public_key(&text[candidate.span.clone()]));
        Message { credentials: filing::file(text, &words, &found, project), candidates }
    }
}
