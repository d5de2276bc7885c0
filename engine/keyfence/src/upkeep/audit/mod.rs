//! Finds the secrets that have leaked into Claude Code's own files.
//!
//! A first pass finds them as a live session would. A second looks for what the first has found, since a password that
//! has a label in one place stands bare in others.

mod finders;
mod leak;
mod scrub;
mod search;
mod strings;
mod tally;

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use detect::known::Id;
use detect::{Confidence, Finding, Secret};
use jiff::Timestamp;
use vault::{Entry, Field, Names, Record, Source, Standing};

use super::discover::{self, Found};
use crate::fence::{Fence, What};
use crate::host::disk::{self, Disk, Kind, Running, Trace};
use finders::Watchlist;
pub use leak::{Certainty, Expiry, Leak, revoke_page};
use tally::{Count, Identity, Sightings, Tally};

pub struct Audit {
    /// The worst first.
    pub leaks: Vec<Leak>,
    pub traces: Vec<Trace>,
    /// What could not be read, or not be changed.
    pub problems: Vec<String>,
    skipped: Vec<String>,
    watchlist: Watchlist,
}

impl Audit {
    /// Reads the files of every session but the `skipped` ones.
    pub fn run(fence: &Fence, skipped: Vec<String>) -> Self {
        let mut projects = disk::projects(&fence.places);
        projects.insert(fence.project.clone());
        let Disk { mut traces, mut problems } = Disk::list(&fence.places, &projects);
        traces.retain(|trace| !skipped.iter().any(|session| trace.belongs_to(session)));
        let records = fence.store().unlock().and_then(|vault| vault.all()).unwrap_or_else(|error| {
            problems.push(format!("the vault's values may have been missed: {error}"));
            Vec::new()
        });
        let mut in_use = discover::in_env_files_of(fence, &projects);
        in_use.retain(|found| fence.known.of_value(&found.value).is_none_or(|entry| entry.confidence.is_none()));

        let mut tally = Tally { problems, ..Tally::default() };
        tally.search("Searching", &traces, &skipped, &|text, passages| finders::as_live(fence, text, passages));
        let mut new = Vec::from_iter(tally.secrets.values().filter_map(|sightings| match &sightings.what {
            What::New(finding, value) => Some((finding, value)),
            What::Known(_) => None,
        }));
        new.sort_by_key(|(finding, _)| std::cmp::Reverse(finding.confidence));
        let watchlist = Watchlist::new(in_use.iter().map(|found| (&found.finding, &found.value)).chain(new));
        if !watchlist.is_empty() {
            tally.search("Looking for copies", &traces, &skipped, &|text, _| watchlist.find(text));
        }

        let leaks = Namer::new(fence, &records, &in_use).leaks(tally.secrets, &traces);
        Self { leaks, traces, problems: tally.problems, skipped, watchlist }
    }

    /// Marks the records whose present values have leaked.
    pub fn mark_exposed(&self, fence: &Fence) -> Result<()> {
        let values: HashSet<_> =
            self.leaks.iter().filter(|leak| leak.alias.is_some()).flat_map(|leak| &leak.value).collect();
        let has_leaked =
            |field: &Field| field.is_secret() && field.current().is_some_and(|value| values.contains(value));
        let mark = |record: &mut Record| record.exposed |= record.fields.iter().any(has_leaked);
        if !values.is_empty() {
            fence.store().update(|records| records.iter_mut().for_each(mark))?;
        }
        Ok(())
    }
}

/// Those of the values that the files of any session hold.
pub fn in_transcripts<'v>(fence: &Fence, values: impl Iterator<Item = (&'v Finding, &'v Secret)>) -> HashSet<Secret> {
    let (watchlist, mut tally) = (Watchlist::new(values), Tally::default());
    if !watchlist.is_empty() {
        let mut traces = Disk::list(&fence.places, &BTreeSet::new()).traces;
        traces.retain(|trace| !matches!(trace.kind, Kind::Permissions | Kind::FileHistory));
        tally.search("Searching transcripts", &traces, &[], &|text, _| watchlist.find(text));
    }
    let value = |identity| if let Identity::New(value) = identity { Some(value) } else { None };
    tally.secrets.into_keys().filter_map(value).collect()
}

/// Says what each secret is called, and where else it is kept.
struct Namer<'n> {
    fence: &'n Fence,
    in_vault: HashMap<Id, (&'n Record, &'n Field, &'n Secret)>,
    in_use: HashMap<&'n Secret, &'n Found>,
    /// Transcripts are of many projects, so a new name is one that none of them has.
    names: Names,
}

/// What is known of a secret apart from where it has leaked.
struct Facts {
    name: String,
    is_known: bool,
    alias: Option<String>,
    value: Option<Secret>,
    finding: Option<Finding>,
    is_orphan: bool,
    rule: Option<String>,
    hosts: Vec<String>,
}

