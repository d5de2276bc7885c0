//! Programs that copy, pack, list and delete files.

use std::path::{Path, PathBuf};

use shell::{Dialect, pattern};

use super::Flow;
use super::invoke::Call;
use crate::exits::is_disk;
use crate::lines::Search;
use crate::mark::{self, Data, Origin};
use crate::programs::{Does, Role};
use crate::{Change, FileKind, Verdict, hosts, paths};

/// The host in `host:path` or a URL, and the path there.
fn remote_place(text: &str) -> Option<(&str, &str)> {
    if hosts::is_url(text) {
        return Some((text, text.split_once("://")?.1));
    }
    text.split_once(':')
        .filter(|(host, _)| !host.is_empty() && !paths::has_drive(text) && !host.starts_with(['/', '.']))
}

impl Flow<'_, '_> {
    /// The operands that name files, or for a cmdlet without any, the files that are piped in.
    fn file_operands(&self, call: &Call) -> Vec<Data> {
        let named: Vec<_> = call.args.with(Role::Read).cloned().collect();
        let piped = call.stdin.text.lines().map(|line| call.stdin.with_text(line));
        if named.is_empty() && self.frame.dialect == Dialect::PowerShell { piped.collect() } else { named }
    }

    pub(super) fn copy(&mut self, call: &Call) -> Data {
        self.guard.hand_over(call.message());
        let mut sources = self.file_operands(call);
        let named = call.args.with(Role::Write).last().cloned();
        let is_folder = named.is_some() && self.frame.dialect == Dialect::Bash;
        let Some(target) = named.or_else(|| sources.pop()) else { return Data::default() };
        let place = |word: &Data| {
            remote_place(&word.text)
                .filter(|_| call.program.row.remote)
                .map(|(host, path)| (host.to_owned(), path.to_owned()))
        };
        let excluded: Vec<_> = call.args.values("--exclude -exclude").map(|glob| format!("!{}", glob.text)).collect();
        let globs: Vec<_> = excluded.iter().map(String::as_str).collect();
        let admits = |path: &Path| {
            !call.args.has("--exclude-from --filter")
                && path.iter().all(|name| Search::admits(&globs, &name.to_string_lossy()))
        };
        let mut output = Data::default();
        for source in &sources {
            if let Some((host, _)) = place(&target) {
                let content = self.read_with(source, |flow, path| flow.guard.read_tree(path, &admits));
                // A container on this machine is no exit.
                if place(source).is_none() && !matches!(call.name, "docker" | "podman" | "docker-compose") {
                    self.guard.send(content, &[hosts::parse(&host)], &call.title());
                }
            } else if let Some((_, path)) = place(source) {
                let mut content = self.guard.read_remote(&paths::resolve(Path::new("/"), &path, false));
                content.marks.retain(|mark| !mark.doubtful);
                content.mark(&[Origin::Download.into()]);
                output.append(&self.put(call, &source.with_text(path), &target, is_folder, Some(content)));
            } else if call.args.has("--delete")
                && self.guard.is_vital(&self.path(&target.text))
                && source.text.ends_with('/')
            {
                self.guard.wipe(&self.path(&target.text));
            } else {
                output.append(&self.put(call, source, &target, is_folder || sources.len() > 1, None));
            }
        }
        output
    }

