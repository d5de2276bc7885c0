//! Reads and searches an index in place.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Domain, Form, Id, Key, LONG, Sampling, Slot, filter_place};
use crate::Secret;

/// The last byte is the layout's version. An index is a cache: one of another version is rebuilt.
pub(super) const MAGIC: &[u8] = b"keyfence index 2";

/// Forms of this length are also found when a program wraps them over lines, as `base64` and `xxd -p` do.
pub(super) const WRAPPED_LENGTH: usize = 2 * LONG.reach();

/// The most white space that counts as one wrap.
const MAX_WRAP: usize = 40;

type Word = [u8; 8];
type Pair = [Word; 2];

/// A known value in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub span: Range<usize>,
    pub id: Id,
}

pub(super) struct Table<'a> {
    filter: &'a [Word],
    slots: &'a [Word],
}

impl Table<'_> {
    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        self.slots.iter().map(|word| Slot(u64::from_le_bytes(*word)))
    }

    fn slots_of(&self, gram: u32) -> impl Iterator<Item = Slot> {
        let first = self.slots.partition_point(|word| Slot(u64::from_le_bytes(*word)).gram() < gram);
        let rest = self.slots[first..].iter().map(|word| Slot(u64::from_le_bytes(*word)));
        rest.take_while(move |slot| slot.gram() == gram)
    }
}

pub struct Index<'a> {
    key: &'a Key,
    header: &'a [u8],
    /// The length of the shortest form.
    shortest: usize,
    pub(super) long: Table<'a>,
    pub(super) short: Table<'a>,
    forms: &'a [Pair],
    values: &'a [Pair],
    names: &'a [Pair],
    note_ends: &'a [Word],
    notes: &'a [u8],
}

impl<'a> Index<'a> {
    /// `None` if the bytes are not a whole index.
    pub fn parse(key: &'a Key, bytes: &'a [u8]) -> Option<Self> {
        const SECTIONS: usize = 11;
        let (lengths, mut rest) = bytes.strip_prefix(MAGIC)?.split_at_checked(SECTIONS * 8)?;
        let mut lengths = lengths.as_chunks().0.iter();
        let mut next = || rest.split_off(..usize::try_from(u64::from_le_bytes(*lengths.next()?)).ok()?);
        let words = |section: &'a [u8]| section.as_chunks::<8>().0;
        let pairs = |section| words(section).as_chunks::<2>().0;
        Some(Self {
            key,
            header: next()?,
            shortest: u64::from_le_bytes(*next()?.first_chunk()?) as usize,
            long: Table { filter: words(next()?), slots: words(next()?) },
            short: Table { filter: words(next()?), slots: words(next()?) },
            forms: pairs(next()?),
            values: pairs(next()?),
            names: pairs(next()?),
            note_ends: words(next()?),
            notes: next()?,
        })
    }

