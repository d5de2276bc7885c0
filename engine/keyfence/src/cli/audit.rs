//! `keyfence audit-transcripts`: what has leaked into Claude Code's own files, and its removal.

use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use jiff::Timestamp;

use super::listing::{Listing, counted, printable};
use super::plan::{self, Plan};
use crate::fence::{Caller, Fence};
use crate::upkeep::audit::{Audit, Certainty, Expiry, Leak};

/// Since 2 stands for doubtful hits.
pub const ERROR_CODE: u8 = 3;
const MOST_FILES_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Skip this session's files; the session that runs the command is always skipped
    #[arg(long, value_name = "SESSION")]
    exclude: Vec<String>,
    /// Plan to replace each value with its marker
    #[arg(long)]
    scrub: bool,
    /// Carry the scrub out
    #[arg(long, requires = "scrub")]
    apply: bool,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: &Args) -> Result<u8> {
    let (caller, plan) = (Caller::command()?, Plan { apply: args.apply, listing: args.listing });
    // A transcript's path names its session too.
    let named = args.exclude.iter().flat_map(|list| list.split(',')).chain([caller.session.as_str()]);
    let skipped = named.filter_map(|name| Some(Path::new(name).file_stem()?.to_str()?.to_owned())).collect();
    let fence = Fence::open(caller, vault::Effort::Retry)?;
    let mut audit = Audit::run(&fence, skipped);
    if let Err(error) = audit.mark_exposed(&fence) {
        eprintln!("keyfence: the vault's records could not be marked as exposed: {error:#}");
    }
    let orphans = counted(audit.leaks.iter().filter(|leak| leak.needs_keeping()).count(), "value");
    let scrubbed = args.apply.then(|| audit.scrub(&fence)).transpose()?;

    if args.listing.json {
        writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&audit.leaks)?)?;
    } else {
        print(&fence, &audit)?;
    }
    match (scrubbed, audit.files_to_scrub().len()) {
        (_, 0) => {}
        (Some(files), _) => plan.say(&format!(
            "Scrubbed {}, and kept {orphans} found nowhere else in the vault.",
            counted(files, "file")
        ))?,
        (None, files) if args.scrub => {
            let files = counted(files, "file");
            plan.say(&format!(
                "The scrub rewrites {files}, and first keeps {orphans} found nowhere else in the vault."
            ))?;
            plan.conclude(1, "")?;
        }
        (None, _) => plan.say("Then `keyfence audit-transcripts --scrub` plans their replacement with markers.")?,
    }
    Ok(match audit.leaks.first().map(|leak| leak.confidence) {
        _ if plan::report(&audit.problems) => ERROR_CODE,
        Some(Certainty::Confident) => 1,
        Some(Certainty::Doubtful) => 2,
        None => 0,
    })
}

fn print(fence: &Fence, audit: &Audit) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    for leaks in audit.leaks.chunk_by(|one, next| one.confidence == next.confidence) {
        let (title, colour) = match leaks[0].confidence {
            Certainty::Confident => ("Confident: a provider's format, or a value that keyfence knows", AnsiColor::Red),
            Certainty::Doubtful => ("Doubtful: judged by a label or by looks alone", AnsiColor::Yellow),
        };
        let style = colour.on_default().bold();
        writeln!(out, "{style}{title}{style:#}\n")?;
        leaks.iter().try_for_each(|leak| print_leak(&mut out, fence, leak))?;
    }
    let (secrets, files) = (counted(audit.leaks.len(), "secret"), counted(audit.traces.len(), "file"));
    writeln!(out, "Found {secrets} in {files} searched.")?;
    if !audit.leaks.is_empty() {
        writeln!(out, "Revoke first and scrub second: a scrub cannot take back what was sent or copied.")?;
        writeln!(out, "Revoke at the provider. Logging out of a CLI such as `gh` revokes nothing.")?;
    }
    Ok(())
}

fn print_leak(out: &mut impl Write, fence: &Fence, leak: &Leak) -> io::Result<()> {
    let (bold, day) = (Style::new().bold(), |time: Timestamp| time.strftime("%F").to_string());
    writeln!(out, "  {bold}{}{bold:#}  {}", printable(&leak.name), printable(&leak.rule))?;
    let mut line = |label: &str, text: &str| writeln!(out, "    {label:9} {}", printable(text));
    let (hits, files) = (counted(leak.count, "time"), counted(leak.files.len(), "file"));
    line("leaked", &format!("{hits} in {files}, from {} to {}", day(leak.first), day(leak.last)))?;
    line("model", if leak.model_saw { "saw it" } else { "no sign that it was sent" })?;
    leak.alias.iter().try_for_each(|alias| line("vault", alias))?;
    match leak.expires {
        Some(Expiry::Never) => line("expires", "never, which is the worst case"),
        Some(Expiry::At(time)) => line(if time < Timestamp::now() { "expired" } else { "expires" }, &day(time)),
        None => Ok(()),
    }?;
    line("revoke", leak.revoke.as_deref().unwrap_or("where it was issued"))?;
    let is_shown = |place: usize| place < MOST_FILES_SHOWN || leak.files[place].left_alone.is_some();
    let (shown, more): (Vec<_>, Vec<_>) = (0..leak.files.len()).partition(|place| is_shown(*place));
    for file in shown.into_iter().map(|place| &leak.files[place]) {
        let note = file.left_alone.map(|reason| format!(" (not rewritten: {reason})")).unwrap_or_default();
        line(&format!("{} in", file.count), &format!("{}{note}", fence.short(&file.path)))?;
    }
    if !more.is_empty() {
        line("", &format!("and {} more, which --json lists", more.len()))?;
    }
    writeln!(out)
}
