//! The files in which Claude Code keeps what passed through a session, and which sessions are running.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use vault::Places;
use walkdir::WalkDir;

use super::{client, event, setup};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Transcript,
    /// Every session's prompts, in one file.
    History,
    /// Saved output, pastes, logs and shell set-up.
    Output,
    /// A copy of an edited file, which a rewind restores.
    FileHistory,
    /// Commands that were "always allowed".
    Permissions,
}

/// The files and folders of the configuration folder, besides `projects`.
const IN_CONFIG: &[(&str, Kind)] = &[
    ("history.jsonl", Kind::History),
    ("file-history", Kind::FileHistory),
    ("paste-cache", Kind::Output),
    ("session-env", Kind::Output),
    ("shell-snapshots", Kind::Output),
    ("debug", Kind::Output),
    ("plans", Kind::Output),
    ("todos", Kind::Output),
    ("settings.json", Kind::Permissions),
    ("settings.local.json", Kind::Permissions),
];

pub struct Trace {
    pub path: PathBuf,
    pub kind: Kind,
    pub size: u64,
    pub modified: SystemTime,
    /// The folder that its session ran in.
    pub project: Option<PathBuf>,
}

impl Trace {
    pub fn is_json(&self) -> bool {
        self.kind != Kind::FileHistory && self.path.extension().is_some_and(|end| end == "json" || end == "jsonl")
    }

    /// Whether it lies in the folder that the client names after `project`.
    pub fn is_filed_under(&self, project: &Path) -> bool {
        let name = project.to_string_lossy().replace(|character: char| !character.is_ascii_alphanumeric(), "-");
        self.path.parent().is_some_and(|folder| folder.ends_with(name))
    }

    /// A session's own files are named after it, or lie below a folder that is.
    pub fn belongs_to(&self, session: &str) -> bool {
        self.path.ancestors().any(|part| part.file_stem().is_some_and(|stem| stem == session))
    }
}

#[derive(Default)]
pub struct Disk {
    pub traces: Vec<Trace>,
    /// The folders that could not be read.
    pub problems: Vec<String>,
}

impl Disk {
    pub fn list(places: &Places, projects: &BTreeSet<PathBuf>) -> Self {
        let (config, mut disk) = (client::config_folder(places), Self::default());
        for (folder, project) in transcript_folders(places) {
            let kind = |path: &Path| if is_transcript(path) { Kind::Transcript } else { Kind::Output };
            disk.add(WalkDir::new(folder).follow_links(true), project.as_deref(), kind);
        }
        for (name, kind) in IN_CONFIG {
            disk.add(WalkDir::new(config.join(name)), None, |_| *kind);
        }
        let sessions = temporary_folders().into_iter().flat_map(children).flat_map(children);
        let logs =
            [dirs::cache_dir(), Some(places.home.join(".cache"))].map(|cache| Some(cache?.join("claude-cli-nodejs")));
        for folder in sessions.map(|session| session.join("tasks")).chain(logs.into_iter().flatten()) {
            disk.add(WalkDir::new(folder), None, |_| Kind::Output);
        }
        for project in projects {
            disk.add(WalkDir::new(project.join(".claude/settings.local.json")), Some(project), |_| Kind::Permissions);
        }
        disk.traces.sort_by(|one, other| one.path.cmp(&other.path));
        disk.traces.dedup_by(|one, other| one.path == other.path);
        disk
    }

    fn add(&mut self, walk: WalkDir, project: Option<&Path>, kind: impl Fn(&Path) -> Kind) {
        let is_absent = |error: &std::io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        for entry in walk {
            // A link below the top leads to a file that is listed elsewhere, or is not the client's.
            let entry =
                entry.map(|entry| (entry.depth() == 0 || entry.file_type().is_file()).then(|| entry.into_path()));
            match entry {
                Ok(Some(path)) => {
                    self.traces.extend(path.metadata().ok().filter(fs::Metadata::is_file).map(|file| Trace {
                        kind: kind(&path),
                        path,
                        size: file.len(),
                        modified: file.modified().unwrap_or(SystemTime::UNIX_EPOCH),
                        project: project.map(Path::to_owned),
                    }))
                }
                Err(error) if !error.io_error().is_none_or(is_absent) => self.problems.push(error.to_string()),
                _ => {}
            }
        }
    }
}