    pub fn header(&self) -> &'a [u8] {
        self.header
    }

    pub fn ids(&self) -> Range<Id> {
        0..self.note_ends.len() as Id
    }

    pub fn id_of(&self, value: &Secret) -> Option<Id> {
        look_up(self.values, self.key.tag(Domain::Value, value.expose().as_bytes()))
    }

    pub fn id_named(&self, name: &str) -> Option<Id> {
        look_up(self.names, self.key.tag(Domain::Name, name.as_bytes()))
    }

    pub fn note(&self, id: Id) -> Option<&'a [u8]> {
        let end_of = |id: Id| Some(u64::from_le_bytes(*self.note_ends.get(id as usize)?) as usize);
        self.notes.get(id.checked_sub(1).map_or(Some(0), end_of)?..end_of(id)?)
    }

    /// Every known value in `text`, in order. Of two that overlap, the later keeps only what the earlier leaves.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.sample(&self.long, LONG, text.as_bytes(), &mut hits);
        self.sample(&self.short, Sampling::short(self.shortest), text.as_bytes(), &mut hits);
        hits.sort_unstable_by_key(|hit| (hit.span.start, Reverse(hit.span.end)));
        let mut covered = 0;
        hits.retain_mut(|hit| {
            hit.span.start = hit.span.start.max(covered);
            covered = covered.max(hit.span.end);
            !hit.span.is_empty()
        });
        hits
    }

    pub(super) fn value_tags(&self) -> impl Iterator<Item = (u64, Id)> {
        self.values.iter().map(|[tag, id]| (u64::from_le_bytes(*tag), u64::from_le_bytes(*id) as Id))
    }

    pub(super) fn forms(&self) -> impl Iterator<Item = Form> {
        self.forms.iter().map(|pair| Form::unpack(pair.map(u64::from_le_bytes)))
    }

    /// Inlined so that the window is a constant in the loop.
    #[inline(always)]
    fn sample(&self, table: &Table, sampling: Sampling, text: &[u8], hits: &mut Vec<Hit>) {
        if table.filter.is_empty() {
            return;
        }
        let mut at = 0;
        while let Some(window) = text.get(at..at + sampling.window) {
            let gram = self.key.gram(window);
            let (word, bits) = filter_place(gram, table.filter.len());
            if u64::from_le_bytes(table.filter[word]) & bits == bits {
                self.confirm(table, gram, text, at, hits);
            }
            at += sampling.stride;
        }
    }

    #[cold]
    fn confirm(&self, table: &Table, gram: u32, text: &[u8], at: usize, hits: &mut Vec<Hit>) {
        // Values that end alike share their slots, and then one reading of the text serves them all.
        let mut last_reading = None;
        let mut readings = [None, None];
        for slot in table.slots_of(gram) {
            let Some(form) = self.forms.get(slot.form()) else { continue };
            let form = Form::unpack(form.map(u64::from_le_bytes));
            let Some(before) = form.length.checked_sub(slot.to_end()) else { continue };
            if last_reading.replace((before, slot.to_end())) != Some((before, slot.to_end())) {
                let straight = at.checked_sub(before).map(|start| start..at + slot.to_end());
                let wrapped = (form.length >= WRAPPED_LENGTH).then(|| unwrap_lines(text, at, before, slot.to_end()));
                readings = [
                    straight.and_then(|span| Some((self.key.tag(Domain::Form, text.get(span.clone())?), span))),
                    wrapped.flatten().map(|(bytes, span)| (self.key.tag(Domain::Form, &bytes), span)),
                ];
            }
            if let Some((_, span)) = readings.iter().flatten().find(|(tag, _)| *tag == form.tag) {
                let span = if form.is_base64 { with_base64_edges(text, span) } else { span.clone() };
                hits.push(Hit { span, id: form.id });
            }
        }
    }
}

fn look_up(table: &[Pair], tag: u64) -> Option<Id> {
    let place = table.binary_search_by_key(&tag, |[tag, _]| u64::from_le_bytes(*tag)).ok()?;
    Some(u64::from_le_bytes(table[place][1]) as Id)
}

/// The `before` bytes that precede `at` and the `after` from it on, skipping white space. `None` if there is none.
fn unwrap_lines(text: &[u8], at: usize, before: usize, after: usize) -> Option<(Vec<u8>, Range<usize>)> {
    let start = at - distance(text[..at].iter().rev(), before)?;
    let end = at + distance(text[at..].iter(), after)?;
    let joined = || text[start..end].iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    (end - start > before + after).then(|| (joined(), start..end))
}

/// How far one must go to pass `count` bytes that are not white space.
fn distance<'a>(mut bytes: impl Iterator<Item = &'a u8>, count: usize) -> Option<usize> {
    (0..count).map(|_| Some(1 + bytes.by_ref().take(MAX_WRAP).position(|byte| !byte.is_ascii_whitespace())?)).sum()
}

/// The character on each side of a base64 form holds a few of the value's bits.
fn with_base64_edges(text: &[u8], span: &Range<usize>) -> Range<usize> {
    let is_digit = |at: usize| text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte));
    let start = span.start - usize::from(span.start > 0 && is_digit(span.start - 1));
    let end = span.end + usize::from(is_digit(span.end));
    start..end + text[end..].iter().take(2).take_while(|byte| **byte == b'=').count()
}
