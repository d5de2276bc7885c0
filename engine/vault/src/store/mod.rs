//! The encrypted vault.
//!
//! While it cannot be opened, because the keyring is locked or the file is damaged, new captures go to a spare vault
//! with a key file of its own. The next change that opens the vault takes them in.

pub(crate) mod cipher;
mod format;
mod master_key;
mod shelf;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

pub use cipher::Sealed;
pub use master_key::KeyHome;
use shelf::Opened;
pub(crate) use shelf::Shelf;

use crate::{Aliases, Error, Places, Record, Result, Writer, known};

pub struct Store<'p> {
    places: &'p Places,
    main: Shelf<'p>,
    spare: Shelf<'p>,
}

/// The records, authenticated, with the means to decrypt those that are needed.
pub struct Unlocked(Vec<Opened>);

impl Unlocked {
    pub fn get(&self, alias: &str) -> Result<Option<Record>> {
        self.0.iter().find_map(|opened| opened.get(alias).transpose()).transpose()
    }

    pub fn all(&self) -> Result<Vec<Record>> {
        Ok(self.0.iter().map(Opened::reveal_all).collect::<Result<Vec<_>>>()?.concat())
    }
}

impl<'p> Store<'p> {
    /// For a command: it waits for the keyring as long as a person needs to answer its dialog, if one is there.
    pub fn new(places: &'p Places) -> Self {
        let is_attended = std::io::IsTerminal::is_terminal(&std::io::stdin());
        Self::with(places, Duration::from_secs(if is_attended { 60 } else { 3 }), false)
    }

    /// For a hook: it waits briefly, and not again soon after the keyring was found locked.
    pub fn for_hook(places: &'p Places) -> Self {
        Self::with(places, Duration::from_secs(3), true)
    }

    fn with(places: &'p Places, patience: Duration, heeds_pause: bool) -> Self {
        let shelf = |name, may_use_keyring| Shelf { places, name, may_use_keyring, patience, heeds_pause };
        Self { places, main: shelf("vault", true), spare: shelf("spare", false) }
    }

    pub(crate) fn shelves(&self) -> [&Shelf<'p>; 2] {
        [&self.main, &self.spare]
    }

    pub fn places(&self) -> &'p Places {
        self.places
    }

    pub fn file(&self) -> PathBuf {
        self.main.file()
    }

    /// Where the key is. `None` until there is a vault.
    pub fn key_home(&self) -> Result<Option<KeyHome>> {
        self.main.key_home()
    }

    /// Whether captures are waiting in the spare vault.
    pub fn has_spare(&self) -> bool {
        self.spare.file().exists()
    }

    /// The records without their values. This needs no key, so nothing in them is authenticated.
    pub fn list(&self) -> Result<Vec<Record<Sealed>>> {
        let mut records = self.main.list()?;
        records.extend(self.spare.list()?);
        self.add_uses(&mut records);
        Ok(records)
    }

    pub fn unlock(&self) -> Result<Unlocked> {
        Ok(Unlocked([self.main.open()?, self.spare.open()?].into_iter().flatten().collect()))
    }

    /// Changes the records, under a lock. Nothing is written unless they differ afterwards.
    pub fn update<R>(&self, change: impl FnOnce(&mut Vec<Record>) -> R) -> Result<R> {
        let writer = Writer::of(&self.file())?;
        let opened = self.main.open_or_create(&writer)?;
        self.change(&self.main, &writer, &opened, change)
    }

    /// Like [`Store::update`], but on the spare vault if the vault cannot be opened. The error then says why.
    pub fn capture<R>(&self, change: impl FnOnce(&mut Vec<Record>) -> R) -> Result<(R, Option<Error>)> {
        let writer = Writer::of(&self.file())?;
        let (shelf, opened, trouble) = match self.main.open_or_create(&writer) {
            Ok(opened) => (&self.main, opened, None),
            Err(trouble) => (&self.spare, self.spare.open_or_create(&writer)?, Some(trouble)),
        };
        Ok((self.change(shelf, &writer, &opened, change)?, trouble))
    }

    /// Notes that records were used, in a file of its own, so that a use needs no key.
    pub fn mark_used(&self, aliases: impl IntoIterator<Item = String>) -> Result<()> {
        let now = Timestamp::now();
        Writer::update_json(&self.uses_file(), |uses: &mut BTreeMap<_, _>| {
            uses.extend(aliases.into_iter().map(|alias| (alias, now)))
        })
    }

    fn uses_file(&self) -> PathBuf {
        self.places.data.join("uses.json")
    }

    fn add_uses<V>(&self, records: &mut [Record<V>]) {
        let uses: HashMap<String, Timestamp> = Writer::read_json(&self.uses_file());
        for record in records {
            // An earlier record may have had the same alias.
            record.used = record.used.max(uses.get(&record.alias).copied().filter(|used| *used >= record.created));
        }
    }

    fn change<R>(
        &self,
        shelf: &Shelf,
        writer: &Writer,
        opened: &Opened,
        change: impl FnOnce(&mut Vec<Record>) -> R,
    ) -> Result<R> {
        let before = opened.reveal_all()?;
        let mut records = before.clone();
        // A damaged spare vault stays where it is, and is reported by those who read it.
        let waiting = shelf.may_use_keyring.then(|| self.spare.open().ok()??.reveal_all().ok()).flatten();
        take_in(&mut records, waiting.as_deref().unwrap_or_default());
        self.add_uses(&mut records);
        let result = change(&mut records);
        // A first key is recorded at once, or each attempt would leave another in the keyring.
        if records != before || !shelf.file().exists() {
            shelf.save(writer, opened, &records)?;
            known::index_shelf(shelf, &records);
        }
        if waiting.is_some() {
            self.spare.remove(writer);
        }
        Ok(result)
    }
}

fn take_in(records: &mut Vec<Record>, waiting: &[Record]) {
    if waiting.is_empty() {
        return;
    }
    let mut aliases = Aliases::of(records);
    // A crash may have come between saving the vault and removing the spare.
    let taken: HashSet<_> = records.iter().map(|record| record.created).collect();
    let is_new =
        |record: &&Record| !taken.contains(&record.created) || !records.iter().any(|own| own.fields == record.fields);
    for mut record in waiting.iter().filter(is_new).cloned().collect::<Vec<_>>() {
        record.alias = aliases.give(&record.alias);
        records.push(record);
    }
}

#[cfg(test)]
mod tests;
