//! One pass over a text for any number of keywords.
//!
//! Every three bytes of the text are hashed into a filter, ignoring case. An entry says at which of a keyword's first
//! four positions those bytes may stand, separately for keywords of three, four, five and more bytes. Shifting and
//! OR-ing neighbouring entries leaves a clear bit only where a keyword's whole head may begin. A second filter knows
//! the case. Both run over a batch of text without a branch, since a wrong guess costs as much as twenty bytes.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

const GRAM: usize = 3;
const POSITIONS: usize = 4;
const FILTER_BITS: u32 = 14;
const SPELLING_BITS: u32 = 17;
const SLOT_BITS: u32 = 12;
/// Clears the bit that tells the cases apart, in each byte of a word.
const FOLD: u64 = 0xDFDF_DFDF_DFDF_DFDF;
/// The bytes read at once: eight positions, and a word's worth after the last.
const WINDOW: usize = 16;
/// How many blocks of eight positions are filtered before any is looked at.
const BATCH: usize = 256;

#[derive(Debug, thiserror::Error)]
#[error("the keyword {0:?} is shorter than {GRAM} bytes")]
pub struct KeywordError(String);

/// Whether a keyword must stand exactly as it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Exact,
    Any,
}

/// One keyword of a table.
#[derive(Clone, Debug)]
pub struct Keyword {
    /// Its first eight bytes, and which of their bits count.
    pub head: u64,
    pub mask: u64,
    pub start: u32,
    pub len: u32,
    pub id: u32,
    pub case: Case,
}

/// A set of keywords. The fields are public only so that [`Keywords::to_rust`] can name them.
#[derive(Clone, Debug)]
pub struct Keywords {
    pub filter: Cow<'static, [u16]>,
    /// A bit for the hash of each way to spell a keyword's first three bytes.
    pub spellings: Cow<'static, [u8]>,
    /// For each hash of three first bytes, where its keywords start.
    pub slots: Cow<'static, [u32]>,
    pub keywords: Cow<'static, [Keyword]>,
    pub bytes: Cow<'static, [u8]>,
}

impl Keywords {
    /// Builds a table of words in any ASCII case, each with the number that [`Keywords::find`] reports for it.
    pub fn new<W: AsRef<[u8]>>(words: impl IntoIterator<Item = (W, u32)>) -> Result<Self, KeywordError> {
        Self::with_cases(words.into_iter().map(|(word, id)| (word, Case::Any, id)))
    }

    pub fn with_cases<W: AsRef<[u8]>>(words: impl IntoIterator<Item = (W, Case, u32)>) -> Result<Self, KeywordError> {
        let unconstrained = (0..POSITIONS).flat_map(|class| (class + 1..POSITIONS).map(move |at| bit(class, at)));
        let mut filter = vec![!unconstrained.sum::<u16>(); 1 << FILTER_BITS];
        let (mut spellings, mut keywords, mut bytes) = (vec![0; 1 << (SPELLING_BITS - 3)], Vec::new(), Vec::new());
        for (word, case, id) in words {
            let word = word.as_ref();
            let gram: &[u8; GRAM] =
                word.first_chunk().ok_or_else(|| KeywordError(String::from_utf8_lossy(word).into()))?;
            let class = (word.len() - GRAM).min(POSITIONS - 1);
            for at in 0..=class {
                filter[hash(head(&word[at..]) & FOLD, FILTER_BITS)] &= !bit(class, at);
            }
            for flips in 0..if case == Case::Any { 1 << GRAM } else { 1 } {
                let flip = |at: usize| if flips >> at & 1 == 1 && gram[at].is_ascii_alphabetic() { 0x20 } else { 0 };
                let (byte, mask) = spelling_bit(std::array::from_fn(|at| gram[at] ^ flip(at)));
                spellings[byte] |= mask;
            }
            let counts = |byte: &u8| if case == Case::Any && byte.is_ascii_alphabetic() { FOLD as u8 } else { u8::MAX };
            let mask = u64::from_le_bytes(std::array::from_fn(|at| word.get(at).map_or(0, counts)));
            keywords.push(Keyword {
                head: head(word),
                mask,
                start: bytes.len() as u32,
                len: word.len() as u32,
                id,
                case,
            });
            bytes.extend_from_slice(word);
        }
        keywords.sort_by_key(|keyword| hash(keyword.head & FOLD, SLOT_BITS));
        let mut slots = Vec::with_capacity((1 << SLOT_BITS) + 1);
        for (keyword, index) in keywords.iter().zip(0..) {
            slots.resize(hash(keyword.head & FOLD, SLOT_BITS) + 1, index);
        }
        slots.resize((1 << SLOT_BITS) + 1, keywords.len() as u32);
        Ok(Self {
            filter: filter.into(),
            spellings: spellings.into(),
            slots: slots.into(),
            keywords: keywords.into(),
            bytes: bytes.into(),
        })
    }

    /// The table as a constant Rust expression, for a build script to write out.
    pub fn to_rust(&self) -> String {
        let Self { filter, spellings, slots, keywords, bytes } = self;
        format!(
            "{{ use ::matcher::{{*, Case::*}}; use ::std::borrow::Cow::Borrowed; Keywords {{ filter: Borrowed(&{filter:?}), \
             spellings: Borrowed(b\"{}\"), slots: Borrowed(&{slots:?}), keywords: Borrowed(&{keywords:?}), \
             bytes: Borrowed(b\"{}\") }} }}",
            spellings.escape_ascii(),
            bytes.escape_ascii()
        )
    }

