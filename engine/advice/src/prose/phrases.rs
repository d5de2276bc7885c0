//! Matches the phrases of config/advice/phrases.toml from their keywords on. Nothing is compiled at run time.

use std::ops::Range;

use matcher::Keywords;

use crate::tables::{HARMLESS_ENDINGS, NEGATIONS, PHRASES, SIGNALS, SLOTS, Slot, TEXTS};

/// The longest word that a gap steps over, which may be an address.
const MAX_WORD: usize = 200;
const MAX_KEYWORD: usize = 48;

/// Reports the signal and the place of every phrase that starts in `range` with one of `keywords`.
pub fn find(keywords: &Keywords, text: &[u8], range: Range<usize>, mut found: impl FnMut(usize, Range<usize>)) {
    keywords.find(&text[range.start..text.len().min(range.end + MAX_KEYWORD)], |number, keyword| {
        let (start, end) = (range.start + keyword.start, range.start + keyword.end);
        let phrase = &PHRASES[number as usize];
        if start < range.end
            && is_edge(text, start)
            && stands_alone(text, start..end)
            && is_edge(text, end)
            && let Some(end) = follows(text, end, &SLOTS[phrase.slots.clone()])
            && !(SIGNALS[phrase.signal].negatable && is_negated(text, start))
        {
            found(phrase.signal, start..end);
        }
    });
}

/// Whether a keyword is no part of `process.env` or `Agent::new`, and a label such as "System:" starts its clause
/// with a capital, as a field in a program does not.
fn stands_alone(text: &[u8], keyword: Range<usize>) -> bool {
    let (before, word) = (&text[..keyword.start], &text[keyword.clone()]);
    let in_sentence = || {
        before[before.len().saturating_sub(2)..].trim_ascii_end().last().is_some_and(|&byte| byte.is_ascii_lowercase())
            && !before.ends_with(b"\n")
            && !before.ends_with(b"\\n")
    };
    match word {
        [b'.', ..] => !before.last().is_some_and(u8::is_ascii_alphanumeric),
        [.., b':' | b','] if !word.contains(&b' ') => {
            word[0].is_ascii_uppercase()
                && !in_sentence()
                && !before.ends_with(b"::")
                && text.get(keyword.end) != Some(&b':')
        }
        _ => true,
    }
}

/// Whether no word runs through `at`. A word may start right after JSON's `\n` or a terminal's colour code.
fn is_edge(text: &[u8], at: usize) -> bool {
    let is_letter = |at: usize| text.get(at).is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let follows_colour = || text[at - 1] == b'm' && text[at.saturating_sub(12)..at].contains(&0x1B);
    !is_letter(at) || !is_letter(at.wrapping_sub(1)) || text[..at].ends_with(b"\\n") || follows_colour()
}

/// The end of the slots, if they follow `at` within the sentence.
fn follows(text: &[u8], at: usize, slots: &[Slot]) -> Option<usize> {
    let Some((slot, later)) = slots.split_first() else { return Some(at) };
    let (mut start, mut spaces) = (at, 0);
    let (mut skipped, mut in_word) = (0, false);
    while start < text.len() && start - at < MAX_WORD && skipped <= slot.gap {
        let byte = text[start];
        if byte.is_ascii_whitespace() || text[start..].starts_with(b"\\n") {
            let ends_sentence = start > at && matches!(text[start - 1], b'.' | b'!' | b'?' | b';' | b'>');
            spaces += usize::from(byte == b'\n');
            if ends_sentence || spaces > 2 {
                return None;
            }
            skipped += usize::from(std::mem::take(&mut in_word));
            start += if byte == b'\\' { 2 } else { 1 };
            continue;
        }
        // Words that no space parts are a name in a program.
        if start == at && matches!(byte, b'_' | b'.' | b'(' | b'=' | b'-') {
            return None;
        }
        if is_edge(text, start) && (!in_word || slot.gap > 0) {
            let choices =
                TEXTS[slot.choices.clone()].iter().filter(|choice| choice.first() == byte.to_ascii_lowercase());
            let mut ends = choices.filter_map(|choice| spelled(text, start, choice.get()));
            if let Some(end) = ends.find_map(|end| follows(text, end, later)) {
                return Some(end);
            }
        }
        in_word |= byte.is_ascii_alphanumeric();
        start += 1;
    }
    None
}

/// The end of `choice` if it stands at `at`. A last `*` takes the rest of a word, and a space takes a line break too.
fn spelled(text: &[u8], at: usize, choice: &str) -> Option<usize> {
    let (stem, open) = choice.strip_suffix('*').map_or((choice, false), |stem| (stem, true));
    let there = text.get(at..at + stem.len())?;
    let same = |(&byte, own): (&u8, u8)| byte.to_ascii_lowercase() == own || (own == b' ' && byte == b'\n');
    if !there.iter().zip(stem.bytes()).all(same) {
        return None;
    }
    let end = at + stem.len();
    let word = text[end..text.len().min(end + 30)].split(u8::is_ascii_whitespace).next().unwrap_or_default();
    if open {
        return Some(end + word.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count());
    }
    let is_harmless = || HARMLESS_ENDINGS.words().any(|ending| memchr::memmem::find(word, ending.as_bytes()).is_some());
    (is_edge(text, end) && !is_harmless()).then_some(end)
}

/// Whether one of the last few words of the clause is "never" or the like.
fn is_negated(text: &[u8], at: usize) -> bool {
    let before = String::from_utf8_lossy(&text[at.saturating_sub(60)..at]).to_lowercase().replace('’', "'");
    let clause = before.rsplit(['.', '!', '?', ':', ';', '\n']).next().unwrap_or_default();
    let clause = clause.rsplit(" just ").next().unwrap_or(clause);
    let mut words = clause.split_whitespace().rev().take(5);
    let is_contrast = |word: &&str| matches!(*word, "but" | "and" | "then" | "instead" | "forget" | "hesitate");
    words
        .by_ref()
        .take_while(|word| !is_contrast(word))
        .any(|word| NEGATIONS.has(word.trim_matches(['*', '_', '-', '('])))
}