impl<'n> Namer<'n> {
    fn new(fence: &'n Fence, records: &'n [Record], in_use: &'n [Found]) -> Self {
        let (mut in_vault, mut names) = (HashMap::new(), Names::default());
        for (record, field) in records.iter().flat_map(|record| record.fields.iter().map(move |field| (record, field)))
        {
            field.names.iter().for_each(|name| _ = names.claim(&name.name));
            for value in field.versions.iter().map(|version| &version.value).filter(|_| field.is_secret()) {
                in_vault.extend(fence.known.of_value(value).map(|entry| (entry.id, (record, field, value))));
            }
        }
        in_use.iter().for_each(|found| _ = names.claim(&found.name));
        Self { fence, in_vault, in_use: in_use.iter().map(|found| (&found.value, found)).collect(), names }
    }

    fn leaks(mut self, secrets: HashMap<Identity, Sightings>, traces: &[Trace]) -> Vec<Leak> {
        let running = Running::all(&self.fence.places);
        let mut leaks = Vec::new();
        for (identity, Sightings { what, files }) in secrets {
            let facts = match what {
                What::Known(entry) => self.of_known(entry),
                What::New(finding, value) => self.of_new(finding, value),
            };
            let (mut total, mut places) = (Count::default(), Vec::new());
            for (place, count) in files {
                let trace = &traces[place];
                let modified = Timestamp::try_from(trace.modified).ok();
                total.join(Count { dates: count.dates.or(modified.zip(modified)), ..count }, usize::saturating_add);
                let (path, left_alone) = (trace.path.clone(), scrub::obstacle(trace, &running));
                places.push(leak::Place { path, kind: trace.kind, count: count.hits, left_alone, trace: place });
            }
            let is_certain = facts.finding.as_ref().is_some_and(|finding| finding.confidence == Confidence::Certain);
            let rule = facts.finding.as_ref().map(|finding| finding.rule.clone());
            let rule = facts.rule.or(rule).unwrap_or_else(|| "known-value".into());
            let (first, last) = total.dates.unwrap_or_default();
            leaks.push(Leak {
                name: facts.name,
                revoke: revoke_page(&self.fence.detector, &rule, &facts.hosts),
                rule,
                confidence: if is_certain || facts.is_known { Certainty::Confident } else { Certainty::Doubtful },
                alias: facts.alias,
                count: total.hits,
                files: places,
                first,
                last,
                model_saw: total.model_saw,
                expires: facts.value.as_ref().and_then(Expiry::of),
                identity,
                value: facts.value,
                orphan: facts.finding.filter(|_| facts.is_orphan),
            });
        }
        // The plan and the scrub must number names alike.
        leaks.sort_by_cached_key(|leak| (leak.rank(), leak.value.as_ref().map(|value| value.expose().to_owned())));
        for leak in &mut leaks {
            if let (Identity::New(value), Some(_)) = (&leak.identity, &leak.orphan) {
                leak.name = self.names.give(&leak.name, |name| self.fence.known.is_taken(name, value));
            }
        }
        leaks
    }

    fn of_new(&self, finding: Finding, value: Secret) -> Facts {
        let in_use = self.in_use.get(&value);
        Facts {
            name: in_use.map_or(&finding.name, |found| &found.name).clone(),
            is_known: in_use.is_some(),
            alias: None,
            value: Some(value),
            is_orphan: in_use.is_none(),
            rule: None,
            hosts: finding.hosts.clone(),
            finding: Some(finding),
        }
    }

    fn of_known(&self, entry: Entry) -> Facts {
        let held = self.in_vault.get(&entry.id);
        let in_the_open = || entry.source.as_ref().and_then(|_| self.fence.value_of(&entry).ok().flatten());
        let value = held.map(|(.., value)| (*value).clone()).or_else(in_the_open);
        let own_name =
            held.and_then(|(_, field, _)| field.names.first()).filter(|_| entry.standing == Standing::Foreign);
        // A value that was only met in passing is no surer for being remembered.
        let is_passing = entry.source.is_none() && entry.holder.as_ref().is_some_and(|holder| holder.transient);
        let is_kept_leak = held.is_some_and(|(record, ..)| record.origin == vault::Origin::Output);
        let finding = value.as_ref().and_then(|value| self.fence.detector.entry(&entry.name, value.expose()));
        let is_format = finding.as_ref().is_some_and(|finding| self.fence.detector.rule(&finding.rule).is_some());
        Facts {
            is_known: entry.confidence == Some(Confidence::Certain)
                || entry.source.is_some()
                || !is_passing && !is_kept_leak,
            name: own_name.map_or(entry.name, |name| name.name.clone()),
            alias: entry.holder.map(|holder| holder.alias),
            is_orphan: held.is_none() && entry.source == Some(Source::Environment),
            rule: held.and_then(|(_, field, _)| field.rule.clone()).filter(|_| !is_format),
            hosts: entry.hosts,
            finding,
            value,
        }
    }
}
