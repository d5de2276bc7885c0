//! Aliases as people and agents write them. What is no alias is never repeated, since it may be a value.

use anyhow::{Error, Result, anyhow, ensure};
use vault::{Kind, Record};

const LONGEST: usize = 128;

pub fn is_word(word: &str) -> bool {
    let is_letter = |character: char| character.is_alphanumeric() && !character.is_uppercase();
    word.starts_with(is_letter) && word.chars().all(|character| is_letter(character) || "._-@".contains(character))
}

pub fn is_alias(text: &str) -> bool {
    text.len() <= LONGEST && text.split_once('/').is_some_and(|(service, account)| is_word(service) && is_word(account))
}

pub fn unknown(alias: &str) -> Error {
    match is_alias(alias) {
        true => anyhow!("the vault has no record {alias}. `keyfence secret list` shows those that it has"),
        false => anyhow!("an alias is SERVICE/ACCOUNT in lower case, such as stripe/live"),
    }
}

/// `ALIAS` or `ALIAS:FIELD`.
pub fn and_field(text: &str) -> (&str, Option<&str>) {
    text.split_once(':').map_or((text, None), |(alias, field)| (alias, Some(field)))
}

/// Where a record is among those that a person can name.
pub fn place_in(records: &[Record], alias: &str) -> Result<usize> {
    let is_it = |record: &Record| record.alias == alias && record.kind != Kind::Allowed;
    records.iter().position(is_it).ok_or_else(|| unknown(alias))
}

/// Fails unless a new record can have this alias.
pub fn require_free(records: &[Record], alias: &str) -> Result<()> {
    ensure!(is_alias(alias), unknown(alias));
    let is_free = records.iter().all(|record| record.alias != alias);
    ensure!(is_free, "the vault already has {alias}. `keyfence secret rotate {alias}` gives it a new value");
    Ok(())
}
