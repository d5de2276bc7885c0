//! Private keys in PEM, OpenSSH, PGP and PuTTY armour.
//!
//! A key is shown escaped, indented, quoted line by line or behind line numbers, so its body is not read as lines: it is
//! a chain of long stretches of base64, each close to the one before.

use std::ops::Range;

use matcher::Kind;
use memchr::memmem;

use super::Rule;
use super::tables::FORMATS;
use crate::{Finding, Secret};

/// The most bytes between two stretches of one body: headers, or a long path before each line.
const GAP: usize = 320;
const SHORTEST_STRETCH: usize = 32;
const LONGEST_LINE: usize = 76;
const LONGEST_LABEL: usize = 32;
const DASHES: &[u8] = b"----";
/// The lines that close and open PuTTY's and OpenVPN's keys.
const OTHER_MARKS: [(&str, bool); 4] =
    [("Private-MAC", false), ("Private-Lines:", true), ("END OpenVPN", false), ("BEGIN OpenVPN", true)];
const HEADERS: [&str; 5] = ["Proc-Type: ", "DEK-Info: ", "Version: ", "Comment: ", "Charset: "];

/// Reads the key whose first or last line holds `mark`. It starts no earlier than `floor`.
pub fn read(text: &str, mark: Range<usize>, floor: usize) -> Option<Finding> {
    let bytes = text.as_bytes();
    if bytes[mark.end - 1] == b':' {
        let last = last_stretch(bytes, mark.end)?;
        let end = find_near(bytes, last, b"Private-MAC").unwrap_or_else(|| cut_end(bytes, last));
        let body = next_stretch(bytes, mark.end)?.start..end;
        return finding("PuTTY", body.start..body.start + text.get(body)?.trim_end().len());
    }
    let line = armour_line(text, mark.start)?;
    if !line.begins {
        return finding(line.label, first_stretch(bytes, line.span.start, floor)?..line.span.end);
    }
    let last = last_stretch(bytes, line.span.end)?;
    let closing =
        find_near(bytes, last, b"PRIVATE KEY").and_then(|at| armour_line(text, at)).filter(|line| !line.begins);
    let mut found = finding(
        line.label,
        line.span.start..closing.as_ref().map_or_else(|| cut_end(bytes, last), |line| line.span.end),
    )?;
    if let Some(closing) = closing {
        let body = plain_body(&text[line.span.end..closing.span.start], bytes[..line.span.start].ends_with(b"+"));
        let key = format!("{}\n{body}{}", &text[line.span], &text[closing.span]);
        found.decoded = (key != text[found.span.clone()]).then(|| Secret::new(key));
    }
    Some(found)
}

/// Follows a stream line by line, to tell whether a key may still go on.
#[derive(Default)]
pub struct KeyLines {
    /// How far the open key's last stretch lies back.
    gap: Option<usize>,
}

impl KeyLines {
    pub fn read(&mut self, line: &[u8]) {
        let has_stretch = || line.split(|byte| !in_body(byte)).any(|run| !run.is_empty() && is_key_material(run));
        self.gap = match (opens_key(line), self.gap) {
            (Some(opens), _) => opens.then_some(0),
            (None, Some(_)) if has_stretch() => Some(0),
            (None, gap) => gap.map(|gap| gap + line.len() + 1).filter(|&gap| gap < 2 * GAP),
        };
    }

    pub fn is_open(&self) -> bool {
        self.gap.is_some()
    }
}

/// Whether the last mark of a line opens a key or closes one. `None` if it has none.
fn opens_key(line: &[u8]) -> Option<bool> {
    memchr::memchr(b'P', line)?;
    let line = String::from_utf8_lossy(line);
    let armour = line.rfind("PRIVATE KEY").and_then(|at| armour_line(&line, at)).map(|armour| armour.begins);
    armour.or_else(|| OTHER_MARKS.into_iter().find(|(mark, _)| line.contains(mark)).map(|(_, opens)| opens))
}

fn finding(label: &str, span: Range<usize>) -> Option<Finding> {
    let fitting = Rule::of_kind(&FORMATS, Kind::Armor).filter(|(_, armor)| label.contains(armor));
    Some(fitting.max_by_key(|(_, armor)| armor.len())?.0.finding(span))
}

struct ArmourLine<'t> {
    span: Range<usize>,
    label: &'t str,
    begins: bool,
}

/// The `BEGIN` or `END` line whose label holds the position.
fn armour_line(text: &str, at: usize) -> Option<ArmourLine<'_>> {
    let bytes = text.as_bytes();
    let in_label = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b' ';
    let start = at - bytes[..at].iter().rev().take(LONGEST_LABEL).take_while(in_label).count();
    let end = at + bytes[at..].iter().take(LONGEST_LABEL).take_while(in_label).count();
    let before = bytes[..start].iter().rev().take(5).take_while(|&&byte| byte == b'-').count();
    let after = bytes[end..].iter().take(5).take_while(|&&byte| byte == b'-').count();
    let (verb, label) = text.get(start..end)?.trim().split_once(' ')?;
    (before >= 3 && after >= 3 && matches!(verb, "BEGIN" | "END")).then(|| ArmourLine {
        span: start - before..end + after,
        label,
        begins: verb == "BEGIN",
    })
}

