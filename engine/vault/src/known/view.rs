//! Builds a view: merges what each source says of a value, and settles the names.

use std::collections::HashMap;

use detect::known::{Builder, Id, Index, Note};
use jiff::{SignedDuration, Timestamp};

use super::ambient::Found;
use super::cache::{Bytes, Cache};
use super::shelf_index::{self, Holding};
use super::{Entry, Header, Names, Source, Sources, Standing, Watch};
use crate::Store;

/// A value that has left its file may still be in a copy of it, or in a running program's output.
const AFTERLIFE: SignedDuration = SignedDuration::from_hours(24);

/// The agent is told of each.
const MOST_MOVES: usize = 10;

/// Who gets a name that several want, from first to last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Of the environment or of `.env`.
    Variable,
    OtherEnvFile,
    Vault,
    Suggested,
    Stranger,
}

struct Claim {
    rank: Rank,
    id: Id,
    name: String,
    /// A plain variable's name marks no secret that happens to have the same value.
    is_plain: bool,
}

struct Merger<'k> {
    builder: Builder<'k>,
    entries: Vec<Entry>,
    claims: Vec<Claim>,
}

pub(super) fn build(
    cache: &Cache,
    store: &Store,
    sources: &Sources,
    found: Vec<Found>,
    old: Option<Index>,
    header: &mut Header,
) -> Vec<u8> {
    let mut merger = Merger { builder: Builder::new(&cache.key), entries: Vec::new(), claims: Vec::new() };
    for index in vault_indexes(cache, store, header).iter().filter_map(|bytes| cache.index(bytes)) {
        merger.add_vault(&index, sources);
    }
    found.into_iter().for_each(|found| merger.add_found(found, sources));
    let former = old.as_ref().map(|old| merger.former_names(old)).unwrap_or_default();
    if let Some(old) = old {
        merger.add_gone(&old);
    }
    let names = merger.settle_names(sources, &former);
    let moved = former.into_iter().filter(|(id, name)| !names[*id as usize].contains(name));
    let moved = moved
        .map(|(id, name)| (name, &merger.entries[id as usize]))
        .filter(|(_, entry)| entry.is_secret() && entry.is_local());
    header.moved_names = moved.map(|(name, entry)| (name, entry.name.clone())).take(MOST_MOVES).collect();
    let note = |(entry, names)| Note { names, data: serde_json::to_vec(entry).unwrap_or_default() };
    let notes: Vec<_> = merger.entries.iter().zip(names).map(note).collect();
    merger.builder.finish(&serde_json::to_vec(header).unwrap_or_default(), &notes)
}

fn vault_indexes(cache: &Cache, store: &Store, header: &mut Header) -> Vec<Bytes> {
    let mut indexes = Vec::new();
    for shelf in store.shelves() {
        let loaded = shelf_index::load(cache, shelf).unwrap_or_else(|trouble| {
            header.vault_trouble.get_or_insert(trouble.to_string());
            shelf_index::last(cache, shelf)
        });
        if let Some((bytes, own)) = loaded {
            header.oldest_transient = header.oldest_transient.into_iter().chain(own.oldest_transient).min();
            indexes.push(bytes);
        }
    }
    indexes
}

