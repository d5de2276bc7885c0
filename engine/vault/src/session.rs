//! The short-lived state of one session: small notes, and the grants that lend values to commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use detect::Secret;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::runtime_key;
use crate::store::cipher::{Cipher, mac};
use crate::{Access, Places, Result, Sealed, Writer};

/// A grant whose command was never run. It may have been waiting on a permission dialog.
const GRANT_LIFE: Duration = Duration::from_secs(60 * 60);
/// A session that was killed, and so could not tidy up.
const SESSION_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub struct Session<'p> {
    places: &'p Places,
    /// Safe as a file's name and as a shell's word.
    pub id: String,
}

/// A value for one command's shell.
#[derive(Serialize, Deserialize)]
pub struct Loan<V = Secret> {
    pub name: String,
    /// It goes into the environment, and not only into the shell's own variable.
    pub exported: bool,
    pub value: V,
}

impl<'p> Session<'p> {
    pub fn new(places: &'p Places, id: &str) -> Self {
        Self { places, id: file_name(id) }
    }

    fn folder(&self) -> Result<PathBuf> {
        Ok(self.places.runtime()?.join("sessions").join(&self.id))
    }

    fn note(&self, topic: &str) -> Result<PathBuf> {
        Ok(self.folder()?.join(file_name(topic)))
    }

    /// Whether a hook has noted anything for this session.
    pub fn has_notes(&self) -> bool {
        self.places.runtime_root.exists() && self.folder().is_ok_and(|folder| folder.exists())
    }

    pub fn read<T: Default + DeserializeOwned>(&self, topic: &str) -> T {
        self.note(topic).map(|path| Writer::read_json(&path)).unwrap_or_default()
    }

    pub fn update<T: Default + Serialize + DeserializeOwned, R>(
        &self,
        topic: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        Writer::update_json(&self.note(topic)?, change)
    }

    /// Reads a note and removes it.
    pub fn take<T: Default + DeserializeOwned>(&self, topic: &str) -> T {
        let Some(path) = self.note(topic).ok().filter(|path| path.exists()) else { return T::default() };
        let _writer = Writer::of(&path);
        let value = Writer::read_json(&path);
        _ = fs::remove_file(path);
        value
    }

    /// Whether this is the first time that the session asks about `topic`.
    pub fn is_first(&self, topic: &str) -> bool {
        let is_noted = |noted: &Vec<String>| noted.iter().any(|noted| noted == topic);
        let note = |noted: &mut Vec<String>| {
            !is_noted(noted) && {
                noted.push(topic.into());
                true
            }
        };
        !is_noted(&self.read("said")) && self.update("said", note).unwrap_or(true)
    }

    /// Exists only while there is a grant, so that a shell can tell at no cost that there is none.
    pub fn grants_folder(&self) -> Result<PathBuf> {
        self.note("grants")
    }

    /// Lends values to one run of `command`. They are sealed under a key that takes the command to derive.
    pub fn grant(&self, call: &str, command: &str, loans: &[Loan]) -> Result<()> {
        let cipher = self.cipher_for(command)?;
        let seal = |loan: &Loan| {
            Ok(Loan { name: loan.name.clone(), exported: loan.exported, value: cipher.seal(&loan.value, &loan.name)? })
        };
        let sealed = loans.iter().map(seal).collect::<Result<Vec<_>>>()?;
        let folder = self.grants_folder()?;
        let bytes = serde_json::to_vec(&sealed).at(&folder)?;
        Writer::of(&folder)?.replace(&folder.join(file_name(call)), Access::Cache, &bytes)
    }

    /// Uses up a grant for `command`.
    pub fn redeem(&self, command: &str) -> Result<Vec<Loan>> {
        let (cipher, folder) = (self.cipher_for(command)?, self.grants_folder()?);
        let open = |loan: Loan<Sealed>| {
            Some(Loan { value: cipher.open(&loan.value, &loan.name)?, name: loan.name, exported: loan.exported })
        };
        for path in children(&folder) {
            let loans = Writer::read_json::<Vec<Loan<Sealed>>>(&path).into_iter().map(open).collect::<Option<Vec<_>>>();
            // Whoever removes it has it. In a sandbox nobody can, and it is withdrawn when the call ends.
            if let Some(loans) = loans.filter(|loans| !loans.is_empty())
                && !fs::remove_file(&path).at(&path).is_err_and(|error| error.is_not_found())
            {
                return Ok(loans);
            }
        }
        Ok(Vec::new())
    }

    pub fn withdraw(&self, call: &str) {
        if let Some(folder) = self.grants_folder().ok().filter(|folder| folder.exists()) {
            let _writer = Writer::of(&folder);
            _ = fs::remove_file(folder.join(file_name(call)));
            _ = fs::remove_dir(folder);
        }
    }

    /// Removes this session's grants. Its notes stay, since it may be resumed.
    pub fn end(&self) {
        _ = self.grants_folder().map(fs::remove_dir_all);
    }

    /// Removes what any session has left behind for too long.
    pub fn sweep(places: &Places) {
        let is_older = |path: &Path, life| {
            path.metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > life))
        };
        let Ok(runtime) = places.runtime() else { return };
        for session in children(&runtime.join("sessions")) {
            if is_older(&session, SESSION_LIFE) {
                _ = fs::remove_dir_all(&session);
            }
            for grant in children(&session.join("grants")).filter(|grant| is_older(grant, GRANT_LIFE)) {
                _ = fs::remove_file(grant);
            }
        }
        for index in children(&runtime.join("fingerprints")).filter(|index| is_older(index, SESSION_LIFE)) {
            _ = fs::remove_file(index);
        }
    }

    fn cipher_for(&self, command: &str) -> Result<Cipher> {
        Ok(Cipher::new(mac(&mac(&runtime_key::obtain(self.places)?, b"grants"), command.trim().as_bytes())))
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn file_name(id: &str) -> String {
    let safe = |character: char| if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' };
    if id.is_empty() { "_".into() } else { id.chars().take(100).map(safe).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_serves_its_own_command_once() {
        let folder = tempfile::tempdir().unwrap();
        let places = Places::within(folder.path());
        let session = Session::new(&places, "../one");
        let loan = Loan { name: "KEY".into(), exported: false, value: Secret::new("made up") };
        session.grant("call", "use $KEY", &[loan]).unwrap();
        assert!(session.redeem("echo $KEY").unwrap().is_empty());
        assert!(Session::new(&places, "two").redeem("use $KEY").unwrap().is_empty());
        assert_eq!(session.redeem("use $KEY").unwrap()[0].value.expose(), "made up");
        assert!(session.redeem("use $KEY").unwrap().is_empty());
    }
}
