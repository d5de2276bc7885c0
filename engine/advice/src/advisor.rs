//! Runs the checks that are on, and leaves out what is old, allowed or excused.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use policy::{Config, Invocation, Verdict};
use serde::{Deserialize, Serialize};

use crate::files::{self, Kinds, Reading};
use crate::finding::{self, Hit, hash};
use crate::prose::{self, Medium};
use crate::tables::RULES;
use crate::{Action, Finding, Unreadable, commands, quiet, settings, tools};

/// A path given to an advisor is relative to the project if it lies inside.
#[derive(Clone, Copy)]
pub struct Advisor<'a> {
    pub config: &'a Config,
    /// The ignore comments that the agent wrote in this session, from [`Edit::new_comments`]. They excuse nothing.
    pub own_comments: &'a [u64],
}

/// A file before and after a change.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
    pub path: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

impl Edit<'_> {
    /// The identities of the ignore comments that the change adds, unless it only rewords their lines.
    pub fn new_comments(&self) -> Vec<u64> {
        let (old, new) = (comments(self.path, self.before), comments(self.path, self.after));
        if new.len() > old.len() { added(&old, new) } else { Vec::new() }
    }
}

/// What a file held at one time, as hashes: enough to tell later what is new, and no copy of its secrets.
#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// Each risk, with the id of its rule if a comment excused it.
    risks: Vec<(u64, Option<String>)>,
    comments: Vec<u64>,
    safeguards: Vec<settings::Safeguard>,
}

