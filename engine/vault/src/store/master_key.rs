//! The vault's key, and where it lives. A key is made only for a vault that does not exist yet.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use detect::Secret;
use secrecy::{ExposeSecret, SecretBox};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cipher::{Cipher, mac, random};
use crate::error::{At, if_present};
use crate::{Access, Error, Result, Writer, keyring};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KeyHome {
    Keyring,
    /// A relative path is taken from the vault's folder.
    File(PathBuf),
}

pub(super) struct MasterKey(SecretBox<[u8; 32]>);

impl MasterKey {
    /// Any text will do as a key, so that users can make their own key files.
    fn from_stored(stored: &[u8]) -> Self {
        Self(SecretBox::new(Box::new(Sha256::digest(stored.trim_ascii()).into())))
    }

    fn generate() -> Result<(Self, Secret)> {
        let stored = Secret::new(hex::encode(random::<32>()?));
        Ok((Self::from_stored(stored.expose().as_bytes()), stored))
    }

    pub fn in_file(path: &Path) -> Result<Option<Self>> {
        match if_present(fs::read(path).at(path))?.map(|bytes| SecretBox::new(bytes.into_boxed_slice())) {
            Some(stored) if stored.expose_secret().len() < 32 => Err(Error::ShortKey(path.into())),
            stored => Ok(stored.map(|stored| Self::from_stored(stored.expose_secret()))),
        }
    }

    pub fn in_keyring(id: &str, patience: Duration) -> Result<Option<Self>> {
        Ok(keyring::get(&account(id), patience)?.map(|stored| Self::from_stored(stored.expose().as_bytes())))
    }

    /// The key in the file, which is made if there is none.
    pub fn for_file(path: &Path, writer: &Writer) -> Result<Self> {
        if let Some(key) = Self::in_file(path)? {
            return Ok(key);
        }
        let (key, stored) = Self::generate()?;
        writer.replace_with(path, Access::OwnerOnly, |file| writeln!(file, "{}", stored.expose()))?;
        Ok(key)
    }

    /// A new key under its own id, so that no other vault's key is ever replaced.
    pub fn for_keyring(patience: Duration) -> Result<Self> {
        let (key, stored) = Self::generate()?;
        keyring::set(&account(&key.id()), &stored, patience)?;
        Ok(key)
    }

    /// Tells a wrong key from a damaged vault.
    pub fn id(&self) -> String {
        hex::encode(&self.derive("id")[..8])
    }

    pub fn cipher(&self) -> Cipher {
        Cipher::new(self.derive("values"))
    }

    pub fn mac(&self, body: &[u8]) -> String {
        hex::encode(mac(&self.derive("file"), body))
    }

    fn derive(&self, purpose: &str) -> [u8; 32] {
        mac(self.0.expose_secret(), purpose.as_bytes())
    }
}

fn account(id: &str) -> String {
    format!("vault-{id}")
}