fn is_transcript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}

fn children(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn temporary_folders() -> Vec<PathBuf> {
    #[cfg(unix)]
    let name = format!("claude-{}", rustix::process::getuid().as_raw());
    #[cfg(not(unix))]
    let name = "claude";
    let fixed = cfg!(target_os = "macos").then(|| "/tmp".into());
    let bases = env::var_os("CLAUDE_CODE_TMPDIR").map(PathBuf::from).into_iter().chain([env::temp_dir()]).chain(fixed);
    // In the sandbox, the temporary folder is the client's own.
    bases.map(|base| if base.ends_with(&name) { base } else { base.join(&name) }).collect()
}

/// Each folder of transcripts, and the folder that its sessions ran in. Its name cannot be read back, but a row can.
fn transcript_folders(places: &Places) -> BTreeMap<PathBuf, Option<PathBuf>> {
    let project_of = |transcript: PathBuf| {
        let mut start = Vec::new();
        File::open(transcript).ok()?.take(64 << 10).read_to_end(&mut start).ok()?;
        Some(PathBuf::from(event::salvage(&start, "cwd")?.replace(r"\\", r"\"))).filter(|path| path.is_absolute())
    };
    let project = |folder: &PathBuf| children(folder.clone()).filter(|path| is_transcript(path)).find_map(project_of);
    children(client::config_folder(places).join("projects")).map(|folder| (folder.clone(), project(&folder))).collect()
}

/// The file in which the client keeps its projects and their MCP servers.
pub fn state_file(places: &Places) -> PathBuf {
    env::var_os("CLAUDE_CONFIG_DIR").map_or_else(|| places.home.clone(), PathBuf::from).join(".claude.json")
}

/// The folders that the client has worked in, as far as they still exist.
pub fn projects(places: &Places) -> BTreeSet<PathBuf> {
    let state = setup::read_json(&state_file(places)).unwrap_or_default();
    let listed = state["projects"].as_object().into_iter().flat_map(|projects| projects.keys()).map(PathBuf::from);
    listed.chain(transcript_folders(places).into_values().flatten()).filter(|folder| folder.is_dir()).collect()
}

/// A client's note that it is running.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    pub session_id: String,
    pid: i32,
    #[serde(default)]
    started_at: u64,
    #[serde(default)]
    pid_domain: String,
}

impl Running {
    pub fn all(places: &Places) -> Vec<Self> {
        let notes = children(client::config_folder(places).join("sessions"));
        let notes = notes.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        notes.filter_map(|path| serde_json::from_slice(&fs::read(path).ok()?).ok()).filter(Self::may_be_alive).collect()
    }

    /// Shell snapshots and logs are not named after their session, so any that it could have made counts.
    pub fn may_use(&self, trace: &Trace) -> bool {
        let is_nameless = |folder: &Path| folder.ends_with("shell-snapshots") || folder.ends_with("claude-cli-nodejs");
        let start = SystemTime::UNIX_EPOCH + Duration::from_millis(self.started_at);
        trace.belongs_to(&self.session_id) || trace.modified >= start && trace.path.ancestors().any(is_nameless)
    }

    /// A client that was killed leaves its note. From a sandbox or a container, its process cannot be seen.
    fn may_be_alive(&self) -> bool {
        let is_ours = |namespace: PathBuf| self.pid_domain.ends_with(&*namespace.to_string_lossy());
        let can_see = self.pid_domain.is_empty() || fs::read_link("/proc/self/ns/pid").map_or(true, is_ours);
        !can_see || !has_ended(self.pid)
    }
}

#[cfg(unix)]
fn has_ended(pid: i32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(pid.max(0)).is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn has_ended(_: i32) -> bool {
    false
}
