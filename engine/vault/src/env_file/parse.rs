//! Finds the assignments of an env file, as bash, Node, Python and Compose each read them.

use detect::Secret;

use super::Assignment;

pub(super) fn assignments(text: &str) -> Vec<Assignment> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        if let Some((name, rest)) = name_and_rest(&text[at..]) {
            let start = text.len() - rest.len();
            let (length, mut readings) = quoted(rest).unwrap_or_else(|| bare(rest));
            readings.dedup();
            let mut readings = readings.into_iter().map(Secret::new);
            let value = readings.next().unwrap_or_else(|| Secret::new(""));
            at = start + length;
            found.push(Assignment { name: name.into(), span: start..at, value, other_readings: readings.collect() });
        }
        at += first_line(&text[at..]).len() + 1;
    }
    found
}

fn first_line(text: &str) -> &str {
    text.split(['\n', '\r']).next().unwrap_or(text)
}

pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() && !matches!(character, '\n' | '\r')
}

fn name_and_rest(line: &str) -> Option<(&str, &str)> {
    let (mut name, mut rest) = word(line);
    if name.eq_ignore_ascii_case("export") && !word(rest).0.is_empty() {
        (name, rest) = word(rest);
    }
    let rest = rest.trim_start_matches(is_blank);
    let rest = rest.strip_prefix('=').or_else(|| rest.strip_prefix(": "))?;
    let value = rest.trim_start_matches(is_blank);
    // After a space, `#` starts a comment and the value is empty.
    (!name.is_empty()).then_some((name, if value.starts_with('#') { rest } else { value }))
}

fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches(is_blank);
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c)).unwrap_or(text.len()))
}

fn bare(rest: &str) -> (usize, Vec<String>) {
    let line = first_line(rest);
    let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with(is_blank));
    let value = line[..comment.map_or(line.len(), |(at, _)| at)].trim_end();
    (value.len(), vec![value.into(), value.split('#').next().unwrap_or(value).into()])
}

/// A value that starts with a quote, and goes on while quotes and escapes adjoin: `'a'\''b'`.
fn quoted(rest: &str) -> Option<(usize, Vec<String>)> {
    let (mut value, mut shell_value, mut at) = (String::new(), String::new(), 0);
    loop {
        let mut characters = rest[at..].chars();
        match (characters.next(), characters.next()) {
            (Some(quote @ ('\'' | '"' | '`')), _) => {
                let inner = &rest[at + 1..][..closing(&rest[at + 1..], quote)?];
                let text = inner.replace("\r\n", "\n");
                value += &if quote == '"' { unescape(&text, true) } else { text.clone() };
                shell_value += &if quote == '"' { unescape(&text, false) } else { text };
                at += inner.len() + 2;
            }
            (Some('\\'), Some(escaped @ ('\'' | '"'))) if at > 0 => {
                value.push(escaped);
                shell_value.push(escaped);
                at += 2;
            }
            _ => break,
        }
    }
    // With more on the line than a comment, this quote was a character of the value, or closed by a later line's.
    let after = first_line(&rest[at..]).trim_start();
    let is_whole = at > 0 && (after.is_empty() || after.starts_with(['#', ';']));
    is_whole.then(|| (at, vec![value, shell_value, rest[1..at - 1].into()]))
}

fn closing(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|character| {
        let closes = character == quote && !is_escaped;
        is_escaped = quote == '"' && character == '\\' && !is_escaped;
        closes
    })
}

/// Loaders read `\n` as a line break, and a shell does not.
fn unescape(text: &str, as_loader: bool) -> String {
    let (mut result, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            Some(escaped @ ('\\' | '"' | '$' | '`')) => result.push(escaped),
            Some('n') if as_loader => result.push('\n'),
            Some('r') if as_loader => result.push('\r'),
            Some(other) => result.extend(['\\', other]),
            None => result.push(character),
        }
    }
    result
}
