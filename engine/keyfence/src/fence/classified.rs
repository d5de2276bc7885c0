//! Hands a message's unclear records to the classifier, and saves, releases or renames them by its answers.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use detect::{Confidence, Credential, Outline, Secret};
use vault::log::{Event, Line};
use vault::{Access, Aliases, EnvFile, Name, Record, Watch, Writer};

use super::filing::Filed;
use super::plain_copy::Destination;
use super::spot::join_overlaps;
use super::{Fence, Masker};
use crate::classifier::{self, Job, Subject, Verdicts};

/// What the answers have changed.
#[derive(Default)]
struct Changes {
    saved: Vec<Filed>,
    released: Vec<String>,
    renamed: Vec<Renamed>,
}

struct Renamed {
    old: String,
    new: String,
    value: Secret,
    copies: Vec<PathBuf>,
}

impl Fence {
    /// Starts the classifier, if it is on and the message has made a provisional record.
    pub(super) fn classify<'m>(
        &self,
        text: &str,
        credentials: impl Iterator<Item = &'m Credential>,
        filed: impl Iterator<Item = &'m Filed>,
    ) {
        if !self.config.jev.enabled {
            return;
        }
        let mut new: std::collections::HashMap<_, _> =
            filed.filter(|filed| filed.is_new).map(|filed| (&filed.value, filed)).collect();
        let mut secrets: Vec<Range<usize>> =
            self.spot_known(text, Watch::Everywhere).iter().map(|spot| spot.span.clone()).collect();
        let mut subjects = Vec::new();
        for credential in credentials {
            for field in credential.fields.iter().filter(|field| field.is_secret()) {
                secrets.push(field.span.clone());
                subjects.extend(new.remove(&field.value).filter(|_| credential.provisional).map(|filed| Subject {
                    alias: filed.alias.clone(),
                    name: filed.name.clone(),
                    is_candidate: field.confidence == Confidence::Candidate,
                    is_doubtful: field.confidence <= Confidence::Unexplained,
                    shape: Outline::shape(field.value.expose()),
                    span: field.span.clone(),
                }));
            }
        }
        join_overlaps(&mut secrets, |span| span);
        if let Some(job) = Job::new(text, subjects, &secrets, self.project.clone(), self.session.clone())
            && let Err(error) = classifier::start(&job)
        {
            self.tell_agent_later(job.failure(&error.context("it cannot be started")));
        }
    }

    /// Applies the classifier's answers to the vault and the env file, and leaves word for the agent.
    pub fn settle(&mut self, job: &Job, verdicts: &[Verdicts]) -> Result<()> {
        let destination = self.copy_destination();
        let copy = if let Destination::File(path) = &destination { Some(path) } else { None };
        let changes = self.store().update(|records| {
            let mut changes = Changes::default();
            for (subject, verdicts) in job.subjects.iter().zip(verdicts) {
                self.settle_one(records, subject, verdicts, copy, &mut changes);
            }
            changes
        })?;
        for Renamed { old, new, value, copies } in &changes.renamed {
            for path in copies {
                let (writer, mut env) = (Writer::of_user_files(&self.places)?, EnvFile::read_or_new(path)?);
                if env.get(old).is_some_and(|line| line.value == *value) && env.get(new).is_none() {
                    env.rename(old, new);
                    env.file.save(&writer, Access::AsItWas)?;
                }
            }
        }
        if let Some(path) = copy.filter(|_| !changes.saved.is_empty()) {
            self.copy_to(path, &changes.saved)?;
        }
        self.refresh(None)?;
        self.announce(changes);
        Ok(())
    }

    fn settle_one(
        &self,
        records: &mut Vec<Record>,
        subject: &Subject,
        verdicts: &Verdicts,
        copy: Option<&PathBuf>,
        changes: &mut Changes,
    ) {
        // The user may have named, allowed or removed it since.
        let Some(place) = records.iter().position(|record| record.alias == subject.alias && record.provisional) else {
            return;
        };
        let (jev, record) = (&self.config.jev, &records[place]);
        let is_picked = record.transient && verdicts.secret.is_some_and(|secret| secret >= jev.pick_threshold);
        let is_only_guarded = subject.is_candidate
            && record.transient
            && record.fields.iter().all(|field| field.confidence == Confidence::Candidate);
        if !is_picked && is_only_guarded && verdicts.secret.is_some_and(|secret| secret < jev.keep_threshold) {
            records.remove(place);
            return changes.released.push(subject.name.clone());
        }
        let service = verdicts.service.as_ref().filter(|(_, confidence)| *confidence >= jev.pick_threshold);
        if let Some((service, _)) = service.filter(|_| is_picked || !is_only_guarded) {
            self.rename_provisional(records, place, service, changes);
        }
        if is_picked {
            let record = &mut records[place];
            record.transient = false;
            record.places.extend(copy.filter(|copy| !record.places.contains(copy)).cloned());
            for field in record.fields.iter_mut().filter(|field| field.is_secret()) {
                field.confidence = field.confidence.max(Confidence::Likely);
                changes.saved.extend(field.name_in(&self.project).zip(field.current()).map(|(name, value)| Filed {
                    name: name.into(),
                    alias: record.alias.clone(),
                    value: value.clone(),
                    is_secret: true,
                    is_new: true,
                    wants_copy: true,
                    replaces: None,
                    wanted: None,
                }));
            }
        }
    }

    /// `KF_7F3A_PASSWORD` becomes `SERVICE_PASSWORD`. A name is all that the classifier can give: it adds no host.
    fn rename_provisional(&self, records: &mut [Record], place: usize, service: &str, changes: &mut Changes) {
        let mut masker = Masker::new(self);
        masker.heed(records);
        let alias = Aliases::of(records).give(&self.alias(service, None));
        let record = &mut records[place];
        (record.alias, record.provisional) = (alias, false);
        let stem: String = service.chars().filter(char::is_ascii_alphabetic).collect();
        for field in &mut record.fields {
            let old = field.names.iter().find(|name| name.holds_in(&self.project) && !name.chosen).cloned();
            let Some((old, value)) = old.zip(field.current().cloned()) else { continue };
            let new = masker.free_name(&format!("{stem}_{}", field.key).to_uppercase(), &value);
            field.names.insert(0, Name { name: new.clone(), ..old.clone() });
            changes.renamed.push(Renamed { old: old.name, new, value, copies: record.places.clone() });
        }
    }

    fn announce(&self, Changes { saved, released, renamed }: Changes) {
        let saved: Vec<_> = saved.into_iter().map(|filed| filed.name).collect();
        let mut news: Vec<_> = renamed
            .iter()
            .map(|Renamed { old, new, .. }| format!("{old} is now called {new}; the old name still works."))
            .collect();
        news.extend(saved.iter().map(|name| format!("{name} is a credential, and is saved: use it by name.")));
        news.extend(
            released.iter().map(|name| format!("{name} is no secret: write the word itself, as the message has it.")),
        );
        let changed = [renamed.into_iter().map(|renamed| renamed.new).collect(), released].concat();
        for (event, names) in
            [(Event::Saved, saved), (Event::Changed, changed)].into_iter().filter(|(_, names)| !names.is_empty())
        {
            self.log(Line::new(event, "classifier", names));
        }
        if !news.is_empty() {
            self.tell_agent_later(format!("[keyfence] The classifier has answered. {}", news.join(" ")));
        }
    }
}
