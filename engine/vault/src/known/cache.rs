//! Keeps indexes in the runtime folder. Where that cannot be written, they are built for each use.

use std::fs::File;
use std::ops::Deref;
use std::path::PathBuf;

use detect::known::{Index, Key};
use memmap2::Mmap;
use serde::de::DeserializeOwned;

use crate::store::cipher::{mac, random};
use crate::{Access, Places, Result, Writer, runtime_key};

pub(super) type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;

pub(super) struct Cache {
    pub key: Key,
    naming_key: [u8; 32],
    folder: Option<PathBuf>,
    may_write: bool,
}

impl Cache {
    pub fn open(places: &Places, may_write: bool) -> Result<Self> {
        let kept = if may_write { runtime_key::obtain(places).ok() } else { runtime_key::existing(places) };
        let folder = kept.and_then(|_| Some(places.runtime().ok()?.join("fingerprints")));
        let key = kept.map_or_else(random, Ok)?;
        Ok(Self { key: Key::new(&key), naming_key: key, folder, may_write })
    }

    /// The name is keyed, so an index is never read under another key than its own.
    pub fn path(&self, identity: &[u8]) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(hex::encode(self.tag::<12>(identity))))
    }

    pub fn tag<const LENGTH: usize>(&self, bytes: &[u8]) -> [u8; LENGTH] {
        let digest = mac(&self.naming_key, bytes);
        std::array::from_fn(|at| digest[at])
    }

    pub fn index<'b>(&'b self, bytes: &'b Bytes) -> Option<Index<'b>> {
        Index::parse(&self.key, bytes)
    }

    pub fn load<Header: DeserializeOwned>(&self, path: &Option<PathBuf>) -> Option<(Bytes, Header)> {
        let file = File::open(path.as_ref()?).ok()?;
        #[expect(unsafe_code, reason = "an index is replaced by a rename, and never changed in place")]
        let bytes: Bytes = Box::new(unsafe { Mmap::map(&file) }.ok()?);
        let header = serde_json::from_slice(self.index(&bytes)?.header()).ok()?;
        Some((bytes, header))
    }

    pub fn store(&self, path: &Option<PathBuf>, bytes: Vec<u8>) -> Bytes {
        if let Some(path) = path.as_ref().filter(|_| self.may_write) {
            _ = Writer::of(path).and_then(|writer| writer.replace(path, Access::Cache, &bytes));
        }
        Box::new(bytes)
    }
}
