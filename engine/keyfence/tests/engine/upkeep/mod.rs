//! The commands behind the skills.

mod audit;
mod discover;
mod doctor;
mod global_settings;
mod maintain;
mod tidy;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use testkit::World;
use vault::{Places, Record, Store};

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

fn said(text: &str) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": text}})
}

fn printed(text: &str) -> Value {
    let result = json!({"type": "tool_result", "tool_use_id": "toolu_1", "content": text});
    json!({"type": "user", "message": {"role": "user", "content": [result]}})
}

/// Writes a session of the world's project.
fn transcript(world: &World, session: &str, rows: &[Value]) -> PathBuf {
    let line = |row: &Value| format!("{{\"cwd\":{},{}\n", json!(world.project), &row.to_string()[1..]);
    let folder = world.home.join(".claude/projects").join(world.project.file_name().unwrap());
    world.write(folder.join(format!("{session}.jsonl")), rows.iter().map(line).collect::<String>())
}

fn with_store<R>(world: &World, job: impl FnOnce(Store) -> R) -> R {
    let mut places = Places::within(&world.root);
    (places.data, places.runtime_root) = (crate::data_folder(world), world.root.join("run"));
    job(Store::new(&places))
}

fn records(world: &World) -> Vec<Record> {
    with_store(world, |store| store.unlock().unwrap().all().unwrap())
}
