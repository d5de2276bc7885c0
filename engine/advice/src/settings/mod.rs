//! Runs the checks on configuration files and manifests, each read as a flat list of keys and values.

mod parse;

use std::collections::HashSet;
use std::ops::Range;

pub use parse::parse;

use crate::files::Kinds;
use crate::finding::{Hit, hash, line_around};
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

fn checks_for(kinds: &Kinds) -> impl Iterator<Item = (usize, &'static EntryCheck)> {
    ENTRY_CHECKS.iter().enumerate().filter(|(_, check)| check.files.words().any(|kind| kinds.has(kind)))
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
    for (_, check) in checks_for(kinds).filter(|(_, check)| !check.removed) {
        // The steps of a workflow often repeat one another.
        let mut seen = HashSet::new();
        for (entry, offset) in
            matches(check, entries).into_iter().filter(|(entry, _)| seen.insert((&entry.key, &entry.value)))
        {
            let line = entry.value.as_bytes()[line_around(entry.value.as_bytes(), offset)].trim_ascii();
            let at = entry.locate(text, &entry.value, offset);
            hits.push(Hit::new(check.rule, at, entry.span.clone(), (&entry.key, line)));
        }
    }
    hits
}

/// The number of the check that would miss a setting, and the setting's hash.
pub type Safeguard = (usize, u64);

pub fn safeguards(kinds: &Kinds, entries: &[Entry]) -> Vec<Safeguard> {
    let checks = checks_for(kinds).filter(|(_, check)| check.removed);
    let found = checks.flat_map(|(number, check)| {
        matches(check, entries).into_iter().map(move |(entry, _)| (number, hash((&entry.key, &entry.value))))
    });
    found.collect()
}

/// A hit at `at` for each rule whose safeguard is in `before` and not in `after`.
pub fn removed(before: &[Safeguard], after: &[Safeguard], at: usize) -> Vec<Hit> {
    let (left, kinds_left): (HashSet<&Safeguard>, HashSet<usize>) =
        after.iter().map(|safeguard| (safeguard, safeguard.0)).unzip();
    let gone = before.iter().filter(|safeguard| !left.contains(safeguard)).filter_map(|&(number, setting)| {
        let check = ENTRY_CHECKS.get(number).filter(|check| !(check.replaceable && kinds_left.contains(&number)))?;
        Some(Hit::new(check.rule, at, at..at, setting))
    });
    let mut hits: Vec<_> = gone.collect();
    hits.dedup_by_key(|hit| hit.rule);
    hits
}
