//! Reads the value that a name is given, in any language: `a=b`, `"a": "b"`, `<a>b</a>`, `--a b`, `setA("b")`.

use std::ops::Range;

use super::label::{Label, Strength, is_working_directory};
use super::name::{Name, Tie, tie};
use super::shape::{self, Shape};
use super::value::{Form, SHORTEST, Value};
use super::words::{self, Class};
use super::{Reader, code, command, connection, line, nested, sentence, setting, table};
use crate::{Finding, Role, Source, message};

impl Reader<'_> {
    pub(super) fn read_name(&mut self, keyword: Range<usize>) {
        if keyword.start < self.names_read_to {
            return;
        }
        let Some(name) = Name::around(self.text, &keyword) else { return };
        self.names_read_to = name.end;
        let already = self.found.len();
        if name.is_in_address() {
            return;
        }
        // What a call gives is not the value of its last argument.
        if self.text.as_bytes()[name.end..].get(1..5) == Some(b") =>") {
            return;
        }
        // Nor is one branch of a condition the value of the other.
        if name.before().ends_with("?\"") && self.text[name.end..].starts_with("\":\"") {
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
            if let Some(stretch) = sentence::stretch(name, self.sentences_read_to) {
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
    if name.is_parameter() {
        return found.extend(connection::labelled_parameter(name, at));
    }
    if ends_with_cookie(name.as_str()) {
        return command::cookies(text, at, found);
    }
    let (tie, at) = if tie == Tie::Space { past_options(name, at) } else { (tie, at) };
    let Some(value) = value_after(name, tie, at) else { return };
    let after_scheme = value.after_scheme(text);
    if after_scheme.is_some() || name.as_str().eq_ignore_ascii_case("bearer") {
        return found.extend(authorization(name, &after_scheme.unwrap_or(value)));
    }
    let value = setting::of(name, tie, at, value);
    if !may_be_secret(name, tie, &value) {
        return;
    }
    let Some(label) = label_in_place(name, tie, &value) else { return };
    // A plan shows a change as `"old" -> "new"`.
    let changed = text[value.next..].starts_with(" -> ").then(|| Value::quoted(text, value.next + " -> ".len()));
    for value in [Some(without_user(name, value)), changed.flatten()].into_iter().flatten() {
        found.extend(value.under(label, name.phrase()).filter(|_| !value.is_example_login()));
    }
}

/// A quick test that spares nearly all code the word lists. What may be code needs a digit or a password's symbol.
fn may_be_secret(name: Name, tie: Tie, value: &Value) -> bool {
    let text = value.text.as_bytes();
    let has_digit = text.iter().any(u8::is_ascii_digit);
    let is_varied = || {
        text.iter().any(|byte| b"!@#$%^&*-".contains(byte))
            || (text.len() >= 12 && text.iter().filter(|byte| byte.is_ascii_uppercase()).count() * 4 >= text.len())
    };
    text.len() >= SHORTEST
        && (has_digit || value.form != Form::Bare || ((tie != Tie::Space || name.is_flag()) && is_varied()))
        && !is_working_directory(name.as_str(), &value.text)
}

/// The name's label, as far as the way in which it is used bears that out.
fn label_in_place(name: Name, tie: Tie, value: &Value) -> Option<Label> {
    let label = Label::of(name.phrase())?;
    // With only a space before it, a value may be the next word of a sentence or the next column of a listing.
    let is_loose = tie == Tie::Space && !name.is_flag() && value.form == Form::Bare;
    let takes_serial = value.text.len() >= 20 && (label.role == Role::Token || label == Label::PASSWORD);
    if is_loose && !takes_serial && Shape::of(&value.text) == Shape::Serial {
        return None;
    }
    // A plain `key` or `auth` means more as a flag, a command, a function, one of a pair or a user's.
    let means_more = name.is_flag()
        || (tie == Tie::Space && name.is_constant())
        || tie == Tie::Call
        || matches!(name.as_str(), "key1" | "key2")
        || follows_user(name)
        || value.is_login();
    Some(if means_more { label.at_least(Strength::Key) } else { label })
}

/// The credential of `Authorization: Bearer …` and its like.
fn authorization(name: Name, value: &Value) -> Option<Finding> {
    let fits =
        value.fits(Label::token(Strength::Secret)) && !value.is_example_login() && Label::of(name.phrase()).is_some();
    fits.then(|| value.finding("authorization-header", Role::Token, "ACCESS_TOKEN"))
}

/// The second half of the value in "user/password: maria/…".
fn without_user<'t>(name: Name<'t>, value: Value<'t>) -> Value<'t> {
    let text = name.text;
    let names_both = name.before().ends_with('/')
        && Class::within(&text[line::start(text, name.start)..name.start]).is(Class::LOGIN);
    match names_both.then(|| text[value.span.clone()].find('/')).flatten() {
        Some(slash) => Value::new(text, value.span.start + slash + 1..value.span.end, value.form),
        None => value,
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
    let is_in_row = || name.before().trim_end_matches([' ', '*', '`']).ends_with(['|', '│']) || name.starts_line();
    match tie {
        Tie::Operator | Tie::Call => operand(text, at).filter(|value| !is_among_names(name, value)),
        Tie::Element => element(name, at),
        Tie::Cell if !is_in_row() => None,
        // A formatter moves a long literal to the next line.
        Tie::Equals if text[name.end..].starts_with(' ') && text[at..].starts_with(['\n', '\r']) => {
            let next = line::without_gutter(&text[line::following(text, at).next()?]).trim_ascii_start();
            Value::quoted(text, line::span_of(text, next).start)
        }
        // A shell runs what stands in backticks.
        Tie::Equals if name.is_constant() && text[at..].starts_with('`') => Some(Value::bare(text, at)),
        Tie::Equals | Tie::Colon | Tie::Cell | Tie::Space => {
            if let Some(value) = Value::quoted(text, at) {
                let is_attribute = text[value.next..].trim_start_matches(' ').starts_with(['/', '>']);
                return Some(if is_attribute { value.entity_decoded() } else { value });
            }
            let at = at + if text[at..].starts_with("**") && !text[at..].starts_with("***") { 2 } else { 0 };
            let is_empty = tie == Tie::Equals && text[name.end..].starts_with("= ");
            let is_list = matches!(text.as_bytes()[at..], [b'[' | b'{' | b'(', b'"' | b'\'' | b'\\', ..]);
            literal_after_code(text, at).or_else(|| (!is_empty && !is_list).then(|| Value::bare(text, at)))
        }
    }
}

/// A literal that is compared or passed, unless it is the next field's name, an option or an encoding.
fn operand(text: &str, at: usize) -> Option<Value<'_>> {
    let value = Value::quoted(text, at)?;
    let is_field = text[value.next..].starts_with(':') && text[..at].trim_ascii_end().ends_with(',');
    let is_option = value.text.chars().all(|letter| letter.is_alphabetic() || "-_".contains(letter))
        || (value.text.starts_with('#')
            && value.text.contains(['_', '-'])
            && code::reads_as_code(&value.text, Shape::Decorated));
    let is_encoding = || value.text.len() <= 8 && shape::is_technical(&value.text);
    (!is_field && !is_option && !is_encoding()).then_some(value)
}

/// Whether a label and the word after it are both in the middle of a list of names, as in a source map.
fn is_among_names(name: Name, value: &Value) -> bool {
    let follows_item = name.before().trim_end_matches(['"', '\'']).trim_ascii_end().strip_suffix(',');
    !name.is_flag()
        && follows_item.is_some_and(|before| before.ends_with(['"', '\'']))
        && name.text[value.next..].starts_with(',')
        && !value.text.starts_with(char::is_uppercase)
        && value.text.matches(char::is_numeric).count() <= 2
        && matches!(Shape::of(&value.text), Shape::Chosen | Shape::Identifier)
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
