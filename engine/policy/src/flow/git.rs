//! git: what a commit, a tag or a push would carry, and what its viewers would print.

use std::path::{Path, PathBuf};

use super::Flow;
use super::invoke::Call;
use crate::mark::{Data, Mark};
use crate::programs::Role;
use crate::{GitChange, GitStatus, Leak, Verdict, paths};

/// What the command has done to the index so far. The real index does not show it yet.
#[derive(Default)]
pub(super) struct Staging {
    /// The arguments of each `git add`, with the folder that it ran in.
    adds: Vec<(PathBuf, Vec<String>)>,
    unstaged: Vec<PathBuf>,
}

const MOVE_IT: &str = "Move the value to an env file that git ignores and read it by name, \
    or unstage the file with `git restore --staged FILE`.";

impl Flow<'_, '_> {
    pub(super) fn git(&mut self, call: &Call) -> Data {
        let command = call.program.command_words.first().map_or("", |at| call.words[*at].text.as_str());
        if matches!(command, "show" | "diff" | "log" | "blame" | "annotate" | "cat-file" | "grep") {
            return self.git_view(call, command);
        }
        if command == "ls-files" {
            let is_ignored_too = call.args.has("-i --ignored") || !call.args.has("--exclude-standard");
            let files = self.guard.files_of_note(&self.frame.folder, !is_ignored_too);
            return Data {
                exact: false,
                ..Data::exact(files.iter().map(|file| format!("{}\n", file.display())).collect::<String>() + "$file")
            };
        }
        if command == "stash" && call.args.operands().next().is_some_and(|word| word.text == "show") {
            let files: Vec<_> =
                call.args.operands().filter(|_| call.args.has("-p --patch")).map(|file| self.read(file)).collect();
            return Data::joined(&files, "");
        }
        if matches!(command, "commit" | "tag" | "notes" | "merge" | "stash") {
            let mut message = Data::joined(call.args.with(Role::Text), "\n");
            call.args.with(Role::Read).for_each(|file| message.append(&self.read(file)));
            self.guard.post(message, "exit-commit", &format!("into git's history with `git {command}`"));
        }
        match command {
            _ if self.frame.remote || call.args.has("--dry-run") => {}
            "add" | "stage" | "update-index" if !call.args.has("-n") => self.git_add(call),
            "rm" | "reset" | "restore" => self.git_unstage(call, command),
            "commit" => self.git_commit(call),
            "push" if !call.args.has("-n -d --delete") => self.git_push(call),
            _ => {}
        }
        Data::unknown(Vec::new())
    }

    /// Pathspecs that mean the same from any folder.
    fn pathspecs(&self, call: &Call) -> Vec<String> {
        let spec = |word: &Data| match word.text.as_str() {
            magic if magic.starts_with(':') => magic.to_owned(),
            path => self.path(if word.exact { path } else { "." }).to_string_lossy().into_owned(),
        };
        call.args.operands().map(spec).collect()
    }

    fn git_add(&mut self, call: &Call) {
        let forces = call.args.has("-f --force --add");
        let specs = self.pathspecs(call);
        let is_all = call.args.has("-A --all") && specs.is_empty();
        for path in specs.iter().map(PathBuf::from).chain(is_all.then(|| self.frame.folder.clone())) {
            let is_named = self.guard.store_at(&path).is_some() || self.guard.written_to(&path).is_some();
            if !forces && (!is_named || self.guard.world.git_status(&path) == GitStatus::Ignored) {
                continue;
            }
            if let Some(mark) =
                self.guard.read_tree(&path, &|_| true).marks.iter().find(|mark| mark.is_secret() && !mark.doubtful)
            {
                let instead =
                    "Leave it out and ignored. An example file with empty values can be committed in its place.";
                self.guard.tighten(Verdict::deny(
                    "exit-commit",
                    format!("This would stage {}.", mark.describe()),
                    instead,
                ));
            }
        }
        if self.guard.ignores_less {
            self.ask_about_unignored(&specs);
        }
        let options = [("-f", forces), ("-u", call.args.has("-u --update -p --patch")), ("-A", is_all), ("--", true)];
        let options = options.into_iter().filter(|(_, is_given)| *is_given).map(|(option, _)| option.to_owned());
        self.staging.adds.push((self.frame.folder.clone(), options.chain(specs).collect()));
    }

