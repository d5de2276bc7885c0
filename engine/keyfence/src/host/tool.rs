//! A tool call before it runs: what it would do, the verdict on that, and the values that it is lent.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use policy::{Action, Dialect, Judgement, Verdict};
use serde_json::Value;
use vault::TextFile;

use super::event::{Event, Kind};
use super::reply::Reply;
use super::{advise, client, mcp, open_routes, powershell};
use crate::fence::Fence;
use crate::guard;

/// Each tool that writes a file, with its input's keys for the path, the text replaced and the new text.
const EDITORS: &[(&str, &str, Option<&str>, &str)] = &[
    ("Edit", "file_path", Some("old_string"), "new_string"),
    ("MultiEdit", "file_path", Some("old_string"), "new_string"),
    ("Write", "file_path", None, "content"),
    ("NotebookEdit", "notebook_path", None, "new_source"),
];

/// The edits of one call to a tool that writes a file.
pub struct Edits<'i> {
    pub path: PathBuf,
    /// The text that each replaces, if it is not the whole, and its new text.
    pub changes: Vec<(Option<&'i str>, &'i str)>,
    keys: (Option<&'static str>, &'static str),
}

impl<'i> Edits<'i> {
    pub fn of(fence: &Fence, tool: &str, input: &'i Value) -> Option<Self> {
        let (_, path, old, new) = *EDITORS.iter().find(|(name, ..)| *name == tool)?;
        let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
        let change = |edit: &'i Value| (old.and_then(|old| edit[old].as_str()), edit[new].as_str().unwrap_or_default());
        let path = fence.resolve(input[path].as_str()?);
        Some(Self { path, changes: edits.iter().map(change).collect(), keys: (old, new) })
    }

    /// The call's input with its markers restored, if it has any.
    pub fn restored(&self, fence: &Fence, input: &Value) -> Result<Option<Value>, Verdict> {
        let mut restored = None;
        for (number, (old, new)) in self.changes.iter().enumerate() {
            let Some((old, new)) = fence.write_back(&self.path, *old, new)? else { continue };
            let whole = restored.get_or_insert_with(|| input.clone());
            let edit = if whole["edits"].is_array() { &mut whole["edits"][number] } else { whole };
            edit[self.keys.1] = new.into();
            if let Some((key, old)) = self.keys.0.zip(old) {
                edit[key] = old.into();
            }
        }
        Ok(restored)
    }
}

pub fn is_editor(tool: &str) -> bool {
    EDITORS.iter().any(|(name, ..)| *name == tool)
}

pub fn command_of<'i>(tool: &str, input: &'i Value) -> Option<(Dialect, &'i str)> {
    let dialect = match tool {
        "Bash" | "Monitor" => Dialect::Bash,
        "PowerShell" => Dialect::PowerShell,
        _ => return None,
    };
    Some((dialect, input["command"].as_str()?))
}

pub fn before(fence: &Fence, event: &Event, reply: &mut Reply) -> Result<()> {
    if mcp::is_relayed(fence, &event.tool_name, &event.tool_input) {
        return Ok(());
    }
    let mut judgement = judge(fence, &event.tool_name, &event.tool_input)?;
    if event.kind == Kind::PreSkillShellCommand {
        judgement.verdict.tighten(open_routes::judge_skill_command(fence, &judgement.commands));
    }
    advise::before_tool(fence, event, &mut judgement, reply);
    if !matches!(judgement.verdict, Verdict::Deny(_)) {
        let lent = lend(fence, event, &mut judgement, reply)
            .and_then(|()| guard::expect(fence, &event.tool_use_id, &judgement));
        if let Err(error) = lent {
            judgement.verdict = Verdict::deny("unavailable", format!("{error:#}."), "Tell the user.");
        }
    }
    guard::log_verdict(fence, &event.tool_name, &judgement.verdict);
    reply.verdict = judgement.verdict;
    Ok(())
}

