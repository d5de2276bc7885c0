//! Puts the `keyfence` command on the user's PATH.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use vault::{Places, TextFile};

use super::Step;
use crate::host::{client, setup};

const POSIX_LINE: &str =
    r#"case ":$PATH:" in *":$HOME/.local/bin:"*) ;; *) export PATH="$PATH:$HOME/.local/bin" ;; esac # keyfence"#;
const FISH_LINE: &str = "fish_add_path --path --append ~/.local/bin # keyfence";
const FISH_FILE: &str = ".config/fish/config.fish";
/// Bash reads only the first of these that exists.
const BASH_LOGIN_FILES: [&str; 3] = [".bash_profile", ".bash_login", ".profile"];

pub fn link(places: &Places) -> PathBuf {
    match places.data.parent().filter(|_| cfg!(windows)) {
        // Windows puts this folder on every user's PATH.
        Some(local) => local.join(r"Microsoft\WindowsApps\keyfence.cmd"),
        None => places.home.join(".local/bin/keyfence"),
    }
}

/// Where the link leads, if keyfence has made it.
fn target(link: &Path) -> Option<PathBuf> {
    let in_batch_file =
        || Some(fs::read_to_string(link).ok()?.strip_prefix("@\"")?.split('"').next()?.replace("%%", "%").into());
    let target: PathBuf = if cfg!(windows) { in_batch_file()? } else { fs::read_link(link).ok()? };
    Some(target.with_extension("")).filter(|target| target.ends_with("scripts/keyfence"))
}

/// Whether the plugin runs from a folder that the client replaces at each update.
pub fn is_cached(places: &Places, launcher: &Path) -> bool {
    launcher.starts_with(setup::plugins_folder(places))
}

pub fn link_steps(places: &Places, launcher: &Path) -> Result<Option<Step>> {
    let (link, present) = (link(places), target(&link(places)));
    ensure!(
        present.is_some() || link.symlink_metadata().is_err(),
        "{} is not keyfence's. Move it aside",
        link.display()
    );
    Ok((present.as_deref() != Some(launcher)).then(|| Step::Link(link, launcher.into())))
}

pub fn add(places: &Places, launcher: &Path) -> Result<Vec<Step>> {
    let mut steps = Vec::from_iter(link_steps(places, launcher)?);
    let path = env::var_os("PATH").unwrap_or_default();
    if cfg!(unix) && !env::split_paths(&path).any(|folder| Some(&*folder) == link(places).parent()) {
        let login = BASH_LOGIN_FILES.into_iter().find(|name| places.home.join(name).exists()).unwrap_or(".profile");
        let shell = PathBuf::from(env::var_os("SHELL").unwrap_or_default());
        let names: &[&str] = match shell.file_name().and_then(|name| name.to_str()) {
            Some("zsh") => &[".zshrc"],
            Some("fish") => &[FISH_FILE],
            Some("bash") => &[".bashrc", login],
            _ => &[login],
        };
        let lacking = names.iter().map(|name| start_up(places, name)).filter(|(file, line)| !has_line(file, line));
        steps.extend(lacking.map(|(file, line)| Step::AddLine(file, line)));
    }
    Ok(steps)
}

pub fn remove(places: &Places) -> Vec<Step> {
    let files = [".zshrc", ".bashrc", FISH_FILE].into_iter().chain(BASH_LOGIN_FILES).map(|name| start_up(places, name));
    let lines = files.filter(|(file, line)| has_line(file, line)).map(|(file, line)| Step::RemoveLine(file, line));
    lines.chain(target(&link(places)).map(|_| Step::Remove(link(places)))).collect()
}

/// Keeps the link working after the client has updated the plugin.
pub fn follow_update(places: &Places) {
    if let (Some(old), Ok(new)) = (target(&link(places)), client::launcher())
        && old != new
        && [&old, &new].iter().all(|launcher| is_cached(places, launcher))
    {
        _ = Step::Link(link(places), new).take(places);
    }
}

fn start_up(places: &Places, name: &str) -> (PathBuf, String) {
    let folder = env::var_os("ZDOTDIR").filter(|_| name == ".zshrc").map_or_else(|| places.home.clone(), PathBuf::from);
    (folder.join(name), if name == FISH_FILE { FISH_LINE } else { POSIX_LINE }.into())
}

fn has_line(file: &Path, line: &str) -> bool {
    TextFile::read(file).is_ok_and(|file| file.text.lines().any(|own| own.trim_end() == line))
}