    /// Copies, moves or links `source` to `target` on this machine.
    fn put(&mut self, call: &Call, source: &Data, target: &Data, is_folder: bool, fetched: Option<Data>) -> Data {
        let (from, mut to) = (self.path(&source.text), self.path(&target.text));
        let moves = call.program.row.does == Does::Move;
        if moves && self.guard.is_vital(&from) {
            self.guard.wipe(&from);
        }
        if (target.text == "-" || target.text.starts_with("/dev/")) && !target.text.starts_with("/dev/shm") {
            let content = fetched.unwrap_or_else(|| self.read(source));
            return self.write(target, Change::Replace, &content);
        }
        let kind = |flow: &Self, path: &Path| if flow.frame.remote { None } else { flow.guard.world.kind(path) };
        if is_folder || target.text.ends_with(['/', '\\']) || kind(self, &to) == Some(FileKind::Folder) {
            to.push(paths::last_name(&source.text));
        }
        let keeps_existing = call.args.has("-n --no-clobber --ignore-existing");
        let is_link = call.program.row.does == Does::Link;
        if fetched.is_none() && kind(self, &from) == Some(FileKind::Folder) && !is_link {
            self.guard.keep_private_below(&from);
            let excluded: Vec<_> =
                call.args.values("--exclude -exclude").map(|glob| format!("!{}", glob.text)).collect();
            let globs: Vec<_> = excluded.iter().map(String::as_str).collect();
            for file in self
                .guard
                .files_of_note(&from, false)
                .into_iter()
                .filter(|file| Search::admits(&globs, &paths::file_name(file)))
            {
                let content = self.guard.read(&file);
                self.change(
                    to.join(file.strip_prefix(&from).unwrap_or(&file)),
                    Change::Replace,
                    &content,
                    Some(file),
                    keeps_existing,
                );
            }
        }
        let content = fetched.unwrap_or_else(|| self.read(source));
        if is_link && call.args.has("-s --symbolic") {
            // git would take only the link, but reading it gives the file.
            self.change(to.clone(), Change::Replace, &Data::default(), Some(from), keeps_existing);
            self.guard.leads_to(to, content);
            return Data::default();
        }
        self.change(to, Change::Replace, &content, Some(from.clone()), keeps_existing);
        if moves {
            self.change(from, Change::Remove, &Data::default(), None, false);
        }
        Data::default()
    }

    /// What a recursive change of `operand` takes in: its path, or the folder of which `*` took everything.
    fn extent(&mut self, operand: &Data) -> Vec<PathBuf> {
        let whole = |text: &str| {
            let folder = ["/*.*", "\\*.*", "/.*", "/**", "/*", "\\*"].iter().find_map(|all| text.strip_suffix(all));
            self.path(
                &folder.map_or_else(|| if text == "*" { "." } else { text }.to_owned(), |folder| format!("{folder}/")),
            )
        };
        let mut extent = vec![whole(&operand.text)];
        for mark in &operand.marks {
            match &mark.origin {
                Origin::AllOf(folder) if extent[0].parent() == Some(folder) => extent.push(folder.to_path_buf()),
                Origin::Unset(name) => {
                    let emptied = operand.text.replace(&format!("${name}"), "");
                    if matches!(emptied.as_str(), "/" | "/*") {
                        let reason = format!("${name} is not set, so this takes in the whole system.");
                        self.guard.tighten(Verdict::ask(
                            "wipe",
                            reason,
                            format!("Set it first, or write \"${{{name}:?}}\"."),
                        ));
                    }
                }
                _ => {}
            }
        }
        extent
    }

    pub(super) fn remove(&mut self, call: &Call) -> Data {
        if call.args.has("-whatif") {
            return Data::default();
        }
        let is_switch = |word: &Data| {
            word.text.len() == 2 && word.text.starts_with('/') && self.frame.dialect == Dialect::PowerShell
        };
        let (switches, operands): (Vec<_>, Vec<_>) = self.file_operands(call).into_iter().partition(is_switch);
        let recursive = call.args.any(Role::Recursive)
            || matches!(call.name, "rimraf" | "[io.directory]::delete")
            || switches.iter().any(|switch| switch.text.eq_ignore_ascii_case("/s"));
        for operand in operands
            .iter()
            .filter(|operand| !operand.text.is_empty() && self.environment_item(&operand.text).is_none())
            .collect::<Vec<_>>()
        {
            for path in if recursive { self.extent(operand) } else { Vec::new() } {
                self.guard.wipe(&path);
                if !self.frame.remote {
                    self.guard.keep_private_below(&path);
                }
            }
            self.paths(operand)
                .into_iter()
                .for_each(|path| self.change(path, Change::Remove, &Data::default(), None, false));
        }
        Data::default()
    }

    pub(super) fn wipe(&mut self, call: &Call) -> Data {
        // Without a role for its operands, a program has no other use.
        let is_always = call.program.operands().next().is_none();
        let is_named =
            |word: &&Data| is_disk(&self.path(&word.text)) || (paths::has_drive(&word.text) && word.text.len() < 4);
        match call.words.iter().find(is_named) {
            Some(disk) => self.guard.wipe_disk(&disk.text),
            None if is_always => self.guard.wipe_disk("a disk or a volume"),
            None => {}
        }
        Data::default()
    }

