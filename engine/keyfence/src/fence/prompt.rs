//! Takes the credentials out of a user's message, and files them.

use anyhow::{Context, Result};
use detect::marker::{Named, mask};
use detect::{Confidence, Credential, Finding, Message, is_distinctive};
use policy::config::Unlabeled;
use vault::log::{Event, Line};
use vault::{Record, Standing, Watch};

use super::filing::{Filed, Filing};
use super::plain_copy::Destination;
use super::spot::join_overlaps;
use super::{Fence, Masker};

/// What has become of a message.
#[derive(Default)]
pub struct Prompted {
    /// The message with markers, if it holds a secret.
    pub masked: Option<String>,
    pub for_user: Option<String>,
    pub for_agent: Option<String>,
}

/// The credentials of a message that are to be masked, and those that are only guarded.
struct Reading {
    masked: Vec<Credential>,
    guarded: Vec<Credential>,
}

impl Fence {
    /// Fails, having masked nothing, if the credentials cannot be kept.
    pub fn capture(&mut self, text: &str) -> Result<Prompted> {
        let reading = self.read_message(text);
        if reading.masked.is_empty() && reading.guarded.is_empty() {
            return Ok(Prompted { masked: self.mask_message(text, &reading, &[]), ..Prompted::default() });
        }
        let destination = if reading.masked.is_empty() { Destination::None } else { self.copy_destination() };
        let file = |records: &mut Vec<Record>| self.file(records, &reading, &destination);
        let ((filed, guarded), trouble) = self.store().capture(file).context("the credential cannot be saved")?;

        let masked = self.mask_message(text, &reading, &filed);
        let mut for_user = self.copy_and_describe(&filed, &destination, trouble.is_some());
        let mut for_agent = Vec::from_iter(describe_logins(&filed));
        for Filed { name, wanted, .. } in filed.iter().filter(|filed| filed.is_new && filed.wants_copy) {
            let Some(wanted) = wanted.as_ref().filter(|wanted| self.known.named(wanted).is_some()) else { continue };
            for_user.push(format!("{wanted} has another value, and is unchanged."));
            for_agent.push(format!("If the app should use this one, run `keyfence env set .env {wanted}='⟨{name}⟩'`."));
        }
        if let Some(names) = names(guarded.iter()) {
            for_user
                .push(format!("could not tell which word is the credential, and guards the likely ones as {names}."));
            for_agent.push(format!(
                "This message may hold a credential that keyfence could not isolate. The likely words are guarded as \
                 {names}, in order: never repeat them, and use them by name."
            ));
        }
        for_user.extend(trouble.map(|trouble| format!("Note: {trouble}.")));
        let saved: Vec<_> =
            filed.iter().filter(|filed| filed.is_new && filed.is_secret).map(|filed| filed.name.clone()).collect();
        if !saved.is_empty() {
            self.log(Line::new(Event::Saved, "prompt", saved));
        }
        self.refresh(None)?;
        self.classify(text, reading.masked.iter().chain(&reading.guarded), filed.iter().chain(&guarded));
        let joined = |parts: Vec<String>| (!parts.is_empty()).then(|| parts.join(" "));
        Ok(Prompted { masked, for_user: joined(for_user), for_agent: joined(for_agent) })
    }

    /// The message as [`Fence::capture`] would mask it.
    pub fn preview(&self, text: &str) -> Option<String> {
        let reading = self.read_message(text);
        self.mask_message(text, &reading, &self.file(&mut Vec::new(), &reading, &Destination::None).0)
    }

    fn read_message(&self, text: &str) -> Reading {
        let Message { mut credentials, mut candidates } = self.detector.message(text, &self.project_name());
        let is_allowed = |value| self.known.of_value(value).is_some_and(|entry| entry.standing == Standing::Allowed);
        let allowed: Vec<Vec<_>> =
            credentials.iter().map(|one| one.fields.iter().map(|field| is_allowed(&field.value)).collect()).collect();
        for (credential, allowed) in credentials.iter_mut().zip(allowed) {
            let mut allowed = allowed.into_iter();
            credential.fields.retain(|_| allowed.next() != Some(true));
        }
        credentials.retain(|credential| credential.fields.iter().any(detect::Field::is_secret));

        let is_left = |credential: &mut Credential| {
            let is_unexplained = credential.fields.iter().all(|field| field.confidence == Confidence::Unexplained);
            is_unexplained && self.config.capture.unlabeled == Unlabeled::Agent
        };
        let mut guarded: Vec<_> = credentials.extract_if(.., is_left).collect();
        candidates.retain(|_| self.config.taint_ambiguous_from_prompt);
        guarded.extend(candidates.into_iter().map(|finding| credential_of(finding, text)));
        for field in guarded.iter_mut().flat_map(|credential| &mut credential.fields) {
            field.confidence = Confidence::Candidate;
        }
        let is_news =
            |field: &detect::Field| is_distinctive(field.value.expose()) && self.known.of_value(&field.value).is_none();
        guarded.retain(|credential| credential.fields.iter().all(is_news));
        Reading { masked: credentials, guarded }
    }

