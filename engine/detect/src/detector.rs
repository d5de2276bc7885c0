//! Runs every reader over a text and settles overlaps.

use std::cmp::Reverse;
use std::ops::Range;

use matcher::{Formats, Keywords, RuleError};

use crate::formats::tables::{FIRST_CUE, FORMATS, KEYWORDS, PRIVATE_KEY};
use crate::formats::{self, Match, Rule};
use crate::{Confidence, Finding, Secret, View, context, encoded};

/// How many encodings deep a credential is looked for.
const MAX_ENCODINGS: usize = 3;

/// Where a text came from. A person's own message is read more closely than a tool's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Output,
    Prompt,
}

/// Finds credentials. Making one with the built-in rules costs nothing.
#[derive(Clone, Default)]
pub struct Detector {
    /// The user's rule files.
    added: Vec<(Formats, Keywords)>,
}

impl Detector {
    /// The built-in rules and those of one rule file.
    pub fn with_rules(rule_file: &str) -> Result<Self, RuleError> {
        let mut detector = Self::default();
        detector.add_rules(rule_file)?;
        Ok(detector)
    }

    /// Adds the rules of a rule file. After an error the detector is as it was.
    pub fn add_rules(&mut self, rule_file: &str) -> Result<(), RuleError> {
        let mut formats = Formats::default();
        let keywords = Keywords::with_cases(formats.add(rule_file)?)?;
        if let Some(rule) = Rule::all(&formats).find(|rule| self.rule(rule.id()).is_some()) {
            return Err(RuleError::Rule { id: rule.id().into(), message: "another rule has this id".into() });
        }
        self.added.push((formats, keywords));
        Ok(())
    }

    /// The format rules, the built-in ones first.
    pub fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        Rule::all(&FORMATS).chain(self.added.iter().flat_map(|(formats, _)| Rule::all(formats)))
    }

    /// The format rule that a finding names. Findings that come from context have none.
    pub fn rule(&self, id: &str) -> Option<Rule<'_>> {
        self.rules().find(|rule| rule.id() == id)
    }

    /// The credentials in `text`, in order and without overlaps.
    pub fn scan(&self, text: &str, source: Source) -> Vec<Finding> {
        self.scan_at_depth(text, source, 0)
    }

    /// Whether a key that is public by design makes up most of `text`.
    pub(crate) fn is_public_key(text: &str) -> bool {
        let mut reader = formats::Reader::new(text, &FORMATS);
        KEYWORDS.find(text.as_bytes(), |id, keyword| {
            if id < PRIVATE_KEY {
                reader.form_at(id, keyword);
            }
        });
        is_public(&(0..text.len()), &secret_and_public(reader.matches).1)
    }

    fn scan_at_depth(&self, text: &str, source: Source, depth: usize) -> Vec<Finding> {
        let Some(view) = View::without_colour(text) else { return self.read(text, source, depth) };
        let found = self.read(view.text(), source, depth).into_iter();
        found.map(|finding| moved(finding, view.text(), text, |span| view.original(span))).collect()
    }

    fn read(&self, text: &str, source: Source, depth: usize) -> Vec<Finding> {
        let mut context = context::Reader::new(text, source);
        let mut reader = formats::Reader::new(text, &FORMATS);
        KEYWORDS.find(text.as_bytes(), |id, keyword| match id {
            FIRST_CUE.. => context.at(id - FIRST_CUE, keyword),
            PRIVATE_KEY => reader.private_key_at(keyword),
            form => reader.form_at(form, keyword),
        });
        let mut matches = reader.matches;
        for (formats, keywords) in &self.added {
            let mut reader = formats::Reader::new(text, formats);
            keywords.find(text.as_bytes(), |form, keyword| reader.form_at(form, keyword));
            // The user knows better than a built-in rule what a value is.
            matches.extend(reader.matches.into_iter().map(|found| Match { specificity: usize::MAX, ..found }));
        }
        let (mut found, public) = secret_and_public(matches);
        let mut from_context = context.finish(&found, depth > 0);
        if depth < MAX_ENCODINGS {
            encoded::decode_all(text, |decoded| {
                let inner = self.scan_at_depth(decoded.text(), Source::Output, depth + 1).into_iter();
                from_context
                    .extend(inner.map(|finding| moved(finding, decoded.text(), text, |span| decoded.original(span))));
            });
        }
        from_context.retain(|finding| source == Source::Prompt || !context::is_excused(text, finding));
        found.extend(from_context.into_iter().filter(|finding| !is_public(&finding.span, &public)));
        found.extend(context::repeats(text, &found));
        settle(text, found)
    }
}

/// A finding of the text `inner`, placed in the text that `inner` was made from.
fn moved(mut finding: Finding, inner: &str, outer: &str, original: impl Fn(Range<usize>) -> Range<usize>) -> Finding {
    let value: Secret = finding.value(inner);
    finding.span = original(finding.span);
    finding.decoded = (value.expose() != &outer[finding.span.clone()]).then_some(value);
    finding
}

/// The formats' findings, and the places of keys that are public by design. Both are in order.
fn secret_and_public(mut matches: Vec<Match>) -> (Vec<Finding>, Vec<Range<usize>>) {
    matches
        .sort_by_key(|found| (found.finding.span.start, Reverse(found.finding.span.end), Reverse(found.specificity)));
    // A match that lies within an earlier one is the same value under a vaguer rule, or chance.
    matches.dedup_by(|later, earlier| later.finding.span.end <= earlier.finding.span.end);
    let public = matches.iter().filter(|found| found.public).map(|found| found.finding.span.clone()).collect();
    (matches.into_iter().filter(|found| !found.public).map(|found| found.finding).collect(), public)
}

/// Whether a public key makes up most of the span. One that is only a part of a value does not excuse the rest.
fn is_public(span: &Range<usize>, public: &[Range<usize>]) -> bool {
    let next = public.get(public.partition_point(|key| key.end <= span.start));
    next.is_some_and(|key| key.end.min(span.end).saturating_sub(key.start.max(span.start)) * 4 >= span.len() * 3)
}

/// Joins findings that overlap, so that no value is left half masked. The surest names the whole.
fn settle(text: &str, mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by_key(|finding| finding.span.start);
    found.dedup_by(|later, kept| {
        if later.span.start >= kept.span.end {
            return false;
        }
        let whole = kept.span.start..kept.span.end.max(later.span.end);
        if later.confidence > kept.confidence {
            std::mem::swap(later, kept);
        }
        if kept.span != whole {
            kept.decoded = later.decoded.take().filter(|_| later.span == whole);
            kept.span = whole;
        }
        if kept.confidence == Confidence::Certain && kept.service.is_none() && later.confidence == Confidence::Likely {
            // A private key or a JSON Web Token has only a general name, and its label a better one.
            kept.name = std::mem::take(&mut later.name);
            kept.service = later.service.take();
            kept.hosts.append(&mut later.hosts);
        } else if kept.confidence == Confidence::Likely && is_assigned_to(&text[..kept.span.start], &later.name) {
            // A format that is only likely may be another of its provider's, so the variable that holds it names it.
            kept.name = std::mem::take(&mut later.name);
        }
        true
    });
    found
}

fn is_assigned_to(before: &str, variable: &str) -> bool {
    let tie = before.bytes().rev().take(8).take_while(|byte| b" =:\"'".contains(byte)).count();
    !variable.is_empty() && before[..before.len() - tie].ends_with(variable)
}
