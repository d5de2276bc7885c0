//! Reads a name and what ties it to a value, in any language: `a=b`, `"a": "b"`, `<a>b</a>`, `--a b`, `setA("b")`.

use std::ops::Range;

use super::label::{Label, Strength, is_working_directory};
use super::shape::{self, Shape};
use super::value::{self, Form, SHORTEST, Value, escape_length};
use super::words::{self, Class};
use super::{Reader, command, connection, line, nested, sentence, table};
use crate::{Finding, Role, Source, message};

const LONGEST_NAME: usize = 96;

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

/// A name that holds a label's keyword.
#[derive(Clone, Copy)]
pub struct Name<'t> {
    pub text: &'t str,
    pub start: usize,
    pub end: usize,
}

impl<'t> Name<'t> {
    fn around(text: &'t str, keyword: &Range<usize>) -> Option<Self> {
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

    fn is_constant(self) -> bool {
        !self.as_str().contains(char::is_lowercase)
    }

    /// Whether it is the first thing on its line, but for indentation, a gutter, a list's dash or `export`.
    pub fn starts_line(self) -> bool {
        let lead = line::without_gutter(&self.text[line::start(self.text, self.start)..self.start]);
        matches!(lead.trim_matches([' ', '\t', '-', '#', '"', '\'']), "" | "export" | "set" | "ENV")
            || lead.ends_with("\\n")
    }

    /// Whether it could be a word of a sentence, unlike a name in minified code.
    fn touches_a_gap(self) -> bool {
        let is_gap = |byte: Option<u8>| byte.is_none_or(|byte| !byte.is_ascii_graphic());
        let is_mark = |byte: &u8| b"\"'`*:".contains(byte);
        is_gap(self.before().bytes().rev().take(4).find(|byte| !is_mark(byte)))
            || is_gap(self.text[self.end..].bytes().take(4).find(|byte| !is_mark(byte)))
    }

    /// Whether it ends the name of a type, as in `"AWS::SecretsManager::Secret"`.
    fn ends_quoted_path(self) -> bool {
        self.before().ends_with("::") && self.text[self.end..].starts_with('"')
    }

    fn is_parameter(self) -> bool {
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

impl Reader<'_> {
    pub(super) fn read_name(&mut self, keyword: Range<usize>) {
        if keyword.start < self.names_read_to {
            return;
        }
        let Some(name) = Name::around(self.text, &keyword) else { return };
        self.names_read_to = name.end;
        let already = self.found.len();
        if name.before().ends_with(':') && (connection::is_in_arn(self.text, name.start) || name.ends_quoted_path()) {
            return;
        }
        let tie = tie(self.text, name.end);
        // In a message, a label and then a space is the start of a sentence, which has a reader of its own.
        let is_prose =
            |tie: Tie| tie == Tie::Space && self.source == Source::Prompt && Class::of(name.as_str()).is(Class::LABEL);
        if let Some((tie, at)) = tie.filter(|&(tie, _)| !is_prose(tie)) {
            read_tied(name, tie, at, &mut self.found);
        }
        if let Some(finding) = self.found.get(already) {
            // A keyword inside a value is chance.
            if finding.span.start < name.end + 8 {
                self.names_read_to = finding.span.end;
            }
            return;
        }
        nested::read(name, tie, &mut self.found);
        if name.start >= self.tables_read_to && table::may_be_heading(name) {
            self.tables_read_to = table::read(name, &mut self.found);
        }
        if self.source == Source::Output && name.start >= self.sentences_read_to {
            self.sentences_read_to = line::end(self.text, name.end);
            let is_minified = self.sentences_read_to + 4 > name.end + line::REACH && !name.touches_a_gap();
            if !is_minified && let Some(stretch) = sentence::stretch(name, self.sentences_read_to) {
                self.from_prose.extend(message::read_sentence(self.text, stretch));
            }
        }
    }
}

fn read_tied(name: Name, tie: Tie, at: usize, found: &mut Vec<Finding>) {
    let text = name.text;
    if tie == Tie::Call || text[at..].starts_with(['(', '[']) {
        found.extend(command::login_call(name, at));
    }
    // Part of an address: `https://x-access-token:…@host`, `arn:…:secret:name`.
    let is_in_arn = || {
        name.before().ends_with(':')
            && text[line::start(text, name.start)..name.start]
                .rsplit(' ')
                .next()
                .is_some_and(|word| word.contains("arn:"))
    };
    if name.before().ends_with("://") || is_in_arn() {
        return;
    }
    if name.is_parameter() {
        return found.extend(connection::labelled_parameter(name, at));
    }
    if ends_with_cookie(name.as_str()) {
        return command::cookies(text, at, found);
    }
    let (tie, at) = if tie == Tie::Space { past_options(name, at) } else { (tie, at) };
    let Some(mut value) = value_after(name, tie, at) else { return };
    value = noise_to_line_end(name, tie, at, &value).unwrap_or(value);
    let credential = value.after_scheme(text);
    if is_working_directory(name.as_str(), &value.text) {
        return;
    }
    let is_setting = tie == Tie::Equals && value.form == Form::Bare && name.is_constant();
    if value.span.len() < SHORTEST && credential.is_none() && !is_setting {
        return;
    }
    let Some(mut label) = Label::of(name.phrase()) else { return };
    if credential.is_some() || name.as_str().eq_ignore_ascii_case("bearer") {
        let value = credential.unwrap_or(value);
        let fits = value.fits(Label::token(Strength::Secret)) && !value.is_example_login();
        return found.extend(fits.then(|| value.finding("authorization-header", Role::Token, "ACCESS_TOKEN")));
    }
    if tie == Tie::Space && !name.as_str().starts_with('-') && value.form == Form::Bare && !stands_alone(&value, label)
    {
        return;
    }
    if name.as_str().starts_with('-')
        || matches!(name.as_str(), "key1" | "key2")
        || (tie == Tie::Space && name.is_constant())
        || tie == Tie::Call
        || value.is_login()
        || follows_user(name)
    {
        label = label.at_least(Strength::Key);
    }
    if value.form == Form::Bare && label.strength >= Strength::Secret {
        value = as_setting(name, tie, value);
    }
    // "user/password: maria/…"
    if name.before().ends_with('/')
        && Class::within(&text[line::start(text, name.start)..name.start]).is(Class::LOGIN)
        && let Some(slash) = text[value.span.clone()].find('/')
    {
        value = Value::new(text, value.span.start + slash + 1..value.span.end, value.form);
    }
    // A plan shows a change as `"old" -> "new"`.
    let changed =
        text[value.next..].starts_with(" -> ").then(|| Value::quoted(text, value.next + " -> ".len())).flatten();
    for value in [Some(value), changed].into_iter().flatten() {
        found.extend(value.under(label, name.phrase()).filter(|_| !value.is_example_login()));
    }
}

/// Steps over what may stand between a name and its value: an element's attributes, or a flag such as `--value`.
fn past_options(name: Name, at: usize) -> (Tie, usize) {
    let rest = || &name.text[at..line::end(name.text, at)];
    if name.before().ends_with('<')
        && let Some(end) = rest().find("\">")
    {
        return (Tie::Element, at + end + 2);
    }
    let flag = name.text[at..].starts_with("--").then(|| rest().split_once([' ', '='])).flatten();
    match flag.filter(|(flag, _)| Class::of(&flag[2..]).is(Class::VALUE_FIELD)) {
        Some((flag, _)) => (Tie::Space, at + flag.len() + 1),
        None => (Tie::Space, at),
    }
}

/// In `{"username": "…", "key": "…"}` a plain key is that user's.
fn follows_user(name: Name) -> bool {
    let before = &name.before()[name.before().ceil_char_boundary(name.start.saturating_sub(48))..];
    name.as_str() == "key" && before.contains("\"username\"")
}

fn ends_with_cookie(name: &str) -> bool {
    name.as_bytes().last_chunk().is_some_and(|end: &[u8; 6]| end.eq_ignore_ascii_case(b"cookie"))
}

/// The value that starts at `at`, or after the type or the wrapper that starts there.
pub fn value_after<'t>(name: Name<'t>, tie: Tie, at: usize) -> Option<Value<'t>> {
    let text = name.text;
    match tie {
        Tie::Operator | Tie::Call => Value::quoted(text, at)
            .filter(|value| !shape::is_technical(&value.text) || value.text.len() > 8)
            .filter(|value| {
                !(text[value.next..].starts_with(':') && text[..at].trim_ascii_end().ends_with(','))
                    && value.text.contains(|letter: char| !letter.is_alphabetic() && !"-_".contains(letter))
            }),
        Tie::Element => element(name, at),
        Tie::Equals | Tie::Colon | Tie::Cell | Tie::Space => {
            let is_cell = tie != Tie::Cell
                || name.before().trim_end_matches([' ', '*', '`']).ends_with(['|', '│'])
                || name.starts_line();
            if !is_cell {
                return None;
            }
            // A formatter moves a long literal to the next line.
            if tie == Tie::Equals && text[name.end..].starts_with(' ') && text[at..].starts_with(['\n', '\r']) {
                let next = line::following(text, at).next()?;
                return Value::quoted(
                    text,
                    line::span_of(text, line::without_gutter(&text[next]).trim_ascii_start()).start,
                );
            }
            let is_code = text[at..].starts_with('`') && tie == Tie::Equals && name.is_constant();
            if let Some(value) = Value::quoted(text, at).filter(|_| !is_code) {
                return Some(if text[value.next..].trim_start_matches(' ').starts_with(['/', '>']) {
                    value.entity_decoded()
                } else {
                    value
                });
            }
            let at = at + if text[at..].starts_with("**") && !text[at..].starts_with("***") { 2 } else { 0 };
            // In `NAME= next` the value is empty, and a bracket with a quote after it opens a list.
            let is_empty = tie == Tie::Equals && text[name.end..].starts_with("= ");
            let is_empty = is_empty || matches!(text.as_bytes()[at..], [b'[' | b'{' | b'(', b'"' | b'\'' | b'\\', ..]);
            literal_after_code(text, at).or_else(|| (!is_empty).then(|| Value::bare(text, at)))
        }
    }
}

