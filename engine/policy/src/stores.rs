//! The files that hold credentials, from config/credential-paths.toml.

use std::path::Path;

use shell::pattern;

use crate::paths::folded;

/// One kind of credential file.
#[derive(Debug, PartialEq, Eq)]
pub struct Store {
    /// What it is, for a message: "an env file".
    pub what: &'static str,
    /// Patterns in lower case, each fitting the end of a path. `~/` marks one that lives in a home folder.
    pub paths: &'static [&'static str],
    /// Patterns that are no such file, though they fit `paths`.
    pub except: &'static [&'static str],
    /// Files of this name are often harmless, so their content decides.
    pub doubtful: bool,
    /// It holds `NAME=value` lines that `keyfence env` can show and change.
    pub env: bool,
    /// A way to work without reading it.
    pub instead: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/stores.rs"));

/// Every kind of credential file.
pub fn all() -> &'static [Store] {
    STORES
}

/// The plain files, relative to the home folder, whose values are known from the start.
pub fn home_files() -> &'static [&'static str] {
    HOME_FILES
}

/// The kind of credential file that `path` names, by its spelling alone. A template is none.
pub fn find(path: &Path) -> Option<&'static Store> {
    let path = folded(path);
    let fits = |patterns: &[&str]| patterns.iter().any(|pattern| ends_with(&path, pattern));
    let store = STORES.iter().find(|store| fits(store.paths) && !fits(store.except))?;
    (!names_template(&path)).then_some(store)
}

/// Whether `path` names an env file. Every hook asks this of the project's files, so the env patterns are tried first.
pub fn is_env_file(path: &Path) -> bool {
    let folded = folded(path);
    let mut patterns = STORES.iter().filter(|store| store.env).flat_map(|store| store.paths);
    patterns.any(|pattern| ends_with(&folded, pattern)) && find(path).is_some_and(|store| store.env)
}

/// Whether `path` names an example to copy from, such as `.env.example`. It may be read, and is no place for a secret.
pub fn is_template(path: &Path) -> bool {
    names_template(&folded(path))
}

fn names_template(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word))
}

/// Whether the last components of `path` fit `pattern`. Any home folder counts, a server's too.
fn ends_with(path: &str, pattern: &str) -> bool {
    let mut components = path.rsplit('/');
    let mut wanted = pattern.strip_prefix("~/").unwrap_or(pattern).rsplit('/');
    wanted.all(|want| components.next().is_some_and(|component| pattern::matches(want, component)))
}
