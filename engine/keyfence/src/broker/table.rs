//! The broker's table of programs and variables, from `config/broker.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../config/broker.toml")).expect("every test of the broker reads the table")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub shells: Vec<String>,
    pub wrappers: Vec<String>,
    pub interpreters: Vec<String>,
    pub runners: Vec<String>,
    pub host_options: Vec<String>,
    pub clients: BTreeMap<String, Client>,
    pub variables: Variables,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Client {
    pub flags: Vec<String>,
    pub valued: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variables {
    pub pinned: Vec<String>,
    pub harmless: Vec<String>,
    pub steering_starts: Vec<String>,
    pub steering_parts: Vec<String>,
    pub steering: Vec<String>,
    pub credential_ends: Vec<String>,
}

pub fn lists(list: &[String], word: &str) -> bool {
    list.iter().any(|entry| entry == word)
}
