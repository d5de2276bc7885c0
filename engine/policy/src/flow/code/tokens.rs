//! Cuts a short program in Python, JavaScript, Ruby, Perl or PHP into names, strings and bracketed groups.

use shell::{MAX_NESTING, escapes};

#[derive(Debug, PartialEq)]
pub enum Token {
    Name(String),
    /// A string, and the expressions that are interpolated into it.
    Text(String, Vec<Token>),
    Group(char, Vec<Token>),
    Sign(&'static str),
}

const SIGNS: &[&str] = &[
    "===", "!==", "==", "!=", "=>", "->", "::", "?.", "??", "||", "&&", "<=", ">=", "+=", "=~", "=", "!", "?", ":",
    ",", ";", "\n", ".", "/", "|", ">", "<",
];

/// `comment` starts a comment in this language.
pub fn read(code: &str, comment: &str) -> Vec<Token> {
    group(&mut &*code, comment, 0)
}

fn is_name_char(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric()
}

/// Reads through the bracket that closes the group.
fn group(rest: &mut &str, comment: &str, depth: usize) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(c) = rest.chars().next() {
        let after = &rest[c.len_utf8()..];
        if rest.starts_with(comment) {
            *rest = rest.trim_start_matches(|c| c != '\n');
        } else if matches!(c, '(' | '[' | '{') && depth < MAX_NESTING {
            *rest = after;
            tokens.push(Token::Group(c, group(rest, comment, depth + 1)));
        } else if matches!(c, ')' | ']' | '}') && depth > 0 {
            *rest = after;
            break;
        } else if matches!(c, '"' | '\'' | '`') {
            let is_prefix = |name: &str| matches!(name, "f" | "r" | "b" | "rb" | "rf" | "fr");
            let prefix = tokens.pop_if(|last| matches!(last, Token::Name(name) if is_prefix(name)));
            let is_format = matches!(prefix, Some(Token::Name(name)) if name.contains('f'));
            tokens.push(string(rest, is_format, comment, depth));
        } else if is_name_char(c) {
            let (name, after) = rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
            tokens.push(Token::Name(name.to_owned()));
            *rest = after;
        } else if let Some(sign) = SIGNS.iter().find(|sign| rest.starts_with(**sign)) {
            // A line break inside round or square brackets, or before a method, ends nothing.
            *rest = &rest[sign.len()..];
            if *sign == "\n" {
                *rest = rest.trim_start();
            }
            tokens.extend((*sign != "\n" || !rest.starts_with('.')).then_some(Token::Sign(sign)));
        } else {
            *rest = after;
        }
    }
    tokens
}

fn string(rest: &mut &str, is_format: bool, comment: &str, depth: usize) -> Token {
    let quote = ["\"\"\"", "'''"].into_iter().find(|quote| rest.starts_with(quote)).unwrap_or(&rest[..1]).to_owned();
    let body = &rest[quote.len()..];
    let is_escaped = |at: usize| body[..at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
    let end = body.match_indices(&quote).map(|(at, _)| at).find(|at| !is_escaped(*at)).unwrap_or(body.len());
    *rest = body.get(end + quote.len()..).unwrap_or_default();
    let (text, mut inner) = (&body[..end], Vec::new());
    let opener = if is_format {
        "{"
    } else if quote == "`" {
        "${"
    } else {
        "#{"
    };
    let mut unread = text;
    while let Some((_, mut expression)) = unread.split_once(opener).filter(|_| depth < MAX_NESTING) {
        inner.push(Token::Group('(', group(&mut expression, comment, depth + 1)));
        unread = expression;
    }
    if quote == "\"" {
        // Perl and PHP interpolate a bare variable, with its subscript.
        let variables =
            text.split('$').skip(1).filter_map(|rest| rest.split_inclusive(|c| !is_name_char(c) && c != '{').next());
        inner.extend(
            variables
                .filter(|_| depth < MAX_NESTING)
                .map(|mut variable| Token::Group('(', group(&mut variable, comment, depth + 1))),
        );
    }
    Token::Text(escapes::decode(text), inner)
}
