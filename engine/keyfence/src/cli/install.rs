//! `keyfence install` and `keyfence uninstall`.

use anyhow::Result;

use super::listing::Listing;
use super::plan::Plan;
use crate::fence::Caller;
use crate::upkeep::install;

#[derive(clap::Args)]
pub struct Args {
    /// For you in every project, or for everyone in this one [default: user to install, every scope to uninstall]
    #[arg(long, value_parser = ["user", "project"])]
    scope: Option<String>,
    #[command(flatten)]
    listing: Listing,
}

pub fn install(Args { scope, listing }: &Args) -> Result<u8> {
    let (Caller { places, project, .. }, plan) = (Caller::command()?, Plan { apply: true, listing: *listing });
    plan.take(&places, &install::install(&places, &project, scope.as_deref().unwrap_or("user"))?)?;
    plan.say("keyfence is installed. Start Claude Code in a new terminal, and run /keyfence:doctor.")?;
    Ok(0)
}

pub fn uninstall(Args { scope, listing }: &Args) -> Result<u8> {
    let (Caller { places, project, .. }, plan) = (Caller::command()?, Plan { apply: true, listing: *listing });
    let steps = install::uninstall(&places, &project, scope.as_deref())?;
    plan.take(&places, &steps)?;
    let outcome = if steps.is_empty() { "keyfence was not installed" } else { "keyfence is removed" };
    plan.say(&format!("{outcome}. The vault and its key are kept; its folder is {}.", places.data.display()))?;
    Ok(0)
}
