//! Files a message's credentials as records: new ones, rotations, and values that are there already.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use detect::{Confidence, Credential, Finding, Role, Secret, is_generic_name};
use policy::config::{PromptMode, Target};
use vault::{Aliases, Field, Kind, Name, Origin, Record, Standing};

use super::{Fence, Masker};

/// What became of one value of a message.
pub(super) struct Filed {
    pub name: String,
    pub alias: String,
    pub value: Secret,
    pub is_secret: bool,
    /// It was not usable in this project before, or was about to expire.
    pub is_new: bool,
    /// The user's app may want it in the env file.
    pub wants_copy: bool,
    /// The version that it takes over from.
    pub replaces: Option<Secret>,
    /// The name that it would have had, if another value had not had it.
    pub wanted: Option<String>,
}

pub(super) struct Filing<'a> {
    fence: &'a Fence,
    records: &'a mut Vec<Record>,
    masker: Masker<'a>,
    aliases: Aliases,
    /// The record that holds each secret.
    holders: HashMap<Secret, usize>,
    pub filed: Vec<Filed>,
}

/// `service/account`. A credential with no account is the project's.
pub fn alias_in(project: &Path, service: &str, account: Option<&str>) -> String {
    let word = |text: &str| {
        let words = text.split(|character: char| !character.is_alphanumeric() && character != '.');
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
    };
    let (service, project) = (word(service), word(&project.file_name().unwrap_or_default().to_string_lossy()));
    let account = account.map(word).unwrap_or_else(|| if project == service { String::new() } else { project });
    format!("{service}/{}", if account.is_empty() { "default" } else { &account })
}

/// A record for a value that was found in a file, under `name` in `project`.
pub fn record_for(aliases: &mut Aliases, project: &Path, name: &str, finding: &Finding, value: &Secret) -> Record {
    // `ACME_API_KEY` is Acme's.
    let label = name.match_indices('_').find(|(at, _)| *at > 0 && is_generic_name(&name[at + 1..]));
    let owner = label.filter(|_| !is_generic_name(name)).map_or(name, |(at, _)| &name[..at]);
    let alias = aliases.give(&alias_in(project, finding.service.as_deref().unwrap_or(owner), None));
    let mut field = Field::new(finding.role, Some(finding.rule.clone()), finding.confidence, value.clone());
    field.names.push(Name { name: name.into(), project: Some(project.into()), chosen: false });
    Record { hosts: finding.hosts.clone(), fields: vec![field], ..Record::new(alias, Kind::Captured, Origin::File) }
}

impl Fence {
    pub(super) fn alias(&self, service: &str, account: Option<&str>) -> String {
        alias_in(&self.project, service, account)
    }

    /// Keeps a secret that is about to be overwritten in its file. Returns its record's alias.
    pub fn keep_replaced(&self, name: &str, value: &Secret) -> anyhow::Result<String> {
        let keep = |records: &mut Vec<Record>| {
            let record = self.record_of(records, &format!("{name}_OLD"), value);
            record.transient = false;
            record.alias.clone()
        };
        Ok(self.store().capture(keep)?.0)
    }

