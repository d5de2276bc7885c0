//! A tool's result: masks its strings, and the file that a large one was saved to.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;
use vault::{Access, Writer};

use super::event::Event;
use super::reply::Reply;
use super::{client, excerpt, tool};
use crate::fence::{Fence, Piece, Provenance};
use crate::guard;

/// The keys that the client checks against a list of words, or that pair a result with its call.
const FIXED_KEYS: &[&str] = &["type", "media_type", "mimeType", "tool_use_id", "status", "mode"];
/// The keys that say nothing about their strings.
const CONTENT_KEYS: &[&str] = &["text", "content", "stdout", "stderr"];
const SAVED_FOLDER: &str = "tool-results";

pub fn after(fence: &mut Fence, event: &mut Event, reply: &mut Reply) {
    let command = tool::command_of(&event.tool_name, &event.tool_input).map_or("", |(_, command)| command);
    let from = Provenance { route: &event.tool_name, command, is_echo: tool::is_editor(&event.tool_name) };
    let mut pieces = pieces(&mut event.tool_response);
    // A failure cannot be rewritten here. Its secrets are remembered with their hosts, and the module masks them.
    pieces.extend(event.error.as_mut().map(|text| Piece { label: None, text }));
    excerpt::learn_keys(fence, &event.tool_input, &pieces, from);
    if mask(fence, &mut pieces, from) && event.error.is_none() {
        reply.output = Some(event.tool_response.take());
    }

    // A command in the background may not have started yet.
    if event.tool_input["run_in_background"] != true && event.tool_name != "Monitor" {
        fence.session().withdraw(&event.tool_use_id);
    }
    if let Err(error) = guard::conclude(fence, &event.tool_use_id) {
        reply.for_user.push(format!("your answer could not be kept, so you will be asked again: {error:#}"));
    }
    reply.for_agent.extend(fence.take_notes_for_agent());
}

/// Masks the pieces, and first the saved files that they point to, whose secrets a preview may have cut short.
pub fn mask(fence: &mut Fence, pieces: &mut [Piece], from: Provenance) -> bool {
    let saved: Vec<_> = pieces.iter().filter_map(|piece| saved_file(fence, piece.text)).collect();
    for path in saved {
        if let Err(error) = mask_file(fence, path, from) {
            fence.problems.push(format!("a saved result may hold a secret: {error:#}"));
        }
    }
    let mut has_changed = fence.mask_output(pieces, from);
    for piece in pieces.iter_mut().filter(|_| fence.config.redact_output) {
        has_changed |= excerpt::drop_cut_words(piece.text);
    }
    has_changed
}

/// The strings of a result that can hold a secret. Pictures and documents cannot be masked, and must stay whole.
pub fn pieces(result: &mut Value) -> Vec<Piece<'_>> {
    let (mut pieces, mut pending) = (Vec::new(), vec![(None, result)]);
    while let Some((label, value)) = pending.pop() {
        match value {
            Value::String(text) => pieces.push(Piece { label, text }),
            Value::Array(items) => pending.extend(items.iter_mut().rev().map(|item| (label, item))),
            Value::Object(members) => {
                let media = media_key(members);
                let is_fixed = |key: &str, value: &Value| {
                    FIXED_KEYS.contains(&key)
                        && value.as_str().is_some_and(|word| {
                            key == "tool_use_id" || !detect::is_distinctive(word) || word.len() < 16
                        })
                };
                let members =
                    members.iter_mut().rev().filter(|(key, value)| media != Some(key) && !is_fixed(key, value));
                pending.extend(
                    members.map(|(key, value)| (Some(key.as_str()).filter(|key| !CONTENT_KEYS.contains(key)), value)),
                );
            }
            _ => {}
        }
    }
    pieces
}

/// The key under which an object holds a picture, a sound or a PDF.
fn media_key(members: &serde_json::Map<String, Value>) -> Option<&'static str> {
    match members.get("type").and_then(Value::as_str) {
        Some("image" | "pdf") if members.get("file").is_some_and(|file| file.get("base64").is_some()) => Some("file"),
        Some("base64" | "image" | "audio") => Some("data"),
        _ => members.get("isImage").filter(|flag| **flag == true).map(|_| "stdout"),
    }
}

/// The file that a text says the whole output is in. The text may be a stranger's, so only the client's folder counts.
fn saved_file(fence: &Fence, text: &str) -> Option<PathBuf> {
    // The client says so at the start, or in a string of its own.
    let head = &text[..text.floor_char_boundary(2000)];
    let end = head.find(SAVED_FOLDER)? + SAVED_FOLDER.len() + 1;
    let start = head.get(..end)?.rfind(client::config_folder(&fence.places).to_str()?)?;
    let name =
        head[end..].split(|character: char| !character.is_ascii_alphanumeric() && !"-_.".contains(character)).next()?;
    let path = PathBuf::from(&head[start..end + name.trim_end_matches('.').len()]);
    (!head[start..end].contains("..") && path.symlink_metadata().ok()?.is_file()).then_some(path)
}

fn mask_file(fence: &mut Fence, path: PathBuf, from: Provenance) -> Result<()> {
    let mut text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
    if fence.mask_text(&mut text, from) {
        Writer::of_user_files(&fence.places)?.replace(&path, Access::AsItWas, text.as_bytes())?;
    }
    Ok(())
}
