//! What is reported of one leaked secret. Its value is not among it.

use std::cmp::Reverse;
use std::path::PathBuf;

use detect::{Detector, Finding, Secret, jwt_expiry};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::tally::Identity;
use crate::host::disk::Kind;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    /// It has a provider's format, or it is a value that keyfence knows.
    Confident,
    /// Only its label or its looks speak for it.
    Doubtful,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expiry {
    Never,
    At(Timestamp),
}

impl Expiry {
    /// `None` for anything but a JSON Web Token.
    pub fn of(value: &Secret) -> Option<Self> {
        let is_jwt = value.expose().starts_with("eyJ") && value.expose().split('.').count() == 3;
        let time = jwt_expiry(value.expose()).and_then(|seconds| Timestamp::from_second(seconds).ok());
        time.map(Self::At).or(is_jwt.then_some(Self::Never))
    }
}

impl Serialize for Expiry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Never => serializer.serialize_str("never"),
            Self::At(time) => time.serialize(serializer),
        }
    }
}

#[derive(Serialize)]
pub struct Place {
    pub path: PathBuf,
    pub kind: Kind,
    pub count: usize,
    /// Why a scrub leaves this file as it is.
    pub left_alone: Option<&'static str>,
    #[serde(skip)]
    pub(super) trace: usize,
}

#[derive(Serialize)]
pub struct Leak {
    /// Its marker's name.
    pub name: String,
    pub rule: String,
    pub confidence: Certainty,
    /// Its record in the vault.
    pub alias: Option<String>,
    pub count: usize,
    pub files: Vec<Place>,
    pub first: Timestamp,
    pub last: Timestamp,
    pub model_saw: bool,
    pub expires: Option<Expiry>,
    pub revoke: Option<String>,
    #[serde(skip)]
    pub(super) identity: Identity,
    #[serde(skip)]
    pub(super) value: Option<Secret>,
    /// What to make its record from, if no record or file of the user's holds it.
    #[serde(skip)]
    pub(super) orphan: Option<Finding>,
}

impl Leak {
    /// Puts the worst first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let life = match self.expires {
            Some(Expiry::Never) => 0,
            Some(Expiry::At(time)) if time < Timestamp::now() => 2,
            _ => 1,
        };
        (self.confidence, life, !self.model_saw, Reverse(self.last), self.name.clone(), self.count)
    }
}

/// The page on which the rule's provider, or else the owner of one of the hosts, revokes a credential.
pub fn revoke_page(detector: &Detector, rule: &str, hosts: &[String]) -> Option<String> {
    let of_host = || hosts.iter().find_map(|host| detect::service(host.trim_start_matches("*."))?.revoke_url());
    detector.rule(rule).and_then(detect::Rule::revoke_url).or_else(of_host).map(str::to_owned)
}
