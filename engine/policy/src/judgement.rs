//! All that is learnt from judging one action.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Verdict;

/// The verdict on an action, and what the action would do.
#[must_use]
#[derive(Default)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The secrets that the command really expands, or whose markers a tool is to get as values.
    pub uses: Vec<Use>,
    /// What the user agrees to by answering an `Ask` with yes. Keep these once the tool has run.
    pub approvals: Vec<Approval>,
    /// The copies of secrets that the action makes. Keep these for the session.
    pub copies: Vec<Copied>,
    /// Every simple command that would run, wrappers included, each before the command that it wraps.
    pub commands: Vec<Invocation>,
    /// Every file that would be written or removed.
    pub writes: Vec<FileWrite>,
}

/// A secret that an action needs, by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub name: String,
    /// A child shell or an interpreter expands it, so it must be in the environment.
    pub exported: bool,
}

/// The user's consent that one secret may go to one place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub secret: String,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Host(String),
    Tool(String),
    /// The current project, for a secret that was captured in another.
    Project,
}

/// A place that holds a secret, or something made from one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Copied {
    pub place: Place,
    /// What it was copied from: a secret's name, a credential file's path or a command. Empty once the copy is gone.
    pub of: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    File(PathBuf),
    Variable(String),
}

/// A simple command with its words resolved. What cannot be known stays as written, such as `$1`.
/// A word may hold a value that the agent typed, so none belongs in a message or a log.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Invocation {
    /// In lower case, with no folder and no `.exe`. A PowerShell alias is given as its cmdlet.
    pub program: String,
    pub args: Vec<String>,
    /// The `NAME=value` words before it.
    pub environment: Vec<(String, String)>,
    /// It runs on another machine or in a container.
    pub remote: bool,
}

/// A change to a file on this machine.
#[derive(Clone, PartialEq, Eq)]
pub struct FileWrite {
    /// Absolute, with `.` and `..` folded.
    pub path: PathBuf,
    pub change: Change,
    /// The text that is written, as far as the command shows it. For an edit in place, the editing script.
    pub text: String,
    /// The file whose content is written, for a copy or a move.
    pub from: Option<PathBuf>,
    /// It happens only if the file is absent: `cp -n`, or after a test such as `[ -f .env ] ||`.
    pub only_if_absent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Replace,
    Append,
    Edit,
    Remove,
}