    fn file(&self, records: &mut Vec<Record>, reading: &Reading, to: &Destination) -> (Vec<Filed>, Vec<Filed>) {
        let mut filing = Filing::new(self, records);
        let copy = if let Destination::File(path) = to { Some(path) } else { None };
        reading.masked.iter().for_each(|credential| filing.file(credential.clone(), copy));
        let filed = std::mem::take(&mut filing.filed);
        reading.guarded.iter().for_each(|credential| filing.file(credential.clone(), None));
        (filed, filing.filed)
    }

    fn mask_message(&self, text: &str, reading: &Reading, filed: &[Filed]) -> Option<String> {
        let names: std::collections::HashMap<_, _> =
            filed.iter().filter(|filed| filed.is_secret).map(|filed| (&filed.value, &filed.name)).collect();
        let fields = reading.masked.iter().flat_map(|credential| &credential.fields).filter(|field| field.is_secret());
        let mut secrets: Vec<_> = fields
            .filter_map(|field| Some(Named { span: field.span.clone(), name: (*names.get(&field.value)?).clone() }))
            .collect();
        let mut masker = Masker::new(self);
        secrets.extend(self.spot_known(text, Watch::Everywhere).iter().map(|spot| masker.named(spot)));
        join_overlaps(&mut secrets, |secret| &mut secret.span);
        (!secrets.is_empty()).then(|| mask(text, &secrets))
    }

    /// Makes the plain copy, and says where everything went.
    fn copy_and_describe(&self, filed: &[Filed], destination: &Destination, is_spare: bool) -> Vec<String> {
        let vault = if is_spare { "a spare vault" } else { "the vault" };
        let (mut place, mut notes, mut is_copied) = (vault.to_owned(), Vec::new(), false);
        let wants_copy = filed.iter().any(|filed| filed.wants_copy);
        match destination {
            Destination::File(path) if wants_copy => {
                for path in self.rotated_files(filed).iter().filter(|other| *other != path).chain([path]) {
                    match self.copy_to(path, filed) {
                        Ok((true, caveats)) => {
                            is_copied = true;
                            place += &format!(" and {}", self.short(path));
                            notes.extend(caveats);
                        }
                        Ok((false, _)) => {}
                        Err(error) => notes.push(format!("There is no plain copy: {error}.")),
                    }
                }
            }
            Destination::NotIgnored(path) if wants_copy => {
                let file = self.short(path);
                notes.push(format!(
                    "There is no copy in {file}, which git does not ignore; list it in .gitignore to get one."
                ));
            }
            _ => {}
        }
        let rotated = filed.iter().filter(|filed| filed.is_secret && filed.replaces.is_some());
        notes.extend(rotated.map(|filed| format!("The old {} of {} is kept.", filed.name, filed.alias)));
        if let Some(name) =
            filed.iter().find(|filed| filed.is_new && !filed.wants_copy && !wants_copy).map(|filed| &filed.name)
        {
            notes.push(format!("If it is no secret, send: keyfence allow {name}"));
        }
        let saved = names(filed.iter().filter(|filed| filed.is_new || is_copied && filed.wants_copy));
        saved.map(|names| format!("saved {names} to {place}.")).into_iter().chain(notes).collect()
    }
}

/// A login stays in the message, so nothing else tells the agent its name.
fn describe_logins(filed: &[Filed]) -> Option<String> {
    names(filed.iter().filter(|filed| !filed.is_secret))
        .map(|names| format!("keyfence also saved, for use by name: {names}."))
}

fn names<'f>(filed: impl Iterator<Item = &'f Filed>) -> Option<String> {
    let names: Vec<_> = filed.map(|filed| filed.name.as_str()).collect();
    match names.split_last()? {
        (only, []) => Some((*only).to_owned()),
        (last, others) => Some(format!("{} and {last}", others.join(", "))),
    }
}

fn credential_of(finding: Finding, text: &str) -> Credential {
    let field = detect::Field {
        value: finding.value(text),
        role: finding.role,
        name: finding.name,
        named_by_user: false,
        span: finding.span,
        rule: Some(finding.rule),
        confidence: finding.confidence,
        part: false,
    };
    Credential {
        service: String::new(),
        account: None,
        environment: None,
        provisional: true,
        hosts: finding.hosts,
        fields: vec![field],
    }
}
