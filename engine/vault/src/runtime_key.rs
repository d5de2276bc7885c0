//! The key of the fingerprints and the grants. It lives and dies with the runtime folder.

use std::fs;

use crate::store::cipher::random;
use crate::{Access, Places, Result, Writer};

pub(crate) fn existing(places: &Places) -> Option<[u8; 32]> {
    fs::read(places.runtime().ok()?.join("key")).ok()?.try_into().ok()
}

pub(crate) fn obtain(places: &Places) -> Result<[u8; 32]> {
    if let Some(key) = existing(places) {
        return Ok(key);
    }
    let path = places.runtime()?.join("key");
    let writer = Writer::of(&path)?;
    existing(places)
        .map_or_else(|| random().and_then(|key| writer.replace(&path, Access::Cache, &key).map(|()| key)), Ok)
}
