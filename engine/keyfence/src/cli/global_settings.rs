//! `keyfence global-settings`: adds deny rules for the common credential stores to the user's settings.

use std::io::Write;

use anstyle::AnsiColor;
use anyhow::{Context, Result};
use vault::{Access, TextFile, Writer};

use super::listing::counted;
use super::plan::Plan;
use crate::fence::Caller;
use crate::host::client;
use crate::host::setup::{self, Setup};
use crate::upkeep::back_up;
use crate::upkeep::deny_rules::{self, Entry};

#[derive(clap::Args)]
pub struct Args {
    /// Also close the files that gh, git, docker, kubectl and npm read, which breaks their logins inside the sandbox
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    plan: Plan,
}

pub fn run(&Args { strict, plan }: &Args) -> Result<u8> {
    let Caller { places, project, .. } = Caller::command()?;
    let [path, ..] = client::settings_files_of(&places, &project);
    let writer = plan.apply.then(|| Writer::of_user_files(&places)).transpose()?;
    let refusal = "the settings are left as they are";
    let mut file = TextFile::read_or_new(&path).context(refusal)?;
    let settings = setup::parse_json(&file).context(refusal)?;
    let is_sandboxed = Setup::read(&places, &project).switched_on("/sandbox/enabled").is_some();
    let missing = |is_strict| {
        Vec::from_iter(deny_rules::wanted(is_strict, is_sandboxed).into_iter().filter(|entry| !entry.is_in(&settings)))
    };
    let new = missing(strict);
    file.text = deny_rules::merge(&file.text, &new).with_context(|| format!("{refusal}: {}", path.display()))?;

    if plan.listing.json {
        writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(&new)?)?;
    } else if new.is_empty() {
        plan.say(&format!("{} has every rule already.", path.display()))?;
    } else {
        print_diff(&path.display().to_string(), &new)?;
    }
    if let Some(writer) = writer.filter(|_| !new.is_empty()) {
        file.check_lossless()?;
        if path.exists() {
            plan.say(&format!("Backup: {}", back_up(&writer, &path, &path)?.display()))?;
        }
        file.save(&writer, Access::AsItWas)?;
    }
    plan.conclude(new.len(), &format!("Added {}", counted(new.len(), "rule")))?;
    match missing(true).len() - new.len() {
        0 => {}
        more => {
            plan.say(&format!("--strict adds {more} more, which break gh, docker, kubectl and npm in the sandbox."))?
        }
    }
    Ok(0)
}

/// It has no lines of context, since settings can hold tokens.
fn print_diff(path: &str, new: &[Entry]) -> std::io::Result<()> {
    let (mut out, green) = (anstream::stdout().lock(), AnsiColor::Green.on_default());
    writeln!(out, "--- {path}\n+++ {path}")?;
    for entries in new.chunk_by(|one, next| one.list == next.list) {
        writeln!(out, "@@ {} @@", entries[0].list)?;
        entries.iter().try_for_each(|new| writeln!(out, "{green}+ {}{green:#}", new.entry))?;
    }
    Ok(())
}
