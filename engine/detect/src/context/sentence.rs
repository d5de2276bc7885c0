//! Decides whether a line of a tool's output is worth reading as prose: "Your new password is …".

use std::ops::Range;

use super::line;
use super::name::Name;
use super::words::{self, Class};

/// The line of a label that no syntax ties to a value, with the next one if that is a lone value. `None` if neither
/// holds anything like a credential, which is the rule in source code.
pub fn stretch(name: Name, line_end: usize) -> Option<Range<usize>> {
    let text = name.text;
    let is_statement = name.as_str() == "pass" && text[name.end..].starts_with("  #");
    if is_statement || is_minified(name, line_end) {
        return None;
    }
    let mut next = line::following(text, line_end).take(2).map(|span| (text[span.clone()].trim_ascii(), span.end));
    let next = next.find(|(line, _)| !line.is_empty()).filter(|(line, _)| is_value_alone(line) && may_hold_value(line));
    // A label that is a call's last argument may name one before it.
    let from = if text[name.end..].starts_with("\")") { line::start(text, name.start) } else { name.end };
    let end = next.map(|(_, end)| end).or_else(|| may_hold_value(&text[from..line_end]).then_some(line_end))?;
    if is_embedded_source(name, line_end) {
        return None;
    }
    // A word that the reach cut short would be masked by half.
    let rest = text.as_bytes()[end..].iter().take(8 * line::REACH).take_while(|byte| byte.is_ascii_graphic()).count();
    Some(line::start(text, name.start)..end + rest)
}

/// Whether a line goes on past its reach, with fewer spaces around the label than any sentence has.
fn is_minified(name: Name, line_end: usize) -> bool {
    const AROUND: usize = 40;
    let around = || name.text.as_bytes()[name.start.saturating_sub(AROUND)..name.end + AROUND].iter();
    line_end - name.end > line::REACH - 4 && around().filter(|&&byte| byte == b' ').count() < 4
}

/// Whether the label is in a whole program that was escaped into one string, as a source map holds it.
fn is_embedded_source(name: Name, line_end: usize) -> bool {
    let count = |signs: &[&str]| -> usize {
        let around = &name.text[line::start(name.text, name.start)..line_end];
        signs.iter().map(|sign| around.matches(sign).count()).sum()
    };
    line_end - name.end > line::REACH - 4
        && count(&[";\\n", "{\\n", ",\\n  ", ",\\n\\t", "\\n *", "  * ", "\\t * ", ";\\r", "{\\r"]) >= 4
}

/// Whether some word is long enough, and has letters and a digit that is more than a small index.
fn may_hold_value(stretch: &str) -> bool {
    let digits = |text: &[u8]| text.iter().filter(|byte| byte.is_ascii_digit()).count();
    digits(stretch.as_bytes()) > 0
        && stretch.as_bytes().split(|byte| b" ,([".contains(byte)).any(|word| {
            let has = |kind: fn(&u8) -> bool| word.iter().any(kind);
            word.len() >= 8
                && has(u8::is_ascii_lowercase)
                && match digits(word) {
                    0 => false,
                    1 | 2 => has(u8::is_ascii_uppercase) || word.len() >= 20,
                    _ => true,
                }
                && !is_field_or_address(word)
        })
}

/// A log's lines are full of these, and each has a reader of its own: `request_id=…`, `https://…`.
fn is_field_or_address(word: &[u8]) -> bool {
    let name = word.iter().take_while(|byte| byte.is_ascii_lowercase() || b"_.".contains(byte)).count();
    name >= 3 && (word[name..].starts_with(b"=") || word[name..].starts_with(b"://"))
}

/// Whether a line is one word, or that after a lead such as "New value:" or "2)".
fn is_value_alone(line: &str) -> bool {
    memchr::memrchr(b' ', line.as_bytes()).is_none_or(|space| {
        let lead = &line[..space];
        lead.len() < 20 && lead.ends_with([':', ')']) && words::split(lead).all(|word| Class::of(word).is(Class::GLUE))
    })
}
