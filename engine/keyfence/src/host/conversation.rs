//! Reads what was said in a transcript or in the history of prompts, without the tool calls.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use memchr::memmem::Finder;
use serde_json::Value;

use super::disk::Trace;
use super::event;

/// A longer row is no message that a person wrote.
const LONGEST_ROW: u64 = 1 << 20;

pub struct Message {
    pub is_users: bool,
    pub text: String,
    pub folder: Option<PathBuf>,
}

pub fn messages(trace: &Trace) -> io::Result<impl Iterator<Item = Message>> {
    let (mut file, mut line) = (BufReader::new(File::open(&trace.path)?), Vec::new());
    let others = ["\"tool_use", "\"api-request", "\"attachment\""].map(Finder::new);
    Ok(std::iter::from_fn(move || {
        loop {
            line.clear();
            match file.by_ref().take(LONGEST_ROW).read_until(b'\n', &mut line).ok()? as u64 {
                0 => return None,
                LONGEST_ROW => _ = file.skip_until(b'\n').ok()?,
                _ if others.iter().any(|other| other.find(&line).is_some()) => {}
                _ => return Some(event::parse(&line).ok().and_then(|row| message(&row))),
            }
        }
    })
    .flatten())
}

fn message(row: &Value) -> Option<Message> {
    let content = row.get("display").unwrap_or(&row["message"]["content"]);
    let blocks =
        || Some(content.as_array()?.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"));
    Some(Message {
        is_users: row["type"] != "assistant" && row["isSidechain"] != true && row["isCompactSummary"] != true,
        text: content.as_str().map(str::to_owned).or_else(blocks).filter(|_| row["isMeta"] != true)?,
        folder: row.get("cwd").unwrap_or(&row["project"]).as_str().map(PathBuf::from),
    })
}
