//! The index of one vault, which lets a view be built without the vault's key.

use detect::known::{Builder, Note};
use detect::{Confidence, Role, is_distinctive};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cache::{Bytes, Cache};
use super::{Entry, Holder, Standing, Watch};
use crate::stamp::stamp;
use crate::store::Shelf;
use crate::{Field, Kind, Name, Record, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    stamp: u64,
    pub oldest_transient: Option<Timestamp>,
}

/// One field's say on a value. A captured value's standing is `Foreign` until a view finds it a name in its project.
#[derive(Serialize, Deserialize)]
pub(super) struct Holding {
    pub entry: Entry,
    pub names: Vec<Name>,
}

/// Writes the index of a vault that has just been saved.
pub(crate) fn index_shelf(shelf: &Shelf, records: &[Record]) {
    if let Ok(cache) = Cache::open(shelf.places, true) {
        build(&cache, shelf, stamp([shelf.file().as_path()]), records);
    }
}

/// The vault's index, for which the vault is opened only if it is missing or out of date.
pub(super) fn load(cache: &Cache, shelf: &Shelf) -> Result<Option<(Bytes, Header)>> {
    let stamp = stamp([shelf.file().as_path()]);
    match cache.load::<Header>(&cache.path(shelf.name.as_bytes())) {
        Some((bytes, header)) if header.stamp == stamp => Ok(Some((bytes, header))),
        _ => shelf.open()?.map(|opened| Ok(build(cache, shelf, stamp, &opened.reveal_all()?))).transpose(),
    }
}

/// The index as it last was, for a vault that cannot be opened now.
pub(super) fn last(cache: &Cache, shelf: &Shelf) -> Option<(Bytes, Header)> {
    cache.load(&cache.path(shelf.name.as_bytes()))
}

fn build(cache: &Cache, shelf: &Shelf, stamp: u64, records: &[Record]) -> (Bytes, Header) {
    let mut builder = Builder::new(&cache.key);
    let mut holdings: Vec<Vec<Holding>> = Vec::new();
    for (record, field) in records.iter().flat_map(|record| record.fields.iter().map(move |field| (record, field))) {
        for (version, number) in field.versions.iter().zip(1..) {
            let is_current = number == field.versions.len();
            let holder = Holder {
                alias: record.alias.clone(),
                field: field.key.clone(),
                transient: record.transient,
                in_spare: !shelf.may_use_keyring,
            };
            let entry = Entry {
                confidence: field.is_secret().then_some(field.confidence),
                watch: watch(record, field, version.value.expose()),
                standing: standing(record, is_current),
                hosts: record.hosts.clone(),
                tools: record.tools.clone(),
                holder: Some(holder),
                ..Entry::default()
            };
            if entry.watch != Watch::Nowhere {
                builder.search_for(&version.value);
            }
            let suffix = if is_current { String::new() } else { format!("_V{number}") };
            let names = field.names.iter().map(|name| Name { name: name.name.clone() + &suffix, ..name.clone() });
            let id = builder.add(&version.value) as usize;
            holdings.resize_with(holdings.len().max(id + 1), Vec::new);
            holdings[id].push(Holding { entry, names: names.collect() });
        }
    }
    let note = |holdings| Note { names: Vec::new(), data: serde_json::to_vec(holdings).unwrap_or_default() };
    let oldest_transient = records.iter().filter(|record| record.transient).map(Record::last_touched).min();
    let header = Header { stamp, oldest_transient };
    let notes: Vec<_> = holdings.iter().map(note).collect();
    let bytes = builder.finish(&serde_json::to_vec(&header).unwrap_or_default(), &notes);
    (cache.store(&cache.path(shelf.name.as_bytes()), bytes), header)
}

fn watch(record: &Record, field: &Field, value: &str) -> Watch {
    // Only the password of a URL is masked, so that its host can still be read.
    let covers = |other: &Field| {
        let mut values = other.versions.iter().map(|version| version.value.expose());
        other.is_secret() && values.any(|inner| inner != value && value.contains(inner) && is_distinctive(inner))
    };
    match record.kind {
        _ if !field.is_secret() => Watch::Nowhere,
        Kind::Allowed => Watch::Nowhere,
        Kind::Brokered => Watch::Everywhere,
        Kind::Captured if !is_distinctive(value) => Watch::Nowhere,
        Kind::Captured if field.role == Role::Url && record.fields.iter().any(covers) => Watch::Nowhere,
        Kind::Captured if field.confidence == Confidence::Candidate => Watch::AtExits,
        Kind::Captured => Watch::Everywhere,
    }
}

fn standing(record: &Record, is_current: bool) -> Standing {
    match record.kind {
        Kind::Allowed => Standing::Allowed,
        _ if !is_current => Standing::Superseded,
        _ if record.revoked.is_some() => Standing::Revoked,
        Kind::Brokered => Standing::Brokered,
        Kind::Captured => Standing::Foreign,
    }
}
