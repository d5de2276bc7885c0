//! The two ways to find a secret in the client's files: as a live session would, and by a list of values.

use std::ops::Range;

use detect::known::{Builder, Index, Key, Note};
use detect::{Finding, Secret, Source, is_distinctive};
use vault::Watch;

use super::search::Passage;
use super::strings::is_base64_digit;
use crate::fence::{Fence, Spot, What, join_overlaps, known_hits};

/// This much base64 on both sides makes a match a part of a blob.
const BLOB_MARGIN: usize = 24;
/// A known value of this length does not turn up by chance.
const BEYOND_CHANCE: usize = 16;
/// Bounds the memory of a list's index.
const MOST_VALUES: usize = 20_000;

/// Finds what the rules detect and what this project knows.
pub fn as_live(fence: &Fence, text: &str, passages: &[(Range<usize>, Passage)]) -> Vec<Spot> {
    let mut spots = fence.spot(text, Watch::AtExits);
    for (span, passage) in passages {
        let Some(string) = text.get(span.clone()) else { continue };
        let findings = match passage {
            Passage::Prompt if is_plain_prose(string) => continue,
            Passage::Prompt => fence.detector.scan(string, Source::Prompt),
            Passage::Labelled(label) => Vec::from_iter(fence.detector.entry(label, string)),
        };
        let found = findings.into_iter().filter_map(|finding| fence.recognise(finding, string));
        spots.extend(found.map(|spot| Spot { span: spot.span.start + span.start..spot.span.end + span.start, ..spot }));
    }
    spots.retain(|spot| match &spot.what {
        What::New(finding, _) => {
            spot.is_worth_keeping() && (finding.decoded.is_some() || !is_in_blob(text, &spot.span))
        }
        What::Known(_) => !is_chance(text, &spot.span),
    });
    for spot in &mut spots {
        revive(fence, text, spot);
    }
    join_overlaps(&mut spots, |spot| &mut spot.span);
    spots
}

/// Reading a prompt closely is slow. Everyday words alone hold no credential that the ordinary scan would miss.
fn is_plain_prose(text: &str) -> bool {
    let is_everyday = |word: &str| {
        let word = word.trim_end_matches(['.', ',', '?', ':']).as_bytes();
        let is_lower = |byte: &u8| byte.is_ascii_lowercase() || b"./'".contains(byte);
        word.len() < 6 || word.len() < 13 && word[0].is_ascii_alphabetic() && word[1..].iter().all(is_lower)
    };
    // A password can be an everyday word, if the sentence says that it is one.
    let speaks_of_password = ["assw", "assphr", "enha", "ontrase"].iter().any(|stem| text.contains(stem));
    !speaks_of_password && text.split_ascii_whitespace().all(is_everyday)
}

/// Of a value that has left its file, only a fingerprint is known. Its text is taken, so that it can be kept.
fn revive(fence: &Fence, text: &str, spot: &mut Spot) {
    if let What::Known(entry) = &spot.what
        && entry.holder.is_none()
        && matches!(entry.source, Some(vault::Source::Gone(_)))
        && let value = Secret::new(&text[spot.span.clone()])
        && fence.known.of_value(&value).is_some()
        && let Some(finding) = fence.detector.entry(&entry.name, value.expose())
    {
        spot.what = What::New(finding, value);
    }
}

fn is_chance(text: &str, span: &Range<usize>) -> bool {
    span.len() < BEYOND_CHANCE && is_in_blob(text, span)
}

fn is_in_blob(text: &str, span: &Range<usize>) -> bool {
    let is_blob = |side: &mut dyn Iterator<Item = u8>| {
        let digits: Vec<_> =
            side.take_while(|byte| is_base64_digit(byte) || b"-_".contains(byte)).take(BLOB_MARGIN).collect();
        let count = |test: fn(&u8) -> bool| digits.iter().filter(|digit| test(digit)).count();
        digits.len() == BLOB_MARGIN && count(u8::is_ascii_uppercase) >= 3 && count(u8::is_ascii_lowercase) >= 3
    };
    is_blob(&mut text[..span.start].bytes().rev()) && is_blob(&mut text[span.end..].bytes())
}

/// Values to look for in all their spellings, whatever stands around them.
pub struct Watchlist {
    values: Vec<(Finding, Secret)>,
    key: Key,
    index: Vec<u8>,
}

impl Watchlist {
    /// The first finding of a value stands for it. Words are left out, since they are everywhere.
    pub fn new<'v>(wanted: impl Iterator<Item = (&'v Finding, &'v Secret)>) -> Self {
        // The index never leaves this process, so its key guards nothing.
        let key = Key::new(&[0; 32]);
        let (mut builder, mut values) = (Builder::new(&key), Vec::new());
        for (finding, value) in wanted.filter(|(_, value)| is_distinctive(value.expose())).take(MOST_VALUES) {
            if builder.add(value) as usize == values.len() {
                builder.search_for(value);
                values.push((finding.clone(), value.clone()));
            }
        }
        let notes: Vec<_> = values.iter().map(|_| Note { names: Vec::new(), data: Vec::new() }).collect();
        Self { index: builder.finish(&[], &notes), values, key }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn find(&self, text: &str) -> Vec<Spot> {
        let Some(index) = Index::parse(&self.key, &self.index) else { return Vec::new() };
        let hits = known_hits(text, |text| index.find(text)).into_iter().filter(|hit| !is_chance(text, &hit.span));
        let spot = |hit: detect::known::Hit| {
            let (finding, value) = self.values[hit.id as usize].clone();
            Spot { span: hit.span, what: What::New(finding, value) }
        };
        hits.map(spot).collect()
    }
}
