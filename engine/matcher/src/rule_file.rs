//! A rule file as it is written: a table for each service, which holds its rules by id.

use std::collections::BTreeMap;

use serde::Deserialize;

/// A mistake in a rule file.
#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    #[error("line {line}: {message}")]
    Syntax { line: usize, message: String },
    #[error("rule {id}: {message}")]
    Rule { id: String, message: String },
    #[error(transparent)]
    Keyword(#[from] crate::KeywordError),
}

impl RuleError {
    pub(crate) fn rule(id: &str, message: impl ToString) -> Self {
        Self::Rule { id: id.into(), message: message.to_string() }
    }
}

#[derive(Deserialize)]
pub struct Service {
    #[serde(default)]
    pub hosts: Vec<String>,
    #[serde(default)]
    pub revoke: String,
    /// Words that name the service in a text. Its own name, unless given.
    pub names: Option<Vec<String>>,
    /// In the order of the file: a service's first rule gives its usual variable name.
    #[serde(flatten)]
    pub rules: toml::Table,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default)]
    pub env: String,
    /// A format that can be told by itself.
    pub pattern: Option<String>,
    /// A format that counts only after its service's name.
    pub near: Option<String>,
    /// Text that the claims of a JSON Web Token must contain.
    pub claims: Option<BTreeMap<String, String>>,
    /// The label of a private key's first line.
    pub armor: Option<String>,
    /// A word that must be in the label of a `near` format, to tell it from its service's others.
    #[serde(default)]
    pub label: String,
    pub confidence: Option<Confidence>,
    #[serde(default)]
    pub public: bool,
    /// Whether the pattern may match only the first line of a block of base64, all of which is the secret.
    #[serde(default)]
    pub wraps: bool,
    /// Patterns of texts in which the rule must find something. They are patterns so that no file holds a token.
    #[serde(default)]
    pub examples: Vec<String>,
    /// Patterns of texts in which it must find nothing.
    #[serde(default)]
    pub counter_examples: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Likely,
    Certain,
}

pub fn parse(text: &str) -> Result<BTreeMap<String, Service>, RuleError> {
    toml::from_str(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        RuleError::Syntax { line, message: error.message().into() }
    })
}
