//! Programs that run other commands: wrappers, shells, `xargs` and `find`.

use std::rc::Rc;

use shell::expand::{self, UNKNOWN};
use shell::{Dialect, pattern};

use super::Flow;
use super::invoke::{Call, Environment};
use super::scope::Frame;
use crate::mark::{self, Data};
use crate::programs::Role;
use crate::{Change, Verdict, paths};

impl Flow<'_, '_> {
    pub(super) fn wrap(&mut self, call: &Call) -> Data {
        let remote = call.program.row.remote;
        let mut environment = if remote { Environment::new() } else { call.environment.clone() };
        let is_setting = |word: &&Data| {
            word.text
                .split_once('=')
                .map_or(call.name == "env" && !word.exact && word.text.starts_with(UNKNOWN), |(name, _)| {
                    expand::is_name(name)
                })
        };
        let settings = if call.args.joins_rest { 0 } else { call.args.rest.iter().take_while(is_setting).count() };
        let (settings, rest) = call.args.rest.split_at(settings);
        let rest = if rest.first().is_some_and(|word| word.text == "--") { &rest[1..] } else { rest };
        for setting in call.args.with(Role::Variable).chain(settings) {
            match setting.text.split_once('=') {
                Some((name, value)) => environment.push((name.to_owned(), setting.with_text(value))),
                None if setting.exact => environment.push((setting.text.clone(), self.exported(&setting.text))),
                None => self.load(setting),
            }
        }
        self.consume(call);
        let script = call.args.with(Role::Script).last().cloned();
        let script = script.or_else(|| call.args.joins_rest.then(|| Data::joined(rest, " ")));
        // Some take their own options anywhere among the command's words.
        let script =
            script.or_else(|| call.args.any(Role::Code).then(|| Data::joined(call.args.with(Role::Code), " ")));
        if remote {
            let mut sent = Data::joined(rest.iter().chain(&script), " ");
            sent.append(call.stdin);
            self.guard.send(sent, &self.destinations(call), &call.title());
        }
        let frame = if remote { self.frame.elsewhere() } else { self.frame.inner() };
        let output = self.within(frame, |flow| match script {
            Some(script) => flow.child_shell(&script, Dialect::Bash, &[], &environment, call.stdin),
            None if !rest.is_empty() => flow.invoke(rest, &environment, call.stdin),
            None if call.name == "env" && !call.args.has("-i --ignore-environment") => flow.environment(),
            // With no command, these start a shell that reads its input.
            None if matches!(call.name, "ssh" | "su") || call.args.has("-s -i") => {
                flow.child_shell(call.stdin, Dialect::Bash, &[], &environment, &Rc::default())
            }
            None => Data::default(),
        });
        self.deliver(call, output)
    }

    pub(super) fn shell(&mut self, call: &Call) -> Data {
        let dialect =
            if matches!(call.name, "pwsh" | "powershell" | "cmd") { Dialect::PowerShell } else { Dialect::Bash };
        let traces = dialect == Dialect::Bash && call.args.has("-x -v");
        let (script, args) = match dialect {
            Dialect::PowerShell => (super::cmdlets::inline_script(call), &[][..]),
            Dialect::Bash if call.args.has("-c --command") => {
                (call.args.rest.first().cloned(), call.args.rest.get(2..).unwrap_or_default())
            }
            Dialect::Bash => (None, call.args.rest.get(1..).unwrap_or_default()),
        };
        if dialect == Dialect::Bash && call.args.has("-n") {
            return Data::default();
        }
        let file = call.args.rest.first().filter(|file| file.text != "-" && !call.args.has("-s"));
        self.within(Frame { traces, ..self.frame.inner() }, |flow| match (script, file) {
            (Some(script), _) => flow.child_shell(&script, dialect, args, call.environment, call.stdin),
            (None, Some(file)) => {
                flow.consume(call);
                flow.guard.hand_over(Data::joined(args, " "));
                let content = flow.read(file);
                flow.run_file(&content, file, |flow| {
                    flow.child_shell(&content, dialect, args, call.environment, call.stdin)
                })
            }
            (None, None) => flow.child_shell(call.stdin, dialect, &call.args.rest, call.environment, &Rc::default()),
        })
    }

    /// The frame of a process that is started with `environment`.
    pub(super) fn child(&self, dialect: Dialect, environment: &Environment) -> Frame {
        let mut frame = Frame { dialect, is_child: true, ..self.frame.inner() };
        environment.iter().for_each(|(name, value)| frame.define(name, vec![value.clone()]));
        frame
    }

    fn child_shell(
        &mut self,
        script: &Data,
        dialect: Dialect,
        args: &[Data],
        environment: &Environment,
        stdin: &Rc<Data>,
    ) -> Data {
        let mut frame = self.child(dialect, environment);
        frame.define("@", args.to_vec());
        self.within(frame, |flow| flow.evaluate(script, stdin))
    }

