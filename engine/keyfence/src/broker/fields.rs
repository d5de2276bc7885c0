//! The fields of a brokered record: what their keys mean, their names, and which one a caller wants.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use detect::{Confidence, Role, Secret};
use vault::{Field, Name, Names, Record, shell_name};

use crate::fence::Fence;

/// The rule of a secret that a person entered.
const RULE: &str = "added";

pub fn role_of(key: &str) -> Role {
    match key.replace('-', "_").as_str() {
        "login" | "user" | "username" | "email" => Role::Login,
        "password" | "pass" | "passphrase" | "pin" => Role::Password,
        "private_key" | "privatekey" | "ssh_key" | "pem" => Role::PrivateKey,
        "url" | "uri" | "dsn" => Role::Url,
        _ => Role::Token,
    }
}

/// A field with no name yet.
pub fn new_field(key: &str, value: Secret) -> Field {
    let role = role_of(key);
    let mut field = Field { key: key.into(), ..Field::new(role, None, Confidence::Certain, value) };
    classify(&mut field);
    field
}

/// Makes `value` the current version, unless it is already. Returns whether it was not.
pub fn renew(field: &mut Field, value: &Secret) -> bool {
    let is_new = field.current() != Some(value);
    if is_new {
        field.rotate(value.clone());
        classify(field);
    }
    is_new
}

/// Only a login and a bare origin are no secrets: the path of a URL may be a webhook's key.
fn classify(field: &mut Field) {
    let is_bare = |url: url::Url| url.as_str().trim_end_matches('/') == url.origin().ascii_serialization();
    let is_plain = match field.role {
        Role::Login => true,
        Role::Url => field.current().is_some_and(|value| url::Url::parse(value.expose()).is_ok_and(is_bare)),
        _ => false,
    };
    if !is_plain {
        field.rule.get_or_insert_with(|| RULE.into());
    }
}

/// Names each field after the record, as STRIPE_LIVE_TOKEN, unless the user has named it. Older names still work.
pub fn name_fields(record: &mut Record, others: &[Record], fence: &Fence) {
    let fields = others.iter().filter(|other| other.alias != record.alias).flat_map(|other| &other.fields);
    let taken: HashSet<_> = fields.flat_map(|field| &field.names).map(|name| name.name.as_str()).collect();
    let mut names = Names::default();
    for field in record.fields.iter_mut().filter(|field| !field.names.iter().any(|name| name.chosen)) {
        let is_hidden = |name: &str| field.current().is_some_and(|value| fence.known.is_taken(name, value));
        let wanted = shell_name(&format!("{}/{}", record.alias, field.key));
        let name = names.give(&wanted, |name| taken.contains(name) || is_hidden(name));
        field.names.retain(|old| old.name != name);
        field.names.insert(0, Name { name, project: None, chosen: false });
    }
}

pub fn name_of<'f>(field: &'f Field, project: &Path) -> &'f str {
    field.name_in(project).or(field.names.first().map(|name| name.name.as_str())).unwrap_or("SECRET")
}

pub fn with_role(record: &Record, role: Role) -> Option<&Field> {
    record.fields.iter().find(|field| field.role == role)
}

/// The field with this key or, with no key, the record's one secret.
pub fn pick<'r>(record: &'r Record, key: Option<&str>) -> Result<&'r Field> {
    let (alias, keys) = (&record.alias, record.fields.iter().map(|field| field.key.as_str()).collect::<Vec<_>>());
    let secrets: Vec<_> = record.fields.iter().filter(|field| field.is_secret()).collect();
    match (key, &secrets[..]) {
        (Some(key), _) => {
            record.field(key).with_context(|| format!("{alias} has no such field, only {}", keys.join(", ")))
        }
        (None, [only]) => Ok(only),
        (None, _) => bail!("{alias} has the fields {}. Name one, as {alias}:FIELD", keys.join(", ")),
    }
}

pub fn value_of(field: &Field) -> &str {
    field.current().map_or("", Secret::expose)
}
