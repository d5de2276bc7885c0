//! Reads PowerShell's strings, variables and command arguments.

use std::rc::Rc;

use crate::cursor::Cursor;
use crate::{Command, Node, Part, Redirect, Stream, TooDeep, Word};

fn ends_argument(c: char) -> bool {
    c.is_whitespace() || matches!(c, ';' | '|' | '&' | ',' | '(' | ')' | '{' | '}')
}

pub(super) fn is_name_char(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

pub(super) fn skip_blanks(cursor: &mut Cursor) {
    loop {
        if cursor.eat("<#") {
            cursor.take_through("#>");
        } else if cursor.rest.starts_with('#') {
            cursor.take_until(|c| c == '\n');
        } else if cursor.eat_any(&[" ", "\t", "\r", "`\n", "`\r\n"]).is_none() {
            return;
        }
    }
}

/// Reads a command and its arguments, up to the end of its stage of a pipeline.
pub(super) fn command(cursor: &mut Cursor) -> Result<Command, TooDeep> {
    let mut command = Command::default();
    loop {
        skip_blanks(cursor);
        if cursor.peek().is_none_or(|c| matches!(c, '\n' | ';' | '|' | '&' | ')' | '}')) {
            return Ok(command);
        }
        if let Some(redirect) = redirect(cursor)? {
            command.redirects.push(redirect);
        } else if let Some(word) = Some(argument(cursor)?).filter(|word| !word.0.is_empty()) {
            command.words.push(word);
        } else {
            cursor.take_char();
        }
    }
}

pub(super) fn redirect(cursor: &mut Cursor) -> Result<Option<Redirect>, TooDeep> {
    let Some(start) = cursor.eat_any(&[">", "*>", "1>", "2>", "3>", "4>", "5>", "6>"]) else { return Ok(None) };
    let stream = match cursor.eat_any(&[">", "&"]) {
        Some(">") => Stream::Append,
        Some(_) => Stream::Duplicate,
        None => Stream::Write,
    };
    skip_blanks(cursor);
    Ok(Some(Redirect { descriptor: start[..1].parse().unwrap_or(1), stream, target: argument(cursor)? }))
}

fn argument(cursor: &mut Cursor) -> Result<Word, TooDeep> {
    if let Some(opener) = cursor.eat_any(&["(", "@(", "@{", "{"]) {
        let body = enclosed(cursor, opener)?;
        return if opener == "{" {
            Ok(Word(vec![Part::Block(Rc::new(body))]))
        } else {
            members(cursor, Word::output(body))
        };
    }
    let mut word = Word::default();
    if cursor.rest.starts_with("~/") || cursor.rest.starts_with("~\\") {
        cursor.take(1);
        word.0.push(Part::variable("env:HOME", true));
    }
    // `@name` passes a table of parameters, whereas `@name.json` and `@scope/name` are text.
    let splats = |rest: &str| {
        rest.starts_with(is_name_char) && !rest.trim_start_matches(is_name_char).starts_with(|c| !ends_argument(c))
    };
    if cursor.rest.strip_prefix('@').is_some_and(splats) {
        cursor.take(1);
        return Ok(Word(vec![Part::variable(&variable_name(cursor), true)]));
    }
    while let Some(c) = cursor.peek().filter(|c| !ends_argument(*c)) {
        let starts = word.0.is_empty();
        if let Some(text) = string(cursor)? {
            word.0.extend(text.0);
        } else if c == '$' {
            dollar(cursor, &mut word)?;
        } else {
            cursor.eat("`");
            word.push(cursor.take_char(), true);
            continue;
        }
        if starts {
            word = members(cursor, word)?;
        }
    }
    Ok(word)
}

fn enclosed(cursor: &mut Cursor, opener: &'static str) -> Result<Node, TooDeep> {
    cursor.nested(|cursor| super::script(cursor, Some(if opener.ends_with('(') { "(" } else { opener })))
}

/// Reads any `.name`, `.name(…)` and `[…]` that follow a value in an argument.
fn members(cursor: &mut Cursor, value: Word) -> Result<Word, TooDeep> {
    let mut stages = Vec::new();
    loop {
        if cursor.rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
            cursor.take(1);
            let name = format!(".{}", cursor.take_until(|c| !is_name_char(c)).to_lowercase());
            let arguments = if cursor.eat("(") { Some(Word::output(enclosed(cursor, "(")?)) } else { None };
            stages.push(Node::call(&name, arguments));
        } else if cursor.eat("[") {
            cursor.take_through("]");
        } else if stages.is_empty() {
            return Ok(value);
        } else {
            stages.insert(0, Node::Emit(value));
            return Ok(Word::output(Node::Pipeline(stages)));
        }
    }
}

/// Reads a string of any kind, if one comes next.
pub(super) fn string(cursor: &mut Cursor) -> Result<Option<Word>, TooDeep> {
    let Some(opener) = cursor.eat_any(&["@'\n", "@'\r\n", "@\"\n", "@\"\r\n", "'", "\""]) else { return Ok(None) };
    let mut word = Word::quoted("");
    match opener.trim_end() {
        "@'" => word.push(cursor.take_through("\n'@"), true),
        "@\"" => {
            let body = cursor.take_through("\n\"@");
            cursor.within(body, |inner| expandable(inner, None, &mut word))?;
        }
        "'" => {
            word.push(cursor.take_through("'"), true);
            while cursor.rest.starts_with('\'') {
                word.push(cursor.take(1), true);
                word.push(cursor.take_through("'"), true);
            }
        }
        _ => {
            expandable(cursor, Some('"'), &mut word)?;
            cursor.expect("\"");
        }
    }
    Ok(Some(word))
}

fn expandable(cursor: &mut Cursor, end: Option<char>, word: &mut Word) -> Result<(), TooDeep> {
    while let Some(c) = cursor.peek() {
        if end.is_some() && cursor.eat("\"\"") {
            word.push("\"", true);
        } else if Some(c) == end {
            break;
        } else if c == '$' {
            dollar(cursor, word)?;
        } else if cursor.eat("`") {
            let text = match cursor.take_char() {
                "n" => "\n",
                "r" => "\r",
                "t" => "\t",
                plain => plain,
            };
            word.push(text, true);
        } else {
            word.push(cursor.take_char(), true);
        }
    }
    Ok(())
}

fn dollar(cursor: &mut Cursor, word: &mut Word) -> Result<(), TooDeep> {
    cursor.take(1);
    if cursor.eat("(") {
        word.0.extend(Word::output(enclosed(cursor, "(")?).0);
        return Ok(());
    }
    let name = variable_name(cursor);
    if name.is_empty() {
        word.push("$", true)
    } else {
        word.0.push(Part::variable(&name, true))
    }
    Ok(())
}

/// Reads a name from after its `$`. It comes in lower case and without its scope, but for `env:NAME`.
pub(super) fn variable_name(cursor: &mut Cursor) -> String {
    let start = cursor.rest;
    let name = if cursor.eat("{") {
        cursor.take_through("}")
    } else {
        cursor.take_until(|c| !is_name_char(c));
        if cursor.rest.strip_prefix(':').is_some_and(|rest| rest.starts_with(is_name_char)) {
            cursor.take(1);
            cursor.take_until(|c| !is_name_char(c));
        }
        &start[..start.len() - cursor.rest.len()]
    };
    match name.split_once(':') {
        Some((drive, name)) if drive.eq_ignore_ascii_case("env") => format!("env:{name}"),
        Some((_, name)) => name.to_lowercase(),
        None => name.to_lowercase(),
    }
}
