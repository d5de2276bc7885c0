//! `keyfence maintain`: the daily round, and its schedule.

use anyhow::Result;
use vault::Places;
use vault::log::{Event, Line};

use super::listing::counted;
use super::plan::{self, Plan};
use crate::fence::Fence;
use crate::upkeep::install::schedule;
use crate::upkeep::maintain;

#[derive(clap::Args)]
pub struct Args {
    /// Schedule a daily run, with systemd, launchd or Task Scheduler
    #[arg(long, conflicts_with = "uninstall")]
    install: bool,
    /// Remove the schedule
    #[arg(long)]
    uninstall: bool,
    #[command(flatten)]
    plan: Plan,
}

pub fn run(&Args { install, uninstall, plan }: &Args) -> Result<u8> {
    if install || uninstall {
        return change_schedule(install, plan).map(|()| 0);
    }
    let fence = Fence::for_command()?;
    let (rows, problems) = maintain::run(&fence, plan.apply)?;
    plan.listing.print(&rows, "Everything is in order.", ["ACTION", "WHAT", "DETAIL"], |row| {
        [format!("{:?}", row.action).to_lowercase(), row.name.clone(), row.detail.clone()]
    })?;
    let (open, changes): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.needs_person);
    if plan.apply && !changes.is_empty() {
        fence.log(Line::new(Event::Changed, "maintain", changes.iter().take(20).map(|row| row.name.clone()).collect()));
    }
    plan.conclude(changes.len(), &format!("Made {}", counted(changes.len(), "change")))?;
    if !open.is_empty() {
        plan.say(&format!("{} left for you: see rotate, unused and duplicate.", counted(open.len(), "record")))?;
    }
    plan::report(&problems);
    Ok(0)
}

fn change_schedule(is_wanted: bool, plan: Plan) -> Result<()> {
    let places = Places::from_environment()?;
    let (steps, done) = match is_wanted {
        true => (schedule::add(&places)?, "It runs daily. `keyfence maintain --uninstall --apply` undoes that"),
        false => (schedule::remove(&places), "The schedule is removed"),
    };
    plan.take(&places, &steps)?;
    Ok(if steps.is_empty() { plan.say("There is no schedule.") } else { plan.conclude(steps.len(), done) }?)
}
