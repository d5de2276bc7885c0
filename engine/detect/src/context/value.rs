//! Where a value ends, what it says once its escapes are undone, and whether its label makes it a credential.

use std::borrow::Cow;
use std::ops::Range;

use super::label::{Label, Strength, variable_name};
use super::shape::{self, Shape};
use super::words::{self, Class};
use super::{code, line, placeholder, randomness};
use crate::{Confidence, Finding, Role, Secret};

/// No value is shorter.
pub const SHORTEST: usize = 6;
/// From this length on, a value goes on only as far as a token's alphabet does.
const LONG: usize = 256;

/// How a value is written, which says how surely it is data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Without quotes, so possibly code.
    Bare,
    /// Without quotes, in a place where only data stands: a line of an env file, a URL, an element.
    Data,
    Quoted,
}

#[derive(Clone, Debug)]
pub struct Value<'t> {
    pub span: Range<usize>,
    pub text: Cow<'t, str>,
    pub form: Form,
    /// Where the text goes on, after any closing quote.
    pub next: usize,
}

impl<'t> Value<'t> {
    pub fn new(text: &'t str, span: Range<usize>, form: Form) -> Self {
        Self { text: text[span.clone()].into(), next: span.end, span, form }
    }

    /// The quoted or bare value that starts at `at`.
    pub fn at(text: &'t str, at: usize) -> Self {
        Self::quoted(text, at).unwrap_or_else(|| Self::bare(text, at))
    }

    /// The string literal at `at`. Its quotes may be escaped themselves, as in JSON inside a JSON string.
    pub fn quoted(text: &'t str, at: usize) -> Option<Self> {
        let bytes = text.as_bytes();
        let at = at + usize::from(matches!(bytes[at..], [b'b' | b'r' | b'u' | b'L' | b'N' | b'@', b'"' | b'\'', ..]));
        let escapes = bytes[at..].iter().take(8).take_while(|&&byte| byte == b'\\').count();
        let quote = *bytes.get(at + escapes).filter(|byte| matches!(byte, b'"' | b'\'' | b'`'))?;
        let start = at + escapes + if bytes[at..].starts_with(&[quote; 3]) { 3 } else { 1 };
        let close = closing_quote(bytes, start, quote, escapes)?;
        let closing_escapes = bytes[start..close].iter().rev().take(escapes).take_while(|&&byte| byte == b'\\').count();
        let mut value = Self::new(text, start..close - closing_escapes, Form::Quoted);
        value.next = close + 1;
        if quote == b'\'' && value.text.contains('\'') {
            let plain = ["'\\''", "'\"'\"'", "\\'", "''"]
                .iter()
                .fold(value.text.into_owned(), |text, escape| text.replace(escape, "'"));
            value.text = plain.into();
        }
        for _ in 0..(escapes + 1).ilog2() + u32::from(quote == b'"') {
            value.unescape();
        }
        Some(value)
    }

    /// The value without quotes at `at`. It ends at white space or where the text around it plainly goes on.
    pub fn bare(text: &'t str, at: usize) -> Self {
        let rest = &text[at..];
        let mut value = Self::new(text, at..at + trim_punctuation(&rest[..bare_length(rest)]).len(), Form::Bare);
        if text[value.span.end..].starts_with('"') {
            value.unescape();
        }
        value
    }

    /// Undoes JSON's escapes. A backslash that starts none is the value's own.
    fn unescape(&mut self) {
        if self.text.contains('\\')
            && let Ok(plain) = serde_json::from_str::<String>(&format!("\"{}\"", self.text))
        {
            self.text = plain.trim_end_matches('\n').to_owned().into();
        }
    }

    pub fn percent_decoded(mut self) -> Self {
        if let Ok(Cow::Owned(plain)) = percent_encoding::percent_decode_str(&self.text).decode_utf8()
            && !plain.contains(char::is_control)
        {
            self.text = plain.into();
        }
        self
    }

