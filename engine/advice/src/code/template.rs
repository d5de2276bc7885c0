//! Puts the values of a format call where its text has places for them.

use std::ops::Range;

use super::flow::{Flow, Origin, Part, Parts, has_text};
use crate::source::{Language, Run};

/// A place for a value, such as `%s`, `%(name)s`, `{}` or `{name}`.
struct Place<'t> {
    span: Range<usize>,
    name: &'t str,
    numeric: bool,
}

/// Fills the places in `text` that start with `opener`. The format call is at the token `call`.
pub fn fill<'t>(flow: &mut Flow<'_, 't>, text: Parts<'t>, values: &[Run], opener: char, call: usize) -> Parts<'t> {
    if !has_text(&text) {
        return text.into_iter().chain(values.iter().flat_map(|value| flow.parts(value.clone()))).collect();
    }
    let source = flow.source;
    let (mut filled, mut unnamed) = (Vec::new(), values.iter());
    for part in text {
        let Part::Text(mut rest) = part else {
            filled.push(part);
            continue;
        };
        while let Some(Place { span, name, numeric }) = next_place(rest, opener) {
            filled.push(Part::Text(&rest[..span.start]));
            rest = &rest[span.end..];
            let value = match name.parse::<usize>() {
                _ if name.is_empty() => unnamed.next(),
                Ok(number) => values.get(number),
                Err(_) => values.iter().find(|value| source.word(value.start) == name),
            };
            filled.extend(match value.or(values.first().filter(|_| source.language != Language::Rust)) {
                _ if numeric => vec![Part::Value(Origin::Safe, call)],
                Some(value) => flow.parts(value.clone()),
                None => flow.variable(name, call, false),
            });
        }
        filled.push(Part::Text(rest));
    }
    filled
}

fn next_place(text: &str, opener: char) -> Option<Place<'_>> {
    let mut from = 0;
    loop {
        let start = from + text[from..].find(opener)?;
        let tail = &text[start + 1..];
        from = start + 1 + usize::from(tail.starts_with(opener));
        if tail.starts_with(opener) {
            continue;
        }
        if opener == '{' {
            let end = tail.find('}')?;
            let name = tail[..end].split([':', '!']).next().unwrap_or_default();
            return Some(Place { span: start..from + end + 1, name, numeric: tail[..end].ends_with(":d") });
        }
        let named = tail.strip_prefix('(').and_then(|tail| tail.split_once(')'));
        let (name, spec) = named.unwrap_or(("", tail));
        let verb = spec.trim_start_matches(|c: char| c.is_ascii_digit() || ".-+$".contains(c));
        if verb.starts_with(['s', 'v', 'q', 'r', 'd', 'i', 'f', 'x']) {
            let numeric = verb.starts_with(['d', 'i', 'f', 'x']);
            return Some(Place { span: start..text.len() - verb.len() + 1, name, numeric });
        }
    }
}
