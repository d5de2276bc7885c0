//! Keeps the vault in order: tidies and discovers in every known project, merges, removes, and lists the rest.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use detect::{Role, Secret, is_distinctive, is_generic_name, is_password_name};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use vault::{Field, Kind, Policy, Record};

use super::discover::{self, Dialect};
use super::{audit, change_records, tidy};
use crate::fence::sources::is_env_file;
use crate::fence::{Fence, allow_value};
use crate::host::disk;

const UNUSED_DAYS: i64 = 90;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Rename,
    Add,
    Update,
    Merge,
    Remove,
    // These need a person.
    Duplicate,
    Rotate,
    Unused,
}

#[derive(Serialize)]
pub struct Row {
    pub action: Action,
    /// A record's alias, or a variable's name.
    pub name: String,
    pub detail: String,
    pub needs_person: bool,
}

fn row(action: Action, name: &str, detail: String) -> Row {
    let needs_person = matches!(action, Action::Duplicate | Action::Rotate | Action::Unused);
    Row { action, name: name.into(), detail, needs_person }
}

/// Returns what is done or left to do, and what could not be read.
pub fn run(fence: &Fence, apply: bool) -> Result<(Vec<Row>, Vec<String>)> {
    let (projects, env_files) = known_places(fence)?;
    let tidied = tidy::run(fence, &projects, &env_files, apply)?;
    let renamed = tidied.rows.iter().filter(|one| one.action != tidy::Action::Leave);
    let mut rows: Vec<_> = renamed
        .map(|one| row(Action::Rename, &one.name, format!("in {}, {}", one.project.display(), one.describe())))
        .collect();

    let files = env_files.into_iter().map(|file| (file, Dialect::Env)).chain(discover::in_home(&fence.places));
    let mut search = discover::Search::new(fence, files.collect());
    for tidy::Row { files, name, new_name, .. } in &tidied.rows {
        new_name.iter().for_each(|new_name| search.foresee(files, name, new_name));
    }
    change_records(fence, apply, |records| {
        for found in search.file(fence, records).into_iter().filter(|found| found.action != discover::Action::None) {
            let action = if found.action == discover::Action::Add { Action::Add } else { Action::Update };
            let places: Vec<_> = found.places.iter().map(|place| fence.short(place)).collect();
            rows.push(row(action, &found.alias, format!("{} in {}", found.name, places.join(", "))));
        }
        rows.extend(remove_false_captures(records));
        rows.extend(merge_duplicates(records));
        rows.extend(records.iter().flat_map(|record| for_a_person(fence, record, Timestamp::now())));
    })?;
    let problems: BTreeSet<_> = tidied.problems.into_iter().chain(search.problems()).collect();
    Ok((rows, problems.into_iter().collect()))
}

/// The projects that the vault or the client knows, and their env files.
fn known_places(fence: &Fence) -> Result<(BTreeSet<PathBuf>, Vec<PathBuf>)> {
    let records = fence.store().list()?;
    let names = records.iter().flat_map(|record| &record.fields).flat_map(|field| &field.names);
    let mut projects = disk::projects(&fence.places);
    projects.extend(names.filter_map(|name| name.project.clone()).chain([fence.project.clone()]));
    let mut files = BTreeSet::from_iter(discover::env_files(fence, &projects));
    files.extend(
        records.into_iter().flat_map(|record| record.places).filter(|file| is_env_file(file) && file.is_file()),
    );
    Ok((projects, files.into_iter().collect()))
}

fn secrets(record: &Record) -> impl Iterator<Item = &Secret> {
    record.fields.iter().filter(|field| field.is_secret()).filter_map(Field::current)
}

/// Whether a person has had no hand in it.
fn is_plain_capture(record: &Record) -> bool {
    record.kind == Kind::Captured
        && record.policy == Policy::default()
        && record.bitwarden.is_none()
        && record.revoked.is_none()
}

fn remove_false_captures(records: &mut Vec<Record>) -> Vec<Row> {
    let is_word = |value: &Secret| {
        !is_distinctive(value.expose()) && value.expose().chars().all(|one| one.is_alphabetic() || "-_".contains(one))
    };
    let is_key =
        |field: &Field| field.role == Role::Token && !field.names.iter().any(|name| is_password_name(&name.name));
    let is_false = |record: &Record, value: &Secret| {
        let mut holders = record.fields.iter().filter(|field| field.is_secret() && field.holds(value));
        holders.all(|field| is_plain_capture(record) && is_key(field) && field.versions.len() == 1)
    };
    let words = records
        .iter()
        .flat_map(|record| secrets(record).filter(|value| is_word(value)).map(move |value| (record, value)));
    // A word that is someone's password must stay a secret wherever it is.
    let words = words.filter(|(_, value)| records.iter().all(|record| is_false(record, value)));
    let words: Vec<_> = words.map(|(record, value)| (record.alias.clone(), value.clone())).collect();
    let remove = |(alias, value): (String, Secret)| {
        allow_value(records, &value);
        row(Action::Remove, &alias, "a plain word was stored as a key; it will not be captured again".into())
    };
    words.into_iter().map(remove).collect()
}