    pub fn entity_decoded(mut self) -> Self {
        const ENTITIES: [(&str, &str); 7] = [
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&quot;", "\""),
            ("&apos;", "'"),
            ("&#39;", "'"),
            ("&#x27;", "'"),
            ("&amp;", "&"),
        ];
        if self.text.contains('&') {
            self.text = ENTITIES
                .iter()
                .fold(self.text.into_owned(), |text, (entity, plain)| text.replace(entity, plain))
                .into();
        }
        self
    }

    /// Whether this label makes the value a credential.
    pub fn fits(&self, label: Label) -> bool {
        let text = &*self.text;
        if !label.admits(Shape::Scrambled, text.len()) {
            return false;
        }
        let is_plain_password = label.strength == Strength::Password && self.form != Form::Bare;
        if !is_plain_password
            && text.len() < 14
            && text.bytes().all(|byte| byte.is_ascii_lowercase() || b"_.".contains(&byte))
        {
            return false;
        }
        if text.split_once('=').is_some_and(|(name, _)| is_field_name(name)) {
            return false;
        }
        match Shape::of(text) {
            shape if self.form != Form::Data && !is_plain_password && code::reads_as_code(text, shape) => false,
            // An OpenPGP key's fingerprint.
            Shape::Serial if text.len() == 40 && label.role == Role::Token && !text.contains(char::is_lowercase) => {
                false
            }
            Shape::Word => {
                is_plain_password
                    && text.is_ascii()
                    && text.starts_with(char::is_lowercase)
                    && Class::of(text) == Class::NONE
            }
            // Enough symbols make a password look like code, but no code starts with a random word.
            Shape::Reference | Shape::Text => label.strength >= Strength::Secret && starts_at_random(text),
            Shape::Number => is_plain_password && text.bytes().all(|byte| byte.is_ascii_digit()),
            Shape::Identifier => {
                is_plain_password
                    && text.len() >= 8
                    && text.is_ascii()
                    && text.contains(char::is_lowercase)
                    && !shape::is_technical(text)
            }
            Shape::Chosen | Shape::Decorated
                if !is_plain_password && shape::is_technical(text) && !has_year_or_sign(text) =>
            {
                false
            }
            Shape::Chosen if !is_plain_password && is_numbered_name(text) => false,
            shape => label.admits(shape, text.len()),
        }
    }

    /// The finding, if the value fits the label.
    pub fn under(&self, label: Label, name: &str) -> Option<Finding> {
        self.fits(label).then(|| self.finding(label.rule(), label.role, name))
    }

    pub fn finding(&self, rule: &str, role: Role, name: &str) -> Finding {
        Finding {
            span: self.span.clone(),
            rule: rule.into(),
            confidence: Confidence::Likely,
            role,
            name: variable_name(name, role),
            service: None,
            hosts: Vec::new(),
            decoded: (self.text.len() != self.span.len()).then(|| Secret::new(&*self.text)),
        }
    }

    /// The credential after a scheme such as `Bearer`, if the value starts with one.
    pub fn after_scheme(&self, text: &'t str) -> Option<Self> {
        let head = &text.as_bytes()[self.span.start..];
        let length = head.iter().take(16).position(|&byte| byte == b' ')?;
        if !Class::of(&text[self.span.start..][..length]).is(Class::SCHEME) {
            return None;
        }
        let mut value = Self::at(text, self.span.start + length + line::blanks(&head[length..]));
        if let Some((name, _)) =
            value.text.split_once('=').filter(|(name, _)| Label::of(name).is_some() && name.len() < 12)
        {
            value = Self::at(text, value.span.start + name.len() + 1);
        }
        Some(value)
    }

    /// Whether the value is base64 for `user:password`.
    pub fn is_login(&self) -> bool {
        self.text.len() < 28 && placeholder::decode_base64(&self.text).is_some_and(|login| login.contains(':'))
    }

    /// Whether the value is base64 for `user:password` with a password that is only an example.
    pub fn is_example_login(&self) -> bool {
        let login = placeholder::decode_base64(&self.text).unwrap_or_default();
        login.split_once(':').is_some_and(|(user, password)| {
            matches!(Shape::of(password), Shape::Placeholder | Shape::Text) && !Shape::of(user).is_opaque()
        })
    }
}

/// Whether what stands before an `=` is the name of a field, and not the start of a password.
fn is_field_name(name: &str) -> bool {
    name.len() < 40
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-.".contains(&byte))
        && Class::within(name).is(Class::TRADE | Class::LOGIN)
}

