//! Results that show only a part of a secret: a few lines of a private key, or a word that the client has cut.

use detect::is_distinctive;
use serde_json::Value;
use vault::TextFile;

use super::tool::strings;
use crate::fence::{Fence, KEY_LINE, Piece, Provenance};

/// A longer result is no excerpt, and searching it would cost every large event.
const LONGEST_EXCERPT: usize = 32 << 10;
const MOST_FILES: usize = 100;
/// How the client ends its note in the middle of a long error, and how it starts it.
const CUT_END: &str = " characters truncated] ...";
const CUT_START: &str = "... [";

/// Lines of a key tell nothing by themselves. If a result has such lines, this learns the keys of the files that it or
/// its call names, whose lines are then known.
pub fn learn_keys(fence: &mut Fence, input: &Value, pieces: &[Piece], from: Provenance) {
    let is_digit = |character: char| character.is_ascii_alphanumeric() || "+/".contains(character);
    let is_key_line = |line: &&str| line.split(|character| !is_digit(character)).any(|run| run.len() >= KEY_LINE);
    let lines = pieces.iter().filter(|piece| piece.text.len() <= LONGEST_EXCERPT).flat_map(|piece| piece.text.lines());
    let lines: Vec<_> = lines.filter(is_key_line).collect();
    if lines.is_empty() {
        return;
    }
    // A search puts the file's name, and a colon or a dash, before each line.
    let prefixes = lines.iter().flat_map(|line| line.match_indices([':', '-']).take(4).map(|(at, _)| &line[..at]));
    let words = strings(input).into_iter().flat_map(|text| text.split([' ', '"', '\'', ';', '|']).chain([text]));
    let mut names: Vec<_> = words.chain(prefixes).take(MOST_FILES).collect();
    names.sort_unstable();
    names.dedup();
    for name in names {
        let path = fence.resolve(name);
        if let Some(mut file) = TextFile::read(&path).ok().filter(|file| file.text.contains("PRIVATE KEY")) {
            fence.mask_text(&mut file.text, from);
        }
    }
}

/// Drops the random words on the two sides of the client's cut, which no rule or fingerprint could match. Returns
/// whether there was one.
pub fn drop_cut_words(text: &mut String) -> bool {
    let Some(end) = text[..text.floor_char_boundary(LONGEST_EXCERPT)].find(CUT_END) else { return false };
    let Some(start) = text[..end].rfind(CUT_START) else { return false };
    let is_edge = |character: char| character.is_whitespace() || "⟨⟩".contains(character);
    let (head, tail) = (text[..start].trim_end(), text[end + CUT_END.len()..].trim_start());
    let last = head.rsplit(is_edge).next().unwrap_or_default();
    let first = tail.split(is_edge).next().unwrap_or_default();
    let spans = [head.len() - last.len()..head.len(), text.len() - tail.len()..text.len() - tail.len() + first.len()];
    let is_random = |word: &str| word.split(['=', ':', '"', '\'']).any(is_distinctive);
    let cuts: Vec<_> =
        spans.into_iter().filter(|span| is_random(&text[span.clone()])).map(|span| (span, "…")).collect();
    let has_cuts = !cuts.is_empty();
    *text = detect::marker::splice(text, cuts);
    has_cuts
}
