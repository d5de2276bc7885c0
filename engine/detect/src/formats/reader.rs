//! Reads the format that a keyword announces.

use std::ops::Range;

use matcher::{Formats, Kind, Step, Walk};

use super::{Rule, edges, jwt, made_up, near, private_key};
use crate::Finding;

/// A form that read this far is not tried again within what it read, which keeps a scan linear.
const LONG_READ: usize = 256;

/// A format's finding, before it is weighed against others.
pub struct Match {
    pub finding: Finding,
    pub public: bool,
    /// How much the rule says about the value, in bits. Of two rules that fit, the more specific names it.
    pub specificity: usize,
}

pub struct Reader<'a> {
    text: &'a str,
    formats: &'a Formats,
    /// Forms, and how far each has read.
    long_reads: Vec<(u32, usize)>,
    keys_read_to: usize,
    pub matches: Vec<Match>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, formats: &'a Formats) -> Self {
        Self { text, formats, long_reads: Vec::new(), keys_read_to: 0, matches: Vec::new() }
    }

    /// Reads around a keyword of the form with this index.
    pub fn form_at(&mut self, index: u32, keyword: Range<usize>) {
        let form = &self.formats.forms[index as usize];
        // Most keywords are words of a sentence or of a program, and a gap follows them too soon.
        let unbroken = self.text.as_bytes()[keyword.start..].get(..form.unbroken.into());
        if unbroken.is_none_or(|head| !head.iter().fold(true, |all, byte| all & byte.is_ascii_graphic())) {
            return;
        }
        self.long_reads.retain(|&(_, end)| end > keyword.start);
        if self.long_reads.iter().any(|&(form, _)| form == index) {
            return;
        }
        let rule = Rule { formats: self.formats, row: &self.formats.rules[form.rule as usize] };
        let steps = &self.formats.steps[form.steps.range()];
        let mut walk = Walk::new(self.text.as_bytes());
        let found = match rule.row.kind {
            Kind::Near => near::starts(self.text, keyword.clone()).find_map(|at| {
                walk.parts.clear();
                let stands_alone = walk.matches(steps, at) && near::ends_cleanly(self.text, walk.parts[0].end);
                let fit = stands_alone.then(|| near::label_fit(self.text, &keyword, at, rule))??;
                judge(self.text, rule, steps, &mut walk.parts, fit)
            }),
            _ => self
                .matches_around(&mut walk, steps, form.anchor as usize, keyword.start)
                .then(|| judge(self.text, rule, steps, &mut walk.parts, 0))
                .flatten(),
        };
        if walk.reach > keyword.start + LONG_READ {
            self.long_reads.push((index, walk.reach));
        }
        if let Some(mut found) = found {
            // A key that is part of one with armour has been read already.
            if rule.row.wraps && keyword.start >= self.keys_read_to {
                found.finding.span.end = private_key::wrapped_end(self.text.as_bytes(), found.finding.span.clone());
                self.long_reads.push((index, found.finding.span.end));
            }
            self.matches.push(found);
        }
    }

    pub fn private_key_at(&mut self, keyword: Range<usize>) {
        if keyword.start >= self.keys_read_to
            && let Some(finding) = private_key::read(self.text, keyword, self.keys_read_to)
        {
            self.keys_read_to = finding.span.end;
            self.matches.push(Match { finding, public: false, specificity: usize::MAX });
        }
    }

    /// Matches the steps so that the one at `anchor` starts at `at`.
    fn matches_around(&self, walk: &mut Walk, steps: &[Step], anchor: usize, at: usize) -> bool {
        let text = self.text.as_bytes();
        if anchor == 0 {
            return edges::may_start(text, at, steps) && walk.matches(steps, at);
        }
        if !walk.matches(&steps[anchor..], at) {
            return false;
        }
        walk.parts.clear();
        let lead = |len: fn(&Step) -> u16| steps[..anchor].iter().map(|step| usize::from(len(step))).sum::<usize>();
        let Some(latest) = at.checked_sub(lead(|step| step.min)) else { return false };
        (at.saturating_sub(lead(|step| step.max))..=latest)
            .any(|start| edges::may_start(text, start, steps) && walk.matches(steps, start))
    }
}

/// What the steps matched, unless it was made up. `label_fit` is how much the text before it says for this rule.
fn judge(text: &str, rule: Rule, steps: &[Step], parts: &mut [Range<usize>], label_fit: usize) -> Option<Match> {
    parts.reverse();
    let parts = &*parts;
    let secret = || steps.iter().zip(parts).filter(|(step, _)| step.secret);
    let start = secret().next()?.1.start;
    // A full stop after a token ends a sentence, even if the token's alphabet has it.
    let value = text.get(start..secret().next_back()?.1.end)?.trim_end_matches('.');
    let varying = secret().filter(|(step, _)| !step.set.is_literal() || step.max > 1);
    let varying = varying.map(|(_, part)| &text[part.clone()]).collect::<Vec<_>>().join("-");
    if value.is_empty() || made_up::is_made_up(&varying) || !(rule.row.certain || made_up::looks_random(&varying)) {
        return None;
    }
    let bits: f32 = steps.iter().zip(parts).map(|(step, part)| step.set.narrowness() * part.len() as f32).sum();
    let has_one_length = steps.iter().all(|step| step.min == step.max);
    let mut specificity = bits as usize + label_fit + usize::from(has_one_length);
    let mut rule = rule;
    if let Some(issuer) = jwt::rule_by_claims(rule.formats, value) {
        (rule, specificity) = (issuer, usize::MAX);
    }
    Some(Match {
        finding: rule.finding(start..start + value.len()),
        public: rule.is_public() || jwt::is_sample(value),
        specificity,
    })
}
