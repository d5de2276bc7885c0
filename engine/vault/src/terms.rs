//! The terms on which the broker lends a record. They are stored with it, and authenticated like the rest of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::record::is_default;

/// What may be done with a record. The default allows nothing. Its hosts are [`crate::Record::hosts`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    #[serde(skip_serializing_if = "is_default")]
    pub operations: BTreeSet<Operation>,
    #[serde(skip_serializing_if = "is_default")]
    pub programs: Vec<Program>,
    /// With none, it holds in every folder.
    #[serde(skip_serializing_if = "is_default")]
    pub projects: BTreeSet<PathBuf>,
    /// The field that goes into each input of a page.
    #[serde(skip_serializing_if = "is_default")]
    pub inputs: BTreeMap<String, String>,
    /// The variables that a caller may hand to a program, although they could steer it.
    #[serde(skip_serializing_if = "is_default")]
    pub passed: BTreeSet<String>,
    /// PATH, HOME and the like, as they were on the terminal of the person who set the policy.
    #[serde(skip_serializing_if = "is_default")]
    pub pinned: BTreeMap<String, String>,
    /// The certificates, in PEM, that vouch for its hosts instead of the public authorities.
    #[serde(skip_serializing_if = "is_default")]
    pub authorities: Option<String>,
    /// The user confirms each use.
    #[serde(skip_serializing_if = "is_default")]
    pub presence: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Run,
    Request,
    #[serde(rename = "browser.fill")]
    Fill,
}

impl Operation {
    pub const ALL: [Self; 3] = [Self::Run, Self::Request, Self::Fill];

    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Request => "request",
            Self::Fill => "browser.fill",
        }
    }
}

/// A program that may get a record's values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    pub file: AllowedFile,
    /// The path that it was allowed by, links and all. Some programs act on the name that they are called by.
    pub called: PathBuf,
    /// What an interpreter may run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub script: Option<AllowedFile>,
    /// What its arguments must start with, after the script.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AllowedFile {
    /// With every link resolved.
    pub path: PathBuf,
    /// The SHA-256 of its content, for a file that an agent might edit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest: Option<String>,
}
