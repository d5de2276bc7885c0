//! Reads the values that stand in the open: in the environment, in env files and in credential files.

use std::collections::HashMap;
use std::path::Path;

use detect::{Detector, Finding, Secret, is_distinctive};

use super::names::{part_name, shell_name};
use super::{Entry, Source, Sources, Standing, Watch};
use crate::{EnvFile, TextFile};

pub(super) struct Found {
    pub name: String,
    /// A variable has this name, so it is no mere suggestion.
    pub is_assigned: bool,
    pub value: Secret,
    pub entry: Entry,
}

pub(super) fn in_environment(detector: &Detector, environment: &[(String, String)]) -> Vec<Found> {
    let mut found = Vec::new();
    for (name, value) in environment {
        if let Some(finding) = detector.entry(name, value) {
            found.extend(variable(name, &Secret::new(value), &finding, &Source::Environment));
        }
    }
    found.sort_by(|one, other| one.name.cmp(&other.name));
    found
}

pub(super) fn in_files(detector: &Detector, sources: &Sources) -> impl Iterator<Item = Found> {
    let in_env_files = sources.all_env_files().flat_map(|path| in_env_file(detector, path));
    in_env_files.chain(sources.credential_files.iter().flat_map(|path| in_credential_file(detector, path)))
}

pub(super) fn in_env_file(detector: &Detector, path: &Path) -> Vec<Found> {
    let Ok(file) = EnvFile::read(path) else { return Vec::new() };
    let (source, assignments) = (Source::EnvFile(path.into()), file.assignments());
    let mut found = Vec::new();
    // Loaders take the last assignment of a name, so the earlier ones come after it.
    let last: HashMap<_, _> = assignments.iter().map(|assignment| (&assignment.name, &assignment.span)).collect();
    let mut in_order: Vec<_> = assignments.iter().filter(|assignment| !assignment.value.expose().is_empty()).collect();
    in_order.sort_by_key(|assignment| last.get(&assignment.name) != Some(&&assignment.span));
    for assignment in in_order {
        let (name, value) = (shell_name(&assignment.name), &assignment.value);
        let Some(finding) = detector.env_file_entry(&assignment.name, value.expose()) else {
            let entry = Entry { standing: Standing::Own, source: Some(source.clone()), ..Entry::default() };
            found.push(Found { name, is_assigned: true, value: value.clone(), entry });
            continue;
        };
        found.extend(variable(&name, value, &finding, &source));
        let is_whole = finding.span.len() == value.expose().len();
        let readings = assignment.other_readings.iter().filter(|reading| is_whole && *reading != value);
        found.extend(readings.map(|reading| secret(&name, reading.clone(), &finding, &source)));
    }
    // A key that is commented out is still a key.
    let is_assigned = |finding: &Finding| {
        let next = assignments.partition_point(|assignment| assignment.span.end <= finding.span.start);
        assignments.get(next).is_some_and(|assignment| assignment.span.start < finding.span.end)
    };
    let stray = in_text(detector, &file.file.text, &source, |finding| !is_assigned(finding));
    found.extend(stray.into_iter().map(|mut found| {
        found.entry.standing = Standing::Superseded;
        found
    }));
    found
}

pub(super) fn in_credential_file(detector: &Detector, path: &Path) -> Vec<Found> {
    let Ok(file) = TextFile::read(path) else { return Vec::new() };
    in_text(detector, &file.text, &Source::CredentialFile(path.into()), |_| true)
}

fn in_text(detector: &Detector, text: &str, source: &Source, wanted: impl Fn(&Finding) -> bool) -> Vec<Found> {
    let findings = detector.scan(text, detect::Source::Output).into_iter().filter(wanted);
    findings.map(|finding| secret(&finding.name, finding.value(text), &finding, source)).collect()
}

/// A variable that holds a secret; and that secret alone, where it is only a part of the value.
fn variable(name: &str, value: &Secret, finding: &Finding, source: &Source) -> Vec<Found> {
    let mut whole = Found { is_assigned: true, ..secret(name, value.clone(), finding, source) };
    let inner = finding.value(value.expose());
    if inner == *value {
        return vec![whole];
    }
    let part = secret(&part_name(name, finding.role), inner, finding, source);
    if part.entry.watch == Watch::Everywhere && finding.decoded.is_none() {
        whole.entry.watch = Watch::Nowhere;
    }
    vec![whole, part]
}

fn secret(name: &str, value: Secret, finding: &Finding, source: &Source) -> Found {
    let entry = Entry {
        confidence: Some(finding.confidence),
        watch: if is_distinctive(value.expose()) { Watch::Everywhere } else { Watch::Nowhere },
        standing: if matches!(source, Source::CredentialFile(_)) { Standing::Foreign } else { Standing::Own },
        hosts: finding.hosts.clone(),
        source: Some(source.clone()),
        ..Entry::default()
    };
    Found { name: shell_name(name), is_assigned: false, value, entry }
}
