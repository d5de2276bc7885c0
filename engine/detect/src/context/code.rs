//! Recognises the scraps of programs, style sheets and markup that are left when text is cut at white space.

use super::shape::{Shape, is_random, is_technical, is_word_and_number};
use std::ops::Range;

use super::reference::{is_name, is_wordy};
use super::{line, randomness, words};

/// Whether the value is code wherever it stands. A generated password spells each of these signs very seldom.
pub fn is_fragment(value: &str) -> bool {
    value.bytes().any(|byte| b"(<{}$\\#".contains(&byte))
        && (is_generated(value)
            || is_unfinished(value)
            || is_style_rule(value)
            || has_structure(value)
            || starts_with_tag(value))
}

/// Whether a value that is not random is held together by a program's punctuation, or written as its names are.
/// People decorate a password with `!@#$%&*`, and leave brackets, commas and quotes alone.
pub fn reads_as_code(value: &str, shape: Shape) -> bool {
    let marks = value.bytes().filter(|byte| b"()[]{}<>|,:;=\"'\\".contains(byte)).count();
    let is_renamed = value.rsplit_once('$').is_some_and(|(name, number)| {
        number.len() == 1 && number.starts_with(char::is_numeric) && !name.starts_with(char::is_uppercase)
    });
    let is_pointer_or_selector = value.strip_prefix(['*', '&', '#', '$']).is_some_and(|name| {
        name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_-".contains(&byte))
            && name.matches(char::is_numeric).count() <= 2
            && (is_technical(name) || value.starts_with('#') && !name.contains(char::is_numeric))
    });
    let is_attribute = value.split_once('=').is_some_and(|(name, number)| {
        (number.is_empty() || number.parse::<i8>().is_ok()) && name.starts_with(char::is_lowercase) && is_word(name)
    });
    let is_punctuated = || {
        let needed = if marks > 1 || value.len() > 16 { 0 } else { -6 };
        marks > 0
            && randomness::margin(value) < needed
            && (value.contains(['(', '|']) || !is_word_and_number(value))
            && value
                .split(|mark: char| !mark.is_alphanumeric())
                .all(|run| run.len() < 16 || !Shape::of(run).is_opaque())
    };
    match shape {
        Shape::Decorated => is_attribute || is_renamed || is_pointer_or_selector || is_punctuated(),
        Shape::Chosen => is_attribute,
        _ => false,
    }
}

/// Whether the span is a piece of a minified program or of packed data. A credential in one is a whole literal, or a
/// token inside a literal.
pub fn is_minified(text: &str, span: &Range<usize>) -> bool {
    const AROUND: usize = 150;
    let bytes = text.as_bytes();
    let (before, after) = (&bytes[span.start.saturating_sub(AROUND)..span.start], &bytes[span.end..]);
    let after = &after[..after.len().min(AROUND)];
    let is_literal = matches!((before, after), ([.., open @ (b'"' | b'\'' | b'`')], [close, ..] | [b'\\', close, ..]) if open == close);
    let count = |signs: &[u8]| before.iter().chain(after).filter(|byte| signs.contains(byte)).count();
    !is_literal
        && text[span.clone()].contains(['(', ')', '[', ']', '{', '}', ',', '|', '`', '*'])
        && count(b"()") >= 6
        && count(b" \n") < 20
        && line::end(text, span.end) - line::start(text, span.start) > line::REACH
}

/// Whether the span is an expression without quotes, in a statement of C or its kin.
pub fn is_operand(text: &str, span: &Range<usize>) -> bool {
    let value = &text[span.clone()];
    let (before, after) =
        (&text[line::start(text, span.start)..span.start], &text[span.end..line::end(text, span.end)]);
    let in_expression = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-+*&~!=<>()[],'".contains(&byte);
    // Base64 ends in `=`.
    let value = value.trim_end_matches('=');
    let is_statement = after.split("/*").next().is_some_and(|code| code.trim_end().ends_with([';', '{']));
    let is_in_call = before.contains('(') || before.ends_with(" = ");
    value.bytes().all(in_expression)
        && before.ends_with([' ', '(', '>'])
        && if is_statement && is_in_call {
            value.contains(['(', '[', '>', '<']) || value.contains("==") || value.starts_with(['*', '&'])
        } else {
            (value.contains("->") || value.contains("==")) && !before.ends_with(": ") && randomness::margin(value) < 16
        }
}

