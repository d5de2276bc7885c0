//! `keyfence tidy`: real names for the credentials of this project that have generic ones.

use super::listing::counted;
use super::plan::{self, Plan};
use crate::fence::Fence;
use crate::upkeep::discover;
use crate::upkeep::tidy::{self, Action, Tidied};

pub fn run(plan: Plan) -> anyhow::Result<u8> {
    let fence = Fence::for_command()?;
    let projects = [fence.project.clone()].into();
    let mut files = discover::env_files(&fence, &projects);
    files.retain(|file| discover::project_of(&fence, file) == fence.project || !file.starts_with(&fence.project));
    let Tidied { rows, backups, problems } = tidy::run(&fence, &projects, &files, plan.apply)?;
    plan.listing.print(&rows, "No credential here has a generic name.", ["NAME", "CHANGE", "IN"], |row| {
        let files: Vec<_> = row.files.iter().map(|file| fence.short(file)).collect();
        [row.name.clone(), row.describe(), if files.is_empty() { "the vault".into() } else { files.join(", ") }]
    })?;
    backups.iter().try_for_each(|backup| plan.say(&format!("Backup: {}", backup.display())))?;
    let changes = rows.iter().filter(|row| row.action != Action::Leave).count();
    if plan::report(&problems) {
        return Ok(2);
    }
    plan.conclude(changes, &format!("Named {}", counted(changes, "credential")))?;
    Ok(0)
}
