//! Aliases as people and agents write them. What is no alias is never repeated, since it may be a value.

use anyhow::{Error, anyhow};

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