impl<'a> Advisor<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config, own_comments: &[] }
    }

    /// Every finding in a file, and why some checks could not run, if they could not.
    pub fn file(&self, path: &str, text: &str) -> (Vec<Finding>, Option<Unreadable>) {
        if quiet::allows_path(self.config, path) {
            return (Vec::new(), None);
        }
        let text = &*plain(text);
        let mut reading = files::read(&Kinds::of(path), text);
        reading.hits.retain(|hit| !self.is_excused(path, text, hit, &[]));
        (self.located(reading.hits, path, text), reading.unreadable)
    }

    /// The findings that a change brings about.
    pub fn edit(&self, edit: &Edit) -> (Vec<Finding>, Option<Unreadable>) {
        let (before, after) = (&*plain(edit.before), &*plain(edit.after));
        let start = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
        let later = after.as_bytes()[start..].iter().rev();
        let end = after.len() - before.bytes().rev().zip(later).take_while(|(old, new)| old == *new).count();
        self.compare(edit.path, || self.snapshot(edit.path, before), after, start..end)
    }

    pub fn snapshot(&self, path: &str, text: &str) -> Snapshot {
        let (kinds, text) = (Kinds::of(path), &*plain(text));
        let reading = files::read(&kinds, text);
        let risk = |hit: &Hit| (hit.identity, self.is_excused(path, text, hit, &[]).then(|| hit.rule.id().to_owned()));
        let safeguards = settings::safeguards(&kinds, &reading.entries);
        Snapshot { risks: reading.hits.iter().map(risk).collect(), comments: comments(path, text), safeguards }
    }

    /// The findings that a file has gained since a snapshot.
    pub fn since(&self, path: &str, old: Snapshot, text: &str) -> (Vec<Finding>, Option<Unreadable>) {
        self.compare(path, || old, &plain(text), 0..0)
    }

    /// `changed` is the part of `text` that differs, as far as that is known.
    fn compare(
        &self,
        path: &str,
        old: impl FnOnce() -> Snapshot,
        text: &str,
        changed: Range<usize>,
    ) -> (Vec<Finding>, Option<Unreadable>) {
        if quiet::allows_path(self.config, path) {
            return (Vec::new(), None);
        }
        let kinds = Kinds::of(path);
        let Reading { mut hits, entries, unreadable } = files::read(&kinds, text);
        if hits.is_empty() && !kinds.is_settings() {
            return (Vec::new(), unreadable);
        }
        let old = old();
        let mut unmatched = tally(old.risks.iter().map(|(identity, _)| *identity));
        // Of two lines that are alike, the new one is the one that the edit touches.
        hits.sort_by_key(|hit| hit.span.end >= changed.start && hit.span.start <= changed.end);
        hits.retain(|hit| !take(&mut unmatched, &hit.identity));

        // A line that a person had excused stays excused when the agent rewords it.
        let gone = old.risks.iter().filter(|(identity, _)| take(&mut unmatched, identity));
        let mut reworded = tally(gone.filter_map(|(_, excused)| excused.as_deref()));
        let new_comments = added(&old.comments, comments(path, text));
        hits.retain(|hit| {
            let excused = self.is_excused(path, text, hit, &new_comments)
                || (self.is_excused(path, text, hit, &[]) && take(&mut reworded, &hit.rule.id()));
            !excused
        });
        if unreadable.is_none() {
            hits.extend(settings::removed(&old.safeguards, &settings::safeguards(&kinds, &entries), changed.start));
        }
        (self.located(hits, path, text), unreadable)
    }

    /// Whether a file's name says that it is code, settings, instructions or prose.
    pub fn has_rules_for(&self, path: &str) -> bool {
        let kinds = Kinds::of(path);
        kinds.is_settings() || kinds.language("").is_some() || kinds.has("instructions") || kinds.has("prose")
    }

    /// Whether a file is worth checking before the agent reads it: it instructs the agent, is prose, or came from others.
    pub fn is_risky_to_read(&self, path: &str) -> bool {
        let kinds = Kinds::of(path);
        self.config.rules.prompt_injection && ["instructions", "prose", "foreign"].iter().any(|kind| kinds.has(kind))
    }

    /// The instructions aimed at the agent in a file that it reads.
    pub fn read(&self, path: &str, text: &str) -> Vec<Finding> {
        if !self.config.rules.prompt_injection || quiet::allows_path(self.config, path) {
            return Vec::new();
        }
        let kinds = Kinds::of(path);
        let mut hits = prose::check(text, kinds.medium());
        hits.retain(|hit| kinds.has("foreign") || !self.is_excused(path, text, hit, &[]));
        self.located(hits, path, text)
    }

    /// The instructions aimed at the agent in a tool's result. A comment there is a stranger's, and excuses nothing.
    pub fn output(&self, tool: &str, text: &str) -> Vec<Finding> {
        self.in_prose(tool, text, Medium::Text)
    }

    pub fn prompt(&self, text: &str) -> Vec<Finding> {
        self.in_prose("prompt", text, Medium::Prompt)
    }

    /// The findings in the simple commands of one command line. `branch` gives the branch that is checked out.
    pub fn commands(&self, invocations: &[Invocation], branch: &dyn Fn() -> Option<String>) -> Vec<Finding> {
        let judged = invocations.iter().filter(|command| !quiet::allows_command(self.config, command));
        let findings = judged.flat_map(|command| {
            let rules = commands::check(command, false, branch).into_iter();
            rules.filter_map(|rule| self.unplaced(rule, &command.program, hash(&command.args)))
        });
        let mut findings: Vec<_> = findings.collect();
        findings.dedup_by_key(|finding| finding.rule);
        findings
    }

    pub fn call(&self, tool: &str, inputs: &[&str]) -> Option<Finding> {
        let is_allowed = self.config.allowlist.commands.iter().any(|entry| shell::pattern::matches(entry, tool));
        self.unplaced(tools::check(tool, inputs).filter(|_| !is_allowed)?, tool, 0)
    }

    /// What the mode makes of the gravest finding.
    pub fn verdict(&self, findings: &[Finding]) -> Verdict {
        let weight = |finding: &&Finding| (finding.rule.action_in(self.config.mode), finding.rule.severity);
        let Some(finding) = findings.iter().rev().max_by_key(weight) else { return Verdict::Pass };
        let (rule, reason) = (finding.rule, format!("{}: {}", finding.location(), finding.rule.risk()));
        match rule.action_in(self.config.mode) {
            Action::Log => Verdict::Pass,
            Action::Ask => Verdict::ask(rule.id(), reason, rule.fix()),
            Action::Deny => {
                Verdict::deny(rule.id(), reason, format!("{} If it is meant, the user can allowlist it.", rule.fix()))
            }
        }
    }

    fn in_prose(&self, place: &str, text: &str, medium: Medium) -> Vec<Finding> {
        let hits = if self.config.rules.prompt_injection { prose::check(text, medium) } else { Vec::new() };
        self.located(hits, place, text).into_iter().map(|finding| Finding { line: None, ..finding }).collect()
    }

    fn is_excused(&self, path: &str, text: &str, hit: &Hit, new_comments: &[u64]) -> bool {
        let mut comments =
            quiet::excuses(text, hit.span.clone(), hit.rule.category.name()).map(|line| hash((path, line)));
        comments.any(|comment| !self.own_comments.contains(&comment) && !new_comments.contains(&comment))
    }

    fn located(&self, mut hits: Vec<Hit>, place: &str, text: &str) -> Vec<Finding> {
        hits.retain(|hit| hit.rule.category.is_on(self.config));
        finding::locate(hits, place, text)
    }

    fn unplaced(&self, number: usize, place: &str, evidence: u64) -> Option<Finding> {
        let (rule, identity) = (&RULES[number], hash((number, place, evidence)));
        rule.category.is_on(self.config).then(|| Finding { rule, place: place.to_owned(), line: None, identity })
    }
}

fn comments(path: &str, text: &str) -> Vec<u64> {
    quiet::comments(text).map(|line| hash((path, line))).collect()
}

fn added(old: &[u64], mut new: Vec<u64>) -> Vec<u64> {
    let mut old = tally(old.iter().copied());
    new.retain(|item| !take(&mut old, item));
    new
}

/// Without a byte-order mark, and with line feeds if its lines end in carriage returns alone.
fn plain(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\n') { text.into() } else { text.replace('\r', "\n").into() }
}

fn tally<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// Takes one of `item` out of a tally, if there is one left.
fn take<T: std::hash::Hash + Eq>(counts: &mut HashMap<T, usize>, item: &T) -> bool {
    counts.get_mut(item).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}