fn find_near(text: &[u8], from: usize, wanted: &[u8]) -> Option<usize> {
    Some(from + memmem::find(&text[from..text.len().min(from + 2 * GAP)], wanted)?)
}

/// A backslash counts, so that JSON's `\/` and `\n` do not break a stretch.
fn in_body(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=\\".contains(byte)
}

fn is_key_material(stretch: &[u8]) -> bool {
    let share = |test: fn(&u8) -> bool| stretch.iter().filter(|byte| test(byte)).count() * 100 / stretch.len();
    stretch.len() >= SHORTEST_STRETCH
        && share(u8::is_ascii_uppercase) >= 18
        && share(u8::is_ascii_lowercase) >= 6
        && stretch.iter().any(|byte| byte.is_ascii_digit() || b"+/".contains(byte))
}

fn next_stretch(text: &[u8], from: usize) -> Option<Range<usize>> {
    let mut at = from;
    while at < text.len().min(from + GAP) && !text[at..].starts_with(DASHES) {
        let end = at + text[at..].iter().take_while(|byte| in_body(byte)).count();
        if is_key_material(&text[at..end]) {
            return Some(at..end);
        }
        at = end.max(at + 1);
    }
    None
}

/// Where the chain of stretches that follows `from` ends.
fn last_stretch(text: &[u8], from: usize) -> Option<usize> {
    std::iter::successors(next_stretch(text, from), |stretch| next_stretch(text, stretch.end))
        .last()
        .map(|last| last.end)
}

/// Where the chain of stretches that leads up to `end` starts, for a key whose first line is cut off.
fn first_stretch(text: &[u8], end: usize, floor: usize) -> Option<usize> {
    let (mut first, mut at) = (None, end);
    while at > floor.max(first.unwrap_or(end).saturating_sub(GAP / 2)) && !text[..at].ends_with(DASHES) {
        let start = at - text[floor..at].iter().rev().take_while(|byte| in_body(byte)).count();
        if is_key_material(&text[start..at]) {
            if holds_a_sentence(&text[at..first.unwrap_or(end)]) {
                break;
            }
            first = Some(start);
        }
        at = start.min(at - 1);
    }
    first
}

/// Whether a whole line of words stands between two stretches, which then belong to different things.
fn holds_a_sentence(gap: &[u8]) -> bool {
    let mut lines = gap.split(|&byte| byte == b'\n');
    lines.next_back();
    lines.skip(1).any(|line| {
        line.split(|&byte| byte == b' ').filter(|word| word.first().is_some_and(u8::is_ascii_alphabetic)).count() >= 3
    })
}

/// Where a key without armour ends, if `first` is only its first line.
pub fn wrapped_end(text: &[u8], first: Range<usize>) -> usize {
    let goes_on = first.len() <= LONGEST_LINE && !text[..first.end].ends_with(b"=");
    goes_on.then(|| last_stretch(text, first.end)).flatten().map_or(first.end, |last| cut_end(text, last))
}

/// The end of a key with no last line. A short piece on the next line belongs to it, unless it is a word.
fn cut_end(text: &[u8], last: usize) -> usize {
    let last = last - usize::from(text[..last].ends_with(b"\\"));
    let start = last + text[last..].iter().take(GAP).take_while(|byte| byte.is_ascii_whitespace()).count();
    let piece = &text[start..start + text[start..].iter().take_while(|byte| in_body(byte)).count()];
    let is_encoded = piece.iter().skip(1).any(u8::is_ascii_uppercase) && piece.iter().any(u8::is_ascii_lowercase);
    if is_encoded { start + piece.len() } else { last }
}

/// The lines between a key's first and last as its file has them, each with its line end.
fn plain_body(shown: &str, in_diff: bool) -> String {
    let escapes = [("\\\\", "\\"), ("\\r", ""), ("\\n", "\n"), ("\\/", "/"), ("\\u002B", "+"), ("\\u003d", "=")];
    let mut body = escapes
        .iter()
        .fold(shown.replace("\r\n", "\n").replace('\r', "\n"), |body, (escape, plain)| body.replace(escape, plain));
    if !body.contains('\n') {
        body = format!("\n{}\n", body.trim().replace(' ', "\n"));
    }
    let lines: Vec<&str> = body.split('\n').collect();
    let mut plain = String::new();
    for line in lines.get(1..lines.len() - 1).unwrap_or_default() {
        let line = line.trim_end();
        let header = HEADERS.iter().find_map(|header| line.find(header));
        // What follows a closing quote joins the strings of a program.
        let is_quoted = line.contains(['"', '\'']);
        let line =
            line.rsplit_once(['"', '\'']).filter(|(_, after)| after.len() < 4).map_or(line, |(before, _)| before);
        let data = &line[line.trim_end_matches(|letter: char| letter.is_ascii() && in_body(&(letter as u8))).len()..];
        let data = data.strip_prefix('+').filter(|_| in_diff).unwrap_or(data);
        let is_line_number = data.bytes().all(|byte| byte.is_ascii_digit());
        match header.and_then(|start| line.get(start..)) {
            Some(header) => plain.push_str(header),
            None if !is_line_number => plain.push_str(data),
            // Only headers, or a PGP key's first line, are followed by an empty line.
            None if plain.lines().all(|line| line.contains(": ")) && !is_quoted => {}
            None => continue,
        }
        plain.push('\n');
    }
    plain
}
