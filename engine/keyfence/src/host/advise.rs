//! Hands each event to the advisory checks. They can only add to a reply, and if they fail the user is told.

use std::path::PathBuf;

use anyhow::Result;
use policy::{Change, FileWrite, Judgement, Verdict};
use serde_json::Value;
use vault::TextFile;

use super::event::{Event, Kind};
use super::failure::contained;
use super::reply::Reply;
use super::tool::{self, Edits};
use super::{client, result};
use crate::advisory::{Advisory, report};
use crate::fence::Fence;
use crate::guard;

/// The instructions that a session starts with. They are checked at once, so that the warning comes before any action.
const FIRST_INSTRUCTIONS: [&str; 4] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

pub fn before_tool(fence: &Fence, event: &Event, judgement: &mut Judgement, reply: &mut Reply) {
    if matches!(judgement.verdict, Verdict::Deny(_)) {
        return;
    }
    let (tool, input) = (event.tool_name.as_str(), &event.tool_input);
    let verdict = failing_open(fence, event, reply, |advisory, _| {
        Ok(match Edits::of(fence, tool, input) {
            Some(edits) => advisory.writes(&[outcome(edits, input)])?,
            None if tool == "Read" => advisory.before_read(&read_path(fence, input)),
            None if tool.starts_with("mcp__") => advisory.call(tool, &tool::strings(input)),
            None => advisory.commands(&judgement.commands).max(advisory.writes(&judgement.writes)?),
        })
    });
    judgement.verdict.tighten(verdict.unwrap_or_default());
}

/// Runs after the secrets of the event have been dealt with.
pub fn on_event(fence: &Fence, event: &mut Event, reply: &mut Reply) {
    let mut unmasked = event.tool_response.take();
    let event = &*event;
    failing_open(fence, event, reply, |advisory, reply| {
        let changed = event.file_path.as_ref().map(|path| fence.cwd.join(path));
        match (event.kind, event.source.as_deref(), changed) {
            (Kind::SessionStart, ..) => {
                FIRST_INSTRUCTIONS.iter().for_each(|name| advisory.instructions(&fence.project.join(name)));
                advisory.remember_settings(&client::settings_files(fence))?;
            }
            (Kind::UserPromptSubmit, None | Some("user" | "sdk"), _) if reply.blocked.is_none() => {
                block(fence, "prompt", advisory.prompt(event.prompt.as_deref().unwrap_or_default()), reply);
            }
            (Kind::PostToolUse | Kind::PostToolUseFailure, ..) => {
                after_tool(fence, advisory, event, reply.output.as_mut().unwrap_or(&mut unmasked));
            }
            (Kind::PostToolBatch, ..) => advisory.after_batch(),
            (Kind::InstructionsLoaded, _, Some(path)) | (Kind::ConfigChange, Some("skills"), Some(path)) => {
                advisory.instructions(&path);
                advisory.for_agent.drain(..).for_each(|note| fence.tell_agent_later(note));
            }
            (Kind::ConfigChange, Some("policy_settings"), _) => {}
            (Kind::ConfigChange, _, Some(path)) => block(fence, "settings", advisory.settings_changed(&path)?, reply),
            (Kind::Stop, ..) => reply.for_user.extend(report::end_of_turn(&fence.places, &event.session_id)?),
            _ => {}
        }
        Ok(())
    });
}

fn failing_open<T>(
    fence: &Fence,
    event: &Event,
    reply: &mut Reply,
    job: impl FnOnce(&mut Advisory, &mut Reply) -> Result<T>,
) -> Option<T> {
    let mut advisory = Advisory::new(fence, &event.agent_id);
    let outcome = contained(|| job(&mut advisory, reply));
    reply.for_user.extend(advisory.for_user);
    reply.for_agent.extend(advisory.for_agent);
    let tell =
        |error| reply.for_user.push(format!("an advisory check was skipped: {error:#}. Secrets are still guarded."));
    outcome.map_err(tell).ok()
}

fn block(fence: &Fence, what: &str, verdict: Verdict, reply: &mut Reply) {
    guard::log_verdict(fence, what, &verdict);
    reply.blocked = verdict.objection().map(ToString::to_string);
}

fn read_path(fence: &Fence, input: &Value) -> PathBuf {
    fence.resolve(input["file_path"].as_str().unwrap_or_default())
}

fn after_tool(fence: &Fence, advisory: &mut Advisory, event: &Event, response: &mut Value) {
    if let Some(text) = response["file"]["content"].as_str().filter(|_| event.tool_name == "Read") {
        let first = response["file"]["startLine"].as_u64().unwrap_or(1);
        advisory.after_read(&read_path(fence, &event.tool_input), text, first as usize);
    } else if !tool::is_editor(&event.tool_name) {
        let pieces = result::pieces(response);
        advisory.after_output(
            &event.tool_name,
            pieces.iter().map(|piece| piece.text.as_str()).chain(event.error.as_deref()),
        );
    }
}

/// The file as the edits would leave it. The client matches them with its line ends made plain.
fn outcome(edits: Edits, input: &Value) -> FileWrite {
    let mut text = TextFile::read(&edits.path).map(|file| file.text.replace("\r\n", "\n")).unwrap_or_default();
    for (number, (old, new)) in edits.changes.iter().enumerate() {
        let everywhere = input["replace_all"] == true || input["edits"][number]["replace_all"] == true;
        text = match old.map(|old| old.replace("\r\n", "\n")) {
            None => (*new).to_owned(),
            // The client is lenient about quotation marks, so an edit that does not fit may still be made.
            Some(old) if old.is_empty() || !text.contains(&old) => format!("{text}{new}"),
            Some(old) => text.replacen(&old, new, if everywhere { usize::MAX } else { 1 }),
        };
    }
    FileWrite { path: edits.path, change: Change::Replace, text, from: None, only_if_absent: false }
}