fn judge(fence: &Fence, tool: &str, input: &Value) -> Result<Judgement> {
    anyhow::ensure!(!tool.is_empty(), "the event names no tool");
    let path = |key: &str| fence.places.expand(Path::new(input[key].as_str().unwrap_or(".")));
    if let Some(edits) = Edits::of(fence, tool, input) {
        return Ok(judge_edits(fence, &edits, input));
    }
    Ok(match tool {
        "Bash" | "PowerShell" | "Monitor" if tool != "Monitor" || input.get("command").is_some() => {
            let (dialect, command) = command_of(tool, input).context("the call has no command")?;
            guard::judge(fence, &Action::Shell { dialect, command })
        }
        "Read" => guard::judge(fence, &Action::Read { path: &path("file_path") }),
        "Grep" => {
            let (pattern, glob) = (input["pattern"].as_str().unwrap_or_default(), input["glob"].as_str());
            let shows_lines = input["output_mode"] == "content";
            guard::judge(fence, &Action::Search { path: &path("path"), pattern, glob, shows_lines })
        }
        _ => guard::judge(fence, &Action::Call { tool, inputs: &strings(input) }),
    })
}

fn judge_edits(fence: &Fence, edits: &Edits, input: &Value) -> Judgement {
    let whole = || TextFile::read(&edits.path).map(|file| file.text).unwrap_or_default();
    let replaced: Vec<_> = edits.changes.iter().map(|(old, _)| old.map_or_else(whole, str::to_owned)).collect();
    let added: Vec<_> = edits.changes.iter().map(|(_, new)| *new).collect();
    let (added, replaced) = (added.join("\n"), replaced.join("\n"));
    let action = Action::Write { path: &edits.path, added: &added, replaced: &replaced };
    let mut judgement = guard::judge(fence, &action);
    judgement.verdict.tighten(match edits.restored(fence, input) {
        Ok(None) => Verdict::Pass,
        // The module would have restored it by now.
        Ok(Some(_)) => Verdict::deny(
            "write-back",
            "This would write a marker in place of its secret, and this client cannot restore it.",
            "Use Edit on text that holds no marker, or `keyfence env set` for an env file.",
        ),
        Err(refusal) => refusal,
    });
    if !matches!(judgement.verdict, Verdict::Deny(_))
        && let Err(error) = fence.keep_dropped(&replaced, &added)
    {
        let reason = format!("This removes a secret, which cannot be kept: {error:#}.");
        judgement.verdict.tighten(Verdict::ask("drops-secret", reason, "Go on if it is stored elsewhere."));
    }
    judgement
}

fn lend(fence: &Fence, event: &Event, judgement: &mut Judgement, reply: &mut Reply) -> Result<()> {
    let (call, tool) = (&event.tool_use_id, &event.tool_name);
    match command_of(tool, &event.tool_input) {
        _ if !fence.config.capture.inject => Ok(()),
        Some((dialect, command)) => {
            judgement.uses.extend(fence.logins_in(command));
            // The shell has the environment's own secrets already.
            judgement.uses.retain(|used| fence.known.variable(&used.name).is_none());
            let is_powershell = matches!(dialect, Dialect::PowerShell);
            let names = fence.lend(call, if is_powershell { call } else { command }, &judgement.uses, tool)?;
            if is_powershell && !names.is_empty() {
                let command = powershell::with_grant(&fence.session(), call, &names, command)?;
                reply.input.insert(event.tool_input.clone())["command"] = command.into();
            }
            Ok(())
        }
        None if judgement.uses.is_empty() => Ok(()),
        None if tool.starts_with("mcp__") && client::has_module() => {
            fence.lend(call, call, &judgement.uses, tool).map(drop)
        }
        None => anyhow::bail!("{tool} would get the marker, not its value. A shell command can use the secret by name"),
    }
}

/// Every string of a tool's input, keys too.
pub fn strings(input: &Value) -> Vec<&str> {
    match input {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(members) => {
            members.iter().flat_map(|(key, value)| [key.as_str()].into_iter().chain(strings(value))).collect()
        }
        _ => Vec::new(),
    }
}
