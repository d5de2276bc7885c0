//! Bitwarden as a second home for a record's values.
//!
//! The vault keeps a copy of each value, so hooks mask it like any other and never call `bw`. A use reads the item
//! afresh, and so needs Bitwarden unlocked.

mod client;
mod item;
pub mod session;

use anyhow::{Result, ensure};
use vault::Record;

pub use client::{Client, MALICIOUS, is_malicious};
pub use item::Item;

use super::{alias, fields};
use crate::fence::Fence;

/// Gives a linked record the values that its item has now, in the vault too.
pub fn bring_up_to_date(fence: &mut Fence, record: &mut Record) -> Result<()> {
    let Some(id) = &record.bitwarden else { return Ok(()) };
    let item = session::open(&fence.places)?.get(id)?;
    if take_values(record, &item)? {
        fence.store().update(|records| {
            let place = alias::place_in(records, &record.alias)?;
            take_values(&mut records[place], &item)
        })??;
        fence.refresh(None)?;
    }
    Ok(())
}

/// Returns whether any value has changed. The old ones are kept.
pub fn take_values(record: &mut Record, item: &Item) -> Result<bool> {
    let values: Vec<_> = record.fields.iter().map(|field| item.value(&field.key)).collect();
    for (field, value) in record.fields.iter().zip(&values) {
        ensure!(value.is_some(), "the Bitwarden item of {} has nothing for its field {}", record.alias, field.key);
    }
    let renewed =
        record.fields.iter_mut().zip(values.iter().flatten()).map(|(field, value)| fields::renew(field, value));
    Ok(renewed.fold(false, |any, one| any | one))
}

/// Writes a record's values to its item, or to a new one. Returns the item's id.
pub fn store_values(client: &Client, record: &Record) -> Result<String> {
    let mut item = record.bitwarden.as_ref().map_or_else(|| Ok(Item::new(&record.alias)), |id| client.get(id))?;
    record.fields.iter().for_each(|field| item.set(&field.key, fields::value_of(field)));
    client.save(&item)
}
