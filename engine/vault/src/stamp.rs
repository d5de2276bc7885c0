//! Tells whether files have changed, without reading them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// A number that changes when one of the files does, appears or goes, or when keyfence is updated.
pub(crate) fn stamp<'p>(paths: impl IntoIterator<Item = &'p Path>) -> u64 {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    for (path, metadata) in paths.into_iter().filter_map(|path| Some((path, path.metadata().ok()?))) {
        (path.as_os_str(), metadata.len(), metadata.modified().ok()).hash(&mut hasher);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
        }
    }
    hasher.finish()
}
