//! How Claude Code is set up for one project: its settings, and the plugins that are installed.

use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use vault::{Places, TextFile};

use super::client;

pub const PLUGIN: &str = "keyfence";

pub struct SettingsFile {
    pub path: PathBuf,
    pub is_managed: bool,
    pub json: Value,
}

pub struct Setup {
    /// A later file overrides an earlier one.
    pub files: Vec<SettingsFile>,
    /// Why each of the other files is left out.
    pub problems: Vec<String>,
}

impl Setup {
    pub fn read(places: &Places, project: &Path) -> Self {
        let own = client::settings_files_of(places, project).map(|path| (path, false));
        let managed = client::managed_settings_files(places).into_iter().map(|path| (path, true));
        let mut setup = Self { files: Vec::new(), problems: Vec::new() };
        for (path, is_managed) in own.into_iter().chain(managed) {
            match read_json(&path) {
                // In the home folder, the project's settings are the user's.
                Ok(_) if setup.files.iter().any(|file| file.path == path) => {}
                Ok(json) => setup.files.push(SettingsFile { path, is_managed, json }),
                Err(error) => setup.problems.push(format!("{error:#}")),
            }
        }
        setup
    }

    /// The value in effect at a JSON pointer, and the file that sets it.
    pub fn get(&self, pointer: &str) -> Option<(&Value, &SettingsFile)> {
        self.files.iter().rev().find_map(|file| Some((file.json.pointer(pointer)?, file)))
    }

    /// The file that turns a switch on, if it is on.
    pub fn switched_on(&self, pointer: &str) -> Option<&SettingsFile> {
        self.get(pointer).filter(|(value, _)| **value == true).map(|(_, file)| file)
    }

    /// Each plugin that the settings name: its id, whether it is on, and the file that decides.
    pub fn plugins(&self) -> Vec<(&str, bool, &SettingsFile)> {
        let mut plugins = std::collections::BTreeMap::new();
        for file in &self.files {
            let named = file.json["enabledPlugins"].as_object().into_iter().flatten();
            plugins.extend(named.map(|(id, state)| (id, (id.as_str(), *state != false, file))));
        }
        plugins.into_values().collect()
    }
}

/// One of the client's JSON files. One that is missing or blank is an empty object.
pub fn read_json(path: &Path) -> Result<Value> {
    // The sandbox mounts /dev/null where a settings file is missing, so that none can be made.
    if path.is_file() { parse_json(&TextFile::read(path)?) } else { Ok(json!({})) }
}

/// The client takes no comments and no trailing commas, so neither does this.
pub fn parse_json(file: &TextFile) -> Result<Value> {
    match file.text.trim() {
        "" => Ok(json!({})),
        _ => serde_json::from_str(&file.text).with_context(|| format!("{} is not valid JSON", file.path.display())),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Installation {
    /// `name@marketplace`
    #[serde(skip)]
    pub id: String,
    pub scope: String,
    pub project_path: Option<PathBuf>,
    pub install_path: PathBuf,
}

pub fn plugins_folder(places: &Places) -> PathBuf {
    client::config_folder(places).join("plugins")
}

pub fn installations(places: &Places) -> Vec<Installation> {
    let list = read_json(&plugins_folder(places).join("installed_plugins.json")).unwrap_or_default();
    let mut all = Vec::new();
    for (id, entries) in list["plugins"].as_object().into_iter().flatten() {
        let entries = entries.as_array().into_iter().flatten().flat_map(Installation::deserialize);
        all.extend(entries.map(|entry| Installation { id: id.clone(), ..entry }));
    }
    all
}

pub fn is_keyfence(id: &str) -> bool {
    id.split('@').next() == Some(PLUGIN)
}

/// The client's program: the one on PATH, or else the one that has started this session.
pub fn program(places: &Places) -> io::Result<PathBuf> {
    let usual = places.home.join(".local/bin/claude").with_extension(env::consts::EXE_EXTENSION);
    let others = env::var_os("CLAUDE_CODE_EXECPATH").map(PathBuf::from).into_iter().chain([usual]);
    let found = which::which("claude").into_iter().chain(others).find(|path| path.is_file());
    found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "`claude` is not on PATH"))
}
