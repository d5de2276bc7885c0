//! What a message is turned into: credentials with a service, an account and named fields.

use std::ops::Range;

use crate::context::label::role_name;
use crate::{Confidence, Finding, Role, Secret};

/// The credentials in a user's message.
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// In order of appearance.
    pub credentials: Vec<Credential>,
    /// Words that may be the credential that the message speaks of. They are guarded, not masked.
    pub candidates: Vec<Finding>,
}

/// The values that belong to one account at one service.
#[derive(Clone, Debug)]
pub struct Credential {
    /// In lower case. For a provisional record it is `kf`.
    pub service: String,
    /// In lower case, if the message names one. Only a credential with an account can be a rotation.
    pub account: Option<String>,
    /// `production`, `staging` and so on.
    pub environment: Option<String>,
    /// Whether nothing named the service. [`Credential::make_provisional`] tells such records apart.
    pub provisional: bool,
    /// Where its values may go.
    pub hosts: Vec<String>,
    pub fields: Vec<Field>,
}

/// One value of a credential.
#[derive(Clone, Debug)]
pub struct Field {
    pub role: Role,
    /// Its shell variable. Not yet unique.
    pub name: String,
    /// Whether the user wrote that name, as in `NAME=value`.
    pub named_by_user: bool,
    /// Where it stands in the message. A value that is repeated has one field for each place.
    pub span: Range<usize>,
    pub value: Secret,
    /// The rule that found it. Logins and plain URLs are not secret, and have none.
    pub rule: Option<String>,
    pub confidence: Confidence,
    /// Whether it lies within another field, as a URL's password does. It is guarded alone, and masked with the whole.
    pub part: bool,
}

impl Field {
    pub fn is_secret(&self) -> bool {
        self.rule.is_some()
    }
}

impl Credential {
    /// Files the credential as `kf/<tag>`, with variables such as `KF_<TAG>_PASSWORD`. Names that the user wrote stay.
    pub fn make_provisional(&mut self, tag: &str) {
        self.provisional = true;
        self.service = "kf".into();
        self.account = Some(tag.to_lowercase());
        for field in self.fields.iter_mut().filter(|field| !field.named_by_user) {
            field.name = format!("KF_{}_{}", tag.to_uppercase(), role_name(field.role));
        }
    }
}