fn starts_at_random(text: &str) -> bool {
    let head = text.split(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or_default();
    head.len() >= 12 && !text[head.len()..].starts_with(['.', '(', '[', '/']) && Shape::of(head) == Shape::Random
}

/// `k25519Precomp`, `SOURCETYPE20`: code, where the people who choose a password put the number last or use small letters.
fn is_numbered_name(text: &str) -> bool {
    let is_constant = !text.contains(char::is_lowercase) && text.matches(char::is_numeric).count() <= 2;
    (is_constant || (text.ends_with(char::is_alphabetic) && text.contains(char::is_uppercase)))
        && randomness::margin(text) < -4
}

/// What tells `Summer2024` and `Login!99` from `sha256` and `Uint8Array`.
fn has_year_or_sign(text: &str) -> bool {
    shape::is_word_and_number(text)
        && (text.trim_start_matches(['#', '*']).contains(['!', '@', '#', '$', '*'])
            || (text.bytes().filter(u8::is_ascii_digit).count() >= 4 && words::split(text).count() == 1))
}

/// Finds the quote that closes a literal. One that a letter or digit follows is part of the value, if another comes.
fn closing_quote(bytes: &[u8], start: usize, quote: u8, escapes: usize) -> Option<usize> {
    let (mut first, mut at) = (None, start);
    while let Some(&byte) = bytes.get(at) {
        if byte == b'\n' || (at - start > LONG && !is_token_byte(byte) && ![quote, b'\\', b'='].contains(&byte)) {
            break;
        }
        if byte == quote {
            let backslashes = bytes[start..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
            let escaped_quote =
                [&b"'\\''"[..], b"'\"'\"'", b"''"].into_iter().find(|escape| bytes[at..].starts_with(escape));
            let goes_on = |length: usize| bytes.get(at + length).is_some_and(u8::is_ascii_alphanumeric);
            match escaped_quote.filter(|escape| at > start && goes_on(escape.len())) {
                Some(escape) => at += escape.len() - 1,
                None if backslashes % (2 * escapes + 2) == escapes && !goes_on(1) => return Some(at),
                None if at - start > LONG => return Some(at),
                None => first = first.or(Some(at)),
            }
        } else if byte == b' ' && first.is_some() {
            break;
        }
        at += 1;
    }
    first
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'+' | b'%' | b'~')
}

fn bare_length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let mut holds_quote = false;
    for (at, &byte) in bytes.iter().enumerate() {
        if is_token_byte(byte) {
            continue;
        }
        let after = &bytes[at + 1..];
        let ends = match byte {
            b'=' if at > LONG => return at + bytes[at..].iter().take(2).take_while(|&&byte| byte == b'=').count(),
            _ if at > LONG && rest.is_char_boundary(at) => true,
            ..=b' ' => true,
            b'"' | b'\'' | b'`' => {
                let is_inside =
                    after.first().is_some_and(|next| next.is_ascii_alphanumeric() || b"!@#$%^&*".contains(next));
                holds_quote |= is_inside;
                !is_inside
            }
            b'&' | b';' | b',' | b'|' => starts_field(after),
            b'\\' => escape_length(after) > 0 && !holds_quote,
            b'<' => after.starts_with(b"/") || after.starts_with(b"br"),
            0xC2.. => !rest[at..].starts_with(|letter: char| {
                letter.is_alphabetic() && !words::is_unspaced(letter) || "€£§⟨".contains(letter)
            }),
            _ => false,
        };
        if ends {
            return at;
        }
    }
    bytes.len()
}

/// The length, after its backslash, of an escaped line end, tab or NUL.
pub fn escape_length(after: &[u8]) -> usize {
    match after {
        [b'n' | b'r' | b't', ..] => 1,
        [b'x', b'0', b'0', ..] => 3,
        [b'u', b'0', b'0', b'0', b'0', ..] => 5,
        _ => 0,
    }
}

/// Whether `name=`, `Two Words=` or `"name"` comes next.
pub fn starts_field(bytes: &[u8]) -> bool {
    let bytes = bytes.strip_prefix(b"amp;").unwrap_or(bytes);
    let name = bytes.iter().take(40).take_while(|byte| byte.is_ascii_alphanumeric() || b"_-. ".contains(byte)).count();
    let is_two_words = || {
        bytes[..name].split(|&byte| byte == b' ').all(|word| word.iter().all(u8::is_ascii_alphabetic) && word.len() > 1)
    };
    match bytes.get(name) {
        Some(b'=' | b':') => {
            name > 0
                && bytes[0].is_ascii_alphabetic()
                && (!bytes[..name].contains(&b' ') || (bytes[name] == b'=' && is_two_words()))
        }
        Some(b'"') => name == 0,
        _ => false,
    }
}

/// Whether the dots after a value stand for the rest of it. After a whole token they are only punctuation.
pub fn is_cut_short(value: &str) -> bool {
    value.ends_with("...") && value.len() < 32
}

/// Drops what ends a sentence, a statement or a bracket that was opened earlier.
pub fn trim_punctuation(mut value: &str) -> &str {
    for _ in 0..8 {
        let opener = match value.as_bytes() {
            [.., b',' | b';' | b'.' | b':' | b'\\'] if !is_cut_short(value) => None,
            [.., b'*', b'*'] if !value.ends_with("****") => {
                value = &value[..value.len() - 1];
                None
            }
            [.., b')'] => Some('('),
            [.., b']'] => Some('['),
            [.., b'}'] => Some('{'),
            [.., b'>'] => Some('<'),
            _ => break,
        };
        if opener.is_some_and(|opener| value.contains(opener)) {
            break;
        }
        value = &value[..value.len() - 1];
    }
    value
}

/// A token of no known provider that says what it is: `acme_live_…`.
pub fn prefixed_token(text: &str, infix: Range<usize>) -> Option<Finding> {
    let bytes = text.as_bytes();
    let random = bytes[infix.end..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if random < 24 {
        return None;
    }
    let prefix = bytes[..infix.start].iter().rev().take(13).take_while(|byte| byte.is_ascii_lowercase()).count();
    let name = &text[infix.start - prefix..infix.start];
    let is_secret = (2..=12).contains(&prefix)
        && !Class::of(name).is(Class::IDENTIFIER_PREFIX | Class::IDENTIFIER | Class::PUBLIC | Class::OTHER_KEY)
        && Shape::of(&text[infix.end..infix.end + random]) == Shape::Random;
    let value = Value::new(text, infix.start - prefix..infix.end + random, Form::Data);
    is_secret.then(|| value.finding("prefixed-token", Role::Token, "API_KEY"))
}
