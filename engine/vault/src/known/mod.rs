//! Every value that one project's sessions know: those of the vault, the environment, env files and credential files.
//!
//! They are merged into one *view*, an index of fingerprints in the runtime folder, which is built again when one of
//! its sources changes. Opening it costs a few `stat` calls, however many values it holds.

mod ambient;
mod cache;
mod entry;
mod environment;
mod names;
mod shelf_index;
mod view;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use detect::known::{Hit, Id, Index};
use detect::{Detector, Secret};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use cache::{Bytes, Cache};
pub use entry::{Entry, Holder, Source, Standing, Watch};
pub use names::{Names, part_name, shell_name};
pub(crate) use shelf_index::index_shelf;

use crate::stamp::stamp;
use crate::{Result, Store};

/// Where values stand in the open.
#[derive(Clone)]
pub struct Sources {
    pub project: PathBuf,
    pub environment: Vec<(String, String)>,
    /// The project's own env files. Where two give one name, the first has it.
    pub env_files: Vec<PathBuf>,
    /// Env files in other folders. A view goes on watching those that it has once been given.
    pub further_env_files: BTreeSet<PathBuf>,
    pub credential_files: Vec<PathBuf>,
}

/// What opening a view may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// It changes nothing on disk.
    ReadOnly,
    /// It builds the view again if a source has changed.
    Ordinary,
    /// It also tries again to open a vault that was left out.
    Retry,
    /// It also looks for env files in subfolders, as it does for a project that it has not seen.
    Search,
}

#[derive(Default, Serialize, Deserialize)]
struct Header {
    stamp: u64,
    further_env_files: BTreeSet<PathBuf>,
    vault_trouble: Option<String>,
    oldest_transient: Option<Timestamp>,
    moved_names: Vec<(String, String)>,
}

pub struct Known {
    cache: Cache,
    bytes: Bytes,
    header: Header,
    pub sources: Sources,
}

impl Known {
    pub fn open(
        store: &Store,
        detector: &Detector,
        mut sources: Sources,
        effort: Effort,
        search: impl FnOnce() -> Vec<PathBuf>,
    ) -> Result<Self> {
        let cache = Cache::open(store.places(), effort != Effort::ReadOnly)?;
        let secrets = environment::secret_variables(&cache, detector, &sources.environment, effort == Effort::Search);
        // Sessions of one project share a view, unless the secrets in their environments differ.
        let secrets = secrets.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
        let identity: Vec<_> = secrets.chain([sources.project.as_os_str().as_encoded_bytes()]).collect();
        let path = cache.path(&identity.join(&0));

        let (old, old_header) = cache.load::<Header>(&path).unzip();
        if old.is_none() || effort == Effort::Search {
            sources.further_env_files.extend(search());
        }
        sources.further_env_files.extend(old_header.iter().flat_map(|header| &header.further_env_files).cloned());
        sources.further_env_files.retain(|file| !sources.env_files.contains(file));
        let vaults = store.shelves().map(|shelf| shelf.file());
        let stamp = stamp(sources.all_env_files().chain(sources.credential_files.iter().chain(&vaults).map(Path::new)));

        let is_current =
            |header: &Header| header.stamp == stamp && (header.vault_trouble.is_none() || effort == Effort::Ordinary);
        match (old, old_header) {
            (Some(bytes), Some(header)) if is_current(&header) => Ok(Self { cache, bytes, header, sources }),
            (old, _) => {
                let further_env_files =
                    sources.further_env_files.iter().filter(|file| file.exists()).cloned().collect();
                let mut header = Header { stamp, further_env_files, ..Header::default() };
                let old = old.as_ref().and_then(|old| cache.index(old));
                let environment = ambient::in_environment(detector, &sources.environment);
                let found = environment.into_iter().chain(ambient::in_files(detector, &sources)).collect();
                let bytes = cache.store(&path, view::build(&cache, store, &sources, found, old, &mut header));
                Ok(Self { cache, bytes, header, sources })
            }
        }
    }

    fn index(&self) -> Option<Index<'_>> {
        self.cache.index(&self.bytes)
    }

    /// The watched values in `text`, in any spelling.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        self.index().map(|index| index.find(text)).unwrap_or_default()
    }

    pub fn entry(&self, id: Id) -> Option<Entry> {
        let entry: Entry = serde_json::from_slice(self.index()?.note(id)?).ok()?;
        Some(Entry { id, ..entry })
    }

    pub fn of_value(&self, value: &Secret) -> Option<Entry> {
        self.entry(self.index()?.id_of(value)?)
    }

    pub fn named(&self, name: &str) -> Option<Entry> {
        self.entry(self.index()?.id_named(name)?)
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.index().map(|index| index.ids()).unwrap_or_default().filter_map(|id| self.entry(id))
    }

    /// Why the vault's values are left out, if they are.
    pub fn vault_trouble(&self) -> Option<&str> {
        self.header.vault_trouble.as_deref()
    }

    /// When the transient record that is next to expire was last used.
    pub fn oldest_transient(&self) -> Option<Timestamp> {
        self.header.oldest_transient
    }

    /// The names that the last change took from a value, each with the name that the value has now.
    pub fn moved_names(&self) -> &[(String, String)] {
        &self.header.moved_names
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.sources.variable(name)
    }

    /// Whether giving `name` to `value` would hide another value of this project.
    pub fn is_taken(&self, name: &str, value: &Secret) -> bool {
        let is_another = |entry: Entry| entry.is_local() && self.of_value(value).is_none_or(|own| own.id != entry.id);
        self.variable(name).is_some_and(|own| own != value.expose()) || self.named(name).is_some_and(is_another)
    }

    /// An entry's value, from where it stands in the open, or else from the vault. `None` if it has gone.
    pub fn value(&self, entry: &Entry, store: &Store, detector: &Detector) -> Result<Option<Secret>> {
        let found = match &entry.source {
            Some(Source::Environment) => ambient::in_environment(detector, &self.sources.environment),
            Some(Source::EnvFile(path)) => ambient::in_env_file(detector, path),
            Some(Source::CredentialFile(path)) => ambient::in_credential_file(detector, path),
            Some(Source::Gone(_)) | None => Vec::new(),
        };
        let is_it = |value: &Secret| self.index().is_some_and(|index| index.id_of(value) == Some(entry.id));
        if let Some(value) = found.into_iter().map(|found| found.value).find(is_it) {
            return Ok(Some(value));
        }
        let Some(holder) = &entry.holder else { return Ok(None) };
        let Some(opened) = store.shelves()[usize::from(holder.in_spare)].open()? else { return Ok(None) };
        let fields = opened.get(&holder.alias)?.into_iter().flat_map(|record| record.fields);
        Ok(fields.flat_map(|field| field.versions).map(|version| version.value).find(is_it))
    }
}

impl Sources {
    fn all_env_files(&self) -> impl Iterator<Item = &Path> {
        self.env_files.iter().chain(&self.further_env_files).map(Path::new)
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().find(|(own, value)| own == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }
}
