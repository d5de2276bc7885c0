//! What a project does with names: which are taken, and which its code uses.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use detect::Secret;
use vault::{EnvFile, Names, Record, TextFile, git};

use crate::fence::sources::is_env_file;
use crate::sweep;

/// A session can run in a folder as wide as the home folder.
const MOST_UNTRACKED: usize = 20_000;

pub struct Usage {
    /// Each name in the project's env files and records, with its value.
    values: Vec<(String, Secret)>,
    /// The first file that uses each of the names that were asked about.
    pub users: HashMap<String, PathBuf>,
}

impl Usage {
    pub fn of(project: &Path, env_files: &[&PathBuf], records: &[Record], is_asked: impl Fn(&str) -> bool) -> Self {
        let lines = env_files.iter().flat_map(|path| EnvFile::read(path)).flat_map(|env| env.assignments());
        let mut values: Vec<_> = lines.map(|line| (line.name, line.value)).collect();
        for field in records.iter().flat_map(|record| &record.fields) {
            let names = field.names.iter().filter(|name| name.holds_in(project));
            values.extend(names.filter_map(|name| Some((name.name.clone(), field.current()?.clone()))));
        }
        values.retain(|(_, value)| !value.expose().is_empty());

        let asked: BTreeSet<_> = values.iter().map(|(name, _)| name).filter(|name| is_asked(name)).collect();
        let tracked = git::root(project).map(git::tracked).unwrap_or_default();
        // A file that is not tracked yet may be tomorrow.
        let others = sweep::walk::files(project)
            .take(MOST_UNTRACKED)
            .flatten()
            .chain(env_files.iter().map(|path| (*path).clone()));
        let mut users = HashMap::new();
        for path in BTreeSet::from_iter(tracked.into_iter().chain(others)) {
            let Ok(file) = TextFile::read(&path) else { continue };
            for name in asked.iter().filter(|name| uses(&file.text, name, is_env_file(&path))) {
                users.entry((*name).clone()).or_insert_with(|| path.clone());
            }
        }
        Self { values, users }
    }

    pub fn names_of<'u>(&'u self, value: &'u Secret) -> impl Iterator<Item = &'u String> {
        self.values.iter().filter(move |(_, own)| own == value).map(|(name, _)| name)
    }

    /// `wanted`, numbered if it stands for another value here or in the environment.
    pub fn give(&mut self, wanted: &str, value: &Secret) -> String {
        let is_taken = |name: &str| {
            std::env::var(name).is_ok_and(|own| own != value.expose())
                || self.values.iter().any(|(own, other)| own == name && other != value)
        };
        let name = Names::default().give(wanted, is_taken);
        self.values.push((name.clone(), value.clone()));
        name
    }
}

/// An env file uses a name only where it expands it.
fn uses(text: &str, name: &str, is_env_file: bool) -> bool {
    let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
    memchr::memmem::find_iter(text.as_bytes(), name).any(|at| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let is_expanded = before.ends_with('$') || before.ends_with("${");
        !before.ends_with(is_name) && !after.starts_with(is_name) && (is_expanded || !is_env_file)
    })
}
