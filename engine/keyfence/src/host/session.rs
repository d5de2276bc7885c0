//! The start of a session: the shell's set-up, a status line for the user and a briefing for the model.

use vault::{Entry, Session, Source, Standing};

use super::event::Event;
use super::reply::Reply;
use super::{powershell, shell};
use crate::fence::Fence;

const MOST_NAMES: usize = 25;

const MARKERS: &str = "keyfence hides credentials from you. ⟨NAME⟩ stands for a secret that is really there: never ask \
    for its value or try to print it. Keep markers as they are when you edit a file; the values are restored. For .env \
    files use `keyfence env show FILE` and `keyfence env set FILE NAME=VALUE`.";
const NAMES: &str = "In a shell command, \"$NAME\" is the real value. A program that reads its environment gets it as \
    `NAME=\"$NAME\" program`.";
const IN_POWERSHELL: &str =
    " In PowerShell it is $env:NAME, which reaches a program as `$env:NAME = $env:NAME; program`.";

pub fn start(fence: &mut Fence, event: &Event, reply: &mut Reply) {
    Session::sweep(&fence.places);
    fence.expire();
    crate::upkeep::install::follow_update(&fence.places);
    if let Err(error) = shell::prepare(fence) {
        reply.for_user.push(format!("secrets cannot be used by name in this session: {error:#}"));
    }
    let secrets: Vec<_> = fence.known.entries().filter(Entry::is_secret).collect();
    // What changed before this session is no news to it.
    if event.source.as_deref() == Some("startup") {
        fence.take_news_of_names();
    }
    reply.for_agent.push(briefing(fence, &secrets));
    if event.source.as_deref() != Some("compact") {
        reply.for_user.push(
            match secrets.iter().filter(|entry| !matches!(entry.source, Some(Source::Gone(_)))).count() {
                0 => "on. Paste a key, and the model sees only its name.".to_owned(),
                1 => "on, guarding 1 known secret.".to_owned(),
                count => format!("on, guarding {count} known secrets."),
            },
        );
    }
}

fn briefing(fence: &Fence, secrets: &[Entry]) -> String {
    if !fence.config.capture.inject {
        return format!("{MARKERS} The user has turned off the use of secrets by name, so `$NAME` is not set.");
    }
    let mut own: Vec<_> = secrets.iter().filter(|entry| entry.standing == Standing::Own).collect();
    own.retain(|entry| entry.holder.as_ref().is_none_or(|holder| !holder.transient));
    let names: Vec<_> = own.iter().take(MOST_NAMES).map(|entry| entry.name.as_str()).collect();
    let more = if own.len() > MOST_NAMES { ", and more" } else { "" };
    let list = if names.is_empty() { String::new() } else { format!(" This project has: {}{more}.", names.join(", ")) };
    let in_powershell = if powershell::may_be_in_use() { IN_POWERSHELL } else { "" };
    format!("{MARKERS} {NAMES}{in_powershell}{list}")
}
