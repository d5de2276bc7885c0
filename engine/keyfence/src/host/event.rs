//! A command hook's event, as Claude Code writes it.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub const LIMIT: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Kind {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PreSkillShellCommand,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    InstructionsLoaded,
    ConfigChange,
    Stop,
    SessionEnd,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Event {
    #[serde(rename = "hook_event_name")]
    pub kind: Kind,
    #[serde(default)]
    pub session_id: String,
    #[serde(default)]
    pub cwd: PathBuf,
    /// Why a session starts, or who sent a prompt.
    pub source: Option<String>,
    pub prompt: Option<String>,
    #[serde(default)]
    pub tool_name: String,
    #[serde(default)]
    pub tool_use_id: String,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    pub tool_response: Value,
    /// The subagent that the event is about, if any.
    #[serde(default)]
    pub agent_id: String,
    /// The settings that have changed, or the instructions that were loaded.
    pub file_path: Option<PathBuf>,
    /// What a tool that failed has printed.
    pub error: Option<String>,
}

/// The error never quotes the input, which may hold a secret.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    if bytes.len() > LIMIT {
        bail!("the event is larger than {} MiB", LIMIT >> 20);
    }
    let parsed = serde_json::from_slice(bytes).or_else(|_| serde_json::from_str(&well_formed(bytes)));
    parsed.map_err(|error| anyhow!("the event is not the JSON that was expected (at byte {})", error.column()))
}

/// JavaScript writes half a surrogate pair where it has cut a text short, and serde_json refuses that.
fn well_formed(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    let (mut halves, mut next) = (Vec::new(), 0);
    for (at, _) in text.match_indices('\\') {
        if at >= next {
            next = match (unit(at), unit(at + 6)) {
                (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at + 12,
                (Some(0xD800..0xE000), _) => {
                    halves.push((at..at + 6, "\u{fffd}"));
                    at + 6
                }
                _ => at + 2,
            };
        }
    }
    detect::marker::splice(&text, halves)
}

/// A top-level string of an event that cannot be parsed, such as its name.
pub fn salvage<'b>(bytes: &'b [u8], key: &str) -> Option<&'b str> {
    let key = format!("\"{key}\"");
    let rest = bytes[memchr::memmem::find(bytes, key.as_bytes())? + key.len()..].trim_ascii_start();
    let value = rest.strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    str::from_utf8(&value[..memchr::memchr(b'"', value)?]).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_replaced_and_a_whole_one_is_kept() {
        let text: String = parse(br#""\ud83d \ud83d\ude00 \\ud83d \ude00""#).unwrap();
        assert_eq!(text, "\u{fffd} 😀 \\ud83d \u{fffd}");
    }
}