    /// The record of a value, with a name in this project. One is made for a value that has only stood in a file.
    pub(super) fn record_of<'r>(&self, records: &'r mut Vec<Record>, name: &str, value: &Secret) -> &'r mut Record {
        let place = records.iter().position(|record| record.holds(value)).unwrap_or_else(|| {
            let entry = self.known.of_value(value).unwrap_or_default();
            let field = Field::new(
                Role::Token,
                Some("env-file".into()),
                entry.confidence.unwrap_or(Confidence::Likely),
                value.clone(),
            );
            let alias = Aliases::of(records).give(&self.alias(name, None));
            records.push(Record {
                fields: vec![field],
                hosts: entry.hosts,
                ..Record::new(alias, Kind::Captured, Origin::File)
            });
            records.len() - 1
        });
        for field in records[place]
            .fields
            .iter_mut()
            .filter(|field| field.holds(value) && field.name_in(&self.project).is_none())
        {
            field.names.push(Name { name: name.into(), project: Some(self.project.clone()), chosen: false });
        }
        &mut records[place]
    }

    pub(super) fn project_name(&self) -> String {
        self.project.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl<'a> Filing<'a> {
    pub fn new(fence: &'a Fence, records: &'a mut Vec<Record>) -> Self {
        let mut masker = Masker::new(fence);
        masker.heed(records);
        let secrets = |(place, record): (usize, &Record)| {
            let versions = record.fields.iter().filter(|field| field.is_secret()).flat_map(|field| &field.versions);
            versions.map(|version| (version.value.clone(), place)).collect::<Vec<_>>()
        };
        let holders = records.iter().enumerate().flat_map(secrets).collect();
        Self { fence, aliases: Aliases::of(records), records, masker, holders, filed: Vec::new() }
    }

    pub fn file(&mut self, mut credential: Credential, copy: Option<&PathBuf>) {
        if credential.provisional {
            credential.make_provisional(&format!("{:04x}", fastrand::u16(..)));
        }
        let secrets = || credential.fields.iter().filter(|field| field.is_secret());
        let is_doubtful = secrets().all(|field| field.confidence <= Confidence::Unexplained);
        let was_seen = secrets().all(|field| field.confidence == Confidence::Candidate);
        let holder = secrets().filter(|field| !field.part).find_map(|field| self.holders.get(&field.value).copied());
        let holder = holder.filter(|place| self.records[*place].kind == Kind::Captured);
        let account = self.same_account(&credential).filter(|account| holder.is_none_or(|holder| holder == *account));
        if secrets().all(|field| self.is_off_limits(&field.value, account)) {
            secrets().for_each(|field| self.name_off_limits(&field.value));
            return;
        }

        let place = holder.or(account).unwrap_or_else(|| self.new_record(&credential, is_doubtful));
        let is_promoted = self.records[place].transient && !is_doubtful;
        let first = self.filed.len();
        for field in &credential.fields {
            if field.is_secret() && self.is_off_limits(&field.value, account) {
                self.name_off_limits(&field.value);
            } else if !self.filed[first..].iter().any(|filed| filed.value == field.value) {
                self.file_field(place, field, account.is_some(), is_promoted);
            }
        }

        let record = &mut self.records[place];
        if is_promoted {
            (record.transient, record.origin) = (false, Origin::Prompt);
        }
        if self.filed[first..].iter().any(|filed| filed.replaces.is_some()) {
            record.exposed = false;
        }
        record.exposed |= was_seen || self.fence.config.prompt_mode == PromptMode::Warn;
        for host in credential.hosts {
            if !record.hosts.contains(&host) {
                record.hosts.push(host);
            }
        }
        let is_copied = self.filed[first..].iter().any(|filed| filed.wants_copy);
        record.places.extend(copy.filter(|copy| is_copied && !record.places.contains(copy)).cloned());
    }

    /// Pasting a value that is brokered, revoked or rotated away does not make it usable, but a named `account` can go
    /// back to a password that it once had.
    fn is_off_limits(&self, value: &Secret, account: Option<usize>) -> bool {
        let goes_back = account.is_some() && self.holders.get(value).copied() == account;
        self.fence.known.of_value(value).is_some_and(|entry| {
            entry.standing > Standing::Own
                || entry.standing == Standing::Superseded && entry.holder.is_some() && !goes_back
        })
    }

    fn name_off_limits(&mut self, value: &Secret) {
        self.filed.extend(self.fence.known.of_value(value).map(|entry| Filed {
            name: entry.name,
            alias: entry.holder.map(|holder| holder.alias).unwrap_or_default(),
            value: value.clone(),
            is_secret: true,
            is_new: false,
            wants_copy: false,
            replaces: None,
            wanted: None,
        }));
    }

    /// The record of the account that the message names: the same service, login, hosts and project.
    fn same_account(&self, credential: &Credential) -> Option<usize> {
        let account = credential.account.as_deref().filter(|_| !credential.provisional)?;
        let alias = self.fence.alias(&credential.service, Some(account));
        let login = credential.fields.iter().find(|field| field.role == Role::Login).map(|field| &field.value);
        self.records.iter().position(|record| {
            let is_numbered = |rest: &str| rest.strip_prefix('-').is_some_and(|number| number.parse::<u32>().is_ok());
            let logins = login.zip(record.field("login").and_then(Field::current));
            let shares_host = credential.hosts.iter().any(|host| record.hosts.contains(host));
            record
                .alias
                .strip_prefix(&alias)
                .is_some_and(|rest| rest.is_empty() || logins.is_some() && is_numbered(rest))
                && (record.kind, record.revoked) == (Kind::Captured, None)
                && record.environment == credential.environment
                && logins.is_none_or(|(one, other)| one.expose().eq_ignore_ascii_case(other.expose()))
                && (shares_host || credential.hosts.is_empty() || record.hosts.is_empty())
                && record.fields.iter().any(|field| field.name_in(&self.fence.project).is_some())
        })
    }

    fn new_record(&mut self, credential: &Credential, transient: bool) -> usize {
        let alias = self.aliases.give(&self.fence.alias(&credential.service, credential.account.as_deref()));
        self.records.push(Record {
            environment: credential.environment.clone(),
            provisional: credential.provisional,
            transient,
            ..Record::new(alias, Kind::Captured, Origin::Prompt)
        });
        self.records.len() - 1
    }

    fn file_field(&mut self, place: usize, found: &detect::Field, may_rotate: bool, is_promoted: bool) {
        let (fence, value) = (self.fence, &found.value);
        let record = &mut self.records[place];
        let is_predecessor = |field: &Field| {
            let is_namesake = field.name_in(&fence.project) == Some(&found.name);
            let is_the_password = field.key == "password" && !found.named_by_user;
            may_rotate && field.role == found.role && (is_namesake || is_the_password)
        };
        let held = record.fields.iter().position(|field| field.holds(value));
        let predecessor = match held {
            Some(at) => (may_rotate && record.fields[at].current() != Some(value)).then_some(at),
            None => record.fields.iter().position(is_predecessor),
        };
        let at = held.or(predecessor).unwrap_or_else(|| {
            record.add_field(Field::new(found.role, found.rule.clone(), found.confidence, value.clone()));
            record.fields.len() - 1
        });
        let field = &mut record.fields[at];
        let replaces = predecessor.and_then(|_| field.current().cloned());
        if replaces.is_some() {
            field.rotate(value.clone());
        }
        field.confidence = field.confidence.max(found.confidence);

        let entry =
            fence.known.of_value(value).filter(|entry| found.is_secret() && entry.is_secret() && entry.is_local());
        let had_name = field.name_in(&fence.project).map(str::to_owned);
        // The environment or an env file may have given the record's name to another value since.
        let owner = replaces.as_ref().unwrap_or(value);
        let is_still_its_own = |name: &String| {
            !fence.known.is_taken(name, owner) && fence.known.variable(name).is_none_or(|own| own == value.expose())
        };
        let reused = had_name.clone().filter(is_still_its_own).or(entry.map(|entry| entry.name));
        // A name that was only made up for a passing value gives way to the one that the user writes.
        let name = match reused.filter(|name| !(is_promoted && found.named_by_user && *name != found.name)) {
            Some(name) => name,
            None if found.is_secret() && had_name.is_none() => self.masker.name(&found.name, value),
            None => self.masker.free_name(&found.name, value),
        };
        if had_name.as_ref() != Some(&name) {
            let project = (fence.config.capture.target != Target::Global).then(|| fence.project.clone());
            field.names.insert(0, Name { name: name.clone(), project, chosen: found.named_by_user });
        }
        if found.is_secret() {
            self.holders.insert(value.clone(), place);
        }
        self.filed.push(Filed {
            wanted: name.strip_prefix(&found.name).filter(|number| number.starts_with('_')).map(|_| found.name.clone()),
            name,
            alias: record.alias.clone(),
            value: value.clone(),
            is_secret: found.is_secret(),
            is_new: had_name.is_none() || is_promoted || replaces.is_some(),
            wants_copy: !found.part && (found.confidence > Confidence::Unexplained || !found.is_secret()),
            replaces,
        });
    }
}
