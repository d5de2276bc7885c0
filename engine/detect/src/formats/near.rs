//! Where a format with no prefix of its own may stand: soon after its provider's name, under a credential's label.

use std::ops::Range;

use super::Rule;
use super::tables::{CREDENTIAL_WORDS, IDENTIFIER_WORDS, SHORT_LABELS};

/// How far from the name the value may start.
const REACH: usize = 64;
/// How much of the text before the name is part of the label, as in "API key for Datadog".
const LEAD: usize = 20;
/// No such format is shorter.
const SHORTEST: usize = 14;
/// What a label adds to a rule's specificity: less than any prefix does.
const BY_NAME: usize = 4;
const BY_NAME_AND_WORD: usize = 6;
const BY_VARIABLE: usize = 8;

/// The places after `name` at which its credential could start.
pub fn starts(text: &str, name: Range<usize>) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let reach = if is_word(bytes, &name) { REACH } else { 0 };
    let line = bytes[name.end..].iter().take(reach).take_while(|&&byte| byte != b'\n').count();
    (name.end + 1..name.end + line).filter(move |&at| {
        matches!(bytes[at - 1], b' ' | b'\t' | b'=' | b':' | b'"' | b'\'' | b'`' | b'>' | b'(' | b'*' | b',')
            && bytes[at..].first_chunk::<SHORTEST>().is_some_and(|head| head.iter().all(in_token))
    })
}

/// Whether a value that ends here is not merely the start of a longer name, a path or a call.
pub fn ends_cleanly(text: &str, end: usize) -> bool {
    match text.as_bytes()[end..] {
        [b'(', ..] => false,
        [b'_' | b'-' | b'/' | b'+' | b'.', next, ..] => !next.is_ascii_alphanumeric(),
        _ => true,
    }
}

fn in_token(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+/.~:=%|".contains(byte)
}

/// Whether the name starts a word, and ends it unless a label's word is joined to it.
fn is_word(text: &[u8], name: &Range<usize>) -> bool {
    let joins = |left: Option<&u8>, right: Option<&u8>| {
        left.zip(right).is_some_and(|(left, right)| {
            left.is_ascii_alphabetic()
                && right.is_ascii_alphabetic()
                && (left.is_ascii_uppercase() || right.is_ascii_lowercase())
        })
    };
    let rest = &text[name.end..];
    let label_follows = || {
        let mut words = CREDENTIAL_WORDS.iter().chain(&["api"]);
        words.any(|word| rest.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word.as_bytes())))
    };
    !joins(text[..name.start].last(), text.get(name.start))
        && (!joins(text.get(name.end - 1), rest.first()) || label_follows())
}

/// How much the label around `name` says that `value` starts this rule's credential. `None` if it does not say so.
pub fn label_fit(text: &str, name: &Range<usize>, value: usize, rule: Rule) -> Option<usize> {
    let text = text.as_bytes();
    let lead = text[..name.start].iter().rev().take(LEAD).take_while(|&&byte| byte != b'\n').count();
    let label = String::from_utf8_lossy(&text[name.start - lead..value]);
    let words = words(&label);
    if words.join("_").ends_with(&rule.env().to_lowercase()) {
        return Some(BY_VARIABLE);
    }
    let is_credential = |word: &String| CREDENTIAL_WORDS.iter().any(|known| word.ends_with(known));
    let ends_short = || words.last().is_some_and(|word| SHORT_LABELS.contains(&word.as_str())).then(|| words.len() - 1);
    let last = words.iter().rposition(is_credential).or_else(ends_short)?;
    let is_assigned = label.trim_end_matches([' ', '\t', '"', '\'', '`', '*', '\\']).ends_with(['=', ':', '>']);
    // A longer word on the way is a value, and the label was that value's.
    let fits = words.len() - last <= if is_assigned { 5 } else { 4 }
        && words[last..].iter().all(|word| word.len() < SHORTEST + 8)
        && !words[last.saturating_sub(1)..].iter().any(|word| IDENTIFIER_WORDS.contains(&word.as_str()))
        && words.iter().any(|word| word.contains(rule.detail()));
    fits.then_some(if rule.detail().is_empty() { BY_NAME } else { BY_NAME_AND_WORD })
}

/// The words of a label in lower case, split at symbols and before a capital that follows a small letter.
fn words(label: &str) -> Vec<String> {
    let humps = label.as_bytes().chunk_by(|left, right| {
        left.is_ascii_alphanumeric()
            && right.is_ascii_alphanumeric()
            && !(left.is_ascii_lowercase() && right.is_ascii_uppercase())
    });
    humps
        .filter(|word| word[0].is_ascii_alphanumeric())
        .map(|word| String::from_utf8_lossy(word).to_lowercase())
        .collect()
}
