//! Finds the other places of a value that was given away by its surroundings in only one.

use std::collections::HashMap;

use matcher::Keywords;

use crate::{Confidence, Finding, is_distinctive};

/// Values are searched by their ends, since many share a prefix.
const TAIL: usize = 6;

pub fn repeats(text: &str, found: &[Finding]) -> Vec<Finding> {
    let mut by_value = HashMap::new();
    for finding in found.iter().filter(|finding| finding.confidence < Confidence::Certain && finding.span.len() >= TAIL)
    {
        by_value.entry(&text[finding.span.clone()]).or_insert(finding);
    }
    let values: Vec<_> = by_value.into_iter().filter(|(value, _)| is_distinctive(value)).collect();
    if values.is_empty() {
        return Vec::new();
    }
    let tails = values.iter().map(|(value, _)| &value.as_bytes()[value.len() - TAIL..]);
    let mut repeats = Vec::new();
    if let Ok(keywords) = Keywords::new(tails.zip(0..)) {
        keywords.find(text.as_bytes(), |index, tail| {
            let (value, first) = values[index as usize];
            if tail.end != first.span.end && text.as_bytes()[..tail.end].ends_with(value.as_bytes()) {
                repeats.push(Finding { span: tail.end - value.len()..tail.end, ..first.clone() });
            }
        });
    }
    repeats
}
