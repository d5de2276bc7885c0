//! `keyfence serve`: answers the hooks module, one line of JSON for each of its events.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use policy::config::PromptMode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vault::Effort;

use super::failure::contained;
use super::prompt::{self, Sender};
use super::tool::Edits;
use super::{event, mcp, open_routes, result};
use crate::fence::{Caller, Fence, Piece, Provenance};
use crate::guard;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    event: String,
    session: String,
    cwd: PathBuf,
    is_interactive: bool,
    /// The event, as the client gave it to the module.
    input: Value,
}

#[derive(Default, Serialize)]
struct Answer {
    /// The fields of the event that are to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<String>,
    /// Why the event could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// Lines for the user.
    say: Vec<String>,
}

pub fn run() -> Result<()> {
    let (mut stdin, mut stdout) = (io::stdin().lock(), io::stdout().lock());
    loop {
        let mut line = Vec::new();
        if stdin.by_ref().take(event::LIMIT as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if !line.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
        }
        let answer = contained(|| answer(event::parse(&line)?));
        let answer = answer.unwrap_or_else(|error| Answer { error: Some(format!("{error:#}")), ..Answer::default() });
        stdout.write_all((serde_json::to_string(&answer)? + "\n").as_bytes())?;
    }
}

fn answer(mut request: Request) -> Result<Answer> {
    let fence = &mut Fence::open(Caller::hook(&request.cwd, &request.session)?, Effort::Ordinary)?;
    let (input, mut answer) = (&mut request.input, Answer::default());
    match request.event.as_str() {
        // A slash command's arguments have been through `command.run`.
        "prompt.submit" if input.get("command").is_some() => {}
        "prompt.submit" => screen(fence, input, "text", request.is_interactive, &mut answer)?,
        "command.run" => screen(fence, input, "args", false, &mut answer)?,
        "prompt.mention" => {
            let path = Path::new(input["path"].as_str().context("the mention has no path")?);
            answer.refusal = open_routes::refuse_mention(fence, path, !open_routes::is_kept_off(fence));
        }
        "prompt.attachment" => {
            open_routes::note_seated(fence);
            answer.changes = mask(fence, &mut input["text"], "attachment").then(|| json!({"text": input["text"]}));
        }
        "session.append" => {
            let door = input["door"].as_str().unwrap_or_default().to_owned();
            if door == "hook-context" || door == "attachment" {
                open_routes::note_seated(fence);
            }
            let is_as_typed = door == "prompt" && fence.config.prompt_mode == PromptMode::Warn;
            let is_masked = !is_as_typed && mask(fence, &mut input["message"]["content"], &door);
            answer.changes = is_masked.then(|| json!({"message": input["message"]}));
        }
        "tool.call" => restore(fence, input, &mut answer),
        "tool.run" => answer.changes = mcp::with_values(fence, input)?,
        _ => anyhow::bail!("the module and the engine are of different versions. Restart Claude Code"),
    }
    answer.say.extend(fence.news_for_user());
    Ok(answer)
}

fn screen(fence: &mut Fence, input: &Value, key: &str, is_interactive: bool, answer: &mut Answer) -> Result<()> {
    let sender = match input["origin"]["kind"].as_str() {
        _ if input["isMeta"] == true => Sender::Machine,
        Some("composer" | "bridge") if is_interactive => Sender::Person,
        Some("composer" | "bridge" | "sdk" | "unclassified") | None => Sender::Caller,
        Some(_) => Sender::Machine,
    };
    let outcome = prompt::screen(fence, input[key].as_str().context("the prompt has no text")?, sender, true)?;
    let mut changes = serde_json::Map::from_iter(outcome.text.map(|text| (key.to_owned(), text.into())));
    match outcome.for_agent {
        Some(note) if key == "text" => {
            let earlier = input["context"].as_array().into_iter().flatten().cloned();
            changes.insert("context".into(), earlier.chain([note.into()]).collect());
        }
        Some(note) => fence.tell_agent_later(note),
        None => {}
    }
    (answer.changes, answer.refusal) = (Some(changes.into()), outcome.refusal);
    answer.say.extend(outcome.for_user);
    Ok(())
}

fn mask(fence: &mut Fence, content: &mut Value, route: &str) -> bool {
    let mut pieces: Vec<Piece> = result::pieces(content);
    result::mask(fence, &mut pieces, Provenance { route, ..Provenance::default() })
}

fn restore(fence: &Fence, input: &Value, answer: &mut Answer) {
    let tool = input["tool"].as_str().unwrap_or_default();
    match Edits::of(fence, tool, input).map_or(Ok(None), |edits| edits.restored(fence, input)) {
        Ok(restored) => answer.changes = restored,
        Err(verdict) => {
            guard::log_verdict(fence, tool, &verdict);
            answer.refusal = verdict.objection().map(ToString::to_string);
        }
    }
}
