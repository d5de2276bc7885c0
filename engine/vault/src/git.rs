//! Whether git would take a file.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use git2::Repository;

/// Whether git ignores `path` and does not track it. `None` outside a repository. The file need not exist.
pub fn ignores(path: &Path) -> Option<bool> {
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir())?;
    let folder_itself = dunce::canonicalize(folder).ok()?;
    let path = folder_itself.join(path.strip_prefix(folder).ok()?);
    root(&folder_itself)?;
    // libgit2 cannot open every repository, nor a split or sparse index.
    Some(ask_library(&folder_itself, &path).unwrap_or_else(|| ask_program(&folder_itself, &path)))
}

/// The files in the index of the working tree at `root`.
pub fn tracked(root: &Path) -> Vec<PathBuf> {
    let names = match Repository::open(root).and_then(|repository| repository.index()) {
        Ok(index) => index.iter().flat_map(|entry| entry.path.into_iter().chain([0])).collect(),
        Err(_) => git_in(root).args(["ls-files", "-z"]).output().map(|output| output.stdout).unwrap_or_default(),
    };
    String::from_utf8_lossy(&names).split_terminator('\0').map(|name| root.join(name)).collect()
}

/// The top of the working tree that holds `folder`.
pub fn root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The branch that is checked out in the working tree that holds `folder`.
pub fn branch(folder: &Path) -> Option<String> {
    let repository = Repository::discover(folder).ok()?;
    let head = repository.find_reference("HEAD").ok()?;
    Some(String::from_utf8_lossy(head.symbolic_target_bytes()?.strip_prefix(b"refs/heads/")?).into_owned())
}

fn ask_library(folder: &Path, path: &Path) -> Option<bool> {
    let repository = Repository::discover(folder).ok()?;
    let relative = path.strip_prefix(dunce::canonicalize(repository.workdir()?).ok()?).ok()?;
    Some(repository.is_path_ignored(relative).ok()? && repository.index().ok()?.get_path(relative, 0).is_none())
}

fn ask_program(folder: &Path, path: &Path) -> bool {
    git_in(folder).args(["check-ignore", "--quiet", "--"]).arg(path).status().is_ok_and(|status| status.success())
}

fn git_in(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false"]).current_dir(folder).stdin(Stdio::null()).stderr(Stdio::null());
    git
}
