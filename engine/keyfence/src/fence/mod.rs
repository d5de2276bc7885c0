//! The one path that every event takes, whichever adapter or command it came from.
//!
//! A [`Fence`] is keyfence as one project sees it: its settings, its rules and the values that it knows. Each module
//! here adds one of its jobs.

mod allow;
mod classified;
mod filing;
mod lend;
mod mask;
mod plain_copy;
mod prompt;
mod remember;
pub mod settings;
pub mod sources;
mod spot;
mod write_back;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use detect::{Detector, Secret};
use policy::Config;
use vault::log::{self, Line};
use vault::{Effort, Entry, Known, Places, Session, Store};

pub use allow::allow_value;
pub use filing::{alias_in, record_for};
pub use mask::Masker;
pub use remember::{Piece, Provenance};
pub use spot::{KEY_LINE, Spot, What, join_overlaps, known_hits};
pub use write_back::filled;

/// Tells the agent's shell which project its session belongs to, wherever it has gone since.
pub const PROJECT_VARIABLE: &str = "KEYFENCE_PROJECT_DIR";

/// The client makes this up for each session's own socket. It is none of the user's, and would give each session a view.
const SESSION_TOKEN_VARIABLE: &str = "CLAUDE_CODE_MESSAGING_TOKEN";

pub struct Fence {
    pub places: Places,
    pub project: PathBuf,
    pub cwd: PathBuf,
    pub config: Config,
    /// What the user should hear of: mistakes in their configuration, and things that failed.
    pub problems: Vec<String>,
    pub detector: Detector,
    pub known: Known,
    session: String,
    /// A hook must not keep the session waiting on the keyring.
    is_hurried: bool,
}

/// Whom a fence is opened for.
pub struct Caller {
    pub places: Places,
    pub project: PathBuf,
    pub cwd: PathBuf,
    pub session: String,
    pub environment: Vec<(String, String)>,
    pub is_hurried: bool,
}

impl Caller {
    /// A command that a person or an agent runs.
    pub fn command() -> Result<Self> {
        let session = env::var("CLAUDE_CODE_SESSION_ID").unwrap_or_default();
        Ok(Self { is_hurried: false, ..Self::hook(&env::current_dir()?, &session)? })
    }

    pub fn hook(cwd: &Path, session: &str) -> Result<Self> {
        let named = ["CLAUDE_PROJECT_DIR", PROJECT_VARIABLE].into_iter().find_map(env::var_os).map(PathBuf::from);
        let project = named.unwrap_or_else(|| vault::git::root(cwd).unwrap_or(cwd).into());
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let variables = env::vars_os().filter(|(name, _)| name != SESSION_TOKEN_VARIABLE);
        let environment = variables.map(|(name, value)| (text(name), text(value))).collect();
        let places = Places::from_environment()?;
        Ok(Self { places, project, cwd: cwd.into(), session: session.into(), environment, is_hurried: true })
    }
}

impl Fence {
    pub fn open(caller: Caller, effort: Effort) -> Result<Self> {
        let Caller { places, project, cwd, session, environment, is_hurried } = caller;
        let layers = settings::load(&places, &project);
        let (detector, bad_rules) = crate::rules::load(&places);
        let (config, problems) = (layers.config, [layers.problems, bad_rules].concat());
        let sources = sources::of(&places, &config, &project, &cwd, environment);
        let search = || sources::env_files_below(&project);
        let known = Known::open(&store(&places, is_hurried), &detector, sources, effort, search)?;
        Ok(Self { places, project, cwd, config, problems, detector, known, session, is_hurried })
    }

    pub fn for_command() -> Result<Self> {
        Self::open(Caller::command()?, Effort::Retry)
    }

    /// Takes in what has changed since, and watches one more env file from now on.
    pub fn refresh(&mut self, env_file: Option<&Path>) -> Result<()> {
        let mut sources = self.known.sources.clone();
        sources.env_files = sources::project_env_files(&self.places, &self.config, &self.project);
        sources.further_env_files.extend(env_file.map(Path::to_owned));
        self.known = Known::open(&self.store(), &self.detector, sources, Effort::Ordinary, Vec::new)?;
        Ok(())
    }

    pub fn store(&self) -> Store<'_> {
        store(&self.places, self.is_hurried)
    }

    pub fn session(&self) -> Session<'_> {
        Session::new(&self.places, &self.session)
    }

    pub fn value_of(&self, entry: &Entry) -> Result<Option<Secret>> {
        Ok(self.known.value(entry, &self.store(), &self.detector)?)
    }

    /// A log that cannot be written stops nothing.
    pub fn log(&self, line: Line) {
        _ = log::append(&self.places, &Line { session: self.session.clone(), ..line });
    }

    /// Leaves word for the agent, which it gets with its next tool result.
    pub fn tell_agent_later(&self, note: String) {
        _ = self.session().update(INBOX, |notes: &mut Vec<String>| notes.push(note));
    }

    pub fn take_notes_for_agent(&self) -> Vec<String> {
        [self.session().take(INBOX), self.take_news_of_names()].concat()
    }

    /// The names that have changed hands, as far as this session's agent has not been told.
    pub fn take_news_of_names(&self) -> Vec<String> {
        let moved = self.known.moved_names().iter().map(|(name, now)| {
            format!("keyfence: ⟨{name}⟩ now stands for another value. The one that it stood for is ⟨{now}⟩.")
        });
        moved.filter(|note| self.session().is_first(note)).collect()
    }

    /// What is not working, as far as this session's user has not been told.
    pub fn news_for_user(&self) -> Vec<String> {
        let vault = self.known.vault_trouble().map(|trouble| {
            format!(
                "{trouble}. Until then, values that are only in the vault cannot be used and may not be masked. \
                 Provider formats, env files and the environment are protected, and new captures are kept."
            )
        });
        let problems = self.problems.iter().cloned().chain(vault);
        problems.filter(|problem| self.session().is_first(problem)).collect()
    }

    /// The file that a tool or a prompt means by `path`.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.cwd.join(self.places.expand(Path::new(path)))
    }

    /// `path` as a person would write it: from the project, or from the home folder.
    pub fn short(&self, path: &Path) -> String {
        let from_home = |_| path.strip_prefix(&self.places.home).map_or(path.into(), |rest| Path::new("~").join(rest));
        path.strip_prefix(&self.project).map_or_else(from_home, PathBuf::from).display().to_string()
    }
}

const INBOX: &str = "inbox";

fn store(places: &Places, is_hurried: bool) -> Store<'_> {
    if is_hurried { Store::for_hook(places) } else { Store::new(places) }
}
