//! One vault file, with its copy and its key.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Sealed;
use super::cipher::Cipher;
use super::format::{self, Header, Stored};
use super::master_key::{KeyHome, MasterKey};
use crate::error::{At, if_present};
use crate::{Access, Error, Places, Record, Result, Writer, keyring};

/// After the keyring has not answered, hooks leave it alone for this long.
const KEYRING_PAUSE: Duration = Duration::from_secs(10 * 60);

pub(crate) struct Shelf<'p> {
    pub places: &'p Places,
    pub name: &'static str,
    pub may_use_keyring: bool,
    /// How long to wait for the keyring.
    pub patience: Duration,
    pub heeds_pause: bool,
}

/// A vault whose key is at hand and whose bytes are authentic.
pub(crate) struct Opened {
    body: Vec<u8>,
    path: PathBuf,
    key: MasterKey,
    home: KeyHome,
    cipher: Cipher,
}

impl Opened {
    pub fn reveal(&self, record: &Record<Sealed>) -> Result<Record> {
        let moved = || Error::Damaged { path: self.path.clone(), how: "a value is not in its own place" };
        record.map(|value, place| self.cipher.open(value, &format::place(place)).ok_or_else(moved))
    }

    pub fn reveal_all(&self) -> Result<Vec<Record>> {
        format::records(&self.path, &self.body)?.iter().map(|record| self.reveal(record)).collect()
    }

    pub fn get(&self, alias: &str) -> Result<Option<Record>> {
        format::record(&self.path, &self.body, alias)?.map(|record| self.reveal(&record)).transpose()
    }
}

impl Shelf<'_> {
    pub fn file(&self) -> PathBuf {
        self.places.data.join(self.name)
    }

    /// Written with every change, and read when the vault itself has been moved aside.
    pub fn copy(&self) -> PathBuf {
        self.file().with_added_extension("copy")
    }

    fn read<T>(&self, job: impl FnOnce(&Path, Stored) -> Result<T>) -> Result<Option<T>> {
        for path in [self.file(), self.copy()] {
            if let Some(bytes) = if_present(fs::read(&path).at(&path))? {
                return job(&path, Stored::parse(&path, &bytes)?).map(Some);
            }
        }
        Ok(None)
    }

    pub fn list(&self) -> Result<Vec<Record<Sealed>>> {
        Ok(self.read(|path, stored| format::records(path, stored.body))?.unwrap_or_default())
    }

    pub fn key_home(&self) -> Result<Option<KeyHome>> {
        self.read(|_, stored| Ok(self.resolve(&stored.header.key_home)))
    }

    pub fn open(&self) -> Result<Option<Opened>> {
        self.read(|path, stored| {
            let key = self.key_of(&stored.header)?;
            stored.verify(&key)?;
            Ok(Opened {
                body: stored.body.into(),
                path: path.into(),
                cipher: key.cipher(),
                key,
                home: stored.header.key_home,
            })
        })
    }

    pub fn open_or_create(&self, writer: &Writer) -> Result<Opened> {
        if let Some(opened) = self.open()? {
            return Ok(opened);
        }
        let (key, home) = self.new_key(writer)?;
        Ok(Opened { body: b"[]".into(), path: self.file(), cipher: key.cipher(), key, home })
    }

    pub fn save(&self, writer: &Writer, opened: &Opened, records: &[Record]) -> Result<()> {
        let seal = |record: &Record| record.map(|value, place| opened.cipher.seal(value, &format::place(place)));
        let sealed = records.iter().map(seal).collect::<Result<Vec<_>>>()?;
        let bytes = format::bytes(&self.file(), &opened.key, &opened.home, &sealed)?;
        writer.replace(&self.file(), Access::OwnerOnly, &bytes)?;
        // The change is safe by now, so it is not reported as lost for want of room for its copy.
        _ = writer.replace(&self.copy(), Access::OwnerOnly, &bytes);
        Ok(())
    }

    pub fn remove(&self, _writer: &Writer) {
        [self.copy(), self.file(), self.file().with_added_extension("key")]
            .map(fs::remove_file)
            .into_iter()
            .for_each(drop);
    }

    /// The user's choice of key file holds over the header's, so that a key can be moved.
    fn resolve(&self, home: &KeyHome) -> KeyHome {
        match (home, &self.places.key_file) {
            (KeyHome::Keyring, _) => KeyHome::Keyring,
            (KeyHome::File(_), Some(chosen)) if self.may_use_keyring && chosen.exists() => {
                KeyHome::File(chosen.clone())
            }
            (KeyHome::File(path), _) => KeyHome::File(self.places.data.join(path)),
        }
    }

    fn key_of(&self, header: &Header) -> Result<MasterKey> {
        let (key, place) = match self.resolve(&header.key_home) {
            KeyHome::Keyring => {
                (self.ask_keyring(|| MasterKey::in_keyring(&header.key_id, self.patience))?, keyring::NAME.to_owned())
            }
            KeyHome::File(path) => (MasterKey::in_file(&path)?, path.display().to_string()),
        };
        match key {
            Some(key) if key.id() == header.key_id => Ok(key),
            Some(_) => Err(Error::WrongKey(place)),
            None => Err(Error::KeyMissing(place)),
        }
    }

    fn new_key(&self, writer: &Writer) -> Result<(MasterKey, KeyHome)> {
        let chosen = self.places.key_file.clone().filter(|_| self.may_use_keyring);
        if self.may_use_keyring && chosen.is_none() {
            match self.ask_keyring(|| MasterKey::for_keyring(self.patience)) {
                Err(Error::KeyringAbsent) => {}
                made => return Ok((made?, KeyHome::Keyring)),
            }
        }
        let path = chosen.unwrap_or_else(|| format!("{}.key", self.name).into());
        Ok((MasterKey::for_file(&self.places.data.join(&path), writer)?, KeyHome::File(path)))
    }

    /// A locked keyring costs a wait and perhaps a dialog, which must not come with every tool call.
    fn ask_keyring<T>(&self, ask: impl FnOnce() -> Result<T>) -> Result<T> {
        let Ok(note) = self.places.runtime().map(|runtime| runtime.join("keyring-locked")) else { return ask() };
        let age = || note.metadata().ok()?.modified().ok()?.elapsed().ok();
        if self.heeds_pause && age().is_some_and(|age| age < KEYRING_PAUSE) {
            return Err(Error::KeyringLocked);
        }
        let answer = ask();
        match answer {
            Err(Error::KeyringLocked) => {
                _ = Writer::of(&note).and_then(|writer| writer.replace(&note, Access::Cache, b""))
            }
            _ => _ = fs::remove_file(note),
        }
        answer
    }
}
