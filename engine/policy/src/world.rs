//! The facts that a judgement rests on.

use std::ops::Range;
use std::path::{Path, PathBuf};

use detect::Confidence;

use crate::{Approval, Place};

/// Answers questions about secrets, files and git. It is asked only for what an action makes necessary, so an answer
/// may be slow. The provided methods describe a machine with no files and no history. Paths are absolute.
pub trait World {
    fn cwd(&self) -> &Path;

    fn home(&self) -> &Path;

    /// The secrets in `text`: known values in any encoding, and new ones that detection finds.
    fn secrets_in(&self, text: &str) -> Vec<Sighting>;

    /// What `$name` stands for in the agent's shell.
    fn variable(&self, name: &str) -> Variable;

    /// The names and values that every program in the agent's shell inherits.
    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// The files and folders that hold the vault, its key, the fingerprints and session state.
    fn private_paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The files and folders, apart from those with fixed names, whose change could loosen keyfence: its
    /// configuration, the plugin's own folder and the client's settings.
    fn control_paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the user has agreed to this before.
    fn is_approved(&self, _approval: &Approval) -> bool {
        false
    }

    /// What an earlier call copied into `place`.
    fn copy_in(&self, _place: &Place) -> Option<String> {
        None
    }

    /// What is at `path`, with links followed.
    fn kind(&self, _path: &Path) -> Option<FileKind> {
        None
    }

    /// Where `path` leads, if a link makes that another path. The file itself need not exist.
    fn link_target(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// The names in a folder.
    fn list(&self, _folder: &Path) -> Vec<String> {
        Vec::new()
    }

    /// A regular file's text.
    fn read(&self, _path: &Path) -> Option<String> {
        None
    }

    /// The files below a folder that `is_wanted`, and the copies there. A huge tree is searched only near its top.
    fn files_below(&self, _folder: &Path, _is_wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        Vec::new()
    }

    fn git_status(&self, _path: &Path) -> GitStatus {
        GitStatus::Outside
    }

    /// The secrets in the lines that git, run in `folder`, would add. The error says why it cannot be checked.
    fn git_leaks(&self, _folder: &Path, _change: &GitChange) -> Result<Vec<Leak>, String> {
        Ok(Vec::new())
    }

    /// The secrets in the files that `packer`, such as `npm` or `cargo`, would publish from `folder`.
    fn package_leaks(&self, _folder: &Path, _packer: &str) -> Result<Vec<Leak>, String> {
        Ok(Vec::new())
    }
}

/// A secret that stands in a text.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub span: Range<usize>,
    /// Its name, or the one that it would get.
    pub name: String,
    /// How sure detection is of a new secret. `None` for a known one.
    pub new: Option<Confidence>,
}

#[derive(Clone, Debug)]
pub enum Variable {
    Unset,
    Plain(String),
    Secret(Credential),
}

/// What is known of a secret that has a name.
#[derive(Clone, Debug)]
pub struct Credential {
    /// Its provider's hosts and those that it came with: `api.stripe.com`, `*.amazonaws.com`.
    pub hosts: Vec<String>,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// In the environment, in this project's env files, or captured in this project.
    Own,
    /// Captured in another project.
    Foreign,
    /// Lent only by the broker, never to a shell.
    Brokered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitStatus {
    /// In no repository.
    Outside,
    Ignored,
    /// Tracked, or not ignored: git would take it.
    Taken,
}

/// Something that git is about to record or send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitChange {
    /// A commit of the index, after `git add` has been run with each of these argument lists.
    Commit { adds: Vec<Vec<String>> },
    /// A push of these revisions, which may be options such as `--all`.
    Push { revisions: Vec<String> },
}

/// A secret in a file that is about to leave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leak {
    /// The file's path from the top of the tree, and for a push the commit.
    pub place: String,
    /// The secret's name, or what kind of credential file it is.
    pub what: String,
}