impl Merger<'_> {
    fn add(&mut self, id: Id, entry: Entry, rank: Rank, names: impl IntoIterator<Item = String>) {
        let is_plain = entry.confidence.is_none();
        self.claims.extend(names.into_iter().map(|name| Claim { rank, id, name, is_plain }));
        self.entries.resize_with(self.entries.len().max(id as usize + 1), Entry::default);
        self.entries[id as usize].merge(entry);
    }

    fn add_vault(&mut self, index: &Index, sources: &Sources) {
        for (old, id) in self.builder.absorb(index, |_| true) {
            let holdings: Vec<Holding> =
                index.note(old).and_then(|note| serde_json::from_slice(note).ok()).unwrap_or_default();
            for Holding { mut entry, names } in holdings {
                let (here, elsewhere): (Vec<_>, _) =
                    names.into_iter().partition(|name| name.holds_in(&sources.project));
                if entry.standing == Standing::Foreign && !here.is_empty() {
                    entry.standing = Standing::Own;
                }
                let rank = if entry.is_local() && !here.is_empty() { Rank::Vault } else { Rank::Stranger };
                let names = if here.is_empty() { elsewhere.into_iter().take(1).collect() } else { here };
                let is_named = entry.standing != Standing::Allowed;
                self.add(id, entry, rank, names.into_iter().map(|name| name.name).filter(|_| is_named));
            }
        }
    }

    fn add_found(&mut self, Found { name, is_assigned, value, entry }: Found, sources: &Sources) {
        let is_aside = matches!(&entry.source, Some(Source::EnvFile(path)) if *path != sources.project.join(".env"));
        let rank = match entry.standing {
            Standing::Own if is_assigned && is_aside => Rank::OtherEnvFile,
            Standing::Own if is_assigned => Rank::Variable,
            Standing::Own => Rank::Suggested,
            _ => Rank::Stranger,
        };
        let (id, is_watched) = (self.builder.add(&value), entry.watch != Watch::Nowhere);
        self.add(id, entry, rank, [name]);
        if is_watched && self.entries[id as usize].is_secret() {
            self.builder.search_for(&value);
        }
    }

    /// Keeps the values that the old view had from files, and that nothing holds now.
    fn add_gone(&mut self, old: &Index) {
        let now = Timestamp::now();
        let gone = |id| {
            let entry: Entry = serde_json::from_slice(old.note(id)?).ok()?;
            let since = if let Source::Gone(since) = entry.source.as_ref()? { *since } else { now };
            let source = Some(Source::Gone(since));
            let lives = entry.is_secret() && entry.watch != Watch::Nowhere && now.duration_since(since) < AFTERLIFE;
            lives.then_some(Entry { source, standing: Standing::Superseded, holder: None, ..entry })
        };
        let mut entries: Vec<_> = old.ids().map(gone).collect();
        let present = self.entries.len() as Id;
        for (old_id, id) in self.builder.absorb(old, |id| entries.get(id as usize).is_some_and(Option::is_some)) {
            if let Some(entry) = entries[old_id as usize].take().filter(|_| id >= present) {
                let name = entry.name.clone();
                self.add(id, entry, Rank::Stranger, [name]);
            }
        }
    }

    /// The name that each secret had in the old view. A model may have read it, so it should go on meaning that value.
    fn former_names(&self, old: &Index) -> HashMap<Id, String> {
        let named = |(old_id, id)| {
            let entry: Entry = serde_json::from_slice(old.note(old_id)?).ok()?;
            (entry.is_secret() && entry.is_local()).then_some((id, entry.name))
        };
        self.builder.shared_with(old).into_iter().filter_map(named).collect()
    }

    /// Gives each entry its marker's name, and returns all the names of each.
    fn settle_names(&mut self, sources: &Sources, former: &HashMap<Id, String>) -> Vec<Vec<String>> {
        let (mut names, mut all) = (Names::default(), vec![Vec::new(); self.entries.len()]);
        self.claims.sort_by_key(|claim| {
            (claim.rank, claim.rank == Rank::OtherEnvFile && former.get(&claim.id) != Some(&claim.name))
        });
        let (local, strangers) = self.claims.split_at(self.claims.partition_point(|claim| claim.rank < Rank::Stranger));
        for claims in [local, strangers] {
            for Claim { rank, id, name, is_plain } in claims {
                let entry = &mut self.entries[*id as usize];
                let is_hidden = sources.variable(name).is_some() && entry.source != Some(Source::Environment);
                if (*rank <= Rank::Vault || entry.name.is_empty()) && !is_hidden && names.claim(name) {
                    all[*id as usize].push(name.clone());
                    if entry.name.is_empty() && *is_plain == entry.confidence.is_none() {
                        entry.name = name.clone();
                    }
                }
            }
            for (id, name) in claims.iter().filter_map(|claim| former.get_key_value(&claim.id)) {
                let entry = &mut self.entries[*id as usize];
                if entry.is_secret() && sources.variable(name).is_none() && names.claim(name) {
                    all[*id as usize].push(name.clone());
                    if entry.name.is_empty() {
                        entry.name = name.clone();
                    }
                }
            }
            for Claim { id, name, is_plain, .. } in claims {
                let entry = &mut self.entries[*id as usize];
                if entry.name.is_empty() && !is_plain {
                    entry.name = names.give(name, |name| sources.variable(name).is_some());
                    all[*id as usize].push(entry.name.clone());
                }
            }
        }
        all
    }
}
