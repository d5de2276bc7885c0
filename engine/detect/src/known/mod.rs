//! Finds known values in a text by keyed fingerprints, without holding the values.
//!
//! A [`Builder`] turns values into the bytes of an [`Index`], which is searched in place, so that opening one
//! costs the same for ten values as for ten thousand. Each spelling of a value is a *form*. A few short windows near a
//! form's end are hashed into a filter; a search samples the text against the filter, and confirms a hit by HMAC.

mod builder;
mod forms;
mod index;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub use builder::{Builder, Note};
pub use index::{Hit, Index};

/// A value's number within one index.
pub type Id = u32;

/// Shorter values occur by chance, and are never searched for.
pub const MIN_LENGTH: usize = 6;

/// A class of forms. Every `stride`th window of the text is sampled, so each form enters `stride` adjacent windows.
#[derive(Clone, Copy)]
struct Sampling {
    window: usize,
    stride: usize,
}

const LONG: Sampling = Sampling { window: 8, stride: 8 };
/// The forms that are too short for [`LONG`] are sampled as seldom as the shortest of them allows.
const SHORT_WINDOW: usize = 4;

impl Sampling {
    /// The sparsest sampling that finds a short form of this length.
    fn short(length: usize) -> Self {
        Self { window: SHORT_WINDOW, stride: length.max(MIN_LENGTH) + 1 - SHORT_WINDOW }
    }

    /// The length of text that is sure to hold a sampled window.
    const fn reach(self) -> usize {
        self.window + self.stride - 1
    }
}

/// The key of an index's fingerprints.
#[derive(Clone)]
pub struct Key {
    mac: Hmac<Sha256>,
    multiplier: u64,
}

impl Key {
    pub fn new(bytes: &[u8; 32]) -> Self {
        let mut block = [0; 64];
        block[..32].copy_from_slice(bytes);
        let mut key = Self { mac: Hmac::new(&block.into()), multiplier: 0 };
        key.multiplier = key.tag(Domain::Filter, &[]) | 1;
        key
    }

    fn tag(&self, domain: Domain, bytes: &[u8]) -> u64 {
        let digest = self.mac.clone().chain_update([domain as u8]).chain_update(bytes).finalize().into_bytes();
        little_endian(&digest[..8])
    }

    /// The hash of one window, which is all that an index keeps of it.
    #[inline]
    fn gram(&self, window: &[u8]) -> u32 {
        (little_endian(window).wrapping_mul(self.multiplier) >> 32) as u32
    }
}

#[derive(Clone, Copy)]
enum Domain {
    Filter,
    Form,
    Value,
    Name,
}

#[inline]
fn little_endian(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

/// Where a gram is in a filter of `words` words: the word, and two bits of it.
#[inline]
fn filter_place(gram: u32, words: usize) -> (usize, u64) {
    (((u64::from(gram) * words as u64) >> 32) as usize, 1 << (gram & 63) | 1 << (gram >> 6 & 63))
}

/// One window of one form, packed so that slots sort by gram.
#[derive(Clone, Copy)]
struct Slot(u64);

impl Slot {
    /// `to_end` counts from the window's start to the form's end, and is below 64.
    fn new(gram: u32, to_end: usize, form: usize) -> Self {
        Self(u64::from(gram) << 32 | (to_end as u64) << 26 | form as u64)
    }

    fn gram(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn to_end(self) -> usize {
        (self.0 >> 26 & 63) as usize
    }

    fn form(self) -> usize {
        (self.0 & ((1 << 26) - 1)) as usize
    }
}

/// The fingerprint of one spelling of a value.
#[derive(Clone, Copy)]
struct Form {
    tag: u64,
    id: Id,
    length: usize,
    is_base64: bool,
}

impl Form {
    fn pack(self) -> [u64; 2] {
        [self.tag, u64::from(self.id) << 32 | (self.length as u64) << 1 | u64::from(self.is_base64)]
    }

    fn unpack([tag, rest]: [u64; 2]) -> Self {
        Self { tag, id: (rest >> 32) as Id, length: (rest as u32 >> 1) as usize, is_base64: rest & 1 == 1 }
    }
}

#[cfg(test)]
mod tests;