    /// Runs `script` in the present shell.
    pub(super) fn evaluate(&mut self, script: &Data, stdin: &Rc<Data>) -> Data {
        let is_opaque = script.text.trim() == UNKNOWN;
        if mark::is_downloaded(script) && (is_opaque || self.frame.dialect == Dialect::PowerShell) {
            self.guard.run_download();
        }
        if is_opaque {
            self.load(script);
            return Data::unknown(Vec::new());
        }
        let outer = std::mem::replace(&mut self.frame.embedded, script.marks.clone());
        let output = self.script(&script.text, stdin);
        self.frame.embedded = outer;
        output
    }

    /// Runs a file's `content` with `run`, unless it is a download that has been checked against a digest.
    pub(super) fn run_file(&mut self, content: &Data, file: &Data, run: impl FnOnce(&mut Self) -> Data) -> Data {
        if self.verified && mark::is_downloaded(content) && !file.text.starts_with("/dev/") {
            Data::unknown(Vec::new())
        } else {
            run(self)
        }
    }

    /// Runs a program that this same command has written, if `first` names one.
    pub(super) fn run_written(
        &mut self,
        first: &Data,
        args: &[Data],
        environment: &Environment,
        stdin: &Rc<Data>,
    ) -> Option<Data> {
        let content =
            first.text.contains(['/', '\\']).then(|| self.guard.written_to(&self.path(&first.text)))??.clone();
        let is_script = [".sh", ".ps1", ".py", ".bash"].iter().any(|suffix| first.text.ends_with(suffix));
        if mark::is_downloaded(&content) && !is_script {
            // A released binary cannot be read anyway, and asking for its version is how an install is checked.
            if !self.verified
                && !args.iter().any(|arg| matches!(arg.text.trim_start_matches('-'), "version" | "help" | "v" | "V"))
            {
                let reason = "This runs a program straight after downloading it.";
                self.guard.tighten(Verdict::ask(
                    "run-download",
                    reason,
                    "Check it against its published digest first.",
                ));
            }
            return None;
        }
        let interpreter = content.text.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let is_shell = interpreter.is_none_or(|line| line.contains("sh")) && (is_script || content.text != UNKNOWN);
        is_shell.then(|| {
            self.run_file(&content, first, |flow| {
                flow.child_shell(&content, flow.frame.dialect, args, environment, stdin)
            })
        })
    }

    pub(super) fn xargs(&mut self, call: &Call) -> Data {
        let input = self.input(call);
        if call.args.rest.is_empty() {
            return input;
        }
        let placeholder =
            call.args.text("-I -J --replace").or((call.args.has("-i") || call.name == "parallel").then_some("{}"));
        let placeholder =
            placeholder.filter(|mark| !mark.is_empty() && call.args.rest.iter().any(|word| word.text.contains(mark)));
        let (command, listed) = call
            .args
            .rest
            .split_at(call.args.rest.iter().position(|word| word.text == ":::").unwrap_or(call.args.rest.len()));
        let is_separator =
            |c: char| c == '\n' || c == '\0' || (placeholder.is_none() && c.is_whitespace() && !call.args.has("-0"));
        let items = input.text.split(is_separator).filter(|item| !item.is_empty()).map(|item| input.with_text(item));
        let items = self.sampled(items.chain(listed.iter().skip(1).cloned()).collect());
        self.for_items(command, placeholder, &items, call.environment)
    }

    /// Runs `command` for each item in the place of `placeholder`, or once with all of them after it.
    fn for_items(
        &mut self,
        command: &[Data],
        placeholder: Option<&str>,
        items: &[Data],
        environment: &Environment,
    ) -> Data {
        let Some(placeholder) = placeholder else {
            return self.invoke(&[command, items].concat(), environment, &Rc::default());
        };
        let mut output = Data::default();
        self.loops += 1;
        for item in items {
            let filled = |word: &Data| match word.text.contains(placeholder) {
                true => Data::joined([word, item], "").with_text(word.text.replacen(placeholder, &item.text, 16)),
                false => word.clone(),
            };
            output.append(&self.invoke(&command.iter().map(filled).collect::<Vec<_>>(), environment, &Rc::default()));
        }
        self.loops -= 1;
        output
    }

    pub(super) fn find(&mut self, call: &Call) -> Data {
        let search = if call.name == "find" { Finding::of_find(call.words) } else { Finding::of_fd(call) };
        let mut found = Vec::new();
        for root in search.roots.iter().copied().chain(search.roots.is_empty().then_some(".")) {
            let path = self.path(root);
            let is_deleting = search.deletes
                || search.commands.iter().any(|command| {
                    command.first().is_some_and(|name| matches!(paths::last_name(&name.text), "rm" | "shred"))
                });
            if is_deleting && !search.is_selective {
                self.guard.wipe(&path);
                self.guard.guard_change(&path, Change::Remove);
            }
            found.extend(self.found_below(root, &search));
            // What else is found is not known, but without a filter it takes in the folder itself.
            found.push(if search.is_selective {
                Data { text: format!("{root}/$file"), exact: false, marks: Vec::new() }
            } else {
                Data::exact(root)
            });
        }
        if search.deletes {
            found
                .iter()
                .filter(|file| file.exact)
                .for_each(|file| self.change(self.path(&file.text), Change::Remove, &Data::default(), None, false));
        }
        if search.commands.is_empty() {
            return Data::joined(&found, "\n");
        }
        let mut output = Data::default();
        for command in &search.commands {
            let placeholder = command.iter().any(|word| word.text.contains("{}")).then_some("{}");
            if command.first().is_some_and(|name| matches!(name.text.as_str(), "chmod" | "chown"))
                && !search.is_selective
            {
                search.roots.iter().for_each(|root| self.guard.permit(&self.path(root), true));
            }
            // One call for all keeps a search from singling out each file.
            let is_last = command.last().is_some_and(|word| word.text == "{}")
                && command.iter().filter(|word| word.text.contains("{}")).count() == 1;
            let (command, placeholder) =
                if is_last { (&command[..command.len() - 1], None) } else { (*command, placeholder) };
            output.append(&self.for_items(command, placeholder, &found, call.environment));
        }
        output
    }

