//! `keyfence rules`: the formats that are recognised, and whether each does what it says.

use detect::{Confidence, Detector, Rule};
use serde::Serialize;
use vault::Places;

use super::listing::Listing;
use crate::rules;

/// The same examples are drawn each time, so that a check that passed keeps passing.
const SEED: u64 = 1;

#[derive(clap::Args)]
pub struct Args {
    action: Option<Action>,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Run each rule against its examples and counter-examples
    Check,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'d> {
    id: &'d str,
    service: Option<&'d str>,
    env: &'d str,
    confidence: Confidence,
    public: bool,
    needs_name: bool,
    pattern: &'d str,
    hosts: Vec<&'d str>,
    revoke: Option<&'d str>,
}

#[derive(Serialize)]
struct Fault<'d> {
    /// `None` for a file that could not be loaded.
    rule: Option<&'d str>,
    problem: String,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let places = Places::from_environment()?;
    match args.action {
        None => list(&rules::load_all(&places)?, args.listing),
        Some(Action::Check) => check(&places, args.listing),
    }
}

fn list(detector: &Detector, listing: Listing) -> anyhow::Result<u8> {
    let mut entries: Vec<_> = detector.rules().map(entry).collect();
    entries.sort_by_key(|entry| entry.id);
    listing.print(&entries, "", ["RULE", "VARIABLE", "FOUND", "HOST"], |entry| {
        let found = match entry {
            Entry { public: true, .. } => "never: public",
            Entry { needs_name: true, .. } => "after its name",
            _ => "anywhere",
        };
        let more = if entry.hosts.len() > 1 { format!(" +{}", entry.hosts.len() - 1) } else { String::new() };
        [entry.id.into(), entry.env.into(), found.into(), format!("{}{more}", entry.hosts.first().unwrap_or(&""))]
    })?;
    Ok(0)
}

fn entry(rule: Rule) -> Entry {
    Entry {
        id: rule.id(),
        service: rule.service().map(|service| service.name()),
        env: rule.env(),
        confidence: rule.confidence(),
        public: rule.is_public(),
        needs_name: rule.needs_name(),
        pattern: rule.pattern(),
        hosts: rule.hosts().collect(),
        revoke: rule.revoke_url(),
    }
}

fn check(places: &Places, listing: Listing) -> anyhow::Result<u8> {
    let (detector, problems) = rules::load(places);
    let unloaded = problems.into_iter().map(|problem| Fault { rule: None, problem });
    let failed = detector.rules().filter_map(|rule| {
        Some(Fault { rule: Some(rule.id()), problem: detector.check(rule, SEED).err()?.to_string() })
    });
    let advisory = advice::run_examples()
        .into_iter()
        .map(|failure| Fault { rule: Some(failure.rule), problem: format!("{} {:?}", failure.fault, failure.example) });
    let faults: Vec<_> = unloaded.chain(failed).chain(advisory).collect();
    let sound = format!("All {} rules pass.", detector.rules().count() + advice::Rule::all().len());
    listing.print(&faults, &sound, ["RULE", "PROBLEM"], |fault| {
        [fault.rule.unwrap_or("-").into(), fault.problem.clone()]
    })?;
    Ok(u8::from(!faults.is_empty()))
}
