//! Where Claude Code keeps things, and what it tells a plugin's programs.

use std::env;
use std::path::{Path, PathBuf};

use vault::Places;

use crate::fence::Fence;

/// The module sets this to the client's process id, so that a client which inherits it is not misled.
pub const MODULE_VARIABLE: &str = "KEYFENCE_MODULE";

pub fn has_module() -> bool {
    env::var_os(MODULE_VARIABLE).is_some_and(|flag| Some(flag) == env::var_os("CLAUDE_PID"))
}

pub fn config_folder(places: &Places) -> PathBuf {
    env::var_os("CLAUDE_CONFIG_DIR").map_or_else(|| places.home.join(".claude"), PathBuf::from)
}

/// The user's settings, then the project's shared and local ones.
pub fn settings_files(fence: &Fence) -> [PathBuf; 3] {
    settings_files_of(&fence.places, &fence.project)
}

pub fn settings_files_of(places: &Places, project: &Path) -> [PathBuf; 3] {
    let project = project.join(".claude");
    [config_folder(places).join("settings.json"), project.join("settings.json"), project.join("settings.local.json")]
}

/// The files in which an organisation sets its policy, as far as they exist.
pub fn managed_settings_files(places: &Places) -> Vec<PathBuf> {
    let folder = Path::new(if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode"
    } else if cfg!(windows) {
        r"C:\Program Files\ClaudeCode"
    } else {
        "/etc/claude-code"
    });
    let fragments = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let files = [folder.join("managed-settings.json"), config_folder(places).join("remote-settings.json")];
    files.into_iter().filter(|file| file.is_file()).chain(fragments.map(|entry| entry.path())).collect()
}

/// Windows starts the engine with no launcher, from the plugin's `scripts` folder.
pub fn plugin_root() -> Option<PathBuf> {
    let beside_launcher =
        || Some(env::current_exe().ok()?.parent().filter(|up| up.ends_with("scripts"))?.parent()?.into());
    env::var_os("KEYFENCE_PLUGIN_ROOT").map(PathBuf::from).or_else(beside_launcher)
}

/// The program that hooks start, or else this one.
pub fn launcher() -> std::io::Result<PathBuf> {
    plugin_root().map_or_else(env::current_exe, |root| Ok(root.join("scripts/keyfence")))
}

/// The first of the user's deny rules for `tool`, such as `Read(./.env)`, that fits `path`.
pub fn denying_rule(fence: &Fence, tool: &str, path: &Path) -> Option<String> {
    settings_files(fence).into_iter().chain(managed_settings_files(&fence.places)).find_map(|file| {
        let settings: serde_json::Value = serde_json::from_str(&vault::TextFile::read(&file).ok()?.text).ok()?;
        let folder = file.parent()?;
        let base = if folder == fence.project.join(".claude") { &fence.project } else { folder };
        let fits = |rule: &&str| match rule.trim().strip_prefix(tool) {
            Some("") => true,
            pattern => pattern
                .and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'))
                .is_some_and(|pattern| fits(fence, base, pattern, path)),
        };
        settings["permissions"]["deny"]
            .as_array()?
            .iter()
            .filter_map(|rule| rule.as_str())
            .find(fits)
            .map(str::to_owned)
    })
}

/// A rule's path is a gitignore pattern, whose first characters choose the folder that it starts from.
fn fits(fence: &Fence, base: &Path, pattern: &str, path: &Path) -> bool {
    let root = path.ancestors().last().unwrap_or(path);
    let (folders, pattern) = match [("//", root), ("~/", &fence.places.home), ("/", base)]
        .into_iter()
        .find(|(start, _)| pattern.starts_with(start))
    {
        Some((start, folder)) => ([folder; 2], &pattern[start.len() - 1..]),
        None => ([&*fence.project, &fence.cwd], pattern.strip_prefix("./").unwrap_or(pattern)),
    };
    folders.into_iter().filter(|folder| path.starts_with(folder)).any(|folder| {
        let mut builder = ignore::gitignore::GitignoreBuilder::new(folder);
        let rules = builder.add_line(None, pattern).and_then(|builder| builder.build());
        rules.is_ok_and(|rules| rules.matched_path_or_any_parents(path, false).is_ignore())
    })
}
