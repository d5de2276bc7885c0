//! Values that fill a line of settings. They are data and not code, and run to their last symbol.

use super::line;
use super::name::{Name, Tie};
use super::shape::{self, Shape};
use super::value::{self, Form, Value};
use super::words;

/// The value that starts at `at` as a setting, or `value` as it was read if it is none.
pub fn of<'t>(name: Name<'t>, tie: Tie, at: usize, value: Value<'t>) -> Value<'t> {
    if !matches!(tie, Tie::Equals | Tie::Colon) {
        return value;
    }
    match noise_to_line_end(name, tie, at, &value) {
        Some(whole) => whole,
        None if value.form == Form::Bare => as_setting(name, tie, value),
        None => value,
    }
}

/// A generated password that is all the rest of its line, and whose own symbols would have ended `value` early.
fn noise_to_line_end<'t>(name: Name<'t>, tie: Tie, at: usize, value: &Value) -> Option<Value<'t>> {
    let text = name.text;
    let is_setting = !text[name.end..].starts_with(['"', '\'']) && !name.before().ends_with(['"', '\'', 'n']);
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
    let is_constant = name.is_constant();
    let rest = if is_constant { text[value.span.start..line::end(text, value.span.start)].trim_end() } else { "" };
    let data = |part: &str| Value::new(text, line::span_of(text, part), Form::Data);
    if is_constant && rest.contains(' ') && Shape::of(rest) == Shape::Phrase {
        return data(rest);
    }
    let lead = name.before().strip_suffix("export ").unwrap_or(name.before());
    let is_unindented = lead.is_empty() || lead.ends_with(['\n', '\u{feff}']);
    if is_tight
        && is_constant
        && is_unindented
        && rest.len() < line::REACH / 2
        && let Some(whole) = env_value(rest, value.span.len())
    {
        return data(whole);
    }
    let is_data = match tie {
        Tie::Equals if is_tight => {
            is_constant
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