    /// Reports the number and place of every occurrence of every keyword, in the order of their starts.
    pub fn find(&self, text: &[u8], mut hit: impl FnMut(u32, Range<usize>)) {
        let Some(filter) = self.filter.first_chunk() else { return };
        let (mut batch, mut carry) =
            (Batch { folded: [0; _], blocks: [(0, 0); BATCH], len: 0 }, u64::from(u16::MAX >> 4));
        for first in (0..text.len() + POSITIONS).step_by(8 * BATCH) {
            batch.fill(filter, text.get(first..).unwrap_or_default(), &mut carry);
            batch.drop_misspelt(&self.spellings, text, first);
            for &(offset, mut candidates) in &batch.blocks[..batch.len] {
                while candidates != 0 {
                    self.confirm(text, first_start(first, offset, candidates), &mut hit);
                    candidates = without_first(candidates);
                }
            }
        }
    }

    fn confirm(&self, text: &[u8], start: usize, hit: &mut impl FnMut(u32, Range<usize>)) {
        let rest = text.get(start..).unwrap_or_default();
        let seen = head(rest);
        let slot = hash(seen & FOLD, SLOT_BITS);
        for keyword in &self.keywords[self.slots[slot] as usize..self.slots[slot + 1] as usize] {
            let len = keyword.len as usize;
            let is_there = |word: &[u8]| {
                let wanted = &self.bytes[keyword.start as usize..][..len];
                if keyword.case == Case::Any { word.eq_ignore_ascii_case(wanted) } else { word == wanted }
            };
            if (seen ^ keyword.head) & keyword.mask == 0
                && rest.get(..len).is_some_and(|word| len <= 8 || is_there(word))
            {
                hit(keyword.id, start..start + len);
            }
        }
    }
}

/// The blocks of eight positions that hold a candidate: where each is in the batch, and a nibble for each position.
struct Batch {
    folded: [u8; 8 * BATCH + WINDOW],
    blocks: [(u32, u32); BATCH],
    len: usize,
}

impl Batch {
    fn fill(&mut self, filter: &[u16; 1 << FILTER_BITS], text: &[u8], carry: &mut u64) {
        // Folding a copy is done sixteen bytes at a time, and gives the text's end a padding.
        let copied = text.len().min(self.folded.len());
        self.folded.iter_mut().zip(text).for_each(|(folded, byte)| *folded = byte & FOLD as u8);
        self.folded[copied..].iter_mut().take(2 * WINDOW).for_each(|padding| *padding = 0);
        let (mut len, mut state) = (0, *carry);
        for block in 0..(text.len() + POSITIONS).div_ceil(8).min(BATCH) {
            let Some(window) = self.folded[8 * block..].first_chunk() else { break };
            state |= exclusions(filter, window);
            self.blocks[len % BATCH] = (8 * block as u32, !(state as u32));
            len += usize::from(state as u32 != u32::MAX);
            state >>= 32;
        }
        (self.len, *carry) = (len, state);
    }

    /// Tests each block's first candidate, which is nearly always its only one.
    fn drop_misspelt(&mut self, spellings: &[u8], text: &[u8], first: usize) {
        let mut len = 0;
        for index in 0..self.len {
            let (offset, candidates) = self.blocks[index];
            let gram = text.get(first_start(first, offset, candidates)..).and_then(<[u8]>::first_chunk);
            let (byte, mask) = spelling_bit(gram.copied().unwrap_or_default());
            let left = select_unpredictable(spellings[byte] & mask == 0, without_first(candidates), candidates);
            self.blocks[len] = (offset, left);
            len += usize::from(left != 0);
        }
        self.len = len;
    }
}

/// Where the keyword of a block's first candidate would start.
fn first_start(batch: usize, offset: u32, candidates: u32) -> usize {
    batch + (offset + candidates.trailing_zeros() / 4) as usize - (POSITIONS - 1)
}

fn without_first(candidates: u32) -> u32 {
    candidates & !(0xF << (candidates.trailing_zeros() & 28))
}

fn spelling_bit([first, second, third]: [u8; GRAM]) -> (usize, u8) {
    let hash = u32::from_le_bytes([first, second, third, 0]).wrapping_mul(0x85EB_CA6B) >> (32 - SPELLING_BITS);
    (hash as usize / 8, 1 << (hash % 8))
}

#[inline(always)]
fn exclusions(filter: &[u16; 1 << FILTER_BITS], window: &[u8; WINDOW]) -> u64 {
    let mut bits = 0;
    for (at, gram) in window.array_windows().take(8).enumerate() {
        bits |= u64::from(filter[hash(u32::from_le_bytes(*gram).into(), FILTER_BITS)]) << (4 * at);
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
    u64::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(|| padded(bytes)))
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
            let case = |id: u32| if id.is_multiple_of(2) { Case::Any } else { Case::Exact };
            let table = Keywords::with_cases(words.iter().zip(0..).map(|(word, id)| (word, case(id), id))).unwrap();
            for (index, word) in words.iter().enumerate() {
                // One text in ten ends near the end of a batch.
                let lead = if index % 10 == 0 { 8 * BATCH - 24..8 * BATCH } else { 0..40 };
                let text = [draw(lead), word.to_ascii_uppercase(), draw(0..20)].concat();
                let mut expected = Vec::new();
                for start in 0..text.len() {
                    for (word, id) in words.iter().zip(0..) {
                        let span = start..start + word.len();
                        if text.get(span.clone()).is_some_and(|there| {
                            there == word || case(id) == Case::Any && there.eq_ignore_ascii_case(word)
                        }) {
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
