//! Finds the files whose values are known from the start.

use std::fs;
use std::path::{Path, PathBuf};

use policy::config::Target;
use policy::{Config, stores};
use vault::{Places, Sources};
use walkdir::{DirEntry, WalkDir};

/// Folders of other people's code and of build output.
const SKIPPED_FOLDERS: &[&str] =
    &["node_modules", "target", "vendor", "venv", "dist", "build", "__pycache__", "Library", "AppData"];
const SEARCH_DEPTH: usize = 4;
/// Keeps a session that starts in a huge folder from waiting.
const SEARCH_ENTRIES: usize = 20_000;
/// Each costs every hook one `stat`.
const MOST_FILES_BELOW: usize = 60;

pub(super) fn of(
    places: &Places,
    config: &Config,
    project: &Path,
    cwd: &Path,
    environment: Vec<(String, String)>,
) -> Sources {
    let folders = cwd.ancestors().take_while(|folder| folder.starts_with(project) && *folder != project);
    let outside = (!cwd.starts_with(project)).then_some(cwd);
    Sources {
        project: project.into(),
        environment,
        env_files: project_env_files(places, config, project),
        further_env_files: folders.chain(outside).flat_map(env_files_in).collect(),
        credential_files: stores::home_files().iter().map(|file| places.home.join(file)).collect(),
    }
}

pub(super) fn project_env_files(places: &Places, config: &Config, project: &Path) -> Vec<PathBuf> {
    let mut files = env_files_in(project);
    files.extend((config.capture.target == Target::Global).then(|| places.expand(&config.capture.global_file)));
    files
}

pub fn is_env_file(path: &Path) -> bool {
    // The first test spares the patterns for nearly every name.
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    (name.starts_with('.') || name.contains("env")) && stores::is_env_file(path)
}

/// `.env` comes first.
pub fn env_files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter(|path| is_env_file(path)).collect();
    files.sort_by_key(|path| (!path.ends_with(".env"), path.clone()));
    files
}

/// Whether a folder may hold the user's own configuration.
pub fn is_own_folder(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&&*name)
}

/// The env files of a project's subfolders, and of the repository that it is a part of.
pub(super) fn env_files_below(project: &Path) -> Vec<PathBuf> {
    let root = vault::git::root(project);
    // In a folder of many projects, each one's secrets are its own.
    let is_inside = |entry: &DirEntry| root.is_some() || entry.depth() == 0 || !entry.path().join(".git").exists();
    let walk = WalkDir::new(project).max_depth(SEARCH_DEPTH).into_iter();
    let walk = walk.filter_entry(|entry| !entry.file_type().is_dir() || is_own_folder(entry) && is_inside(entry));
    let below = walk.take(SEARCH_ENTRIES).flatten().map(DirEntry::into_path).filter(|path| is_env_file(path));
    let above = project.ancestors().skip(1).take_while(|folder| root.is_some_and(|root| folder.starts_with(root)));
    above.flat_map(env_files_in).chain(below).take(MOST_FILES_BELOW).collect()
}
