//! Values that stand apart from their label: in a `value` field next to a `name` field, or in a list or block under it.

use super::assignment::value_after;
use super::label::{Label, Strength};
use super::line;
use super::name::{Name, Tie, tie as tie_after};
use super::value::{Form, Value};
use super::words::{self, Class};
use crate::Finding;

/// How many lines after the label are read.
const LINES: usize = 12;

pub fn read(name: Name, tie: Option<(Tie, usize)>, found: &mut Vec<Finding>) {
    let text = name.text;
    if name.before().ends_with('[') && text[name.end..].starts_with(']') && line::is_over(&text[name.end + 1..]) {
        return section(name, found);
    }
    if name.as_str() == "Secret"
        && ["kind: ", "\"kind\": \"", "\"kind\":\""].iter().any(|kind| name.before().ends_with(kind))
    {
        return kubernetes_secret(name, found);
    }
    let next = tie.map_or(name.end, |(_, at)| at);
    if text[next..].starts_with("</") && !is_named_field(name) {
        return found.extend(next_cell(name, next));
    }
    match tie {
        Some((Tie::Equals | Tie::Colon, at)) => {
            let rest = text[at..].trim_start_matches(['|', '>', '-']);
            if rest.starts_with('[') {
                list(name, text.len() - rest.len() + 1, found);
            } else if rest.starts_with('{') {
                fields(name, at + 1..end_of_lines(text, at), true, found);
            } else if line::is_over(rest) && name.starts_line() && text[..at].trim_ascii_end().ends_with(':') {
                block(name, found);
            }
        }
        Some((Tie::Call, _)) => {}
        Some((Tie::Element, at)) if name.before().ends_with('<') => {
            fields(name, at..end_of_lines(text, at), false, found)
        }
        _ if is_named_field(name) => {
            let start = tie.filter(|&(_, at)| text[at..].starts_with('{')).map_or(name.end, |(_, at)| at + 1);
            let already = found.len();
            fields(name, start..end_of_lines(text, start), false, found);
            if found.len() == already {
                fields(name, start_of_object(name)..name.start, false, found);
            }
        }
        _ if name.as_str().starts_with("--") && name.before().ends_with("- ") => found.extend(next_item(name)),
        _ => {}
    }
}

fn end_of_lines(text: &str, at: usize) -> usize {
    let end = line::end(text, at);
    line::following(text, end)
        .take(LINES)
        .take_while(|line| line.len() > 1 && line.start < at + 2 * line::REACH)
        .last()
        .map_or(end, |line| line.end)
}

/// Where the JSON object around a name starts, or else its line.
fn start_of_object(name: Name) -> usize {
    let from = name.text.ceil_char_boundary(name.start.saturating_sub(line::REACH / 2));
    let before = &name.text[from..name.start];
    match before.rfind(['{', '}']) {
        Some(brace) if before[brace..].starts_with('{') => from + brace + 1,
        Some(_) => name.start,
        None => line::start(name.text, name.start).max(from),
    }
}

/// `- --token` and, on the next line, `- …`.
fn next_item(name: Name) -> Option<Finding> {
    let text = name.text;
    let item = line::without_gutter(&text[line::following(text, name.end).next()?]).trim_ascii().strip_prefix("- ")?;
    Value::at(text, line::span_of(text, item).start)
        .under(Label::of(name.as_str())?.at_least(Strength::Key), name.as_str())
}

/// All that a Kubernetes Secret holds is one, whatever it is called. Its `data` may stand before or after its `kind`.
fn kubernetes_secret(kind: Name, found: &mut Vec<Finding>) {
    let text = kind.text;
    let before = &text[text.ceil_char_boundary(kind.start.saturating_sub(4 * line::REACH))..kind.start];
    let after = &text[kind.end..text.floor_char_boundary(kind.end + line::REACH)];
    let object = [before.rsplit("apiVersion").next(), after.split("apiVersion").next()];
    for data in object.into_iter().flatten().flat_map(|part| part.matches("data")).map(|word| line::span_of(text, word))
    {
        let Some((Tie::Colon, at)) = tie_after(text, data.end).filter(|_| !text[..data.start].ends_with("meta")) else {
            continue;
        };
        let depth = line::indentation(&text[line::start(text, data.start)..data.end]);
        let end = line::end(text, at);
        let lines = line::following(text, end)
            .take(4 * LINES)
            .take_while(|line| line::indentation(&text[line.clone()]) > depth);
        fields(
            kind,
            at + usize::from(text[at..].starts_with('{'))..lines.last().map_or(end, |line| line.end),
            true,
            found,
        );
    }
}

/// Whether the name is itself a value: `name: DB_PASSWORD`, `key="ApiKey"`, `variable "token"`, `"Name": "/app/secret"`.
fn is_named_field(name: Name) -> bool {
    let after = &name.text.as_bytes()[name.end..];
    if !matches!(after, [] | [b'"' | b'\'' | b'\\' | b'<' | b'\n' | b'\r' | b',' | b'/', ..]) {
        return false;
    }
    let before = name.before().as_bytes();
    let mut before = &before[before.len().saturating_sub(80)..];
    let mut trim = |part: fn(&u8) -> bool| {
        let (rest, trimmed) = before.split_at(before.len() - before.iter().rev().take_while(|byte| part(byte)).count());
        before = rest;
        trimmed
    };
    if name.before().ends_with('/') {
        trim(|byte| byte.is_ascii_alphanumeric() || b"/-_.:".contains(byte));
    }
    let tie = trim(|byte| b"\"'\\ :=>".contains(byte));
    let field = trim(u8::is_ascii_alphabetic);
    tie.iter().any(|&byte| byte != b' ')
        && str::from_utf8(field).is_ok_and(|field| Class::of(field).is(Class::NAME_FIELD))
}

