//! Matches and generates sequences of "so many bytes of this alphabet".

use std::ops::Range;

/// How often one walk may give a byte back, which keeps a user's ambiguous pattern from taking for ever.
const MAX_RETREATS: u32 = 4096;

/// A set of ASCII bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSet(pub [u64; 2]);

impl ByteSet {
    pub fn contains(self, byte: u8) -> bool {
        self.0.get(usize::from(byte / 64)).is_some_and(|bits| bits >> (byte % 64) & 1 == 1)
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        (0..128).filter(move |&byte| self.contains(byte))
    }

    /// How many bits a byte of this set tells, of the seven that ASCII has.
    pub fn narrowness(self) -> f32 {
        7.0 - ((self.0[0].count_ones() + self.0[1].count_ones()) as f32).log2()
    }

    /// Whether this is one character, perhaps in both cases.
    pub fn is_literal(self) -> bool {
        let [low, high] = self.0;
        match low.count_ones() + high.count_ones() {
            2 => low == 0 && high >> 32 == high & u64::from(u32::MAX),
            count => count == 1,
        }
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = [0; 2];
        for byte in bytes.into_iter().filter(u8::is_ascii) {
            set[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        Self(set)
    }
}

/// From `min` to `max` bytes of one set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub set: ByteSet,
    pub min: u16,
    /// [`Step::UNBOUNDED`] for no limit.
    pub max: u16,
    /// Whether the bytes belong to the secret, and not to the text around it.
    pub secret: bool,
}

impl Step {
    pub const UNBOUNDED: u16 = u16::MAX;

    /// Random text that the step matches.
    pub fn generate(self, rng: &mut fastrand::Rng) -> String {
        let bytes: Vec<u8> = self.set.bytes().collect();
        let len = rng.u16(self.min..=self.max.min(self.min.saturating_add(40)));
        (0..len).filter_map(|_| rng.choice(&bytes).copied().map(char::from)).collect()
    }
}

/// One attempt to match steps at a place.
pub struct Walk<'t> {
    text: &'t [u8],
    retreats: u32,
    /// The furthest byte looked at, whether or not the steps matched.
    pub reach: usize,
    /// What each step matched, the last step first.
    pub parts: Vec<Range<usize>>,
}

impl<'t> Walk<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, retreats: 0, reach: 0, parts: Vec::new() }
    }

    /// Whether the steps match from `at` to the end of a token. The longest reading wins.
    pub fn matches(&mut self, steps: &[Step], at: usize) -> bool {
        let Some((step, later)) = steps.split_first() else { return true };
        let limit = if step.max == Step::UNBOUNDED { usize::MAX } else { step.max.into() };
        let longest = self.text[at..].iter().take(limit).take_while(|&&byte| step.set.contains(byte)).count();
        self.reach = self.reach.max(at + longest);
        for end in (at + usize::from(step.min)..at + longest + 1).rev() {
            if if later.is_empty() { self.ends_token(step, end) } else { self.matches(later, end) } {
                self.parts.push(at..end);
                return true;
            }
            self.retreats += 1;
            if later.is_empty() || self.retreats > MAX_RETREATS {
                break;
            }
        }
        false
    }

    /// A token ends where no letter or digit follows, directly or after one more symbol of its own alphabet.
    fn ends_token(&self, last: &Step, end: usize) -> bool {
        let alphanumeric = |at: usize| self.text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        let goes_on = || self.text.get(end).is_some_and(|&next| last.set.contains(next)) && alphanumeric(end + 1);
        !last.secret || !(alphanumeric(end) || goes_on())
    }
}
