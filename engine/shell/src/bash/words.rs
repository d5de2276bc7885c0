//! Reads one Bash word: its quotes, escapes and substitutions.

use std::rc::Rc;

use crate::cursor::Cursor;
use crate::{Edit, Index, Part, TooDeep, Word, escapes};

/// Where a word stands, which decides what ends it and what is special in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Argument,
    DoubleQuotes,
    Heredoc,
    /// Inside `${…}`, which may itself be quoted.
    Braces {
        quoted: bool,
    },
    /// Up to the bracket that closes this opening one.
    Brackets(char, char),
}

pub(super) fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

pub(super) fn starts_word(text: &str) -> bool {
    text.starts_with(|c| !ends_word(c)) || text.starts_with("<(") || text.starts_with(">(")
}

pub(super) fn word(cursor: &mut Cursor) -> Result<Word, TooDeep> {
    let mut word = Word::default();
    tilde(cursor, &mut word);
    read(cursor, Place::Argument, &mut word)?;
    Ok(word)
}

pub(super) fn heredoc(cursor: &mut Cursor) -> Result<Word, TooDeep> {
    let mut word = Word::default();
    read(cursor, Place::Heredoc, &mut word)?;
    Ok(word)
}

/// Reads from after an `open` bracket through the one that closes it.
pub(super) fn bracketed(cursor: &mut Cursor, open: char, close: char) -> Result<Word, TooDeep> {
    let mut word = Word::default();
    cursor.nested(|cursor| read(cursor, Place::Brackets(open, close), &mut word))?;
    cursor.sound &= !cursor.take_char().is_empty();
    Ok(word)
}

/// Whether `((` opens arithmetic here, and not two subshells: the inner bracket closes right before the outer.
pub(super) fn opens_arithmetic(text: &str) -> bool {
    /// Looking further ahead for every bracket would be quadratic.
    const LONGEST: usize = 1024;
    let mut depth = 0;
    let mut closes = |byte: u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth < 0
    };
    let Some(inner) = text.strip_prefix("((") else { return false };
    inner.bytes().take(LONGEST).position(&mut closes).is_none_or(|at| inner[at..].starts_with("))"))
}

/// Reads `((…))`.
pub(super) fn arithmetic(cursor: &mut Cursor) -> Result<Part, TooDeep> {
    cursor.expect("(");
    Ok(Part::Computed(bracketed(cursor, '(', ')')?))
}

fn tilde(cursor: &mut Cursor, word: &mut Word) {
    if cursor.rest.strip_prefix('~').is_some_and(|rest| rest.chars().next().is_none_or(|c| c == '/' || ends_word(c))) {
        cursor.take(1);
        word.0.push(Part::variable("HOME", true));
    }
}

fn read(cursor: &mut Cursor, place: Place, word: &mut Word) -> Result<(), TooDeep> {
    let quoted = !matches!(place, Place::Argument | Place::Braces { quoted: false });
    let mut depth = 0;
    while let Some(c) = cursor.peek() {
        match (c, place) {
            ('"', Place::DoubleQuotes) | ('}', Place::Braces { .. }) => break,
            (_, Place::Brackets(open, close)) if c == open || c == close => {
                if c == close && depth == 0 {
                    break;
                }
                depth += if c == open { 1 } else { -1 };
                word.push(cursor.take_char(), true);
            }
            ('<' | '>', Place::Argument) if cursor.rest[1..].starts_with('(') => {
                cursor.take(2);
                let body = Rc::new(cursor.nested(|cursor| super::script(cursor, true))?);
                word.0.push(Part::Pipe { body, writable: c == '>' });
            }
            // An extended glob such as `!(a|b)` is read as a star, which fits at least as much.
            ('?' | '*' | '+' | '@' | '!', Place::Argument) if cursor.rest[1..].starts_with('(') => {
                cursor.take(2);
                bracketed(cursor, '(', ')')?;
                word.push("*", false);
            }
            ('=', Place::Argument) => {
                let first = matches!(&word.0[..], [Part::Text { text, quoted: false }] if crate::expand::is_name(text));
                word.push(cursor.take(1), false);
                if first {
                    tilde(cursor, word);
                }
            }
            (_, Place::Argument) if ends_word(c) => break,
            ('\\', _) => backslash(cursor, place, quoted, word),
            ('\'', _) if !quoted => {
                cursor.take(1);
                word.push(cursor.take_through("'"), true);
            }
            ('"', _) if place != Place::Heredoc => {
                cursor.take(1);
                if cursor.rest.starts_with('"') {
                    word.push("", true);
                }
                read(cursor, Place::DoubleQuotes, word)?;
                cursor.expect("\"");
            }
            ('`', _) => word.0.push(backticks(cursor, quoted)?),
            ('$', _) => dollar(cursor, quoted, word)?,
            _ => {
                word.push(cursor.take_char(), quoted);
                word.push(cursor.take_until(|c| c.is_ascii() && !c.is_ascii_alphanumeric()), quoted);
            }
        }
    }
    Ok(())
}

