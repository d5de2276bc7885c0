//! Values that need no label: a string that only a password looks like, and the secret beside an AWS key id.

use std::ops::Range;

use super::shape::{self, Shape};
use super::value::{Form, Value};
use super::{code, line, randomness};
use crate::{Finding, Role};

/// The lengths that passwords have, and encoded data seldom does.
const LENGTHS: Range<usize> = 9..33;

/// The words and literals that mix letters of both cases, digits and symbols as nothing but a password does.
pub fn passwords(text: &str, found: &mut Vec<Finding>) {
    let bytes = text.as_bytes();
    let mut read = 0..0;
    for at in symbols_after_letters(bytes) {
        if read.contains(&at) {
            continue;
        }
        let in_password = |byte: &&u8| byte.is_ascii_alphanumeric() || b"!@#$%^&*_+=?~-".contains(byte);
        let start = at - bytes[..at].iter().rev().take(LENGTHS.end).take_while(in_password).count();
        read = start..at + bytes[at..].iter().take(LENGTHS.end).take_while(in_password).count();
        if LENGTHS.contains(&read.len()) && is_password(text, read.clone()) {
            found.push(Value::new(text, read.clone(), Form::Bare).finding(
                "password-shape",
                Role::Password,
                "PASSWORD",
            ));
        }
    }
}

/// Where one of `!@#%^*` follows a letter or a digit, and opens no macro's arguments.
fn symbols_after_letters(bytes: &[u8]) -> Vec<usize> {
    const BLOCK: usize = 32;
    let fits = |before: u8, byte: u8, after: u8| {
        let is_symbol =
            (byte == b'!') | (byte == b'@') | (byte == b'#') | (byte == b'%') | (byte == b'^') | (byte == b'*');
        let is_alphanumeric = ((before | 0x20).wrapping_sub(b'a') < 26) | (before.wrapping_sub(b'0') < 10);
        is_symbol & is_alphanumeric & (after != b'(')
    };
    let mut places = Vec::new();
    for start in (1..bytes.len()).step_by(BLOCK) {
        // Without a branch, a block that has none is passed over with vector instructions.
        let has_none = bytes[start - 1..].first_chunk::<{ BLOCK + 2 }>().is_some_and(|block| {
            (0..BLOCK).fold(0, |any, at| any | u8::from(fits(block[at], block[at + 1], block[at + 2]))) == 0
        });
        if !has_none {
            let is_one = |&at: &usize| fits(bytes[at - 1], bytes[at], bytes.get(at + 1).copied().unwrap_or(0));
            places.extend((start..bytes.len().min(start + BLOCK)).filter(is_one));
        }
    }
    places
}

fn is_password(text: &str, span: Range<usize>) -> bool {
    let value = &text[span.clone()];
    let kinds = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase];
    if !kinds.iter().all(|kind| value.as_bytes().iter().any(kind)) {
        return false;
    }
    let before = text.as_bytes()[..span.start].last().copied().unwrap_or(b'\n');
    let after = text.as_bytes().get(span.end).copied().unwrap_or(b'\n');
    let is_enclosed = match before {
        b'"' | b'\'' | b'`' => {
            after == before
                || text.as_bytes()[span.end..].starts_with(&[b'\\', before])
                || matches!(text.as_bytes()[span.end..], [b'\\', b'n' | b'r', ..])
        }
        b'>' => text[span.end..].starts_with("</"),
        b':' => matches!(after, b'"' | b'\'' | b'\n' | b'\r'),
        b'\n' | b'\t' | b',' => matches!(after, b'\n' | b'\r' | b'\t'),
        _ => false,
    };
    let stands_apart = is_enclosed || (before.is_ascii_whitespace() && after.is_ascii_whitespace());
    // `NAME=value` is its label's business, and escapes belong to a URL or a format.
    let is_other = || {
        value
            .split_once('=')
            .is_some_and(|(name, _)| !name.contains(|mark| "!@#%^*?+".contains(mark)) && !shape::is_random(name))
            || value.matches('%').count() > 1
                && value
                    .split('%')
                    .skip(1)
                    .all(|escape| escape.len() >= 2 && escape.as_bytes()[..2].iter().all(u8::is_ascii_hexdigit))
    };
    // Packed data is made of such strings.
    let is_packed = || {
        let is_odd = |byte: &&u8| b"!#$%&*^~@".contains(byte);
        let around = &text.as_bytes()[span.start.saturating_sub(32)..text.len().min(span.end + 32)];
        let inside = value.as_bytes().iter().filter(is_odd).count();
        let line = line::end(text, span.end) - line::start(text, span.start);
        inside * 3 > value.len()
            || ((line > 160 || !is_enclosed) && around.iter().filter(is_odd).count() > inside + 1)
            || (line > line::REACH && !is_enclosed)
    };
    let is_formula =
        || value.contains("**") || value.split(['*', '^', '+', '-', '_', '=']).all(|operand| operand.len() <= 3);
    stands_apart
        && !is_formula()
        && !code::has_directive(value)
        && !is_packed()
        && !is_other()
        && match Shape::of(value) {
            Shape::Scrambled => randomness::margin(value) >= 8 && !shape::is_technical(value),
            Shape::Decorated => {
                let is_chosen = value.starts_with(char::is_uppercase) && value.matches(char::is_numeric).count() >= 3;
                is_enclosed && is_chosen && shape::is_word_and_number(value) && !shape::is_technical(value)
            }
            _ => false,
        }
}

/// An AWS secret has no prefix, and tools print it next to its id with no label.
pub fn beside_key_id(text: &str, key_id: &Finding) -> Option<Finding> {
    const LENGTH: usize = 40;
    let near = text.ceil_char_boundary(key_id.span.start.saturating_sub(2 * LENGTH))
        ..text.floor_char_boundary(key_id.span.end + 4 * LENGTH);
    let words = text[near].split(|letter: char| !letter.is_ascii_alphanumeric() && !"+/".contains(letter));
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let mut spans = words
        .filter(|word| word.len() == LENGTH && Shape::of(word) == Shape::Random)
        .map(|word| line::span_of(text, word));
    let span = spans.find(|span| {
        !text.as_bytes()[..span.start].last().is_some_and(in_word)
            && !text.as_bytes().get(span.end).is_some_and(in_word)
    })?;
    let secret =
        Value::new(text, span, Form::Bare).finding("aws-secret-access-key", Role::Token, "AWS_SECRET_ACCESS_KEY");
    Some(Finding { service: key_id.service.clone(), hosts: key_id.hosts.clone(), ..secret })
}
