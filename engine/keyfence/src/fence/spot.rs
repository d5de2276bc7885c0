//! Finds the secrets in a text: the values that are known, and new ones that the rules detect.

use std::ops::Range;

use detect::known::Hit;
use detect::{Confidence, Finding, Located, Secret, Source, View};
use vault::{Entry, Standing, Watch};

use super::Fence;

/// The narrowest that the lines of a private key are wrapped.
pub const KEY_LINE: usize = 64;

pub struct Spot {
    pub span: Range<usize>,
    pub what: What,
}

pub enum What {
    Known(Entry),
    New(Finding, Secret),
}

impl Spot {
    /// Whether it is new, and more than the doctor's canary.
    pub fn is_worth_keeping(&self) -> bool {
        matches!(&self.what, What::New(finding, _) if finding.rule != "keyfence-canary")
    }

    /// Whether it is known or in a provider's format, and does not rest on its context alone.
    pub fn is_certain(&self) -> bool {
        !matches!(&self.what, What::New(finding, _) if finding.confidence < Confidence::Certain)
    }
}

impl Located for Spot {
    fn span(&mut self) -> &mut Range<usize> {
        &mut self.span
    }
}

impl Fence {
    /// The secrets in a tool's input or output, in order and without overlaps. `least` is the least watched to count.
    pub fn spot(&self, text: &str, least: Watch) -> Vec<Spot> {
        let detected = self.detector.scan(text, Source::Output).into_iter();
        let detected = detected.filter_map(|finding| self.recognise(finding, text));
        let mut spots = self.spot_known(text, least).into_iter().chain(detected).collect();
        join_overlaps(&mut spots, |spot: &mut Spot| &mut spot.span);
        spots
    }

    pub fn spot_known(&self, text: &str, least: Watch) -> Vec<Spot> {
        let spot = |hit: Hit| {
            let entry = self.known.entry(hit.id).filter(|entry| entry.is_secret() && entry.watch >= least)?;
            Some(Spot { span: hit.span, what: What::Known(entry) })
        };
        known_hits(text, |text| self.known.find(text)).into_iter().filter_map(spot).collect()
    }

    /// A finding as a known value or a new one. `None` if the user has allowed it.
    pub fn recognise(&self, finding: Finding, text: &str) -> Option<Spot> {
        let (span, value) = (finding.span.clone(), finding.value(text));
        match self.known.of_value(&value) {
            Some(entry) if entry.standing == Standing::Allowed => None,
            Some(entry) if entry.is_secret() => Some(Spot { span, what: What::Known(entry) }),
            _ => Some(Spot { span, what: What::New(finding, value) }),
        }
    }
}

/// What an index finds in a text, through its colour codes.
pub fn known_hits(text: &str, find: impl FnOnce(&str) -> Vec<Hit>) -> Vec<Hit> {
    let view = View::without_colour(text);
    let mut hits = find(view.as_ref().map_or(text, View::text));
    for hit in &mut hits {
        hit.span = view.as_ref().map_or(hit.span.clone(), |view| view.original(hit.span.clone()));
    }
    // The lines of one private key are one secret. Told apart, an edit could put them back in the wrong order.
    let mut last_line = 0..0;
    hits.dedup_by(|later, kept| {
        let gap = text.get(kept.span.end..later.span.start).unwrap_or_default();
        let before = if last_line.end == kept.span.end { last_line.clone() } else { kept.span.clone() };
        let goes_on = later.id == kept.id && gap.contains('\n') && gap.trim().is_empty();
        let is_wrapped = before.len() >= KEY_LINE.max(later.span.len());
        let joins = goes_on && is_wrapped && text[before] != text[later.span.clone()];
        if joins {
            (kept.span.end, last_line) = (later.span.end, later.span.clone());
        }
        joins
    });
    hits
}

/// Orders the items and joins those that overlap. The longer of two stands for both, and of equals the earlier.
pub fn join_overlaps<T>(items: &mut Vec<T>, span: impl Fn(&mut T) -> &mut Range<usize>) {
    let mut keyed: Vec<_> = items.drain(..).map(|mut item| (span(&mut item).start, item)).collect();
    keyed.sort_by_key(|(start, _)| *start);
    items.extend(keyed.into_iter().map(|(_, item)| item));
    items.dedup_by(|later, kept| {
        let (first, second) = (span(kept).clone(), span(later).clone());
        if second.start >= first.end {
            return false;
        }
        if second.len() > first.len() {
            std::mem::swap(later, kept);
        }
        *span(kept) = first.start..first.end.max(second.end);
        true
    });
}