/// Whether the value starts with a tag of a text's markup: `<p>`, `<li>`.
fn starts_with_tag(value: &str) -> bool {
    let tag = value.strip_prefix('<').and_then(|rest| rest.split_once('>'));
    tag.is_some_and(|(name, _)| matches!(name, "p" | "b" | "i" | "li" | "em" | "br" | "code"))
}

/// Whether the value holds a directive of `printf` with a width or a position, or a grammar's range: `%04x`, `%x30-7D`.
pub fn has_directive(value: &str) -> bool {
    value.split('%').skip(1).any(|after| {
        matches!(
            after.as_bytes(),
            [b'0', b'1'..=b'9', b'x' | b'X' | b'd']
                | [b'1'..=b'4', b'$', b's' | b'd', ..]
                | [b'x', b'0'..=b'9', _, b'-', ..]
        )
    })
}

/// What a minifier and a transpiler write.
fn is_generated(value: &str) -> bool {
    const SIGNS: [&str; 14] = [
        "if(",
        "for(",
        "while(",
        "function(",
        "return(",
        "}return",
        "}else",
        "}function",
        "}catch",
        ",!0)",
        ",!1)",
        "(e)?",
        "(t)?",
        "(0,_",
    ];
    let has_short_arguments = |five: &[u8]| matches!(five, [b'(', b'a'..=b'z', b',', b'a'..=b'z', b',' | b')' | b'=']);
    SIGNS.iter().any(|sign| value.contains(sign))
        || value.as_bytes().windows(5).any(has_short_arguments)
        || value.strip_prefix('_').and_then(|name| name.split_once('$')).is_some_and(|(head, _)| is_word(head))
}

/// The start of a type, a list of parameters or a call: `&Arc<dyn`, `_IOWR(0xAE`, `\json_encode($json`.
fn is_unfinished(value: &str) -> bool {
    let Some((head, rest)) = value.split_once(['(', '<']) else { return false };
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (head, rest) = (head.trim_start_matches(['&', '\\']), rest.trim_end_matches('('));
    is_plain(head)
        && is_plain(rest)
        && (rest.starts_with("0x")
            || (head.contains('_') && is_wordy(head))
            || (rest.len() >= 3 && randomness::margin(rest) < 4 && !is_random(head)))
}

/// `a:hover{margin:0`
fn is_style_rule(value: &str) -> bool {
    let property = value.split_once('{').and_then(|(_, block)| block.split_once(':'));
    property.is_some_and(|(name, _)| !name.contains(char::is_uppercase) && is_word(name))
}

/// Structure that a draw of symbols all but never has: an escape, an entity, a method's call, a bundler's `name$1`,
/// an issue's `owner/repo#12`.
fn has_structure(value: &str) -> bool {
    let follows = |head: &str, digits: usize| {
        value.split(head).skip(1).any(|rest| rest.bytes().take(digits).filter(u8::is_ascii_hexdigit).count() == digits)
    };
    let calls_method = value.split('.').skip(1).filter_map(|rest| rest.split_once(['(', ')'])).any(|(method, _)| {
        method.len() >= 4 && method.bytes().all(|byte| byte.is_ascii_alphabetic()) && is_wordy(method)
    });
    let unnumbered = value.trim_end_matches(|digit: char| digit.is_ascii_digit());
    let is_renamed = value.len() - unnumbered.len() <= 2
        && unnumbered
            .strip_suffix('$')
            .is_some_and(|name| is_name(name) && words::split(name).count() > 1 && is_technical(name));
    let is_issue = unnumbered
        .strip_suffix('#')
        .and_then(|name| name.split_once('/'))
        .is_some_and(|(owner, repository)| is_name(owner) && is_name(repository) && is_wordy(repository));
    follows("\\u", 4)
        || follows("\\u{", 4)
        || follows("\\x", 2)
        || follows("&#x", 2)
        || value.starts_with("&#") && follows("&#", 2)
        || calls_method
        || is_renamed
        || is_issue
}

fn is_word(name: &str) -> bool {
    name.len() > 3 && is_name(name) && is_wordy(name)
}
