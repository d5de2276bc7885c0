//! The name around a keyword, and what ties it to a value.

use std::ops::Range;

use super::connection::is_in_arn;
use super::line;
use super::value::escape_length;
use super::words::Class;

const LONGEST_NAME: usize = 96;

/// A name that holds a label's keyword.
#[derive(Clone, Copy)]
pub struct Name<'t> {
    pub text: &'t str,
    pub start: usize,
    pub end: usize,
}

impl<'t> Name<'t> {
    pub fn around(text: &'t str, keyword: &Range<usize>) -> Option<Self> {
        if text.as_bytes()[keyword.start] > 0x7F {
            return Some(Self { text, start: keyword.start, end: keyword.end });
        }
        let middle = keyword.start + 1;
        let end = middle + name_length(text[middle..].chars())?;
        let mut start = middle - name_length(text[..middle].chars().rev())?;
        if text[..start].ends_with('\\') {
            start += escape_length(&text.as_bytes()[start..end]);
        }
        Some(Self { text, start, end: start + text[start..end].trim_end_matches(['.', '-']).len() })
    }

    pub fn as_str(self) -> &'t str {
        &self.text[self.start..self.end]
    }

    pub fn before(self) -> &'t str {
        &self.text[..self.start]
    }

    /// With the word before it, if that changes its meaning: `API key`, `public key`.
    pub fn phrase(self) -> &'t str {
        let Some(before) = self.before().strip_suffix([' ', '/']) else { return self.as_str() };
        let length = before.bytes().rev().take(16).take_while(u8::is_ascii_alphanumeric).count();
        let changes = Class::QUALIFIER | Class::PUBLIC | Class::NOT_LIVE | Class::OTHER_KEY | Class::OTHER_TOKEN;
        let is_one_word = self.as_str().bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        let joins = is_one_word && Class::of(&before[before.len() - length..]).is(changes);
        if joins { &self.text[before.len() - length..self.end] } else { self.as_str() }
    }

    pub fn is_constant(self) -> bool {
        !self.as_str().contains(char::is_lowercase)
    }

    /// Whether it is the first thing on its line, but for indentation, a gutter, a list's dash or `export`.
    pub fn starts_line(self) -> bool {
        let lead = line::without_gutter(&self.text[line::start(self.text, self.start)..self.start]);
        matches!(lead.trim_matches([' ', '\t', '-', '#', '"', '\'']), "" | "export" | "set" | "ENV")
            || lead.ends_with("\\n")
    }

    /// Whether it is a part of `https://x-access-token:…@host`, `arn:…:secret:name` or `"AWS::SecretsManager::Secret"`.
    pub fn is_in_address(self) -> bool {
        let before = self.before();
        let colons = || {
            before
                .bytes()
                .rev()
                .take(LONGEST_NAME)
                .take_while(u8::is_ascii_graphic)
                .filter(|&byte| byte == b':')
                .count()
        };
        before.ends_with("://")
            || (before.ends_with("::") && self.text[self.end..].starts_with('"'))
            || (before.ends_with(':')
                && (is_in_arn(self.text, self.start) || self.text[self.end..].starts_with(':') && colons() > 3))
    }

    pub fn is_flag(self) -> bool {
        self.as_str().starts_with('-')
    }

    pub fn is_parameter(self) -> bool {
        let before = self.before();
        (before.ends_with(['?', '&']) && !before.ends_with("&&") || before.ends_with("&amp;"))
            && self.text[self.end..].starts_with('=')
    }
}

fn name_length(characters: impl Iterator<Item = char>) -> Option<usize> {
    let in_name =
        |character: &char| matches!(character, 'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '-' | '.' | 'À'..='ÿ');
    let length = characters.take(LONGEST_NAME).take_while(in_name).map(char::len_utf8).sum();
    (length < LONGEST_NAME).then_some(length)
}

/// What stands between a name and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// `=`, `:=`, `=>`
    Equals,
    Colon,
    /// `==`, `||`, or a comma after a quoted name. Only a literal counts.
    Operator,
    Call,
    /// The end of an opening tag.
    Element,
    /// The bar between two cells.
    Cell,
    Space,
}

/// The tie after a name that ends at `end`, and where its value starts.
pub fn tie(text: &str, end: usize) -> Option<(Tie, usize)> {
    let bytes = text.as_bytes();
    let mut at = end
        + bytes[end..]
            .iter()
            .take(10)
            .take_while(|byte| matches!(byte, b'"' | b'\'' | b'\\' | b'`' | b'*' | b']'))
            .count();
    let is_quoted = at > end && matches!(bytes[at - 1], b'"' | b'\'');
    at += match bytes[at..] {
        // A browser test fills a field: `get('#password').type("…")`.
        [b')', b'.', ..] if is_quoted => {
            let method = bytes[at + 2..].iter().take(12).position(|&byte| byte == b'(')?;
            let fills = Class::within(&text[at + 2..][..method]).is(Class::FILLS);
            return fills.then_some((Tie::Operator, at + 2 + method + 1));
        }
        [b')', ..] if is_quoted => 1,
        [b'[', b']', ..] => 2,
        _ => 0,
    };
    let gap = line::blanks(&bytes[at..]);
    at += gap;
    let (tie, length) = match bytes[at..] {
        [b'=' | b'!', b'=', b'=', ..] => (Tie::Operator, 3),
        [b'=' | b'!', b'=', ..] | [b'|', b'|', ..] | [b'?', b'?', ..] | [b'o', b'r', b' ', ..] => (Tie::Operator, 2),
        [b':', b':', b' ', ..] => (Tie::Colon, 2),
        [b':', b':', ..] => return None,
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] | [b':', b'-', b'!'..=b'~', ..] => (Tie::Equals, 2),
        [b'=', ..] => (Tie::Equals, 1),
        [b':', b'*', b'*', b' ', ..] => (Tie::Colon, 3),
        [b':', ..] => (Tie::Colon, 1),
        [b',', ..] if is_quoted => (Tie::Operator, 1),
        [b'(', ..] if gap == 0 => (Tie::Call, 1),
        [b'>', ..] if gap == 0 => (Tie::Element, 1),
        [b'|', ..] => (Tie::Cell, 1),
        [0xE2, 0x94, 0x82, ..] => (Tie::Cell, "│".len()),
        [0xEF, 0xBC, 0x9A | 0x9D, ..] => (Tie::Colon, "：".len()),
        _ if gap > 0 => (Tie::Space, 0),
        _ => return None,
    };
    at += length;
    Some((tie, at + line::blanks(&bytes[at..])))
}
