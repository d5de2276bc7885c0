//! Finds the other places of a value that was given away by its surroundings in only one.

use std::collections::{BTreeSet, HashMap};

use matcher::{Case, Keywords};

use super::shape::Shape;
use crate::{Confidence, Finding, is_distinctive};

/// Values are searched by their ends, since many share a prefix.
const TAIL: usize = 3;
const SHORTEST: usize = 6;
/// From this many repeats on, a value is a common word of its text.
const COMMON: usize = 8;

pub fn repeats(text: &str, found: &[Finding]) -> Vec<Finding> {
    let mut by_value = HashMap::new();
    for finding in
        found.iter().filter(|finding| finding.confidence < Confidence::Certain && finding.span.len() >= SHORTEST)
    {
        by_value.entry(&text[finding.span.clone()]).or_insert(finding);
    }
    by_value.retain(|value, _| is_distinctive(value));
    if by_value.is_empty() {
        return Vec::new();
    }
    // Any number of values with one end and one length cost a single look-up.
    let ends: BTreeSet<_> =
        by_value.keys().map(|value| (&value.as_bytes()[value.len() - TAIL..], value.len() as u32)).collect();
    let mut repeats: Vec<Finding> = Vec::new();
    if let Ok(keywords) = Keywords::with_cases(ends.into_iter().map(|(tail, len)| (tail, Case::Exact, len))) {
        keywords.find(text.as_bytes(), |len, tail| {
            let span = tail.end.saturating_sub(len as usize)..tail.end;
            let first = text.get(span.clone()).and_then(|value| by_value.get(value));
            repeats.extend(first.filter(|first| first.span != span).map(|&first| Finding { span, ..first.clone() }));
        });
    }
    let mut counts = HashMap::new();
    repeats.iter().for_each(|repeat| *counts.entry(&text[repeat.span.clone()]).or_insert(0) += 1);
    counts.retain(|value, count| *count > COMMON && may_be_code(value));
    repeats.retain(|repeat| !counts.contains_key(&text[repeat.span.clone()]));
    repeats
}

/// A scrap of code that was taken for a value comes up again and again, and one mistake would become hundreds.
fn may_be_code(value: &str) -> bool {
    !Shape::of(value).is_opaque() && value.matches(['(', ')', '[', ']', '{', '}', ',', '\\']).count() > 1
}
