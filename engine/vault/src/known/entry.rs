//! What is known about one value.

use std::path::PathBuf;

use detect::Confidence;
use detect::known::Id;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Where a value is looked for, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Watch {
    /// It is no secret, or too common a string to be told from ordinary text.
    #[default]
    Nowhere,
    /// The model has seen it, so it is stopped and not masked.
    AtExits,
    Everywhere,
}

/// How a value may be used in this project. Of several that apply, the last in this order holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Standing {
    /// Rotated, or gone from its file. It is only protected.
    #[default]
    Superseded,
    /// From another project, or from another program's credential file.
    Foreign,
    Own,
    Brokered,
    Revoked,
    /// The user has said that it is no secret.
    Allowed,
}

/// Where a value stands in the open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    Environment,
    EnvFile(PathBuf),
    CredentialFile(PathBuf),
    /// It stood in a file until this time.
    Gone(Timestamp),
}

/// The field of the vault that holds a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holder {
    pub alias: String,
    pub field: String,
    pub transient: bool,
    pub(super) in_spare: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    #[serde(skip)]
    pub id: Id,
    /// Its marker's name in this project.
    pub name: String,
    /// `None` for what is no secret: a login, or a plain value of an env file.
    pub confidence: Option<Confidence>,
    pub watch: Watch,
    pub standing: Standing,
    pub hosts: Vec<String>,
    pub tools: Vec<String>,
    pub source: Option<Source>,
    pub holder: Option<Holder>,
}

impl Entry {
    pub fn is_secret(&self) -> bool {
        self.confidence.is_some() && self.standing != Standing::Allowed
    }

    /// Whether its name holds against a newcomer's.
    pub fn is_local(&self) -> bool {
        self.standing >= Standing::Own
    }

    /// Adds what another place says of the same value.
    pub(super) fn merge(&mut self, other: Self) {
        if self.holder.is_none() || other.holder.is_some() && other.standing > self.standing {
            self.holder = other.holder;
        }
        self.source = self.source.take().or(other.source);
        self.confidence = self.confidence.max(other.confidence);
        self.watch = self.watch.max(other.watch);
        self.standing = self.standing.max(other.standing);
        for (own, more) in [(&mut self.hosts, other.hosts), (&mut self.tools, other.tools)] {
            own.extend(more);
            own.sort_unstable();
            own.dedup();
        }
    }
}
