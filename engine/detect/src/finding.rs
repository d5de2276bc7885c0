//! What a scan reports: where a credential stands and what is known about it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Secret;

/// How sure a finding is, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// A word of a prompt that may be the credential that the message speaks of. Guarded, not masked.
    Candidate,
    /// A random-looking word of a prompt that nothing explains.
    Unexplained,
    /// A label or the surrounding text says that this is a credential.
    Likely,
    /// A provider's format, or a private key.
    Certain,
}

/// What a value is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Login,
    Password,
    Token,
    PrivateKey,
    Url,
}

/// One credential in a text.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The bytes to mask, on character boundaries.
    pub span: Range<usize>,
    /// A readable rule id, such as `stripe-secret-key` or `labelled-password`.
    pub rule: String,
    pub confidence: Confidence,
    pub role: Role,
    /// The shell variable name that the label or the provider suggests. Not yet unique.
    pub name: String,
    /// The provider, in lower case, when a rule names one.
    pub service: Option<String>,
    /// Where the value may go: its provider's hosts (`api.stripe.com`, `*.amazonaws.com`) and its URL's host.
    pub hosts: Vec<String>,
    /// The value, when the span holds it escaped, encoded or split by colour codes.
    pub decoded: Option<Secret>,
}

impl Finding {
    /// The value as a program would use it. `text` is the text that was scanned.
    pub fn value(&self, text: &str) -> Secret {
        self.decoded.clone().unwrap_or_else(|| Secret::new(&text[self.span.clone()]))
    }
}
