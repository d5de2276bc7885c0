//! Where a record's fields stand in a Bitwarden item.

use detect::Secret;
use serde_json::{Value, json};

use crate::broker::alias;

const LOGIN_ITEM: u8 = 1;
const HIDDEN_FIELD: u8 = 1;

/// The item as `bw` prints it, so that an edit keeps all that keyfence does not know of.
pub struct Item(pub(super) Value);

impl Item {
    pub fn new(name: &str) -> Self {
        let login = json!({"username": null, "password": null, "uris": []});
        Self(json!({"type": LOGIN_ITEM, "name": name, "notes": null, "fields": [], "login": login}))
    }

    /// The keys of the fields that a record made from this item gets.
    pub fn keys(&self) -> Vec<String> {
        let hidden = self.custom().filter(|field| field["type"] == HIDDEN_FIELD).map(key_of);
        let mut keys: Vec<_> = ["login", "password", "private_key"].map(String::from).into();
        for key in hidden.filter(|key| alias::is_word(key)) {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        keys.retain(|key| self.value(key).is_some());
        keys
    }

    pub fn value(&self, key: &str) -> Option<Secret> {
        self.0.pointer(&self.pointer(key)?)?.as_str().filter(|value| !value.is_empty()).map(Secret::new)
    }

    pub fn set(&mut self, key: &str, value: &str) {
        // In an item of keyfence's own a token has a field to itself, since the record may have a password too.
        let is_guess = key == "token" && self.0["id"].is_null();
        match self.pointer(key).filter(|_| !is_guess).and_then(|pointer| self.0.pointer_mut(&pointer)) {
            Some(place) => *place = value.into(),
            None => {
                let added = json!({"name": key, "value": value, "type": HIDDEN_FIELD});
                self.0["fields"] = self.custom().filter(|field| key_of(field) != key).cloned().chain([added]).collect();
            }
        }
    }

    fn custom(&self) -> impl Iterator<Item = &Value> {
        self.0["fields"].as_array().into_iter().flatten()
    }

    /// A custom field of the same name comes first. People keep a token in the password, for want of another place.
    fn pointer(&self, key: &str) -> Option<String> {
        let custom = self.custom().position(|field| key_of(field) == key).map(|at| format!("/fields/{at}/value"));
        let usual = match key {
            "login" | "user" | "username" | "email" => Some("/login/username"),
            "password" | "token" => Some("/login/password"),
            "private_key" => Some("/sshKey/privateKey"),
            "notes" => Some("/notes"),
            _ => None,
        };
        custom.or(usual.map(String::from))
    }
}

fn key_of(field: &Value) -> String {
    field["name"].as_str().unwrap_or_default().trim().to_lowercase().replace(' ', "_")
}
