//! Runs the checks on configuration files and manifests, each read as a flat list of keys and values.

mod parse;

use std::collections::HashSet;
use std::ops::Range;

pub use parse::parse;

use crate::files::Kinds;
use crate::finding::{Hit, line_around};
use crate::tables::{ENTRY_CHECKS, EntryCheck, Text};

/// How many entries away a key may stand and still be beside another.
const NEIGHBOURS: usize = 12;

pub struct Entry {
    /// The names that lead to it, in lower case and joined by dots. A list adds none.
    pub key: String,
    pub value: String,
    pub span: Range<usize>,
    /// The same for the members of one table.
    pub table: usize,
}

impl Entry {
    /// Whether the key ends as one of the patterns does.
    pub fn has_key(&self, patterns: Text) -> bool {
        let mut tails = std::iter::successors(Some(self.key.as_str()), |key| Some(key.split_once('.')?.1));
        tails.any(|tail| patterns.fits(tail))
    }

    /// The value as shell text, which in a Dockerfile follows `RUN`.
    pub fn script(&self) -> &str {
        self.value.strip_prefix("RUN ").unwrap_or(&self.value)
    }

    /// Where the line at `offset` of the value, or of a part of it, stands in the file.
    pub fn locate(&self, text: &str, value: &str, offset: usize) -> usize {
        let line = value.as_bytes()[line_around(value.as_bytes(), offset)].trim_ascii();
        self.span.start + memchr::memmem::find(&text.as_bytes()[self.span.clone()], line).unwrap_or(0)
    }
}

fn checks_for(kinds: &Kinds) -> impl Iterator<Item = &'static EntryCheck> {
    ENTRY_CHECKS.iter().filter(|check| check.files.words().any(|kind| kinds.has(kind)))
}

/// The entries that a check is about, each with the offset of the match in its value.
fn matches<'e>(check: &EntryCheck, entries: &'e [Entry]) -> Vec<(&'e Entry, usize)> {
    let mut keyed: Vec<_> = entries.iter().enumerate().filter(|(_, entry)| entry.has_key(check.keys)).collect();
    if check.last {
        keyed.drain(..keyed.len().saturating_sub(1));
    }
    let found = keyed.into_iter().filter_map(|(number, entry)| {
        let offset =
            if check.pattern.is_empty() { 0 } else { check.pattern.regex()?.find(entry.value.as_bytes())?.start() };
        let near = entries.iter().take(number + NEIGHBOURS).skip(number.saturating_sub(NEIGHBOURS));
        let mut beside = near.filter(|other| other.table == entry.table);
        let excused = check.unless.is_in(&entry.value)
            || beside.clone().any(|other| other.has_key(check.unless_beside))
            || !beside.any(|other| check.with.admits(&other.value));
        (check.source.fits(&entry.value) && !excused).then_some((entry, offset))
    });
    let found: Vec<_> = found.collect();
    let holds = |entry: &Entry| check.in_file.is_in(format!("{}={}", entry.key, entry.value));
    if found.is_empty() || check.in_file.is_empty() || entries.iter().any(holds) { found } else { Vec::new() }
}

pub fn check(kinds: &Kinds, text: &str, entries: &[Entry]) -> Vec<Hit> {
    let mut hits = Vec::new();
    for check in checks_for(kinds).filter(|check| !check.removed) {
        for (entry, offset) in matches(check, entries) {
            let line = entry.value.as_bytes()[line_around(entry.value.as_bytes(), offset)].trim_ascii();
            let at = entry.locate(text, &entry.value, offset);
            hits.push(Hit::new(check.rule, at, entry.span.clone(), (&entry.key, line)));
        }
    }
    hits
}

/// The safeguards of `before` that `after` lacks. Each is placed at `at`, where the edit begins.
pub fn removed(kinds: &Kinds, before: &[Entry], after: &[Entry], at: usize) -> Vec<Hit> {
    let mut hits: Vec<Hit> = Vec::new();
    for check in checks_for(kinds).filter(|check| check.removed) {
        let left: HashSet<_> = matches(check, after).into_iter().map(|(entry, _)| (&entry.key, &entry.value)).collect();
        let had = matches(check, before);
        let gone = had.iter().map(|(entry, _)| (&entry.key, &entry.value)).find(|entry| !left.contains(entry));
        if let Some(gone) = gone.filter(|_| !check.replaceable || left.is_empty()) {
            hits.push(Hit::new(check.rule, at, at..at, gone));
        }
    }
    hits.dedup_by_key(|hit| hit.rule);
    hits
}
