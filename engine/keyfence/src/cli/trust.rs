//! `keyfence trust`: lets a project's file loosen settings, for as long as its content stays the same.

use vault::TextFile;

use super::listing::printable;
use super::person::require_terminal;
use crate::fence::{Caller, settings};

pub fn run() -> anyhow::Result<u8> {
    require_terminal("trust")?;
    let Caller { places, project, cwd, .. } = Caller::command()?;
    // A session's project is the folder that it starts in, which may lie below the repository's top.
    let folder = if cwd.join(settings::PROJECT_FILE).exists() { cwd } else { project };
    let file = TextFile::read(&folder.join(settings::PROJECT_FILE))?;
    settings::trust(&places, &file)?;
    let source = file.path.display().to_string();
    println!("Trusted {source}, until it changes. It sets:");
    for setting in settings::load(&places, &folder).settings().iter().filter(|setting| setting.source == source) {
        println!("  {} = {}", setting.key, printable(&setting.value.to_string()));
    }
    Ok(0)
}