/// `<td>Password</td><td>…</td>`
fn next_cell(name: Name, at: usize) -> Option<Finding> {
    let text = name.text;
    let mut rest = &text[at..text.floor_char_boundary(at + line::REACH)];
    for _ in 0..5 {
        let Some(tag) = rest.strip_prefix('<') else { break };
        let element = tag.trim_start_matches('/').split([' ', '>']).next()?;
        Class::of(element).is(Class::CELL_TAG).then_some(())?;
        rest = tag.split_once('>')?.1.trim_ascii_start();
    }
    let content = rest.split_once('<')?.0.trim_ascii_end();
    Value::new(text, line::span_of(text, content), Form::Bare)
        .entity_decoded()
        .under(Label::of(name.phrase())?, name.phrase())
}

/// `"tokens": ["…", "…"]`
fn list(name: Name, mut at: usize, found: &mut Vec<Finding>) {
    let text = name.text;
    let mut items = std::iter::from_fn(|| {
        at += text.as_bytes()[at..].iter().take(line::REACH).take_while(|byte| b" \t\r\n,".contains(byte)).count();
        let value = Value::quoted(text, at)?;
        at = value.next;
        Some(Value { form: Form::Bare, ..value })
    })
    .peekable();
    if items.peek().is_some()
        && let Some(label) = Label::of(name.as_str())
    {
        found.extend(items.map_while(|value| value.under(label, name.as_str())));
    }
}

/// The settings under `[passwords]`.
fn section(name: Name, found: &mut Vec<Finding>) {
    let (text, start) = (name.text, name.end + 1);
    if line::without_gutter(&text[line::start(text, name.start)..name.start]) == "[" {
        let lines = line::following(text, start)
            .take(LINES)
            .take_while(|line| !line::without_gutter(&text[line.clone()]).starts_with('['));
        fields(name, start..lines.last().map_or(start, |line| line.end), true, found);
    }
}

/// The lines that are indented under `name:`.
fn block(name: Name, found: &mut Vec<Finding>) {
    let text = name.text;
    let Some(label) = Label::of(name.as_str()) else { return };
    let (start, mut end) = (line::end(text, name.end), name.end);
    let depth = line::indentation(&text[line::start(text, name.start)..name.end]);
    for span in line::following(text, start).take(LINES) {
        let line = &text[span.clone()];
        let content = line::without_gutter(line).trim_ascii();
        let item = content.strip_prefix("- ");
        if line::indentation(line) < depth + usize::from(item.is_none()) {
            break;
        }
        let value = Value::at(text, line::span_of(text, item.unwrap_or(content)).start);
        if line::is_over(&text[value.next..]) && !value.text.trim_end_matches('=').contains('=') {
            found.extend(Value { form: Form::Bare, ..value }.under(label, name.as_str()));
        }
        end = span.end;
    }
    fields(name, start..end.max(start), true, found);
}

/// Reads the fields in `span` up to the end of their object. Those of a label's own object inherit a little from it.
fn fields(name: Name, span: std::ops::Range<usize>, inherit: bool, found: &mut Vec<Finding>) {
    let text = name.text;
    let Some(label) = Label::of(name.as_str()) else { return };
    let (mut at, mut depth) = (span.start, 0);
    while at < span.end {
        let length = text.as_bytes()[at..span.end]
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
            .count();
        if length == 0 {
            match text.as_bytes()[at..] {
                [b'{', ..] => depth += 1,
                [b'}', ..] | [b'/', b'>', ..] if depth == 0 => return,
                [b'}', ..] => depth -= 1,
                _ => {}
            }
            at += 1;
            continue;
        }
        let field = Name { text, start: at, end: at + length };
        at = field.end;
        if !inherit && Class::of(field.as_str()).is(Class::DIGEST) {
            return;
        }
        let Some((tie @ (Tie::Equals | Tie::Colon | Tie::Element), start)) = tie_after(text, at) else {
            continue;
        };
        if field.before().ends_with('/') {
            if field.as_str() == name.as_str() {
                return;
            }
            continue;
        }
        let class = Class::of(field.as_str());
        let Some(value) = value_after(field, tie, start) else { continue };
        if class.is(Class::VALUE_FIELD) && (depth == 0 || (!inherit && value.form == Form::Quoted)) {
            let is_data = value.form == Form::Bare && line::is_over(&text[value.next..]);
            let value = if is_data { Value { form: Form::Data, ..value } } else { value };
            return found.extend(value.under(label, name.as_str()));
        }
        if !inherit && depth == 0 && class.is(Class::NAME_FIELD) && !field.as_str().eq_ignore_ascii_case("type") {
            return;
        }
        let describes =
            Class::ABOUT | Class::IDENTIFIER | Class::LOGIN | Class::PUBLIC | Class::LABEL | Class::NOT_LIVE;
        if inherit
            && depth == 0
            && label.strength >= Strength::Key
            && !words::split(field.as_str()).any(|word| Class::of(word).is(describes))
        {
            let inherited = if label.strength == Strength::Password {
                Strength::Secret
            } else {
                label.strength.min(Strength::Token)
            };
            found.extend(
                value.under(Label { strength: inherited, ..label }, &format!("{}_{}", field.as_str(), name.as_str())),
            );
        }
        if value.form == Form::Quoted {
            at = value.next;
        }
    }
}
