//! What the next commit would change, read from git's index and not from the working tree.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, ensure};

use crate::streaming;

const SUBMODULE_MODE: &str = "160000";

/// A file that is added or changed.
pub struct Change {
    /// From the top of the working tree.
    pub path: PathBuf,
    /// The id of its content in the last commit, under this name or the one that it had.
    pub before: Option<String>,
    pub after: String,
}

/// The staged changes at or below `paths`, or all of them.
pub fn changes(paths: &[PathBuf]) -> anyhow::Result<Vec<Change>> {
    let inside = git().args(["rev-parse", "--git-dir"]).output().context("cannot run git")?;
    ensure!(inside.status.success(), "git: {}", String::from_utf8_lossy(&inside.stderr).trim());
    let options = ["--cached", "--raw", "-z", "--no-abbrev", "--no-relative", "--find-renames", "--diff-filter=AMRT"];
    let listing = git().arg("--literal-pathspecs").arg("diff").args(options).arg("--").args(paths).output()?;
    ensure!(listing.status.success(), "git: {}", String::from_utf8_lossy(&listing.stderr).trim());
    let listing = String::from_utf8_lossy(&listing.stdout);
    let (mut fields, mut changes) = (listing.split('\0'), Vec::new());
    while let Some([old_mode, mode, before, after, status]) = fields.next().and_then(words) {
        let path = fields.nth(usize::from(status.starts_with('R'))).context("git listed a change without a path")?;
        if mode != SUBMODULE_MODE {
            let before = (status != "A" && !old_mode.ends_with(SUBMODULE_MODE)).then(|| before.into());
            changes.push(Change { path: path.into(), before, after: after.into() });
        }
    }
    Ok(changes)
}

fn git() -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false"]);
    git
}

fn words<const N: usize>(line: &str) -> Option<[&str; N]> {
    line.split_ascii_whitespace().collect::<Vec<_>>().try_into().ok()
}

/// One git process that serves the content of any number of files.
pub struct Blobs {
    git: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn open() -> anyhow::Result<Self> {
        let mut git = git().args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, answers) = git.stdin.take().zip(git.stdout.take()).context("git has no pipes")?;
        Ok(Self { git, requests, answers: BufReader::new(answers) })
    }

    /// Runs `look` on the content with this id. UTF-16 reaches it as UTF-8.
    pub fn read<T>(&mut self, id: &str, look: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> io::Result<T> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = words(&header).and_then(|[_, _, size]| size.parse().ok());
        let mut content = (&mut self.answers).take(size.ok_or_else(|| io::Error::other("git does not have it"))?);
        let result = look(&mut streaming::decoded(&mut content));
        io::copy(&mut content, &mut io::sink())?;
        self.answers.skip_until(b'\n')?;
        result
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        _ = self.git.kill().and_then(|()| self.git.wait());
    }
}
