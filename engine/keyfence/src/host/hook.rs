//! `keyfence hook`: one event on stdin, one reply on stdout.

use std::io::{self, Read, Write};
use std::time::Duration;
use std::{process, thread};

use anyhow::Result;
use vault::Effort;

use super::event::{self, Event, Kind};
use super::failure::{REMEDY, contained, refusal};
use super::reply::Reply;
use super::{advise, prompt, result, session, tool};
use crate::fence::{Caller, Fence};

/// Shorter than the timeout in hooks.json, after which the client would send a result as it is.
const DEADLINE: Duration = Duration::from_secs(40);

pub fn run() -> ! {
    let mut input = Vec::new();
    let read = read_event(&mut input);
    let input: &[u8] = input.leak();
    _ = thread::Builder::new().spawn(|| {
        thread::sleep(DEADLINE);
        finish(refusal(input, "the check took too long"));
    });
    finish(match contained(|| read.and_then(|()| answer(event::parse(input)?))) {
        Ok(answer) => Some(answer),
        Err(error) => refusal(input, &format!("{error:#}")),
    })
}

/// Reads one byte past the limit at most.
fn read_event(input: &mut Vec<u8>) -> Result<()> {
    const ORDINARY: usize = 200 << 10;
    // Room that is not filled costs nothing, and saves copying the event as it grows.
    for room in [ORDINARY, event::LIMIT + 1 - ORDINARY] {
        input.reserve_exact(room);
        if io::stdin().take(room as u64).read_to_end(input)? < room {
            break;
        }
    }
    Ok(())
}

/// Whoever has stdout first ends the process, so there is one reply.
fn finish(answer: Option<(Kind, Reply)>) -> ! {
    let mut stdout = io::stdout().lock();
    let Some((kind, reply)) = answer else {
        eprintln!("[keyfence] This is no hook event, so nothing could be checked. {REMEDY}");
        process::exit(2);
    };
    let written = reply.into_json(kind).map_or(Ok(()), |json| stdout.write_all(&serde_json::to_vec(&json)?));
    process::exit(if written.and_then(|()| stdout.flush()).is_ok() { 0 } else { 2 })
}

fn answer(mut event: Event) -> Result<(Kind, Reply)> {
    let cwd = if event.cwd.is_absolute() { event.cwd.clone() } else { std::env::current_dir()? };
    let caller = Caller::hook(&cwd, &event.session_id)?;
    let (kind, mut reply) = (event.kind, Reply::default());
    let fence = &mut match kind {
        // The keyring may have been unlocked since it was last tried.
        Kind::SessionStart => Fence::open(Caller { is_hurried: false, ..caller }, Effort::Search)?,
        Kind::UserPromptSubmit => Fence::open(caller, Effort::Retry)?,
        _ => Fence::open(caller, Effort::Ordinary)?,
    };
    match kind {
        Kind::SessionStart => session::start(fence, &event, &mut reply),
        Kind::UserPromptSubmit => prompt::submitted(fence, &event, &mut reply)?,
        Kind::PreToolUse | Kind::PreSkillShellCommand => tool::before(fence, &event, &mut reply)?,
        Kind::PostToolUse | Kind::PostToolUseFailure => result::after(fence, &mut event, &mut reply),
        Kind::SessionEnd => fence.session().end(),
        Kind::PostToolBatch | Kind::InstructionsLoaded | Kind::ConfigChange | Kind::Stop | Kind::Other => {}
    }
    advise::on_event(fence, &mut event, &mut reply);
    reply.for_user.extend(fence.news_for_user());
    Ok((kind, reply))
}
