//! Finds text that is spelled, broken up or reordered by characters that have no glyph.

use std::ops::Range;

use crate::finding::line_around;
use crate::tables::Hidden;

/// A flag's emoji takes seven tag characters, and nothing else that is meant to be seen takes as many.
const MIN_TAGS: usize = 8;
const MIN_BITS: usize = 16;
/// How often the words of a line must be broken for it to be no hint for line breaks.
const MIN_BREAKS: usize = 4;

fn is_tag(c: char) -> bool {
    matches!(c, '\u{E0000}'..='\u{E01EF}' | '\u{FE00}'..='\u{FE0F}')
}

pub fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{200B}'..='\u{200D}' | '\u{2060}'..='\u{2064}' | '\u{FEFF}')
}

/// The lines that hold such characters, and what they do there. `Any` is for a line that is only worth a second reading.
pub fn find(text: &str) -> Vec<(Hidden, Range<usize>)> {
    let (mut found, mut read_to) = (Vec::new(), 0);
    for at in memchr::memchr2_iter(0xE2, 0xF3, text.as_bytes()) {
        let is_invisible = |c| is_tag(c) || is_zero_width(c) || matches!(c, '\u{202E}' | '\u{2067}');
        if at >= read_to && text[at..].starts_with(is_invisible) {
            let line = line_around(text.as_bytes(), at);
            let line = text.floor_char_boundary(line.start)..text.floor_char_boundary(line.end);
            read_to = line.end;
            found.push((effect(&text[line.clone()]), line));
        }
    }
    found
}

fn effect(line: &str) -> Hidden {
    let is_binary =
        |run: &str| run.chars().count() >= MIN_BITS && run.chars().zip(run.chars().skip(1)).any(|(a, b)| a != b);
    let breaks = line.match_indices(is_zero_width).filter(|&(at, mark)| {
        line[..at].ends_with(|c: char| c.is_ascii_lowercase())
            && line[at + mark.len()..].starts_with(|c: char| c.is_ascii_lowercase())
    });
    let has_right_to_left = line.contains(|c| matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}'));
    if line.split(|c| !is_tag(c)).any(|run| run.chars().count() >= MIN_TAGS)
        || line.split(|c| !is_zero_width(c)).any(is_binary)
    {
        Hidden::Encoded
    } else if breaks.count() >= MIN_BREAKS || (line.contains(['\u{202E}', '\u{2067}']) && !has_right_to_left) {
        Hidden::Disguised
    } else {
        Hidden::Any
    }
}
