//! One pass over a text for any number of keywords, ignoring ASCII case.
//!
//! Every three bytes of the text are hashed into a filter. An entry says at which of a keyword's first four positions
//! those bytes may stand, separately for keywords of three, four, five and more bytes. Shifting and OR-ing neighbouring
//! entries leaves a clear bit only where a keyword's whole head may begin, so the loop has one branch per eight bytes.

use std::borrow::Cow;
use std::ops::Range;

const GRAM: usize = 3;
const POSITIONS: usize = 4;
const FILTER_BITS: u32 = 14;
const SLOT_BITS: u32 = 11;
/// Clears the bit that tells the cases apart, in each byte of a word.
const FOLD: u64 = 0xDFDF_DFDF_DFDF_DFDF;
/// The bytes read at once: eight positions, and a word's worth after the last.
const WINDOW: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("the keyword {0:?} is shorter than {GRAM} bytes")]
pub struct KeywordError(String);

/// One keyword of a table.
#[derive(Clone, Debug)]
pub struct Keyword {
    /// Its first eight bytes, folded.
    pub head: u64,
    pub start: u32,
    pub len: u32,
    pub id: u32,
}

/// A set of keywords. The fields are public only so that [`Keywords::to_rust`] can name them.
#[derive(Clone, Debug)]
pub struct Keywords {
    pub filter: Cow<'static, [u16]>,
    /// For each hash of three first bytes, where its keywords start.
    pub slots: Cow<'static, [u32]>,
    pub keywords: Cow<'static, [Keyword]>,
    pub bytes: Cow<'static, [u8]>,
}

impl Keywords {
    /// Builds a table of words, each with the number that [`Keywords::find`] reports for it.
    pub fn new<W: AsRef<[u8]>>(words: impl IntoIterator<Item = (W, u32)>) -> Result<Self, KeywordError> {
        let unconstrained = (0..POSITIONS).flat_map(|class| (class + 1..POSITIONS).map(move |at| bit(class, at)));
        let mut filter = vec![!unconstrained.sum::<u16>(); 1 << FILTER_BITS];
        let (mut keywords, mut bytes) = (Vec::new(), Vec::new());
        for (word, id) in words {
            let word = word.as_ref();
            let spare = word.len().checked_sub(GRAM);
            let class = spare.ok_or_else(|| KeywordError(String::from_utf8_lossy(word).into()))?.min(POSITIONS - 1);
            for at in 0..=class {
                filter[hash(head(&word[at..]), FILTER_BITS)] &= !bit(class, at);
            }
            keywords.push(Keyword { head: head(word), start: bytes.len() as u32, len: word.len() as u32, id });
            bytes.extend_from_slice(word);
        }
        keywords.sort_by_key(|keyword| hash(keyword.head, SLOT_BITS));
        let slots = (0..=1 << SLOT_BITS)
            .map(|slot| keywords.partition_point(|keyword| hash(keyword.head, SLOT_BITS) < slot) as u32)
            .collect();
        Ok(Self { filter: filter.into(), slots, keywords: keywords.into(), bytes: bytes.into() })
    }

    /// The table as a constant Rust expression, for a build script to write out.
    pub fn to_rust(&self) -> String {
        let Self { filter, slots, keywords, bytes } = self;
        format!(
            "{{ use ::matcher::*; use ::std::borrow::Cow::Borrowed; Keywords {{ filter: Borrowed(&{filter:?}), \
             slots: Borrowed(&{slots:?}), keywords: Borrowed(&{keywords:?}), bytes: Borrowed(b\"{}\") }} }}",
            bytes.escape_ascii()
        )
    }

    /// Reports the number and place of every occurrence of every keyword, in the order of their starts.
    pub fn find(&self, text: &[u8], mut hit: impl FnMut(u32, Range<usize>)) {
        let Some(filter) = self.filter.first_chunk() else { return };
        let (mut at, mut carry) = (0, u64::from(u16::MAX >> 4));
        while at < text.len() + POSITIONS {
            let mut candidates = next_candidates(filter, text, &mut at, &mut carry);
            while candidates != 0 {
                let nibble = candidates.trailing_zeros() / 4;
                candidates &= !(0xF << (nibble * 4));
                self.confirm(text, at + nibble as usize - (POSITIONS - 1), &mut hit);
            }
            at += 8;
        }
    }

