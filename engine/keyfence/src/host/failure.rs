//! What each event does when it cannot be checked: after an error, a panic, a deadline or bad input.

use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};
use policy::Verdict;
use serde_json::{Value, json};

use super::event::{self, Event, Kind};
use super::reply::Reply;
use super::result::pieces;

pub const REMEDY: &str = "`keyfence doctor` shows what is wrong.";

/// Runs `job`, and turns a panic into an error.
pub fn contained<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| Err(anyhow!("the engine has a fault")))
}

/// The reply that lets nothing through. `None` if not even the kind of event can be told.
pub fn refusal(input: &[u8], why: &str) -> Option<(Kind, Reply)> {
    let kind = serde_json::from_value(event::salvage(input, "hook_event_name")?.into()).ok()?;
    let message =
        |what: &str| format!("[keyfence] {what}, because it could not be checked for secrets: {why}. {REMEDY}");
    let mut reply = Reply::default();
    match kind {
        Kind::UserPromptSubmit => reply.blocked = Some(message("This prompt was not sent")),
        Kind::PreToolUse | Kind::PreSkillShellCommand => {
            reply.verdict = Verdict::deny("unchecked", format!("This call could not be checked: {why}."), REMEDY);
        }
        Kind::PostToolUse => {
            let message = message("The result is withheld");
            reply.output = withheld(input, &message);
            reply.stop = reply.output.is_none().then(|| message.clone());
            reply.for_user.push(format!("a result was withheld: {why}. {REMEDY}"));
        }
        Kind::SessionStart
        | Kind::PostToolUseFailure
        | Kind::PostToolBatch
        | Kind::InstructionsLoaded
        | Kind::ConfigChange
        | Kind::Stop
        | Kind::SessionEnd
        | Kind::Other => {
            reply.for_user.push(format!("{why}. {REMEDY}"));
        }
    }
    Some((kind, reply))
}

/// The client sends the original, silently, unless its replacement has the same shape.
fn withheld(input: &[u8], message: &str) -> Option<Value> {
    if let Ok(Event { tool_response: mut response, .. }) = event::parse(input) {
        let mut pieces = pieces(&mut response);
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.text.len()));
        for (number, piece) in pieces.iter_mut().enumerate() {
            *piece.text = if number == 0 { message.into() } else { String::new() };
        }
        return Some(response);
    }
    match event::salvage(input, "tool_name")? {
        "Bash" | "PowerShell" => Some(json!({"stdout": message, "stderr": "", "interrupted": false, "isImage": false})),
        tool if tool.starts_with("mcp__") => Some(json!([{"type": "text", "text": message}])),
        _ => None,
    }
}
