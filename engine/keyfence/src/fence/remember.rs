//! Masks what a tool has printed, and remembers its new secrets until they expire.

use std::collections::BTreeSet;

use detect::marker::mask;
use jiff::{SignedDuration, Timestamp};
use vault::log::{Event, Line};
use vault::{Aliases, Field, Kind, Name, Origin, Record, Watch};

use super::spot::{Spot, What};
use super::{Fence, Masker};

/// One string of a tool's result, and the key that it stands under if that says what it is.
pub struct Piece<'t> {
    pub label: Option<&'t str>,
    pub text: &'t mut String,
}

/// What is known about where some output came from.
#[derive(Clone, Copy, Default)]
pub struct Provenance<'a> {
    /// The tool or the route, for the log.
    pub route: &'a str,
    /// The command that printed it. A new secret may go back to the hosts that it names.
    pub command: &'a str,
    /// It repeats what the model wrote, such as a test's made-up password, which must not become a known secret.
    pub is_echo: bool,
}

impl Fence {
    /// Masks the pieces in place. Returns whether any has changed.
    pub fn mask_output(&mut self, pieces: &mut [Piece], from: Provenance) -> bool {
        let spots: Vec<_> = pieces.iter().map(|piece| self.spot_piece(piece)).collect();
        if spots.iter().all(Vec::is_empty) {
            return false;
        }
        let mut masker = Masker::new(self);
        let has_new = spots.iter().flatten().any(|spot| spot.is_worth_keeping());
        let remember = |records: &mut Vec<Record>| self.remember(records, &mut masker, spots.iter().flatten(), from);
        let saved = (has_new && !from.is_echo).then(|| self.store().capture(remember));

        let mut names = BTreeSet::new();
        for (piece, spots) in pieces.iter_mut().zip(&spots) {
            if self.config.redact_output && !spots.is_empty() {
                let secrets: Vec<_> = spots.iter().map(|spot| masker.named(spot)).collect();
                *piece.text = mask(piece.text, &secrets);
                names.extend(secrets.into_iter().map(|secret| secret.name));
            }
        }
        if !names.is_empty() && !from.is_echo {
            self.log(Line::new(Event::Masked, from.route, names.iter().take(20).cloned().collect()));
        }
        match saved {
            Some(Ok(_)) => _ = self.refresh(None),
            Some(Err(error)) => {
                self.problems.push(format!("secrets in output are masked, but cannot be used by name: {error}"))
            }
            None => {}
        }
        !names.is_empty()
    }

    pub fn mask_text(&mut self, text: &mut String, from: Provenance) -> bool {
        self.mask_output(&mut [Piece { label: None, text }], from)
    }

    /// Keeps for good the passing secrets that an edit takes out of a file, which may have been their only place.
    pub fn keep_dropped(&self, replaced: &str, added: &str) -> anyhow::Result<()> {
        for Spot { span, what } in self.spot_known(replaced, Watch::Everywhere) {
            if let What::Known(entry) = what
                && entry.holder.as_ref().is_some_and(|holder| holder.transient)
                && !added.contains(&replaced[span])
                && let Some(value) = self.value_of(&entry)?
            {
                self.keep_replaced(&entry.name, &value)?;
            }
        }
        Ok(())
    }

    /// Forgets the transient records that have gone unused for `ttlHours`.
    pub fn expire(&mut self) {
        let life = SignedDuration::try_from_secs_f64(self.config.ttl_hours * 3600.0).unwrap_or(SignedDuration::MAX);
        let has_expired = |touched: Timestamp| Timestamp::now().duration_since(touched) > life;
        let keeps = |record: &Record| !record.transient || !has_expired(record.last_touched());
        if self.known.oldest_transient().is_some_and(has_expired)
            && self.store().update(|all| all.retain(keeps)).is_ok()
        {
            _ = self.refresh(None);
        }
    }

    fn spot_piece(&self, piece: &Piece) -> Vec<Spot> {
        let mut spots = self.spot(piece.text, Watch::Everywhere);
        if let Some(label) = piece.label.filter(|_| spots.is_empty()) {
            spots
                .extend(self.detector.entry(label, piece.text).and_then(|finding| self.recognise(finding, piece.text)));
        }
        spots
    }

    fn remember<'s>(
        &self,
        records: &mut Vec<Record>,
        masker: &mut Masker,
        spots: impl Iterator<Item = &'s Spot>,
        from: Provenance,
    ) {
        masker.heed(records);
        let (mut aliases, printers) = (Aliases::of(records), hosts_in(from.command));
        for spot in spots {
            let What::New(finding, value) = &spot.what else { continue };
            if masker.has_named(value) || !spot.is_worth_keeping() {
                continue;
            }
            let name = masker.name(&finding.name, value);
            let alias = aliases.give(&self.alias(finding.service.as_deref().unwrap_or(&name), None));
            let mut field = Field::new(finding.role, Some(finding.rule.clone()), finding.confidence, value.clone());
            field.names.push(Name { name, project: Some(self.project.clone()), chosen: false });
            records.push(Record {
                transient: true,
                exposed: !self.config.redact_output,
                hosts: finding.hosts.iter().chain(&printers).cloned().collect(),
                fields: vec![field],
                ..Record::new(alias, Kind::Captured, Origin::Output)
            });
        }
    }
}

fn hosts_in(command: &str) -> BTreeSet<String> {
    let words = command.split(|character: char| character.is_whitespace() || "\"'`;|()<>=".contains(character));
    words
        .filter(|word| word.contains("://"))
        .filter_map(|word| Some(url::Url::parse(word).ok()?.host_str()?.into()))
        .collect()
}
