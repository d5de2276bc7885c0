//! Where keyfence keeps things.

use std::env;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::At;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Places {
    pub home: PathBuf,
    /// The vault, the log and whatever else outlives a restart.
    pub data: PathBuf,
    /// The user's own configuration file.
    pub config_file: PathBuf,
    /// The file that the user chose for the vault's key.
    pub key_file: Option<PathBuf>,
    /// Holds a runtime folder for each data folder. Several users of one machine each have their own.
    pub runtime_root: PathBuf,
    runtime: PathBuf,
}

impl Places {
    /// Tells a shell where the runtime folder is, since a sandbox gives it another temporary folder.
    pub const RUNTIME_VARIABLE: &str = "KEYFENCE_RUNTIME_DIR";

    pub fn from_environment() -> Result<Self> {
        let home = env::home_dir().ok_or(Error::NoHome)?;
        // On Windows, dirs asks the system and would ignore the variable.
        let data = path_in("LOCALAPPDATA").filter(|_| cfg!(windows)).or_else(dirs::data_local_dir);
        let data = data.ok_or(Error::NoHome)?.join("keyfence");
        let runtime_root = path_in(Self::RUNTIME_VARIABLE)
            .or_else(|| Some(path_in("XDG_RUNTIME_DIR").filter(|folder| folder.is_dir())?.join("keyfence")))
            .unwrap_or_else(|| env::temp_dir().join(format!("keyfence-{}", user_id())));
        let mut places = Self::new(home, data, runtime_root);
        places.config_file = path_in("KEYFENCE_CONFIG").unwrap_or(places.config_file);
        places.key_file = path_in("KEYFENCE_VAULT_KEY_FILE");
        Ok(places)
    }

    /// Everything below one folder, with a key file, so that nothing of the user's is touched.
    pub fn within(root: &Path) -> Self {
        Self { key_file: Some(root.join("key")), ..Self::new(root.into(), root.join("data"), root.join("run")) }
    }

    fn new(home: PathBuf, data: PathBuf, runtime_root: PathBuf) -> Self {
        let runtime = runtime_root.join(hex::encode(&Sha256::digest(data.as_os_str().as_encoded_bytes())[..6]));
        Self {
            config_file: home.join(".config/keyfence/config.json"),
            home,
            data,
            key_file: None,
            runtime_root,
            runtime,
        }
    }

    /// The folder for fingerprints and session state. It may not exist yet.
    pub fn runtime(&self) -> Result<&Path> {
        // In a shared temporary folder, someone else could have made it first.
        let metadata = match self.runtime_root.symlink_metadata() {
            Ok(metadata) => metadata,
            Err(_) => {
                crate::writer::create_private_folder(&self.runtime_root)?;
                self.runtime_root.symlink_metadata().at(&self.runtime_root)?
            }
        };
        match is_private_folder(&metadata) {
            true => Ok(&self.runtime),
            false => Err(Error::NotPrivate(self.runtime_root.clone())),
        }
    }

    /// `path`, with a leading `~` as the home folder.
    pub fn expand(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.into(), |rest| self.home.join(rest))
    }
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).and_then(|value| std::path::absolute(value).ok())
}

#[cfg(unix)]
fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The temporary folder is the user's own.
#[cfg(not(unix))]
fn user_id() -> u32 {
    0
}

#[cfg(unix)]
fn is_private_folder(metadata: &std::fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.is_dir() && metadata.uid() == user_id() && metadata.mode() & 0o077 == 0
}

#[cfg(not(unix))]
fn is_private_folder(metadata: &std::fs::Metadata) -> bool {
    metadata.is_dir()
}
