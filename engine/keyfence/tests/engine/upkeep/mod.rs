//! The commands behind the skills.

mod doctor;
mod global_settings;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use testkit::World;

/// Every file of a world, with its bytes.
fn snapshot(world: &World) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = walkdir::WalkDir::new(&world.root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap())).collect()
}

/// The row of a listing whose `key` is `value`.
#[track_caller]
fn row<'r>(rows: &'r Value, key: &str, value: &str) -> &'r Value {
    let found = rows.as_array().unwrap().iter().find(|row| row[key] == value);
    found.unwrap_or_else(|| panic!("no row has {key} = {value}: {rows:#}"))
}

/// A text as editors and shells save it.
fn as_saved(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into(), text.replace('\n', "\r\n").into(), marked.into(), utf16]
}
