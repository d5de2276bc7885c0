//! `keyfence report`: what happened in one session.

use std::fs;
use std::io::{self, Write};

use anyhow::Context;
use vault::log;

use super::listing::Listing;
use crate::advisory::report;
use crate::fence::Caller;

#[derive(clap::Args)]
pub struct Args {
    /// A session's id [default: the present session, or else the latest]
    session: Option<String>,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let Caller { places, session: present, .. } = Caller::command()?;
    let latest = || log::read(&places).into_iter().rev().map(|line| line.session).find(|session| !session.is_empty());
    let session = args.session.clone().or(Some(present).filter(|id| !id.is_empty())).or_else(latest);
    let lines = session.as_ref().map(|session| log::read_session(&places, session)).unwrap_or_default();
    let text = match session {
        _ if args.listing.json => serde_json::to_string_pretty(&lines)?,
        None => "Nothing has happened yet.".into(),
        // The log is bounded, so an old session may be left only as its report.
        Some(session) if lines.is_empty() && args.session.is_some() => {
            fs::read_to_string(report::file(&places, &session))
                .with_context(|| format!("there is no report of {session:?}"))?
        }
        Some(session) => report::markdown(&session, &lines),
    };
    writeln!(io::stdout(), "{}", text.trim_end())?;
    Ok(0)
}
