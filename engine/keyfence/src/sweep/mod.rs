//! Looks through files in parallel, and reports what was found in them as text, JSON or SARIF.

mod report;
mod sarif;
pub mod staged;
pub mod walk;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use policy::Config;

pub use report::{Format, Level, Outcome, Place, Row};

use crate::streaming;

/// Each holds a few megabytes, and more would only wait for the disk.
const MAX_THREADS: usize = 12;

/// Runs `look` on each file at or below `paths`, where `-` is the standard input. UTF-16 reaches it as UTF-8.
///
/// A folder's ignore files are honoured. A file that is named outright is read whatever they say.
pub fn each_file(
    paths: &[PathBuf],
    is_wanted: impl Fn(&Path) -> bool + Sync,
    look: impl Fn(&Path, &mut dyn Read) -> io::Result<Vec<Row>> + Sync,
) -> Outcome {
    let progress = ProgressBar::new_spinner();
    if let Ok(style) = ProgressStyle::with_template("{spinner} {human_pos} files, {elapsed}") {
        progress.set_style(style);
    }
    let read = |path: &Path| match path.to_str() {
        Some("-") => look(path, &mut streaming::decoded(io::stdin())),
        _ => look(path, &mut streaming::decoded(File::open(path)?)),
    };
    let (queue, outcome) =
        (Mutex::new(paths.iter().flat_map(|path| walk::files(path))), Mutex::new(Outcome::default()));
    let work = || {
        while let Some(next) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            let result = match next {
                Ok(path) if !is_wanted(&path) => continue,
                Ok(path) => read(&path).map_err(|error| format!("{}: {error}", path.display())),
                Err(error) => Err(error.to_string()),
            };
            if let Ok(mut outcome) = outcome.lock() {
                outcome.add(result);
            }
            progress.inc(1);
        }
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) {
            scope.spawn(work);
        }
        work();
    });
    progress.finish_and_clear();
    outcome.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// Whether `allowlist.paths` covers an absolute path.
pub fn is_allowed(config: &Config, project: &Path, path: &Path) -> bool {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    advice::quiet::allows_path(config, &plain.strip_prefix(project).unwrap_or(&plain).to_string_lossy())
}
