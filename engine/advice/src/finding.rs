//! What a check has found. It holds places and hashes, never the text itself.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::Rule;
use crate::tables::RULES;

/// How much of a line tells one finding from another.
const LINE_REACH: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static Rule,
    /// A file, a program or a tool.
    pub place: String,
    pub line: Option<usize>,
    /// The same for the same risk in the same place, wherever its line moves to.
    pub identity: u64,
}

impl Finding {
    /// `path:line`, or the place alone.
    pub fn location(&self) -> String {
        let place: String = self.place.chars().map(|c| if c.is_control() { '?' } else { c }).collect();
        self.line.map_or_else(|| place.clone(), |line| format!("{place}:{line}"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {} ({})", self.location(), self.rule.risk(), self.rule.fix(), self.rule.id())
    }
}

/// A rule's match in a text.
#[derive(Clone, Debug)]
pub struct Hit {
    pub rule: &'static Rule,
    pub at: usize,
    /// The statement or the setting, on any line of which an ignore comment may stand.
    pub span: Range<usize>,
    pub identity: u64,
}

impl Hit {
    pub fn new(rule: usize, at: usize, span: Range<usize>, evidence: impl Hash) -> Self {
        Self { rule: &RULES[rule], at, span, identity: hash((rule, evidence)) }
    }

    /// A hit that is known by the words of its line.
    pub fn on_line(rule: usize, text: &[u8], at: usize, span: Range<usize>) -> Self {
        let words: Vec<_> = text[line_around(text, at)].iter().filter(|byte| !byte.is_ascii_whitespace()).collect();
        Self::new(rule, at, span, words)
    }
}

/// The line that holds `at`, or as much of it as is near.
pub fn line_around(text: &[u8], at: usize) -> Range<usize> {
    let (from, to) = (at.saturating_sub(LINE_REACH), text.len().min(at + LINE_REACH));
    let start = memchr::memrchr(b'\n', &text[from..at]).map_or(from, |newline| from + newline + 1);
    start..memchr::memchr(b'\n', &text[at..to]).map_or(to, |newline| at + newline)
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Gives each hit its line in `text`, in the order of the text.
pub fn locate(mut hits: Vec<Hit>, place: &str, text: &str) -> Vec<Finding> {
    hits.sort_by_key(|hit| hit.at);
    let (mut line, mut counted) = (1, 0);
    let findings = hits.into_iter().map(|Hit { rule, at, identity, .. }| {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..at]).count();
        counted = at;
        Finding { rule, place: place.to_owned(), line: Some(line), identity: hash((place, identity)) }
    });
    findings.collect()
}
