//! Finds the edges of lines, without ever looking further than a fixed distance.

use std::ops::Range;

/// How much of a line is looked at, to either side of a keyword.
pub const REACH: usize = 400;

/// Where the line around `at` starts, or the furthest place that is looked at.
pub fn start(text: &str, at: usize) -> usize {
    let from = text.ceil_char_boundary(at.saturating_sub(REACH));
    memchr::memrchr(b'\n', &text.as_bytes()[from..at]).map_or(from, |end| from + end + 1)
}

/// Where the line around `at` ends, before any carriage return, or the furthest place that is looked at.
pub fn end(text: &str, at: usize) -> usize {
    let to = text.floor_char_boundary(at + REACH);
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..to]).map_or(to, |end| at + end)
}

/// The whole lines after the one that ends at `at`.
pub fn following(text: &str, mut at: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let rest = text[at..].strip_prefix('\r').unwrap_or(&text[at..]).strip_prefix('\n')?;
        let start = text.len() - rest.len();
        at = end(text, start);
        (!rest.is_empty()).then_some(start..at)
    })
}

/// A line without the number or the sign that a viewer, `grep -n` or a diff put before it.
pub fn without_gutter(line: &str) -> &str {
    let numbered = line.trim_start_matches(' ');
    let rest = numbered.trim_start_matches(|character: char| character.is_ascii_digit());
    let after_number = rest.strip_prefix(['\t', '→', ':', '-']).filter(|_| rest.len() < numbered.len());
    after_number.unwrap_or_else(|| line.trim_start_matches(['+', '\u{feff}']))
}

pub fn indentation(line: &str) -> usize {
    blanks(without_gutter(line).as_bytes())
}

/// The number of spaces and tabs at the start.
pub fn blanks(bytes: &[u8]) -> usize {
    bytes.iter().take(REACH).take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// Whether nothing but blanks or a comment is left of the line.
pub fn is_over(rest: &str) -> bool {
    let gap = blanks(rest.as_bytes());
    match rest.as_bytes()[gap..] {
        [] | [b'\n' | b'\r', ..] | [b'\\', b'n' | b'r', ..] => true,
        [b'#', ..] => gap > 0,
        _ => false,
    }
}

/// The place of `part` in the text that it is a slice of.
pub fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
