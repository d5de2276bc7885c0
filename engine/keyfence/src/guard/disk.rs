//! What the policy asks about files: their kind, their links, their text and the credential files below a folder.

use std::fs;
use std::path::{Path, PathBuf};

use policy::FileKind;
use vault::TextFile;
use walkdir::{DirEntry, WalkDir};

/// A larger file is no credential file, and reading it would hold up the call.
const LARGEST_READ: u64 = 64 << 20;
/// Credential files lie near the top of a project or a home, so a walk goes by levels and stops after this many.
const MOST_ENTRIES: usize = 4000;
const DEEPEST: usize = 6;
/// These hold other people's files, by the thousand.
const BULK_FOLDERS: &[&str] =
    &[".git", "node_modules", "target", ".venv", "venv", "site-packages", "__pycache__", ".next", "vendor"];

pub fn kind(path: &Path) -> Option<FileKind> {
    fs::metadata(path).ok().map(|found| if found.is_dir() { FileKind::Folder } else { FileKind::File })
}

pub fn link_target(path: &Path) -> Option<PathBuf> {
    // These lead to the hook's own descriptors and environment, not to the command's.
    if path.starts_with("/dev") || path.starts_with("/proc") {
        return None;
    }
    let dangling = || Some(path.parent()?.join(fs::read_link(path).ok()?));
    let below_link = || {
        path.ancestors()
            .skip(1)
            .find_map(|folder| Some(dunce::canonicalize(folder).ok()?.join(path.strip_prefix(folder).ok()?)))
    };
    let real = dunce::canonicalize(path).ok().or_else(dangling).or_else(below_link)?;
    (real != path).then_some(real)
}

pub fn list(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

pub fn read(path: &Path) -> Option<String> {
    fs::metadata(path)
        .ok()
        .filter(|found| found.is_file() && found.len() <= LARGEST_READ && !path.starts_with("/proc"))?;
    Some(TextFile::decode(path, &fs::read(path).ok()?).text)
}

/// The files below `folder` that `is_wanted`, the shallowest first.
pub fn files_below(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut found, mut level, mut seen) = (Vec::new(), vec![folder.to_owned()], 0);
    let is_entered =
        |entry: &DirEntry| entry.file_type().is_dir() && !BULK_FOLDERS.iter().any(|bulk| entry.file_name() == *bulk);
    for _ in 0..DEEPEST {
        let entries = std::mem::take(&mut level)
            .into_iter()
            .flat_map(|folder| WalkDir::new(folder).min_depth(1).max_depth(1))
            .flatten();
        for entry in entries.take(MOST_ENTRIES - seen) {
            seen += 1;
            if is_entered(&entry) {
                level.push(entry.into_path());
            } else if !entry.file_type().is_dir() && is_wanted(entry.path()) {
                found.push(entry.into_path());
            }
        }
    }
    found.sort();
    found
}
