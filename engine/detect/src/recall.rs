//! Remembers the values that a stream has shown, since their label may be long gone when they come again.

use std::cmp::Reverse;
use std::collections::VecDeque;

use matcher::{Case, Keywords};

use crate::marker::Named;
use crate::{Secret, is_distinctive};

/// How many values are remembered. The oldest makes way.
const MOST: usize = 512;
/// A longer value has a form that gives it away each time.
const LONGEST: usize = 512;

#[derive(Default)]
pub struct Recall {
    values: VecDeque<(Secret, String)>,
    table: Option<Keywords>,
}

impl Recall {
    /// Adds the places of earlier values to what was `found` in `text`, and remembers the new ones.
    pub fn complete(&mut self, text: &str, mut found: Vec<Named>) -> Vec<Named> {
        let mut again = Vec::new();
        if let Some(table) = &self.table {
            table.find(text.as_bytes(), |index, span| {
                again.push(Named { span, name: self.values[index as usize].1.clone() })
            });
        }
        let mut has_grown = false;
        for Named { span, name } in found.iter().filter(|secret| secret.span.len() <= LONGEST) {
            let value = &text[span.clone()];
            if self.values.iter().all(|(known, _)| known.expose() != value) && is_distinctive(value) {
                self.values.truncate(MOST - 1);
                self.values.push_front((Secret::new(value), name.clone()));
                has_grown = true;
            }
        }
        if has_grown {
            let words = self.values.iter().zip(0..).map(|((value, _), index)| (value.expose(), Case::Exact, index));
            self.table = Keywords::with_cases(words).ok();
        }
        found.append(&mut again);
        found.sort_by_key(|secret| (secret.span.start, Reverse(secret.span.end)));
        found.dedup_by(|later, kept| {
            let overlaps = later.span.start < kept.span.end;
            if overlaps {
                kept.span.end = kept.span.end.max(later.span.end);
            }
            overlaps
        });
        found
    }
}