    pub(super) fn permit(&mut self, call: &Call) -> Data {
        let recursive = call.args.any(Role::Recursive)
            || call.words.iter().any(|word| matches!(word.text.to_lowercase().as_str(), "/t" | "/r"));
        for operand in call
            .args
            .operands()
            .filter(|operand| !(operand.text.len() == 2 && operand.text.starts_with('/') && operand.text != "/*"))
        {
            for path in if recursive { self.extent(operand) } else { vec![self.path(&operand.text)] } {
                self.guard.permit(&path, recursive);
                self.guard.guard_change(&path, Change::Edit);
            }
        }
        Data::default()
    }

    pub(super) fn tee(&mut self, call: &Call) -> Data {
        let appends =
            call.args.has("-a --append -append") || call.name.contains("append") || call.name == "add-content";
        let mut content = Data::joined(call.args.with(Role::Text), "\n");
        content.append(call.stdin);
        let mut output = if call.name.starts_with("tee") { content.clone() } else { Data::default() };
        for target in call.args.with(Role::Write) {
            match self.environment_item(&target.text) {
                Some(name) => self.keep(name, vec![content.clone()]),
                None => {
                    let change = self.rewriting(
                        &self.path(&target.text),
                        if appends { Change::Append } else { Change::Replace },
                        &content,
                    );
                    output.append(&self.write(target, change, &content));
                }
            }
        }
        output
    }

    pub(super) fn dd(&mut self, call: &Call) -> Data {
        let operand = |key: &str| call.words.iter().find_map(|word| Some(word.with_text(word.text.strip_prefix(key)?)));
        let content = operand("if=").map_or_else(|| (**call.stdin).clone(), |file| self.read(&file));
        operand("of=").map_or_else(|| content.clone(), |file| self.write(&file, Change::Replace, &content))
    }

    /// `tar`, whose first word may be its options without a dash.
    pub(super) fn tar(&mut self, call: &Call) -> Data {
        if let Some(first) = call.words.first().filter(|first| !first.text.starts_with('-')) {
            let words =
                [&[Data::exact(call.name), first.with_text(format!("-{}", first.text))], &call.words[1..]].concat();
            self.guard.judgement.commands.pop();
            return self.invoke(&words, call.environment, call.stdin);
        }
        let file = call.args.values("-f --file").next().cloned().unwrap_or_else(|| Data::exact("-"));
        if call.args.has("-x --extract") && call.args.has("-O --to-stdout") {
            let members: Vec<_> =
                call.args.operands().map(|member| self.guard.read_remote(&self.path(&member.text))).collect();
            return mark::transformed(&Data::joined(members.iter().chain([&self.read(&file)]), ""));
        }
        if !call.args.has("-c -r -u --create --append") {
            return Data::unknown(Vec::new());
        }
        let packed = self.packed(call);
        self.write(&file, Change::Replace, &packed)
    }

    /// What an archiver takes in.
    pub(super) fn packed(&mut self, call: &Call) -> Data {
        let leaves_ignored = call.args.has("--exclude-vcs-ignores --exclude-from -X");
        let is_excluded = |path: &Path| {
            let fits = |glob: &Data| {
                path.iter().any(|name| {
                    pattern::matches(paths::last_name(glob.text.trim_end_matches("/*")), &name.to_string_lossy())
                })
            };
            leaves_ignored || call.args.values("--exclude -x").any(fits)
        };
        let mut packed = Data::unknown(Vec::new());
        // zip's `-x` takes all the words that follow it.
        let members = call
            .args
            .all
            .iter()
            .take_while(|argument| argument.option != "-x")
            .filter(|argument| argument.role == Role::Read);
        let after: Vec<_> = call
            .args
            .all
            .iter()
            .skip_while(|argument| argument.option != "-x")
            .map(|argument| argument.value.text.as_str())
            .collect();
        let admits = |path: &Path| {
            !is_excluded(path) && !after.iter().any(|glob| pattern::matches(glob, &paths::file_name(path)))
        };
        for member in members {
            packed.mark(&self.read_with(&member.value, |flow, path| flow.guard.read_tree(path, &admits)).marks);
        }
        packed.marks.retain(crate::mark::Mark::is_secret);
        mark::transformed(&packed)
    }

    /// Prints the paths that it is given, as `ls` does.
    pub(super) fn list_files(&mut self, call: &Call) -> Data {
        let mut listed = Data::joined(call.args.operands(), "\n");
        if call.args.has("-a -A") && listed.text.is_empty() {
            listed.text = self.guard.world.list(&self.frame.folder).join("\n");
        }
        listed.exact &= !listed.text.is_empty();
        if listed.text.is_empty() { Data::unknown(Vec::new()) } else { listed }
    }
}
