//! The lines that a commit or a push would add, as the git program tells them. The user's repository is not changed.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use policy::GitChange;
use tempfile::TempDir;

/// Past this much, the check would outlast the hook.
const MOST_BYTES: u64 = 512 << 20;
/// Starts the line that names a commit, which no line of a patch can be taken for.
const COMMIT: &str = "commit:";
const PATCH: &[&str] = &[
    "--patch",
    "--unified=0",
    "--text",
    "--find-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--diff-filter=d",
];

/// What one commit does to one file. A commit's message is one too, with no path.
#[derive(Default)]
pub struct Patch {
    pub commit: String,
    /// From the top of the working tree.
    pub path: String,
    pub is_new: bool,
    pub added: String,
    pub removed: String,
}

/// git, with a private folder for whatever it must write.
pub struct Git<'p> {
    folder: &'p Path,
    scratch: TempDir,
    environment: Vec<(&'static str, PathBuf)>,
}

impl<'p> Git<'p> {
    fn new(folder: &'p Path) -> Result<Self> {
        Ok(Self { folder, scratch: TempDir::new()?, environment: Vec::new() })
    }

    /// Sees `folder` as the working tree of a new, empty repository.
    pub fn fresh(folder: &'p Path) -> Result<Self> {
        let mut git = Self::new(folder)?;
        git.environment = vec![("GIT_DIR", git.scratch.path().join("git")), ("GIT_WORK_TREE", folder.to_owned())];
        git.run(&["init", "--quiet", "--template="])?;
        Ok(git)
    }

    /// Works on a copy of the index, and keeps new objects out of the repository.
    fn on_copy(folder: &'p Path) -> Result<Self> {
        let mut git = Self::new(folder)?;
        let paths = git.run(&["rev-parse", "--git-path", "index", "--git-path", "objects"])?;
        let (index, objects) = paths.trim_end().split_once('\n').context("git named no index")?;
        let (index, copy) = (folder.join(index), git.scratch.path().join("index"));
        if index.exists() {
            // git looks again at files that are as new as the index, so the copy keeps its time.
            fs::copy(&index, &copy)?;
            fs::File::options().write(true).open(&copy)?.set_modified(index.metadata()?.modified()?)?;
        }
        let own_objects = git.scratch.path().join("objects");
        fs::create_dir_all(own_objects.join("info"))?;
        fs::write(own_objects.join("info/alternates"), folder.join(objects).to_string_lossy().as_bytes())?;
        git.environment = vec![("GIT_INDEX_FILE", copy), ("GIT_OBJECT_DIRECTORY", own_objects)];
        Ok(git)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        // The call has not been allowed yet, so the repository's hooks and monitor must not run.
        for setting in [
            "core.fsmonitor=false",
            "core.hooksPath=/dev/null",
            "core.splitIndex=false",
            "core.quotePath=false",
            "core.safecrlf=false",
        ] {
            git.args(["-c", setting]);
        }
        git.args(args).current_dir(self.folder).envs(self.environment.iter().cloned()).stdin(Stdio::null());
        git
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        let output = self.command(args).output().context("git cannot be run")?;
        ensure!(
            output.status.success(),
            "git says \"{}\"",
            String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default()
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn add(&self, arguments: &[String]) {
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        let (options, paths) =
            arguments.split_at(arguments.iter().position(|argument| *argument == "--").map_or(0, |at| at + 1));
        // One path that an earlier step has yet to make would fail them all.
        if self.run(&[&["add"], &arguments[..]].concat()).is_err() && paths.len() > 1 {
            paths.chunks(1).for_each(|path| _ = self.run(&[&["add"], options, path].concat()));
        }
    }

    fn patches(&self, args: &[&str], look: &mut dyn FnMut(&Patch)) -> Result<()> {
        let mut git =
            self.command(args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().context("git cannot be run")?;
        let mut output = BufReader::new(io::Read::take(git.stdout.take().context("git has no output")?, MOST_BYTES));
        let read = read_patches(&mut output, look);
        let is_whole = output.into_inner().limit() > 0;
        let status = git.wait()?;
        read?;
        ensure!(is_whole, "it is over {} MiB", MOST_BYTES >> 20);
        ensure!(status.success(), "git cannot list the changes");
        Ok(())
    }
}

/// Calls `look` with each file's part of `change`.
pub fn each_patch(folder: &Path, change: &GitChange, look: &mut dyn FnMut(&Patch)) -> Result<()> {
    // A folder or a repository that is not there yet is made by an earlier step of the same command.
    if !folder.is_dir() {
        return Ok(());
    }
    let is_repository = vault::git::root(folder).is_some();
    match change {
        GitChange::Commit { adds } => {
            let git = match (is_repository, adds.is_empty()) {
                (true, true) => Git::new(folder)?,
                (true, false) => Git::on_copy(folder)?,
                (false, _) => Git::fresh(folder)?,
            };
            adds.iter().for_each(|arguments| git.add(arguments));
            git.patches(&[&["diff", "--cached"], PATCH].concat(), look)
        }
        GitChange::Push { .. } if !is_repository => Ok(()),
        GitChange::Push { revisions } => {
            let git = Git::new(folder)?;
            // A branch that is not there yet starts from where the user is now.
            let exists = |revision: &str| {
                revision.starts_with("--") || git.run(&["rev-parse", "--verify", "--quiet", revision]).is_ok()
            };
            let revisions = revisions
                .iter()
                .map(|revision| if revision == "HEAD" || exists(revision) { revision.as_str() } else { "HEAD" });
            let format = format!("--format={COMMIT}%h%n%w(0,1,1)%B");
            let log =
                ["log", "--ignore-missing", "--no-show-signature", &format].into_iter().chain(PATCH.iter().copied());
            git.patches(&log.chain(revisions).chain(["--not", "--remotes", "--"]).collect::<Vec<_>>(), look)
        }
    }
}

fn read_patches(output: &mut impl BufRead, look: &mut dyn FnMut(&Patch)) -> io::Result<()> {
    let (mut patch, mut in_header) = (Patch::default(), false);
    for line in output.split(b'\n') {
        // Without its zero bytes, UTF-16 reads as its ASCII does.
        let mut line = line?;
        line.retain(|byte| *byte != 0);
        let line = String::from_utf8_lossy(&line);
        if line.starts_with(COMMIT) || line.starts_with("diff --git ") {
            look(&patch);
            let commit = line.strip_prefix(COMMIT).map_or(patch.commit, str::to_owned);
            in_header = line.starts_with("diff");
            patch = Patch { commit, ..Patch::default() };
        } else if in_header {
            patch.is_new |= line.starts_with("new file");
            in_header = !line.starts_with("@@");
            if let Some(path) = line.strip_prefix("+++ ") {
                path.trim_matches(['"', '\t']).trim_start_matches("b/").clone_into(&mut patch.path);
            }
        } else if let Some(text) = line.strip_prefix(['+', ' ']) {
            patch.added.extend([text, "\n"]);
        } else if let Some(text) = line.strip_prefix('-') {
            patch.removed.extend([text, "\n"]);
        }
    }
    look(&patch);
    Ok(())
}
