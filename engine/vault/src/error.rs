//! What can go wrong with stored things. Each error names the fault and its remedy, and never holds a value.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("there is no home folder. Set HOME")]
    NoHome,
    #[error("{} is not a private folder of yours. Remove it, or set XDG_RUNTIME_DIR", .0.display())]
    NotPrivate(PathBuf),
    #[error("another keyfence process keeps {} locked. Try again", .0.display())]
    Busy(PathBuf),
    #[error("the OS keyring is locked or does not answer. Unlock it, then run `keyfence doctor`")]
    KeyringLocked,
    #[error("the OS keyring cannot be reached. Run keyfence within your desktop session")]
    KeyringAbsent,
    #[error(
        "the vault's key is missing from {0}. Put it back; or move the vault and its copy aside to start a new one, \
         which `keyfence secret import` can fill"
    )]
    KeyMissing(String),
    #[error("the key in {0} is not this vault's key. Put the right one back")]
    WrongKey(String),
    #[error("{} holds fewer than 32 bytes, so it is no key. Put the right one back", .0.display())]
    ShortKey(PathBuf),
    #[error("{} is damaged ({how}), and is left as it is. Move it aside, and keyfence reads its copy", path.display())]
    Damaged { path: PathBuf, how: &'static str },
    #[error("{} has format {format}, which is newer than this keyfence. Update keyfence", path.display())]
    Newer { path: PathBuf, format: u32 },
    #[error("{} is not UTF-8 or UTF-16 text, so it is left as it is. Save it as UTF-8", .0.display())]
    NotText(PathBuf),
    #[error("{} is not a regular file of at most {} MiB", .0.display(), crate::TextFile::LIMIT >> 20)]
    NotReadable(PathBuf),
    #[error("the system has no source of random bytes")]
    NoRandomness,
}

impl Error {
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

/// Adds the path to an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.into(), cause: cause.into() })
    }
}

/// Turns "not found" into `None`.
pub(crate) fn if_present<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}