fn backslash(cursor: &mut Cursor, place: Place, quoted: bool, word: &mut Word) {
    cursor.take(1);
    if cursor.eat_any(&["\n", "\r\n"]).is_some() {
        return;
    }
    let escapes = cursor.peek().is_some_and(|next| match next {
        '$' | '`' | '\\' => true,
        '"' => place != Place::Heredoc,
        '}' => !quoted || matches!(place, Place::Braces { .. }),
        _ => !quoted,
    });
    word.push(if escapes { cursor.take_char() } else { "\\" }, true);
}

/// The text from after an opening `quote` to the first that no backslash escapes.
fn escaped_text<'a>(cursor: &mut Cursor<'a>, quote: &str) -> &'a str {
    let start = cursor.rest;
    while !cursor.rest.is_empty() && !cursor.rest.starts_with(quote) {
        cursor.eat("\\");
        cursor.take_char();
    }
    let text = &start[..start.len() - cursor.rest.len()];
    cursor.expect(quote);
    text
}

fn backticks(cursor: &mut Cursor, quoted: bool) -> Result<Part, TooDeep> {
    cursor.take(1);
    let mut text = String::new();
    let mut chars = escaped_text(cursor, "`").chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|next| c == '\\' && (matches!(next, '$' | '`' | '\\') || (quoted && *next == '"')));
        text.push(escaped.unwrap_or(c));
    }
    Ok(Part::Output { body: Rc::new(cursor.within(&text, |inner| super::script(inner, false))?), quoted })
}

fn dollar(cursor: &mut Cursor, quoted: bool, word: &mut Word) -> Result<(), TooDeep> {
    cursor.take(1);
    if opens_arithmetic(cursor.rest) {
        word.0.push(arithmetic(cursor)?);
    } else if cursor.eat("(") {
        word.0.push(Part::Output { body: Rc::new(cursor.nested(|cursor| super::script(cursor, true))?), quoted });
    } else if cursor.eat("{") {
        cursor.nested(|cursor| braced(cursor, quoted, word))?;
    } else if !quoted && cursor.eat("'") {
        word.push(&escapes::decode(escaped_text(cursor, "'")), true);
    } else if quoted || !cursor.rest.starts_with('"') {
        let name = if cursor.peek().is_some_and(|c| c.is_ascii_digit()) { cursor.take(1) } else { name(cursor) };
        if name.is_empty() { word.push("$", quoted) } else { word.0.push(Part::variable(name, quoted)) }
    }
    Ok(())
}

fn name<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    match cursor.peek() {
        Some('@' | '*' | '#' | '?' | '$' | '!' | '-') => cursor.take(1),
        _ => cursor.take_until(|c| c != '_' && !c.is_ascii_alphanumeric()),
    }
}

/// Reads from after `${`.
fn braced(cursor: &mut Cursor, quoted: bool, word: &mut Word) -> Result<(), TooDeep> {
    // zsh's flags, of which `P` makes the name indirect.
    let flags = if cursor.eat("(") { cursor.take_through(")") } else { "" };
    let prefix = if cursor.rest.get(1..2) == Some("}") { None } else { cursor.eat_any(&["#", "!"]) };
    let Part::Variable { name, mut index, .. } = Part::variable(name(cursor), quoted) else { return Ok(()) };
    if cursor.eat("[") {
        let subscript = bracketed(cursor, '[', ']')?.literal().unwrap_or_default();
        index = subscript.parse().map_or(if subscript == "@" { Index::Each } else { Index::Joined }, Index::At);
    }
    let operator = cursor.eat_any(&[":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%"]);
    let mut operand = Word::default();
    if !quoted {
        tilde(cursor, &mut operand);
    }
    read(cursor, Place::Braces { quoted }, &mut operand)?;
    cursor.expect("}");
    let colon = operator.is_some_and(|operator| operator.starts_with(':'));
    let edit = match (prefix, operator.map(|operator| operator.trim_start_matches(':'))) {
        (Some("#"), _) => Edit::Length,
        (_, Some("+")) => Edit::Alternative { word: operand, colon },
        // `${!prefix*}` lists names.
        (Some(_), None) if !operand.0.is_empty() => Edit::Length,
        (Some(_), _) => Edit::Indirect,
        _ if flags.contains('P') => Edit::Indirect,
        (_, Some(sign @ ("-" | "="))) => Edit::Default { word: operand, colon, assign: sign == "=" },
        (_, Some("?")) => Edit::Required,
        (_, Some(trim)) => Edit::Trim { pattern: operand, suffix: trim.starts_with('%'), longest: trim.len() == 2 },
        (_, None) if operand.0.is_empty() => Edit::None,
        (_, None) => Edit::Other(operand),
    };
    word.0.push(Part::Variable { name, index, edit, quoted });
    Ok(())
}
