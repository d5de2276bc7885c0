//! Registers the plugin with Claude Code, and removes it again. The vault is never touched.

mod command;
pub mod schedule;
mod step;

use std::path::Path;

use anyhow::{Context, Result};
use vault::Places;

use crate::host::client;
use crate::host::setup::{self, PLUGIN};
pub use command::follow_update;
use step::Call;
pub use step::Step;

fn client_program(places: &Places) -> Result<std::path::PathBuf> {
    setup::program(places).context("plugins are registered through Claude Code")
}

pub fn install(places: &Places, project: &Path, scope: &str) -> Result<Vec<Step>> {
    let root = client::plugin_root().context("run `scripts/keyfence install` from the plugin's folder")?;
    let (claude, launcher, mut steps) = (client_program(places)?, client::launcher()?, Vec::new());
    let call = |arguments: &[&str]| Call { folder: Some(project.into()), ..Call::new(&claude, arguments) };
    // A copy that the client has fetched keeps its own marketplace, from which it is updated.
    let fetched = setup::installations(places).into_iter().find(|one| setup::is_keyfence(&one.id));
    let id = fetched.filter(|_| command::is_cached(places, &launcher)).map(|one| one.id).unwrap_or_else(|| {
        steps.push(Step::Run(call(&["plugin", "marketplace", "add", &root.to_string_lossy()])));
        format!("{PLUGIN}@{PLUGIN}")
    });
    steps.push(Step::Run(call(&["plugin", "install", &id, "--scope", scope])));
    steps.extend(command::add(places, &launcher)?);
    Ok(steps)
}

/// With a scope, only that registration goes, unless it is the last.
pub fn uninstall(places: &Places, project: &Path, scope: Option<&str>) -> Result<Vec<Step>> {
    let installed = setup::installations(places).into_iter().filter(|one| setup::is_keyfence(&one.id));
    let is_meant = |one: &setup::Installation| {
        scope.is_none_or(|scope| one.scope == scope && one.project_path.as_ref().is_none_or(|own| own == project))
    };
    let (going, staying): (Vec<_>, Vec<_>) = installed.partition(is_meant);
    let mut steps = Vec::new();
    for one in going.into_iter().filter(|one| one.project_path.as_ref().is_none_or(|project| project.is_dir())) {
        let call = Call::new(&client_program(places)?, &["plugin", "uninstall", &one.id, "--scope", &one.scope]);
        steps.push(Step::Run(Call { folder: one.project_path, ..call }));
    }
    if staying.is_empty() {
        let marketplaces = setup::read_json(&setup::plugins_folder(places).join("known_marketplaces.json"));
        if marketplaces.is_ok_and(|known| known.get(PLUGIN).is_some()) {
            steps.push(Step::Run(Call::new(&client_program(places)?, &["plugin", "marketplace", "remove", PLUGIN])));
        }
        steps.extend(schedule::remove(places).into_iter().chain(command::remove(places)));
    }
    Ok(steps)
}
