//! Tells what a generator drew from what a person typed into a manual or a program.

use super::tables::PLACEHOLDER_MARKS;

/// A longer value can hold any mark by chance.
const LONGEST_SAMPLE: usize = 2048;

/// Whether the varying part of a token is a placeholder, a counting sequence or words.
pub fn is_made_up(varying: &str) -> bool {
    let bytes = varying.as_bytes();
    let lower = varying.to_ascii_lowercase();
    let marked = PLACEHOLDER_MARKS.iter().any(|mark| lower.contains(mark)) && bytes.len() < LONGEST_SAMPLE;
    let signs: Vec<u8> = bytes.iter().copied().filter(u8::is_ascii_alphanumeric).collect();
    let predictable = signs.windows(2).filter(|pair| matches!(pair[1].wrapping_sub(pair[0]), 0 | 1)).count();
    let distinct = signs.iter().copied().collect::<matcher::ByteSet>().bytes().count();
    marked || (bytes.len() >= 8 && (predictable * 5 >= signs.len() * 4 || distinct <= 3)) || word_percent(bytes) >= 85
}

/// The stricter test for a value that no prefix vouches for.
pub fn looks_random(varying: &str) -> bool {
    let bytes = varying.as_bytes();
    let has = |test: fn(&u8) -> bool| bytes.iter().any(test);
    let kinds = [has(u8::is_ascii_digit), has(u8::is_ascii_lowercase), has(u8::is_ascii_uppercase)];
    kinds.into_iter().filter(|&present| present).count() >= 2 && word_percent(bytes) < 78
}

/// How much of the letters and digits is in pronounceable words, if there are several of those.
fn word_percent(bytes: &[u8]) -> usize {
    let (mut words, mut letters) = (0, 0);
    for segment in bytes.split(|byte| !byte.is_ascii_alphanumeric()) {
        let segment = &segment[..segment.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |last| last + 1)];
        let in_capitals = segment.iter().all(u8::is_ascii_uppercase);
        for word in segment.chunk_by(|_, next| in_capitals || !next.is_ascii_uppercase()).filter(|hump| is_word(hump)) {
            (words, letters) = (words + 1, letters + word.len());
        }
    }
    let total = bytes.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    // These are a fifth of random letters, and seldom stand in words.
    let rare = bytes.iter().filter(|byte| b"jqwxz".contains(&byte.to_ascii_lowercase())).count();
    if words < 2 || rare * 8 > total { 0 } else { letters * 100 / total }
}

fn is_word(piece: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    (2..=16).contains(&piece.len())
        && piece.iter().all(u8::is_ascii_alphabetic)
        && piece.iter().any(is_vowel)
        && piece.split(is_vowel).all(|consonants| consonants.len() <= 4)
}