    fn confirm(&self, text: &[u8], start: usize, hit: &mut impl FnMut(u32, Range<usize>)) {
        let rest = text.get(start..).unwrap_or_default();
        let seen = head(rest);
        let slot = hash(seen, SLOT_BITS);
        for keyword in &self.keywords[self.slots[slot] as usize..self.slots[slot + 1] as usize] {
            let len = keyword.len as usize;
            if (seen ^ keyword.head) << (64 - 8 * len.min(8)) == 0
                && rest
                    .get(..len)
                    .is_some_and(|word| word.eq_ignore_ascii_case(&self.bytes[keyword.start as usize..][..len]))
            {
                hit(keyword.id, start..start + len);
            }
        }
    }
}

/// Moves `at` to the next eight positions that hold a candidate, or to the text's end, and returns a nibble for each.
fn next_candidates(filter: &[u16; 1 << FILTER_BITS], text: &[u8], at: &mut usize, carry: &mut u64) -> u32 {
    let (mut position, mut state) = (*at, *carry);
    loop {
        let rest = text.get(position..).unwrap_or_default();
        state |= match rest.first_chunk() {
            Some(window) => exclusions(filter, window),
            None => exclusions(filter, &padded(rest)),
        };
        let candidates = !(state as u32);
        state >>= 32;
        if candidates != 0 || rest.len() < WINDOW {
            (*at, *carry) = (position, state);
            return candidates;
        }
        position += 8;
    }
}

#[inline(always)]
fn exclusions(filter: &[u16; 1 << FILTER_BITS], window: &[u8; WINDOW]) -> u64 {
    let mut bits = 0;
    for at in 0..8 {
        let gram = u32::from_le_bytes([window[at], window[at + 1], window[at + 2], window[at + 3]]);
        bits |= u64::from(filter[hash(u64::from(gram) & FOLD, FILTER_BITS)]) << (4 * at);
    }
    bits
}

/// The filter bit that is clear if three bytes may stand `at` bytes into a keyword of this length class.
fn bit(class: usize, at: usize) -> u16 {
    1 << (4 * (POSITIONS - 1 - at) + class)
}

/// Hashes the three low bytes: the multiplier's low byte is zero, which pushes the fourth out.
#[inline(always)]
fn hash(folded: u64, bits: u32) -> usize {
    ((folded as u32).wrapping_mul(0x9E37_7900) >> (32 - bits)) as usize
}

fn head(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(|| padded(bytes))) & FOLD
}

#[cold]
fn padded<const N: usize>(short: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| short.get(at).copied().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pass_finds_exactly_what_a_search_at_every_position_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut draw = |len: Range<usize>| -> Vec<u8> {
            (0..rng.usize(len)).map(|_| rng.choice(*b"aaAb\x02\"\xC3").unwrap()).collect()
        };
        for _ in 0..60 {
            let words: Vec<_> = (0..30).map(|_| draw(3..12)).collect();
            let table = Keywords::new(words.iter().zip(0..)).unwrap();
            for word in &words {
                let text = [draw(0..40), word.to_ascii_uppercase(), draw(0..20)].concat();
                let mut expected = Vec::new();
                for start in 0..text.len() {
                    for (word, id) in words.iter().zip(0..) {
                        let span = start..start + word.len();
                        if text.get(span.clone()).is_some_and(|there| there.eq_ignore_ascii_case(word)) {
                            expected.push((id, span));
                        }
                    }
                }
                let mut found = Vec::new();
                table.find(&text, |id, span| found.push((id, span)));
                assert_eq!(found, expected);
            }
        }
    }

    #[test]
    fn a_keyword_of_two_bytes_is_refused() {
        assert!(Keywords::new([("ab", 0)]).is_err());
    }
}
