//! What is known about a rule and about its service.

use std::ops::Range;

use matcher::{Formats, Kind, RuleRow, ServiceRow};

use super::tables::FORMATS;
use crate::{Confidence, Finding, Role};

/// The table of the rules that belong to no provider.
const NO_SERVICE: &str = "generic";

/// One credential format.
#[derive(Clone, Copy)]
pub struct Rule<'d> {
    pub(super) formats: &'d Formats,
    pub(super) row: &'d RuleRow,
}

impl<'d> Rule<'d> {
    pub(crate) fn all(formats: &'d Formats) -> impl Iterator<Item = Self> {
        formats.rules.iter().map(move |row| Self { formats, row })
    }

    /// The built-in rules of one kind, each with the detail that tells it from the others.
    pub(super) fn of_kind(formats: &'d Formats, kind: Kind) -> impl Iterator<Item = (Self, &'d str)> {
        Self::all(formats).filter(move |rule| rule.row.kind == kind).map(|rule| (rule, rule.detail()))
    }

    pub fn id(self) -> &'d str {
        self.formats.text(self.row.id)
    }

    /// The variable that the provider's SDK reads. Empty for a public key.
    pub fn env(self) -> &'d str {
        self.formats.text(self.row.env)
    }

    pub fn service(self) -> Option<Service<'d>> {
        let service = Service { formats: self.formats, row: &self.formats.services[self.row.service as usize] };
        (service.name() != NO_SERVICE).then_some(service)
    }

    pub fn hosts(self) -> impl Iterator<Item = &'d str> {
        self.service().into_iter().flat_map(Service::hosts)
    }

    /// The page on which to revoke such a credential.
    pub fn revoke_url(self) -> Option<&'d str> {
        self.service().and_then(Service::revoke_url)
    }

    pub fn confidence(self) -> Confidence {
        if self.row.certain { Confidence::Certain } else { Confidence::Likely }
    }

    /// Whether such a key is meant to be published. It is no secret, whatever its label says.
    pub fn is_public(self) -> bool {
        self.row.public
    }

    /// Whether the format counts only after its service's name.
    pub fn needs_name(self) -> bool {
        self.row.kind == Kind::Near
    }

    /// The regular expression that it was written as. Empty for a private key or a JSON Web Token's issuer.
    pub fn pattern(self) -> &'d str {
        self.formats.text(self.row.pattern)
    }

    pub(super) fn detail(self) -> &'d str {
        self.formats.text(self.row.detail)
    }

    pub(super) fn finding(self, span: Range<usize>) -> Finding {
        let role = match self.env() {
            env if env.ends_with("PRIVATE_KEY") => Role::PrivateKey,
            env if env.ends_with("PASSWORD") => Role::Password,
            _ => Role::Token,
        };
        Finding {
            span,
            rule: self.id().into(),
            confidence: self.confidence(),
            role,
            name: self.env().into(),
            service: self.service().map(|service| service.name().into()),
            hosts: self.hosts().map(String::from).collect(),
            decoded: None,
        }
    }
}

/// A provider of credentials.
#[derive(Clone, Copy)]
pub struct Service<'d> {
    formats: &'d Formats,
    row: &'d ServiceRow,
}

impl<'d> Service<'d> {
    /// In lower case.
    pub fn name(self) -> &'d str {
        self.formats.text(self.row.name)
    }

    /// The variable that its SDK reads for its usual credential.
    pub fn env(self) -> Option<&'d str> {
        let names = self.formats.rules[self.row.rules.range()].iter().map(|rule| self.formats.text(rule.env));
        names.into_iter().find(|name| !name.is_empty())
    }

    /// Its API hosts, such as `api.stripe.com` or `*.amazonaws.com`.
    pub fn hosts(self) -> impl Iterator<Item = &'d str> {
        self.formats.text(self.row.hosts).split_ascii_whitespace()
    }

    pub fn revoke_url(self) -> Option<&'d str> {
        Some(self.formats.text(self.row.revoke)).filter(|url| !url.is_empty())
    }

    pub(super) fn names(self) -> impl Iterator<Item = &'d str> {
        self.formats.text(self.row.names).split_ascii_whitespace()
    }
}

/// The built-in service with this name or this API host, in any case.
pub fn service(name_or_host: &str) -> Option<Service<'static>> {
    let wanted = name_or_host.to_ascii_lowercase();
    let services = FORMATS.services.iter().map(|row| Service { formats: &FORMATS, row });
    let found = if wanted.contains('.') {
        // The longest pattern is the most exact: `generativelanguage.googleapis.com` before `*.googleapis.com`.
        let fits = |host: &&str| host.strip_prefix('*').map_or(*host == wanted, |tail| wanted.ends_with(tail));
        let fitting = services.filter_map(|service| Some((service.hosts().filter(fits).map(str::len).max()?, service)));
        fitting.rev().max_by_key(|(len, service)| (*len, wanted.contains(service.name()))).map(|(_, service)| service)
    } else {
        // A message asks about each of its words, so lengths are compared first.
        let by_name =
            services.clone().find(|service| service.row.name.range().len() == wanted.len() && service.name() == wanted);
        let mut with_other_names =
            services.filter(|service| service.row.names.range().len() != service.row.name.range().len());
        by_name.or_else(|| with_other_names.find(|service| service.names().any(|name| name == wanted)))
    };
    found.filter(|service| service.name() != NO_SERVICE)
}