    /// The real ignore file still hides what this same command has taken out of it.
    fn ask_about_unignored(&mut self, specs: &[String]) {
        let mut files = self.guard.files_of_note(&self.frame.folder, false);
        files.retain(|file| specs.is_empty() || specs.iter().any(|spec| paths::is_within(file, Path::new(spec))));
        let is_exposed = |file: &&PathBuf| {
            self.guard.world.git_status(file) == GitStatus::Ignored
                && !self.guard.is_newly_ignored(&paths::file_name(file))
        };
        if let Some(file) = files.iter().find(is_exposed) {
            let reason =
                format!("This changes what git ignores and then stages files, which may take in {}.", file.display());
            self.guard.tighten(Verdict::ask(
                "exit-commit",
                reason,
                "Change the ignore file first, and stage in a later command.",
            ));
        }
    }

    fn git_unstage(&mut self, call: &Call, command: &str) {
        if (command == "restore" && !call.args.has("--staged -S")) || call.args.has("--soft") {
            return;
        }
        let mut paths: Vec<_> =
            call.args.operands().filter(|word| word.text != "HEAD").map(|word| self.path(&word.text)).collect();
        if paths.is_empty() && command == "reset" {
            paths.push(self.frame.folder.clone());
        }
        // What is added again afterwards is staged after all, so only a removal that comes last can be relied on.
        self.staging.unstaged.extend(paths);
        self.staging.adds.push((self.frame.folder.clone(), Vec::new()));
    }

    fn git_commit(&mut self, call: &Call) {
        let folder = self.frame.folder.clone();
        let Staging { adds, mut unstaged } = std::mem::take(&mut self.staging);
        if adds.last().is_some_and(|(_, arguments)| !arguments.is_empty()) {
            unstaged.retain(|path| {
                self.guard.world.git_status(path) == GitStatus::Ignored || self.guard.store_at(path).is_some()
            });
        }
        let is_here = |from: &Path| paths::is_within(from, &folder) || paths::is_within(&folder, from);
        let mut adds: Vec<_> = adds
            .into_iter()
            .filter(|(from, arguments)| is_here(from) && !arguments.is_empty())
            .map(|(_, arguments)| arguments)
            .collect();
        let specs = self.pathspecs(call);
        if call.args.has("-a --all") || !specs.is_empty() {
            adds.push(["-u", "--"].map(str::to_owned).into_iter().chain(specs).collect());
        }
        let is_left_out = |leak: &Leak| {
            let file = leak.place.split(':').next().unwrap_or_default();
            unstaged.iter().any(|path| path.ends_with(file) || paths::is_within(&folder.join(file), path))
                || self.guard.is_newly_ignored(file)
        };
        let leaks = self.guard.world.git_leaks(&folder, &GitChange::Commit { adds });
        let leaks = leaks.map(|leaks| leaks.into_iter().filter(|leak| !is_left_out(leak)).collect());
        self.report(leaks, "exit-commit", "git commit", MOVE_IT);
    }

    fn git_push(&mut self, call: &Call) {
        self.guard.send(call.message(), &self.urls(call), "git push");
        let sources = call.args.operands().skip(1).map(|spec| match spec.exact {
            true => spec.text.trim_start_matches('+').split(':').next().unwrap_or_default(),
            false => "HEAD",
        });
        let options = [("--branches", "--all --branches"), ("--all", "--mirror"), ("--tags", "--tags")];
        let options = options.into_iter().filter(|(_, given)| call.args.has(given)).map(|(option, _)| option);
        let mut revisions: Vec<_> = sources.chain(options).map(str::to_owned).collect();
        if revisions.is_empty() {
            revisions.push("HEAD".to_owned());
        }
        revisions.retain(|revision| !revision.is_empty());
        let leaks = self.guard.world.git_leaks(&self.frame.folder, &GitChange::Push { revisions });
        let instead = "Take it out of those commits first: `git reset --soft` to before them, and commit again.";
        self.report(leaks, "exit-push", "git push", instead);
    }

    fn git_view(&mut self, call: &Call, command: &str) -> Data {
        if command == "grep" && call.args.has("--no-index --no-exclude-standard") {
            return self.grep(call);
        }
        let mut shown = Data::unknown(Vec::new());
        if command == "log" && !call.args.has("-p -u --patch -L") {
            return shown;
        }
        for operand in call.args.with(Role::Read) {
            match operand.text.split_once(':').filter(|_| !paths::has_drive(&operand.text)) {
                Some((_, path)) if !path.starts_with(['!', '(', '^']) => {
                    let old = self.guard.read_remote(&self.path(path));
                    shown.mark(&old.marks.into_iter().filter(|mark: &Mark| !mark.doubtful).collect::<Vec<_>>());
                }
                Some(_) => {}
                None => shown.mark(&self.read(operand).marks),
            }
        }
        // A branch or a folder may have a doubtful name, such as `credentials`.
        shown.marks.retain(|mark| !mark.doubtful);
        shown
    }
}
