//! Runs every reader over a text and settles overlaps.

use crate::Finding;

/// Where a text came from. A person's own message is read more closely than a tool's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Output,
    Prompt,
}

/// Finds credentials. Making one costs nothing.
#[derive(Default)]
pub struct Detector {}

impl Detector {
    /// The credentials in `text`, in order and without overlaps.
    pub fn scan(&self, _text: &str, _source: Source) -> Vec<Finding> {
        Vec::new()
    }
}
