//! The optional classifier: asks TypeSafe's jev about what local scoring has left unclear.
//!
//! A hook builds a [`Job`], which holds no value, and hands it to a process of its own. That one asks the service, and
//! [`Fence::settle`] applies the answers.

mod job;
mod service;

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use vault::Effort;

pub use job::{Job, Subject, Verdicts};

use crate::fence::{Caller, Fence};

/// The engine's argument for the background process.
pub const COMMAND: &str = "classify";

/// Starts the background process, and does not wait for it.
pub fn start(job: &Job) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    // The client waits until a hook's output is closed, and ends its process group.
    command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    child.stdin.take().context("it has no input")?.write_all(&serde_json::to_vec(job)?)?;
    // The module's engine lives on, and would otherwise collect dead children.
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// The background process.
pub fn run() -> Result<()> {
    let job: Job = serde_json::from_reader(std::io::stdin().lock())?;
    let open = || {
        let caller = Caller { project: job.project.clone(), ..Caller::hook(&job.project, &job.session)? };
        Fence::open(caller, Effort::Ordinary)
    };
    let fence = open()?;
    if !fence.config.jev.enabled {
        return Ok(());
    }
    // The vault may have changed while the service thought, so the answers get a fence of their own.
    let answered =
        service::ask(&fence, &job.request()).and_then(|answers| open()?.settle(&job, &job.verdicts(&answers)));
    if let Err(error) = answered {
        fence.tell_agent_later(job.failure(&error));
    }
    Ok(())
}
