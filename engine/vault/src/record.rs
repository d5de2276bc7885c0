//! A record: the values of one account at one service, and what is known about them.

use std::path::{Path, PathBuf};

use detect::{Confidence, Role, Secret};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::numbering::Numbering;
use crate::{Policy, Result};

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// `V` is a value: a [`Secret`] once the vault is unlocked, and [`crate::Sealed`] as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record<V = Secret> {
    /// `service/account`, unique in the vault.
    pub alias: String,
    pub kind: Kind,
    pub origin: Origin,
    pub created: Timestamp,
    /// As of the vault's last change; [`crate::Store::list`] brings it up to date.
    #[serde(default, skip_serializing_if = "is_default")]
    pub used: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub revoked: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub environment: Option<String>,
    /// Nothing named its service.
    #[serde(default, skip_serializing_if = "is_default")]
    pub provisional: bool,
    /// It is forgotten after `ttlHours` unused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub transient: bool,
    /// A model, a transcript or git has had it, so it should be rotated.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exposed: bool,
    /// Where it may be sent unasked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hosts: Vec<String>,
    /// The non-local tools that the user has let it go to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tools: Vec<String>,
    /// The files that hold a plain copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub places: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub policy: Policy,
    /// The id of the Bitwarden item that its values come from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bitwarden: Option<String>,
    pub fields: Vec<Field<V>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Usable by name in the projects that it has a name in.
    Captured,
    /// Usable only through the broker.
    Brokered,
    /// No secret after all. It is kept so that it is never captured again.
    Allowed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Prompt,
    Output,
    /// A file or the environment.
    File,
    Terminal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field<V = Secret> {
    /// `token`, `password` and so on, unique in its record.
    pub key: String,
    pub role: Role,
    /// The rule that found it. A login or a plain URL is not secret, and has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<String>,
    pub confidence: Confidence,
    /// In each project, the first is its marker, and later ones are older names that still work.
    pub names: Vec<Name>,
    /// Oldest first.
    pub versions: Vec<Version<V>>,
}

/// A shell variable that stands for a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name {
    pub name: String,
    /// With none, the name holds in every project.
    #[serde(default, skip_serializing_if = "is_default")]
    pub project: Option<PathBuf>,
    /// The user wrote it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chosen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version<V = Secret> {
    pub created: Timestamp,
    pub value: V,
}

impl<V> Record<V> {
    pub fn new(alias: impl Into<String>, kind: Kind, origin: Origin) -> Self {
        Self {
            alias: alias.into(),
            kind,
            origin,
            created: Timestamp::now(),
            used: None,
            revoked: None,
            environment: None,
            provisional: false,
            transient: false,
            exposed: false,
            hosts: Vec::new(),
            tools: Vec::new(),
            places: Vec::new(),
            policy: Policy::default(),
            bitwarden: None,
            fields: Vec::new(),
        }
    }

    pub fn field(&self, key: &str) -> Option<&Field<V>> {
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn last_touched(&self) -> Timestamp {
        self.used.unwrap_or(self.created)
    }

    /// The same record with each value converted. `convert` also gets the alias, the field and the version from 1.
    pub fn map<W>(&self, convert: impl Fn(&V, (&str, &str, usize)) -> Result<W>) -> Result<Record<W>> {
        let field = |field: &Field<V>| {
            let version = |(version, number): (&Version<V>, usize)| {
                let value = convert(&version.value, (&self.alias, &field.key, number))?;
                Ok(Version { created: version.created, value })
            };
            Ok(Field {
                key: field.key.clone(),
                role: field.role,
                rule: field.rule.clone(),
                confidence: field.confidence,
                names: field.names.clone(),
                versions: field.versions.iter().zip(1..).map(version).collect::<Result<_>>()?,
            })
        };
        Ok(Record {
            alias: self.alias.clone(),
            kind: self.kind,
            origin: self.origin,
            created: self.created,
            used: self.used,
            revoked: self.revoked,
            environment: self.environment.clone(),
            provisional: self.provisional,
            transient: self.transient,
            exposed: self.exposed,
            hosts: self.hosts.clone(),
            tools: self.tools.clone(),
            places: self.places.clone(),
            policy: self.policy.clone(),
            bitwarden: self.bitwarden.clone(),
            fields: self.fields.iter().map(field).collect::<Result<_>>()?,
        })
    }
}

impl Record {
    /// Adds a field, under its role's key or, if that is taken, `token_2` and so on.
    pub fn add_field(&mut self, mut field: Field) {
        let base = field.key.clone();
        for number in 2.. {
            if self.field(&field.key).is_none() {
                break;
            }
            field.key = format!("{base}_{number}");
        }
        self.fields.push(field);
    }

    /// Whether any version of any field is `value`.
    pub fn holds(&self, value: &Secret) -> bool {
        self.fields.iter().any(|field| field.holds(value))
    }
}

impl<V> Field<V> {
    /// A field with one version and no name yet, under its role's key.
    pub fn new(role: Role, rule: Option<String>, confidence: Confidence, value: V) -> Self {
        let key = match role {
            Role::Login => "login",
            Role::Password => "password",
            Role::Token => "token",
            Role::PrivateKey => "private_key",
            Role::Url => "url",
        };
        let mut field = Self { key: key.into(), role, rule, confidence, names: Vec::new(), versions: Vec::new() };
        field.rotate(value);
        field
    }

    pub fn is_secret(&self) -> bool {
        self.rule.is_some()
    }

    pub fn current(&self) -> Option<&V> {
        self.versions.last().map(|version| &version.value)
    }

    /// Makes `value` the current version, and keeps the old ones.
    pub fn rotate(&mut self, value: V) {
        self.versions.push(Version { created: Timestamp::now(), value });
    }

    pub fn name_in(&self, project: &Path) -> Option<&str> {
        self.names.iter().find(|name| name.holds_in(project)).map(|name| name.name.as_str())
    }
}

impl Field {
    pub fn holds(&self, value: &Secret) -> bool {
        self.versions.iter().any(|version| version.value == *value)
    }
}

impl Name {
    pub fn holds_in(&self, project: &Path) -> bool {
        self.project.as_deref().is_none_or(|own| own == project)
    }
}

/// Gives out aliases that no record has.
pub struct Aliases(Numbering);

impl Aliases {
    pub fn of<V>(records: &[Record<V>]) -> Self {
        Self(Numbering::new('-', records.iter().map(|record| record.alias.clone())))
    }

    /// `wanted`, or else `wanted-2` and so on.
    pub fn give(&mut self, wanted: &str) -> String {
        self.0.give(wanted, |_| false)
    }
}