/// The literal in `&str = "…"`, `Some("…")` or `String::from("…")`.
fn literal_after_code(text: &str, at: usize) -> Option<Value<'_>> {
    let bytes = text.as_bytes();
    let in_code = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.:&[]<>?".contains(byte);
    let at = at
        + ["new ", "As ", "&'static "].iter().find(|lead| text[at..].starts_with(**lead)).map_or(0, |lead| lead.len());
    let end = at + bytes[at..].iter().take(32).take_while(in_code).count();
    match bytes[end..] {
        // The argument of `password.encode("latin1")` is an encoding.
        _ if text[at..end].ends_with(".encode") || text[at..end].ends_with(".decode") => None,
        [b'!', b'(', b'"', ..] => Value::quoted(text, end + 2),
        [b' ', b'=', b' ', ..] => Value::quoted(text, end + 3),
        [b'(', b'"' | b'\'' | b'b', ..] if Class::of(words::split(&text[at..end]).last()?).is(Class::WRAPPER) => {
            Value::quoted(text, end + 1)
        }
        _ => None,
    }
}

/// The text of an element, which may stand in a CDATA section.
fn element<'t>(name: Name<'t>, at: usize) -> Option<Value<'t>> {
    let text = name.text;
    if !name.before().ends_with(['<', ':', '"']) {
        return None;
    }
    let rest = &text[at..line::end(text, at)];
    if let Some(data) = rest.strip_prefix("<![CDATA[") {
        return Some(Value::new(text, line::span_of(text, data.split_once("]]>")?.0), Form::Data));
    }
    let content = rest.split_once("</")?.0.trim_end();
    let is_markup = content.starts_with('<');
    let form = if name.before().ends_with('"') { Form::Bare } else { Form::Data };
    (!is_markup).then(|| Value::new(text, line::span_of(text, content), form).entity_decoded())
}

