//! The one place that writes files: lock, private temporary file, sync, rename.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{At, if_present};
use crate::{Error, Places, Result};

/// Shorter than the time that the host gives a hook.
const LOCK_DEADLINE: Duration = Duration::from_secs(8);

/// Who may read a file once it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    OwnerOnly,
    /// As before; a new file is the owner's alone.
    AsItWas,
    /// The owner's alone, and not worth a sync, since it can be made again.
    Cache,
}

/// Holds a lock until it is dropped. Take it before reading what is to be changed.
pub struct Writer {
    _lock: File,
    /// The files may be in a repository.
    is_for_user: bool,
}

impl Writer {
    /// Locks one of keyfence's own files, by a sidecar, since a rename replaces the file itself.
    pub fn of(path: &Path) -> Result<Self> {
        let sidecar = path.with_added_extension("lock");
        let lock = open_private(&sidecar, OpenOptions::new().create(true).append(true).read(true))?;
        let start = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { _lock: lock, is_for_user: false }),
                Err(TryLockError::Error(cause)) => return Err(cause).at(&sidecar),
                Err(TryLockError::WouldBlock) if start.elapsed() > LOCK_DEADLINE => return Err(Error::Busy(sidecar)),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }

    /// Locks all files that are the user's, which get no sidecar.
    pub fn of_user_files(places: &Places) -> Result<Self> {
        // A sandbox may leave only its own temporary folder writable.
        let fallback = || std::env::temp_dir().join(places.runtime_root.file_name().unwrap_or_default());
        let writer = Self::of(&places.data.join("user-files")).or_else(|error| match error {
            Error::Io { .. } => Self::of(&fallback().join("user-files")),
            busy => Err(busy),
        })?;
        Ok(Self { is_for_user: true, ..writer })
    }

    pub fn replace(&self, path: &Path, access: Access, bytes: &[u8]) -> Result<()> {
        self.replace_with(path, access, |file| file.write_all(bytes))
    }

    /// Replaces a file with what `fill` writes. A link is followed, and stays a link.
    pub fn replace_with(
        &self,
        path: &Path,
        access: Access,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let path: PathBuf = dunce::canonicalize(path).unwrap_or_else(|_| path.into());
        let scratch = Scratch::beside(&path, self.is_for_user)?;
        let temporary = &scratch.file;
        let mut file = BufWriter::new(create_private(temporary)?);
        let written = fill(&mut file).and_then(|()| {
            let file = file.into_inner()?;
            if let (Access::AsItWas, Ok(before)) = (access, path.metadata()) {
                #[cfg(windows)]
                crate::acl::copy(&path, temporary)?;
                file.set_permissions(before.permissions())?;
            }
            if access != Access::Cache {
                file.sync_all()?;
            }
            drop(file);
            fs::rename(temporary, &path)
        });
        if let Some(folder) = path.parent().filter(|_| access != Access::Cache) {
            // Not every system can sync a folder.
            _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        written.at(&path)
    }

    /// Changes a small JSON file of keyfence's own. One that is missing or unreadable starts from the default.
    pub fn update_json<T: Default + Serialize + DeserializeOwned, R>(
        path: &Path,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let writer = Self::of(path)?;
        let mut value = Self::read_json(path);
        let result = change(&mut value);
        writer.replace(path, Access::Cache, &serde_json::to_vec(&value).at(path)?)?;
        Ok(result)
    }

    /// What [`Writer::update_json`] wrote.
    pub fn read_json<T: Default + DeserializeOwned>(path: &Path) -> T {
        fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }
}

/// Makes a new file that only its owner can read, in any folder.
fn create_private(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    // It starts with its folder's access list, so nobody else may open it meanwhile.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    let file = open_private(path, options.create_new(true).write(true))?;
    #[cfg(windows)]
    crate::acl::restrict(path).at(path)?;
    Ok(file)
}

/// Opens a file in one of keyfence's own folders, which are made if need be. Only its owner can read it.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    match if_present(options.open(path).at(path))? {
        Some(file) => Ok(file),
        None => {
            create_private_folder(path.parent().unwrap_or(path))?;
            options.open(path).at(path)
        }
    }
}

pub(crate) fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    // The folders below inherit the access list.
    #[cfg(windows)]
    if let Some(top) = path.ancestors().take_while(|folder| !folder.exists()).last() {
        builder.recursive(true).create(top).and_then(|()| crate::acl::restrict(top)).at(top)?;
    }
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

/// A temporary file. Its name is fixed, so that what a killed process has left is cleared by the next.
struct Scratch {
    file: PathBuf,
    folder: Option<PathBuf>,
}

impl Scratch {
    fn beside(path: &Path, hide_from_git: bool) -> Result<Self> {
        let place = path.with_added_extension("keyfence-tmp");
        let scratch = match hide_from_git {
            true => Self {
                file: place.join(path.file_name().unwrap_or_default()).with_added_extension("new"),
                folder: Some(place),
            },
            false => Self { file: place, folder: None },
        };
        scratch.clear();
        if let Some(rules) = scratch.folder.as_ref().map(|folder| folder.join(".gitignore")) {
            create_private(&rules)?.write_all(b"*\n").at(&rules)?;
        }
        Ok(scratch)
    }

    fn clear(&self) {
        _ = fs::remove_file(&self.file);
        _ = self.folder.as_ref().map(fs::remove_dir_all);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let writer = Writer::of(&folder.path().join("own/state")).unwrap();
        writer.replace(&path, Access::OwnerOnly, b"old").unwrap();
        let full = |file: &mut dyn Write| file.write_all(b"ne").and(Err(io::ErrorKind::StorageFull.into()));
        assert!(writer.replace_with(&path, Access::OwnerOnly, full).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_a_link_and_a_mode_is_kept_on_request() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old").and_then(|()| fs::set_permissions(&file, fs::Permissions::from_mode(0o640))).unwrap();
        symlink(&file, &link).unwrap();
        let writer = Writer::of(&file).unwrap();
        for (access, mode) in [(Access::AsItWas, 0o640), (Access::OwnerOnly, 0o600)] {
            writer.replace(&link, access, b"new").unwrap();
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, mode);
        }
        assert!(link.is_symlink() && fs::read(file).unwrap() == b"new");
    }
}
