//! Gives real names to the credentials that have generic ones, from the messages that they came in.

mod edit;
mod origin;
mod usage;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use detect::{Confidence, Credential, Role, Secret, is_generic_name};
use serde::Serialize;
use vault::log::{Event, Line};
use vault::{EnvFile, Kind, Record};

use super::discover::project_of;
use crate::fence::Fence;
use edit::{Change, Renaming};
use origin::{Origin, field_of};
use usage::Usage;

/// A credential that has a generic name in a project.
struct Case {
    project: PathBuf,
    name: String,
    value: Secret,
    /// The env files that hold it under that name.
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Rename,
    /// The new name is added, and the old one stays.
    Add,
    Leave,
}

#[derive(Serialize)]
pub struct Row {
    pub project: PathBuf,
    pub name: String,
    pub action: Action,
    pub new_name: Option<String>,
    /// The name of the login that is recovered with it.
    pub login: Option<String>,
    pub reason: Option<String>,
    pub files: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Tidied {
    pub rows: Vec<Row>,
    pub backups: Vec<PathBuf>,
    pub problems: Vec<String>,
}

/// Tidies these env files, and the records that have a name in one of these projects.
pub fn run(fence: &Fence, projects: &BTreeSet<PathBuf>, env_files: &[PathBuf], apply: bool) -> Result<Tidied> {
    let (records, mut tidied) = (fence.store().unlock()?.all()?, Tidied::default());
    let cases = cases(fence, &records, projects, env_files, &mut tidied.problems);
    let (mut usages, mut renamings) = (HashMap::new(), Vec::new());
    for (case, origin) in cases.iter().zip(origin::of_all(fence, &cases)) {
        let (project, name, files) = (case.project.clone(), case.name.clone(), case.files.clone());
        let mut row = Row { project, name, action: Action::Leave, new_name: None, login: None, reason: None, files };
        match origin {
            Origin::Unknown => row.reason = Some("the message that it came in was not found".into()),
            Origin::Nameless => row.reason = Some("its message does not say whose it is".into()),
            Origin::Chosen => continue,
            Origin::Named(credential) => {
                let usage = usages.entry(&case.project).or_insert_with(|| {
                    let own: Vec<_> = env_files.iter().filter(|file| project_of(fence, file) == case.project).collect();
                    Usage::of(&case.project, &own, &records, is_generic_name)
                });
                let changes = changes(case, &credential, usage);
                let user = usage.users.get(&case.name).filter(|_| !case.files.is_empty());
                row.action = if user.is_some() { Action::Add } else { Action::Rename };
                row.reason = user.map(|file| format!("{} uses the old name", fence.short(file)));
                row.new_name = changes.first().map(|change| change.new.clone());
                row.login = changes.iter().find(|change| change.role == Role::Login).map(|change| change.new.clone());
                renamings.push(Renaming { case, credential, changes });
            }
        }
        tidied.rows.push(row);
    }
    if apply && !renamings.is_empty() {
        fence.store().update(|records| renamings.iter().for_each(|renaming| renaming.in_vault(records)))?;
        for outcome in edit::in_files(&fence.places, &renamings) {
            outcome
                .map_or_else(|error| tidied.problems.push(format!("{error:#}")), |backup| tidied.backups.push(backup));
        }
        fence.log(Line::new(
            Event::Changed,
            "tidy",
            tidied.rows.iter().filter_map(|row| row.new_name.clone()).collect(),
        ));
    }
    Ok(tidied)
}

fn cases(
    fence: &Fence,
    records: &[Record],
    projects: &BTreeSet<PathBuf>,
    env_files: &[PathBuf],
    problems: &mut Vec<String>,
) -> Vec<Case> {
    let (mut cases, mut settled) = (Vec::<Case>::new(), Vec::new());
    for (record, field) in records.iter().flat_map(|record| record.fields.iter().map(move |field| (record, field))) {
        let Some(value) = field.current().filter(|_| field.is_secret() || record.kind == Kind::Allowed) else {
            continue;
        };
        let was_pasted = record.origin == vault::Origin::Prompt && field.confidence > Confidence::Candidate;
        let is_chosen = field.names.iter().any(|name| name.chosen && is_generic_name(&name.name));
        if is_chosen || record.kind != Kind::Captured || record.revoked.is_some() {
            settled.push(value);
            continue;
        }
        for project in projects.iter().filter(|_| was_pasted) {
            let name = field.name_in(project).filter(|name| is_generic_name(name));
            cases.extend(name.map(|name| Case {
                project: project.clone(),
                name: name.into(),
                value: value.clone(),
                files: vec![],
            }));
        }
    }
    for file in env_files {
        let Ok(env) = EnvFile::read(file).map_err(|error| problems.push(error.to_string())) else { continue };
        let (project, lines) = (project_of(fence, file), env.assignments());
        for (place, line) in lines.iter().enumerate().filter(|(_, line)| is_generic_name(&line.name)) {
            let is_shadowed = lines[place + 1..].iter().any(|later| later.name == line.name);
            let has_real_name = lines.iter().any(|other| other.value == line.value && !is_generic_name(&other.name));
            let is_credential = || fence.detector.entry(&line.name, line.value.expose()).is_some();
            match cases
                .iter_mut()
                .find(|case| (&case.project, &case.name, &case.value) == (&project, &line.name, &line.value))
            {
                _ if is_shadowed || settled.contains(&&line.value) => {}
                Some(case) => case.files.push(file.clone()),
                None if has_real_name || !is_credential() => {}
                None => cases.push(Case {
                    project: project.clone(),
                    name: line.name.clone(),
                    value: line.value.clone(),
                    files: vec![file.clone()],
                }),
            }
        }
    }
    cases
}

/// The secret's new name, then those of the login and the link that came with it.
fn changes(case: &Case, credential: &Credential, usage: &mut Usage) -> Vec<Change> {
    let mut changes = Vec::<Change>::new();
    let companions = credential.fields.iter().filter(|field| !field.is_secret());
    for field in field_of(credential, &case.value).into_iter().chain(companions) {
        let provisional = || usage.names_of(&field.value).find(|name| is_generic_name(name)).cloned();
        let old = if field.is_secret() { Some(case.name.clone()) } else { provisional() };
        if (old.is_some() || field.role == Role::Login) && changes.iter().all(|change| change.value != field.value) {
            let keeps_old = old.as_ref().is_some_and(|old| usage.users.contains_key(old));
            let new = usage.give(&field.name, &field.value);
            changes.push(Change { value: field.value.clone(), role: field.role, old, new, keeps_old });
        }
    }
    changes
}

impl Row {
    pub fn describe(&self) -> String {
        let new = self.new_name.as_deref().unwrap_or_default();
        let change = match self.action {
            Action::Rename => format!("rename to {new}"),
            Action::Add => format!("keep, and add {new}"),
            Action::Leave => "leave".into(),
        };
        let login = self.login.as_ref().map(|login| format!(", with its login as {login}")).unwrap_or_default();
        format!("{change}{login}{}", self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default())
    }
}
