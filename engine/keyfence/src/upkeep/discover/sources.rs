//! Lists the files in which people keep credentials in the open.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish};
use vault::Places;
use walkdir::{DirEntry, WalkDir};

use crate::fence::sources::{is_env_file, is_own_folder};
use crate::host::{client, disk};

const DEPTH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Env,
    /// A shell's start-up file.
    Script,
    /// MCP servers, saved permissions and the variables of a settings file.
    Json,
    Text,
}

const IN_HOME: &[(Dialect, &[&str])] = &[
    (Dialect::Script, &[".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".kshrc"]),
    (Dialect::Script, &[".zshrc", ".zshenv", ".zprofile", ".zlogin", ".config/fish/config.fish"]),
    (Dialect::Script, &[".config/powershell/Microsoft.PowerShell_profile.ps1"]),
    (Dialect::Script, &["Documents/PowerShell/Microsoft.PowerShell_profile.ps1"]),
    (Dialect::Script, &["Documents/WindowsPowerShell/Microsoft.PowerShell_profile.ps1"]),
    (Dialect::Json, &[".claude.json", ".mcp.json", ".cursor/mcp.json", ".codeium/windsurf/mcp_config.json"]),
    (Dialect::Json, &[".gemini/settings.json", ".config/Claude/claude_desktop_config.json"]),
    (Dialect::Json, &["Library/Application Support/Claude/claude_desktop_config.json"]),
    (Dialect::Json, &["AppData/Roaming/Claude/claude_desktop_config.json"]),
    (Dialect::Text, &[".codex/config.toml"]),
];

/// The hidden folders of a project that are looked into.
const TOOL_FOLDERS: [&str; 5] = [".claude", ".cursor", ".vscode", ".devcontainer", ".docker"];
const IN_PROJECTS: [&str; 5] =
    [".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".cursor/mcp.json", ".vscode/mcp.json"];

pub type Files = BTreeMap<PathBuf, Dialect>;

/// The user's own files, which belong to no project.
pub fn in_home(places: &Places) -> Files {
    let listed =
        IN_HOME.iter().flat_map(|(dialect, names)| names.iter().map(|name| (places.home.join(name), *dialect)));
    let config = client::config_folder(places);
    let clients = [disk::state_file(places), config.join("settings.json"), config.join("settings.local.json")];
    listed.chain(clients.map(|path| (path, Dialect::Json))).filter(|(path, _)| path.is_file()).collect()
}

/// The files at or below the roots. Dependencies and build output are not entered.
pub fn below(roots: &[PathBuf]) -> Files {
    let spinner = ProgressBar::new_spinner().with_message("Looking for projects").with_finish(ProgressFinish::AndClear);
    let is_entered = |entry: &DirEntry| {
        let is_tools = || TOOL_FOLDERS.iter().any(|name| entry.file_name() == *name);
        let is_in_tools = || TOOL_FOLDERS.iter().any(|name| entry.path().parent().is_some_and(|up| up.ends_with(name)));
        !entry.file_type().is_dir() || entry.depth() == 0 || (is_own_folder(entry) || is_tools()) && !is_in_tools()
    };
    let entries =
        roots.iter().flat_map(|root| WalkDir::new(root).max_depth(DEPTH).into_iter().filter_entry(is_entered));
    let file = |entry: DirEntry| {
        let named = (entry.depth() == 0).then(|| outright(entry.path()));
        Some((dialect(entry.path()).or(named)?, entry.into_path())).filter(|(_, path)| path.is_file())
    };
    spinner.wrap_iter(entries.flatten()).filter_map(file).map(|(dialect, path)| (path, dialect)).collect()
}

fn dialect(path: &Path) -> Option<Dialect> {
    match path.extension().is_some_and(|extension| extension == "json") {
        true => IN_PROJECTS.iter().any(|name| path.ends_with(name)).then_some(Dialect::Json),
        false => is_env_file(path).then_some(Dialect::Env),
    }
}

/// A file that the user names is read whatever it is called.
fn outright(path: &Path) -> Dialect {
    if path.extension().is_some_and(|extension| extension == "json") { Dialect::Json } else { Dialect::Script }
}
