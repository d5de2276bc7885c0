//! Recognises the values that manuals make up. Only a tool's output is judged so: a user who types one means it.

use super::shape::Shape;
use super::words;
use super::{line, placeholder};
use crate::Finding;

/// How far back the start of a block comment is looked for.
const LONGEST_COMMENT: usize = 4 << 10;
/// How many lines may follow a doctest's prompt.
const LONGEST_ANSWER: usize = 8;

pub fn is_sample(text: &str, finding: &Finding) -> bool {
    let value = finding.value(text);
    let value = value.expose();
    let before = &text[line::start(text, finding.span.start)..finding.span.start];
    let shape = Shape::of(value);
    let is_weak = match shape {
        _ if finding.rule == "prose-token" => true,
        Shape::Serial | Shape::Scrambled | Shape::Random | Shape::Phrase | Shape::Reference | Shape::Text => false,
        _ => digits(value) < 3,
    };
    let is_example = |comment: &str| is_weak || comment.contains("@example") || comment.matches("```").count() % 2 == 1;
    spells_its_label(value)
        || repeats_its_name(value, &finding.name)
        || is_shown_picture(before)
        || documentation(text, before).is_some_and(is_example)
        || is_in_doctest(text, before)
}

/// `p@ssword1!`, `t0pS3cret`, `generatedpassword1`: the word itself, with nothing that would have to be guessed.
fn spells_its_label(value: &str) -> bool {
    const LONGEST: usize = 32;
    let core = value.trim_matches(['!', '#', '@', '?', '*', '.']);
    let stem = core.trim_end_matches(|last: char| last.is_ascii_digit());
    if value.len() > LONGEST || !"1234567890".starts_with(&core[stem.len()..]) {
        return false;
    }
    let letter = |sign: char| match sign {
        '@' | '4' => 'a',
        '3' => 'e',
        '1' => 'i',
        '0' => 'o',
        '$' | '5' => 's',
        other => other,
    };
    let plain: String = stem.chars().map(letter).collect();
    let holds = |labels: &[&str]| labels.iter().any(|label| plain.to_ascii_lowercase().contains(label));
    let is_name = value.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_');
    let is_filler = || words::split(&plain.to_ascii_lowercase()).all(placeholder::is_made_of_filler);
    (is_name && ["password", "passphrase"].iter().any(|label| stem.contains(label)) && digits(stem) < 2)
        || (holds(&["password", "secret"]) && !plain.contains(char::is_numeric) && is_filler())
}

/// `ResetPassword = "auth#ResetPasswordResponse"`: a member of an enumeration.
fn repeats_its_name(value: &str, name: &str) -> bool {
    name.contains('_') && digits(value) == 0 && value.to_ascii_uppercase().contains(&name.replace('_', ""))
}

fn digits(text: &str) -> usize {
    text.matches(char::is_numeric).count()
}

/// The token in the address of a status badge, or of another picture that a page shows to all its readers.
fn is_shown_picture(before: &str) -> bool {
    let (lead, address) = before.rsplit_once([' ', '(', '"']).unwrap_or(("", before));
    address.ends_with("token=")
        && [".svg?", ".png?", ".gif?"].iter().any(|picture| address.contains(picture))
        && (address.contains("badge") || lead.ends_with("src=") || lead.ends_with(']'))
}

/// The documentation comment that the line starting with `before` belongs to, as far as that line.
fn documentation<'t>(text: &'t str, before: &str) -> Option<&'t str> {
    fn content(line: &str) -> &str {
        line::without_gutter(line).trim_ascii_start()
    }
    let is_marked = |line: &str| ["///", "//!"].iter().any(|mark| content(line).starts_with(mark));
    let above = above(text, before);
    if content(before).starts_with('*') {
        return above
            .rsplit_once("/**")
            .map(|(_, comment)| comment)
            .filter(|comment| comment.starts_with(char::is_whitespace) && !comment.contains("*/"));
    }
    let first = above.rsplit('\n').take_while(|line| is_marked(line)).last()?;
    Some(&above[line::span_of(above, first).start..])
}

/// Whether the line that starts with `before` is in a session that a docstring shows. A live session is not indented.
fn is_in_doctest(text: &str, before: &str) -> bool {
    let mut lines = above(text, before).rsplit('\n').map(line::without_gutter).take(LONGEST_ANSWER);
    let prompt = lines.find(|line| !line.starts_with("    ") || line.trim_ascii_start().starts_with(">>> "));
    prompt.is_some_and(|line| line.starts_with("    "))
}

/// The text up to the end of `before`, as far back as a comment may reach.
fn above<'t>(text: &'t str, before: &str) -> &'t str {
    let end = line::span_of(text, before).end;
    &text[text.ceil_char_boundary(end.saturating_sub(LONGEST_COMMENT))..end]
}