fn merge_duplicates(records: &mut Vec<Record>) -> Vec<Row> {
    let (mut holders, mut pairs) = (HashMap::<&Secret, Vec<usize>>::new(), BTreeSet::new());
    for (place, value) in
        records.iter().enumerate().flat_map(|(place, record)| secrets(record).map(move |value| (place, value)))
    {
        holders.entry(value).or_default().push(place);
    }
    for places in holders.values() {
        let best = places.iter().rev().max_by_key(|place| specificity(&records[**place])).unwrap_or(&0);
        pairs.extend(places.iter().filter(|place| *place != best).map(|place| (*place, *best)));
    }
    let (mut rows, mut merged) = (Vec::new(), BTreeSet::new());
    for (vague, best) in pairs {
        let (alias, other) = (records[vague].alias.clone(), records[best].alias.clone());
        if merged.contains(&vague) || merged.contains(&best) {
        } else if can_merge(&records[vague], &records[best]) {
            let vague_record = records[vague].clone();
            absorb(&mut records[best], vague_record);
            merged.insert(vague);
            rows.push(row(Action::Merge, &alias, format!("into {other}, which holds the same value")));
        } else {
            rows.push(row(
                Action::Duplicate,
                &alias,
                format!("{other} holds the same value; remove one if they are one account"),
            ));
        }
    }
    merged.into_iter().rev().for_each(|place| _ = records.remove(place));
    rows
}

/// 0 if nothing says whose it is, 1 with a service, and 2 with an account there.
fn specificity(record: &Record) -> u8 {
    let (service, account) = record.alias.split_once('/').unwrap_or((&record.alias, "default"));
    match () {
        () if record.provisional
            || record.transient
            || service == "kf"
            || is_generic_name(&service.replace('-', "_")) =>
        {
            0
        }
        () if record.field("login").is_none() && (account == "default" || record.kind == Kind::Captured) => 1,
        () => 2,
    }
}

/// Two services that share a password are two accounts, and so are two logins.
fn can_merge(vague: &Record, best: &Record) -> bool {
    let service = |record: &Record| record.alias.split('/').next().map(str::to_owned);
    let is_held = |field: &Field| match best.field(&field.key) {
        None if !field.is_secret() => true,
        _ => field.versions.iter().all(|version| best.holds(&version.value)),
    };
    is_plain_capture(vague)
        && specificity(vague) < specificity(best)
        && (specificity(vague) == 0 || service(vague) == service(best))
        && vague.fields.iter().all(is_held)
}

/// A brokered record takes no names, hosts or tools, which would go around its policy.
fn absorb(best: &mut Record, vague: Record) {
    fn join<T: PartialEq>(own: &mut Vec<T>, more: Vec<T>) {
        more.into_iter().for_each(|item| own.extend(Some(item).filter(|item| !own.contains(item))));
    }
    best.used = Some(best.last_touched().max(vague.last_touched()));
    best.exposed |= vague.exposed;
    join(&mut best.places, vague.places);
    if best.kind == Kind::Captured {
        join(&mut best.hosts, vague.hosts);
        join(&mut best.tools, vague.tools);
    }
    for mut field in vague.fields {
        field.names.retain(|_| best.kind == Kind::Captured);
        match best.fields.iter_mut().find(|own| field.current().is_some_and(|value| own.holds(value))) {
            Some(own) => join(&mut own.names, field.names),
            None => best.add_field(field),
        }
    }
}

fn for_a_person(fence: &Fence, record: &Record, now: Timestamp) -> Option<Row> {
    let rule = record.fields.iter().find_map(|field| field.rule.as_deref())?;
    let idle = now.duration_since(record.last_touched());
    match () {
        () if record.revoked.is_some() => None,
        () if record.exposed => {
            let page = audit::revoke_page(&fence.detector, rule, &record.hosts);
            let page = page.map(|page| format!("; revoke it at {page}")).unwrap_or_default();
            Some(row(Action::Rotate, &record.alias, format!("a model, a transcript or git has had it{page}")))
        }
        () if !record.transient && idle >= SignedDuration::from_hours(UNUSED_DAYS * 24) => Some(row(
            Action::Unused,
            &record.alias,
            format!("not used through keyfence for {} days", idle.as_hours() / 24),
        )),
        () => None,
    }
}
