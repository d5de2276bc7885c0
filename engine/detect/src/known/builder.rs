//! Writes an index.

use std::collections::{HashMap, HashSet};

use super::forms::spellings;
use super::index::{MAGIC, WRAPPED_LENGTH};
use super::{Domain, Form, Id, Index, Key, LONG, MIN_LENGTH, Sampling, Slot, filter_place};
use crate::Secret;

/// What the caller keeps beside a value.
pub struct Note {
    /// The names under which [`Index::id_named`] finds it.
    pub names: Vec<String>,
    pub data: Vec<u8>,
}

pub struct Builder<'k> {
    key: &'k Key,
    ids: HashMap<u64, Id>,
    searched: HashSet<Id>,
    forms: Vec<Form>,
    long: Vec<u64>,
    short: Vec<u64>,
}

impl<'k> Builder<'k> {
    pub fn new(key: &'k Key) -> Self {
        Self { key, ids: HashMap::new(), searched: HashSet::new(), forms: vec![], long: vec![], short: vec![] }
    }

    /// Gives a value its id: 0 for the first, and so on. The same value gets the same id.
    pub fn add(&mut self, value: &Secret) -> Id {
        self.id_for(self.key.tag(Domain::Value, value.expose().as_bytes()))
    }

    /// Makes [`Index::find`] look for a value in all its spellings.
    pub fn search_for(&mut self, value: &Secret) {
        let id = self.add(value);
        if value.expose().len() < MIN_LENGTH || !self.searched.insert(id) {
            return;
        }
        for spelling in spellings(value.expose()) {
            let bytes = spelling.text.as_bytes();
            let (sampling, slots) = if bytes.len() >= LONG.reach() {
                (LONG, &mut self.long)
            } else {
                (Sampling::short(bytes.len()), &mut self.short)
            };
            // A line break may cut the last windows, so a form that can be wrapped has a second set before them.
            for set in 0..if bytes.len() >= WRAPPED_LENGTH { 2 } else { 1 } {
                let nearest = set * sampling.reach() + sampling.window;
                for to_end in nearest..nearest + sampling.stride {
                    let gram = self.key.gram(&bytes[bytes.len() - to_end..][..sampling.window]);
                    slots.push(Slot::new(gram, to_end, self.forms.len()).0);
                }
            }
            let tag = self.key.tag(Domain::Form, bytes);
            self.forms.push(Form { tag, id, length: bytes.len(), is_base64: spelling.is_base64 });
        }
    }

    /// Copies the values that `keep` accepts from an index under the same key. Returns their old and new ids.
    pub fn absorb(&mut self, other: &Index, keep: impl Fn(Id) -> bool) -> Vec<(Id, Id)> {
        let mut kept: Vec<_> = other.value_tags().filter(|(_, id)| keep(*id)).map(|(tag, id)| (id, tag)).collect();
        kept.sort_unstable();
        let ids: Vec<_> = kept.into_iter().map(|(old, tag)| (old, self.id_for(tag))).collect();
        let wanted: HashMap<_, _> = ids.iter().copied().filter(|(_, new)| !self.searched.contains(new)).collect();
        let copy = |form: Form| {
            let id = *wanted.get(&form.id)?;
            self.searched.insert(id);
            self.forms.push(Form { id, ..form });
            Some(self.forms.len() - 1)
        };
        let places: Vec<_> = other.forms().map(copy).collect();
        let moved = |slot: Slot| Some(Slot::new(slot.gram(), slot.to_end(), (*places.get(slot.form())?)?).0);
        self.long.extend(other.long.slots().filter_map(moved));
        self.short.extend(other.short.slots().filter_map(moved));
        ids
    }

    /// The old and new ids of the values that this and an index under the same key both have.
    pub fn shared_with(&self, other: &Index) -> Vec<(Id, Id)> {
        other.value_tags().filter_map(|(tag, old)| Some((old, *self.ids.get(&tag)?))).collect()
    }

    /// The index's bytes. `notes` has one note for each id, in order; `header` is the caller's own.
    pub fn finish(self, header: &[u8], notes: &[Note]) -> Vec<u8> {
        let values = self.ids.iter().map(|(tag, id)| [*tag, u64::from(*id)]);
        let names = notes.iter().zip(0..).flat_map(|(note, id)| {
            note.names.iter().map(move |name| [self.key.tag(Domain::Name, name.as_bytes()), id])
        });
        let note_ends = notes.iter().scan(0, |end, note| {
            *end += note.data.len() as u64;
            Some(*end)
        });
        let shortest = self.forms.iter().map(|form| form.length).min().unwrap_or_default();
        let sections = [
            header.to_vec(),
            words([shortest as u64]),
            words(filter(&self.long)),
            words(sorted(self.long)),
            words(filter(&self.short)),
            words(sorted(self.short)),
            words(self.forms.iter().flat_map(|form| form.pack())),
            words(sorted(values.collect()).into_iter().flatten()),
            words(sorted(names.collect()).into_iter().flatten()),
            words(note_ends),
            notes.iter().flat_map(|note| &note.data).copied().collect(),
        ];
        let mut bytes = [MAGIC, &words(sections.iter().map(|section| section.len() as u64))].concat();
        sections.iter().for_each(|section| bytes.extend_from_slice(section));
        bytes
    }

    fn id_for(&mut self, tag: u64) -> Id {
        let next = self.ids.len() as Id;
        *self.ids.entry(tag).or_insert(next)
    }
}

/// A word for each slot lets about one sample in 700 through by chance.
fn filter(slots: &[u64]) -> Vec<u64> {
    let mut filter = vec![0; slots.len()];
    for slot in slots {
        let (word, bits) = filter_place(Slot(*slot).gram(), slots.len());
        filter[word] |= bits;
    }
    filter
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items
}

fn words(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words.into_iter().map(u64::to_le_bytes).collect::<Vec<_>>().into_flattened()
}
