//! `keyfence doctor`: whether each layer works.

use std::io::Write;

use anstyle::AnsiColor;

use super::listing::{Listing, counted, printable};
use crate::fence::Caller;
use crate::upkeep::doctor::{self, Check, Status};

#[derive(clap::Args)]
pub struct Args {
    /// Print a made-up secret and fail, to prove from inside a session that it comes back masked
    #[arg(long, conflicts_with = "json")]
    canary: bool,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let mut out = anstream::stdout().lock();
    if args.canary {
        writeln!(out, "This command fails on purpose. Its canary is {}", doctor::canary())?;
        return Ok(1);
    }
    let checks = doctor::examine(&Caller::command()?);
    let count = |status| checks.iter().filter(|check| check.status == status).count();
    if args.listing.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&checks)?)?;
    } else {
        checks.iter().try_for_each(|check| print(&mut out, check))?;
        match (count(Status::Fail), count(Status::Warn)) {
            (0, 0) => writeln!(out, "\nkeyfence is sound."),
            (0, warnings) => writeln!(out, "\nkeyfence is sound, with {}.", counted(warnings, "warning")),
            (failures, _) => writeln!(out, "\n{} failed.", counted(failures, "check")),
        }?;
    }
    Ok(u8::from(count(Status::Fail) > 0))
}

fn print(out: &mut impl Write, Check { layer, status, detail, fix }: &Check) -> std::io::Result<()> {
    let (word, colour) = match status {
        Status::Ok => ("ok", AnsiColor::Green),
        Status::Skipped => ("skip", AnsiColor::BrightBlack),
        Status::Warn => ("warn", AnsiColor::Yellow),
        Status::Fail => ("FAIL", AnsiColor::Red),
    };
    let style = colour.on_default().bold();
    writeln!(out, "{style}{word:4}{style:#}  {layer:16}  {}", printable(detail))?;
    fix.as_ref().map_or(Ok(()), |fix| writeln!(out, "{:24}{style}fix:{style:#} {}", "", printable(fix)))
}