/// With only a space before it, a value may be the next word of a sentence or the next column of a listing.
fn stands_alone(value: &Value, label: Label) -> bool {
    let text = &*value.text;
    let may_be_serial = text.len() >= 20 && (label.role == Role::Token || label == Label::PASSWORD);
    text.bytes().any(|byte| byte.is_ascii_digit()) && (may_be_serial || Shape::of(text) != Shape::Serial)
}

/// A generated password that is all the rest of its line, and whose own symbols would have ended `value` early.
fn noise_to_line_end<'t>(name: Name<'t>, tie: Tie, at: usize, value: &Value) -> Option<Value<'t>> {
    let text = name.text;
    let is_setting = matches!(tie, Tie::Equals | Tie::Colon)
        && !text[name.end..].starts_with(['"', '\''])
        && !name.before().ends_with(['"', '\'', 'n']);
    if !is_setting || text.as_bytes().get(value.next).is_none_or(u8::is_ascii_whitespace) {
        return None;
    }
    let rest = text[at..line::end(text, at)].trim_end();
    let left = rest.get(value.next.checked_sub(at)?..)?;
    let is_cut = !matches!(left, "," | ";" | "." | ")" | ");" | "),")
        && (tie == Tie::Colon || !value::starts_field(left.as_bytes().get(1..)?));
    (is_cut && shape::is_noise(rest) && name.starts_line())
        .then(|| Value::new(text, line::span_of(text, rest), Form::Data))
}

