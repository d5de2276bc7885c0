//! A bounded history of what keyfence did. It holds names, paths and rule ids, never a value or a command.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Places, Result, Writer};

/// A full file becomes the older of two.
const FILE_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// A credential was filed in the vault.
    Saved,
    /// A credential was kept from the model.
    Masked,
    /// A secret was given to a command or a tool.
    Used,
    Asked,
    Denied,
    /// A record or its policy was changed.
    Changed,
    /// An advisory check found something.
    Flagged,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub time: Timestamp,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub session: String,
    pub event: Event,
    /// A rule's id, or the tool or operation.
    pub rule: String,
    /// The secrets' names or aliases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

impl Line {
    pub fn new(event: Event, rule: impl Into<String>, names: Vec<String>) -> Self {
        Self { time: Timestamp::now(), session: String::new(), event, rule: rule.into(), names, detail: String::new() }
    }
}

fn files(places: &Places) -> [PathBuf; 2] {
    ["log.1.jsonl", "log.jsonl"].map(|name| places.data.join(name))
}

pub fn append(places: &Places, line: &Line) -> Result<()> {
    let [older, path] = files(places);
    let _writer = Writer::of(&path)?;
    if path.metadata().is_ok_and(|metadata| metadata.len() > FILE_LIMIT) {
        fs::rename(&path, older).at(&path)?;
    }
    let text = serde_json::to_string(line).at(&path)? + "\n";
    crate::writer::open_private(&path, OpenOptions::new().create(true).append(true))?
        .write_all(text.as_bytes())
        .at(&path)
}

/// Oldest first. A line that a crash cut short is skipped.
pub fn read(places: &Places) -> Vec<Line> {
    lines_holding(places, "")
}

/// The lines of one session, without the cost of parsing the others.
pub fn read_session(places: &Places, session: &str) -> Vec<Line> {
    lines_holding(places, session).into_iter().filter(|line| line.session == session).collect()
}

fn lines_holding(places: &Places, text: &str) -> Vec<Line> {
    let bytes = files(places).iter().flat_map(fs::read).collect::<Vec<_>>().concat();
    String::from_utf8_lossy(&bytes).lines().filter(|line| line.contains(text)).flat_map(serde_json::from_str).collect()
}