    /// The credential files that a search below `root` finds or asks for.
    pub(super) fn found_below(&mut self, root: &str, search: &Finding) -> Vec<Data> {
        let path = self.path(root);
        let fits = |patterns: &[String], name: &str| {
            patterns.iter().any(|wanted| pattern::matches(&wanted.to_lowercase(), &name.to_lowercase()))
        };
        let mut files =
            if self.frame.remote || search.finds_folders { Vec::new() } else { self.guard.files_of_note(&path, false) };
        files.retain(|file| {
            let name = paths::file_name(file);
            (search.names.is_empty() || fits(&search.names, &name)) && !fits(&search.excluded, &name)
        });
        if files.is_empty() && !search.finds_folders {
            let asked = search.names.iter().map(|name| path.join(name.trim_matches('*')));
            files.extend(asked.filter(|file| self.guard.store_at(file).is_some_and(|store| !store.doubtful)));
        }
        files.iter().map(|file| Data::exact(file.to_string_lossy())).collect()
    }
}

/// What a search for files asks for.
#[derive(Default)]
pub(super) struct Finding<'a> {
    roots: Vec<&'a str>,
    pub names: Vec<String>,
    excluded: Vec<String>,
    finds_folders: bool,
    /// Some test leaves files out.
    is_selective: bool,
    deletes: bool,
    commands: Vec<&'a [Data]>,
}

impl<'a> Finding<'a> {
    fn of_find(words: &'a [Data]) -> Self {
        let text = |at: usize| words.get(at).map_or("", |word| word.text.as_str());
        let mut at = words.iter().take_while(|word| matches!(word.text.as_str(), "-H" | "-L" | "-P")).count();
        let roots: Vec<_> = words[at..]
            .iter()
            .map(|word| word.text.as_str())
            .take_while(|word| !word.starts_with(['-', '(', '!']))
            .collect();
        at += roots.len();
        let mut search = Self { roots, ..Self::default() };
        while at < words.len() {
            match text(at) {
                "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                    let is_negated = matches!(text(at.saturating_sub(1)), "!" | "-not")
                        || (text(at + 2) == "-prune" && text(at + 3) == "-o");
                    let name = paths::last_name(text(at + 1)).to_owned();
                    search.is_selective |= name != "*" || text(at).contains("path");
                    match is_negated {
                        true => search.excluded.extend((name != "*").then_some(name)),
                        false => search.names.push(name),
                    }
                    at += 1;
                }
                "-type" => search.finds_folders = text(at + 1) == "d" && !words.iter().any(|word| word.text == "-o"),
                "-delete" => search.deletes = true,
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let length =
                        words[at + 1..].iter().take_while(|word| !matches!(word.text.as_str(), ";" | "+")).count();
                    search.commands.push(&words[at + 1..=at + length]);
                    at += length;
                }
                "-mindepth" | "-maxdepth" | "-depth" | "-xdev" | "-mount" | "-print" | "-print0" => {}
                test => search.is_selective |= test.starts_with('-'),
            }
            at += 1;
        }
        search
    }

    fn of_fd(call: &'a Call) -> Self {
        let is_exec = |word: &Data| matches!(word.text.as_str(), "-x" | "-X" | "--exec" | "--exec-batch");
        let (own, command) = call.words.split_at(call.words.iter().position(is_exec).unwrap_or(call.words.len()));
        let mut operands = call
            .args
            .operands()
            .map(|word| word.text.as_str())
            .filter(|text| own.iter().any(|word| word.text == *text));
        let name = operands.next().map(|regex| format!("*{}*", regex.replace(".*", "*").replace(['\\', '^', '$'], "")));
        let names = name
            .into_iter()
            .chain(call.args.values("-e --extension").map(|suffix| format!("*.{}", suffix.text)))
            .collect();
        let excluded = if call.args.has("-H --hidden -u") { Vec::new() } else { vec![".*".to_owned()] };
        Self {
            roots: operands.collect(),
            names,
            excluded,
            is_selective: true,
            commands: command.get(1..).into_iter().collect(),
            ..Self::default()
        }
    }
}