/// A bare value that makes up the rest of a line of settings is data, to its last symbol.
fn as_setting<'t>(name: Name<'t>, tie: Tie, value: Value<'t>) -> Value<'t> {
    let text = name.text;
    let is_tight = tie == Tie::Equals && value.span.start == name.end + 1;
    let rest = text[value.span.start..line::end(text, value.span.start)].trim_end();
    let data = |part: &str| Value::new(text, line::span_of(text, part), Form::Data);
    if matches!(tie, Tie::Equals | Tie::Colon)
        && name.is_constant()
        && rest.contains(' ')
        && Shape::of(rest) == Shape::Phrase
    {
        return data(rest);
    }
    let lead = name.before().strip_suffix("export ").unwrap_or(name.before());
    let is_unindented = lead.is_empty() || lead.ends_with(['\n', '\u{feff}']);
    if is_tight
        && name.is_constant()
        && is_unindented
        && rest.len() < line::REACH / 2
        && let Some(whole) = env_value(rest, value.span.len())
    {
        return data(whole);
    }
    let is_data = match tie {
        Tie::Equals if is_tight => {
            name.is_constant()
                || name.as_str().starts_with('-')
                || name.before().ends_with(';')
                || (is_unindented && line::is_over(&text[value.next..]))
        }
        Tie::Colon => {
            line::is_over(&text[value.next..])
                && name.starts_line()
                && value.text.starts_with(|first: char| !first.is_uppercase() && first != '_')
        }
        _ => false,
    };
    if is_data { Value { form: Form::Data, ..value } } else { value }
}

/// The value on a line of an env file, of which `bare` bytes are certain. `None` if the line goes on as a command, a
/// sentence or a connection string.
fn env_value(rest: &str, bare: usize) -> Option<&str> {
    let (first, more) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
    let beyond = first.get(bare..)?;
    let is_next_field = beyond.starts_with([';', '&', ',']) && beyond.contains('=') || beyond.starts_with("\\n");
    if is_next_field
        || beyond.contains(words::is_unspaced)
        || (beyond.len() == 1 && (!more.is_empty() || beyond == ";" || beyond == ","))
    {
        return None;
    }
    let goes_on = more.starts_with(char::is_alphanumeric)
        && !more.contains([' ', '=', '/'])
        && matches!(Shape::of(more), Shape::Random | Shape::Scrambled | Shape::Chosen | Shape::Decorated);
    Some(if goes_on { rest } else { first })
}
