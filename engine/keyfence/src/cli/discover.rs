//! `keyfence discover`: the credentials that stand in the open, and their filing in the vault.

use std::path::PathBuf;

use vault::log::{Event, Line};

use super::listing::counted;
use super::plan::{self, Plan};
use crate::fence::Fence;
use crate::upkeep::discover::{self, Action, Row};

#[derive(clap::Args)]
pub struct Args {
    /// Folders or files to search, besides your shell and MCP files [default: your home folder and every project]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    plan: Plan,
}

pub fn run(Args { paths, plan }: &Args) -> anyhow::Result<u8> {
    let fence = Fence::for_command()?;
    let files = discover::files(&fence, paths)?;
    let empty = format!("No credential in {}.", counted(files.len(), "file"));
    let search = discover::Search::new(&fence, files);
    let rows = search.run(&fence, plan.apply)?;
    plan.listing.print(&rows, &empty, ["NAME", "RECORD", "RULE", "ACTION", "ROTATE", "PLACES"], |row| {
        let action = match row.action {
            Action::Add => "add",
            Action::Update => "update",
            Action::None => "-",
        };
        let places = row.places.iter().map(|place| fence.short(place)).collect::<Vec<_>>().join(", ");
        [row.name.clone(), row.alias.clone(), row.rule.clone(), action.into(), row.rotate.join(", "), places]
    })?;
    let changed: Vec<&Row> = rows.iter().filter(|row| row.action != Action::None).collect();
    if plan.apply && !changed.is_empty() {
        fence.log(Line::new(Event::Saved, "discover", changed.iter().take(20).map(|row| row.name.clone()).collect()));
    }
    plan.conclude(
        changed.len(),
        &format!("Filed {} in the vault. No file was changed", counted(changed.len(), "value")),
    )?;
    plan::report(&search.problems());
    Ok(0)
}
