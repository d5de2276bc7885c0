//! Lists the files that a path on the command line stands for.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

/// The path itself, or a folder's regular files: hidden ones too, but not ignored ones, nor git's own.
pub fn files(path: &Path) -> Box<dyn Iterator<Item = Result<PathBuf, ignore::Error>> + Send> {
    if path == Path::new("-") || !path.is_dir() {
        return Box::new(std::iter::once(Ok(path.into())));
    }
    // Outside a repository a folder's own ignore files count, but not those that happen to be above it.
    let in_repository = std::path::absolute(path).is_ok_and(|path| vault::git::root(&path).is_some());
    let walk = WalkBuilder::new(path)
        .hidden(false)
        .require_git(in_repository)
        .parents(in_repository)
        .git_global(in_repository)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    Box::new(walk.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type()?.is_file().then(|| {
            let path = entry.into_path();
            Ok(path.strip_prefix(".").map(Path::to_owned).unwrap_or(path))
        }),
        Err(error) => Some(Err(error)),
    }))
}
