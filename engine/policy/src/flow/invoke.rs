//! Resolves a simple command to a program, and does with its data what the program's row says.

use std::rc::Rc;

use shell::{Command, Dialect, Node, Part, expand};

use super::Flow;
use crate::arguments::Arguments;
use crate::mark::{self, Data, Mark, Origin};
use crate::programs::{self, Does, Program, Role};
use crate::vocabulary::{CHECKERS, LOADER_NAMES, OWN_VARIABLES};
use crate::{Change, Invocation, Verdict, paths};

/// The variables that are set for one command.
pub(super) type Environment = Vec<(String, Data)>;

/// One run of a program.
pub(super) struct Call<'a> {
    pub name: &'a str,
    pub program: Program,
    /// The arguments as they were given, and then by role.
    pub words: &'a [Data],
    pub args: Arguments,
    pub environment: &'a Environment,
    pub stdin: &'a Rc<Data>,
}

impl Call<'_> {
    /// The program with its subcommand, which holds no value.
    pub fn title(&self) -> String {
        let words = self.program.command_words.iter().map(|at| self.words[*at].text.as_str());
        std::iter::once(self.name).chain(words).collect::<Vec<_>>().join(" ")
    }

    /// The arguments that the program may pass on, with their options so that a label stays beside its value.
    pub fn message(&self) -> Data {
        let mut message = Data::default();
        for argument in
            self.args.all.iter().filter(|argument| !matches!(argument.role, Role::Setting | Role::Pattern | Role::Use))
        {
            message.text.extend([" ", &argument.option, " "]);
            message.append(&argument.value);
        }
        message
    }
}

impl Flow<'_, '_> {
    pub(super) fn command(&mut self, command: &Command, stdin: &Rc<Data>) -> Data {
        if self.frame.dialect == Dialect::PowerShell && !stdin.text.is_empty() {
            self.set("_", vec![stdin.with_text(stdin.text.trim_end())]);
        }
        if let Some([Part::Block(body)]) =
            command.words.iter().find(|word| word.literal().as_deref() != Some(".")).map(|word| &word.0[..])
        {
            return self.redirected(&command.redirects, stdin, |flow, stdin| flow.run(body, stdin));
        }
        let declares = command.words.first().and_then(shell::Word::literal).is_some_and(|name| shell::declares(&name));
        let mut words = Vec::new();
        for word in &command.words {
            match word.assigned_name() {
                Some(_) if declares => words.push(expand::single(word, self)),
                _ => words.extend(expand::fields(word, self)),
            }
        }
        let mut environment = Environment::new();
        for assignment in &command.assignments {
            let values = self.assigned(assignment);
            if words.is_empty() || declares {
                self.keep(&assignment.name, values);
            } else {
                environment.push((assignment.name.clone(), Data::joined(&values, " ")));
            }
        }
        self.tested = None;
        self.redirected(&command.redirects, stdin, |flow, stdin| match words.first() {
            // `$(<file)`, and zsh's `<file`.
            None if command.assignments.is_empty()
                && command.redirects.iter().any(|redirect| redirect.descriptor == 0) =>
            {
                (**stdin).clone()
            }
            None => Data::default(),
            Some(first) => match flow.functions.get(&first.text).cloned() {
                Some(body) => flow.call_function(&first.text, &body, &words[1..], stdin),
                None => flow.invoke(&words, &environment, stdin),
            },
        })
    }

    fn call_function(&mut self, name: &str, body: &Node, args: &[Data], stdin: &Rc<Data>) -> Data {
        if self.calling.iter().any(|caller| caller == name) {
            if forks_itself(name, body) {
                let reason = "This function starts copies of itself without end.";
                self.guard.tighten(Verdict::deny(
                    "fork-bomb",
                    reason,
                    "Use `xargs -P` to run a bounded number of jobs.",
                ));
            }
            return Data::unknown(Vec::new());
        }
        self.calling.push(name.to_owned());
        let outer = shell::Scope::variable(self, "@").unwrap_or_default();
        self.set("@", args.to_vec());
        let output = self.run(body, stdin);
        self.set("@", outer);
        self.calling.pop();
        output
    }

    /// Runs the program that `words` start with.
    pub(super) fn invoke(&mut self, words: &[Data], environment: &Environment, stdin: &Rc<Data>) -> Data {
        let Some((first, args)) = words.split_first() else { return Data::default() };
        if self.depth > 3 * shell::MAX_NESTING {
            return self.too_deep();
        }
        if !shell::Scope::spend(
            self,
            super::FUEL_PER_STEP + words.iter().map(|word| 8 + word.text.len()).sum::<usize>(),
        ) {
            return Data::default();
        }
        let name = self.program_name(&first.text, args);
        self.note(&name, args, environment);
        if mark::is_downloaded(first) {
            self.guard.run_download();
        }
        if let Some(output) = self.run_written(first, args, environment, stdin) {
            return output;
        }
        let program = programs::find(&name, args);
        let is_cmdlet = self.frame.dialect == Dialect::PowerShell && super::cmdlets::is_cmdlet(&name);
        let call = Call {
            name: &name,
            args: Arguments::sort(&program, args, is_cmdlet),
            program,
            words: args,
            environment,
            stdin,
        };
        self.verified |= CHECKERS.has(&name);
        self.depth += 1;
        let outer_stdin = std::mem::replace(&mut self.stdin, Rc::clone(stdin));
        let folder = call.args.with(Role::Folder).last().map(|folder| self.path(&folder.text));
        let outer_folder = folder.map(|folder| std::mem::replace(&mut self.frame.folder, folder));
        let output = self.perform(&call, first.text.contains(['/', '\\', '$']));
        if let Some(folder) = outer_folder {
            self.frame.folder = folder;
        }
        self.stdin = outer_stdin;
        self.depth -= 1;
        output
    }

    fn program_name(&self, word: &str, args: &[Data]) -> String {
        let name = paths::last_name(word).to_ascii_lowercase();
        let alias = (self.frame.dialect == Dialect::PowerShell).then(|| super::cmdlets::alias(&name, args)).flatten();
        alias
            .unwrap_or_else(|| {
                [".exe", ".cmd", ".com"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name)
            })
            .to_owned()
    }

    fn note(&mut self, name: &str, args: &[Data], environment: &Environment) {
        self.guard.judgement.commands.push(Invocation {
            program: name.to_owned(),
            args: args.iter().map(|arg| arg.text.clone()).collect(),
            environment: environment.iter().map(|(name, value)| (name.clone(), value.text.clone())).collect(),
            remote: self.frame.remote,
        });
        for (variable, value) in environment {
            let mut pair = Data::exact(format!("{variable}="));
            pair.append(value);
            self.guard.hand_over(pair);
            if matches!(name, "keyfence" | "claude") && OWN_VARIABLES.fit(variable) {
                self.guard.ask_to_loosen(&format!("Setting {variable} for `{name}`"));
            }
        }
        if self.frame.traces {
            args.iter().chain(environment.iter().map(|(_, value)| value)).for_each(|word| self.guard.show(word));
        }
    }

    fn perform(&mut self, call: &Call, is_script: bool) -> Data {
        let does = call.program.row.does;
        let only_explains = (call.args.has("--help --version") && call.args.rest.is_empty())
            || (call.name == "aws" && call.words.last().is_some_and(|word| word.text == "help"));
        if only_explains && matches!(does, Does::Token | Does::Environment | Does::Wrap | Does::Wipe | Does::Publish) {
            return Data::unknown(Vec::new());
        }
        let output = match does {
            Does::Lines => self.input(call),
            Does::Filter => self.filter(call),
            Does::Print => self.print(call),
            Does::Quiet => self.quiet(call),
            Does::Use | Does::Keep => self.consume(call),
            Does::Send | Does::Post => self.send(call),
            Does::Token => self.token(call),
            Does::Seal => self.seal(call),
            Does::Environment => self.dump(call),
            Does::Wrap => return self.wrap(call),
            Does::Shell => return self.shell(call),
            Does::Interpret => return self.interpret(call),
            Does::Copy | Does::Move | Does::Link => return self.copy(call),
            Does::Remove => self.remove(call),
            Does::Wipe => self.wipe(call),
            Does::Permit => self.permit(call),
            Does::Publish => self.publish(call),
            Does::Serve => self.serve(call),
            Does::Loosen => {
                self.guard.ask_to_loosen(&format!("`{}`", call.title()));
                Data::default()
            }
            Does::Private => {
                self.guard.refuse_private(&format!("What `{}` reaches", call.title()));
                Data::default()
            }
            Does::List => self.list_files(call),
            Does::Tee => return self.tee(call),
            Does::Pack => self.packed(call),
            Does::Tar => return self.tar(call),
            Does::Awk => self.awk(call),
            Does::Builtin => return self.builtin(call),
            Does::Cmdlet => self.cmdlet(call),
            Does::Cut => self.cut(call),
            Does::Dd => return self.dd(call),
            Does::Find => return self.find(call),
            Does::Git => self.git(call),
            Does::Grep => self.grep(call),
            Does::Query => self.query(call),
            Does::Sed => self.sed(call),
            Does::Template => self.template(call),
            Does::Xargs => return self.xargs(call),
            Does::Unknown => self.unknown(call, is_script),
        };
        self.deliver(call, if call.args.any(Role::Quiet) { Data::unknown(Vec::new()) } else { output })
    }

    /// Puts `output` into the files that the call names for it, or else gives it back.
    pub(super) fn deliver(&mut self, call: &Call, output: Data) -> Data {
        let mut printed = None;
        for (role, change) in [(Role::Write, Change::Replace), (Role::Append, Change::Append)] {
            for target in call.args.with(role) {
                let change = self.rewriting(&self.path(&target.text), change, &output);
                printed.get_or_insert_with(Data::default).append(&self.write(target, change, &output));
            }
        }
        printed.unwrap_or(output)
    }

    /// The content of the files that the call reads, or its standard input if there are none.
    pub(super) fn input(&mut self, call: &Call) -> Data {
        // A table cannot list every option, so a file may have been taken for an option's value, or a value for a file.
        let is_viewer = matches!(call.program.row.does, Does::Lines | Does::Filter);
        let mistaken = call.args.with(Role::Setting).filter(|value| is_viewer && self.names_store(&value.text));
        let files: Vec<_> = call.args.with(Role::Read).chain(mistaken.collect::<Vec<_>>()).collect();
        let is_file = |file: &&Data| file.text == "-" || self.guard.world.kind(&self.path(&file.text)).is_some();
        let mut input = if call.stdin.text.is_empty() || files.iter().any(is_file) {
            Data::default()
        } else {
            (**call.stdin).clone()
        };
        for file in files {
            input.append(&if call.args.any(Role::Recursive) { self.read_tree(file) } else { self.read(file) });
        }
        input
    }

    /// Keeps the program away from keyfence's own files, whatever it would do with them.
    pub(super) fn touch_operands(&mut self, call: &Call) {
        for word in call
            .args
            .all
            .iter()
            .map(|argument| &argument.value.text)
            .filter(|word| word.len() < 1024 && !self.frame.remote)
        {
            if word.contains(['/', '\\', '.']) || self.frame.folder != self.guard.world.cwd() {
                self.guard.keep_private(&self.path(word));
            }
        }
    }

    fn quiet(&mut self, call: &Call) -> Data {
        self.touch_operands(call);
        Data::unknown(Vec::new())
    }

    pub(super) fn consume(&mut self, call: &Call) -> Data {
        self.guard.hand_over(call.message());
        call.args
            .with(Role::Variable)
            .filter(|name| expand::is_name(&name.text))
            .for_each(|name| _ = self.exported(&name.text));
        if call.program.row.does == Does::Keep {
            let dump = call.stdin.marks.iter().filter(|mark| matches!(mark.origin, Origin::Environment { .. }));
            self.guard.send(Data::unknown(dump.cloned().collect()), &[], &call.title());
        }
        if call.program.row.does != Does::Wrap {
            self.guard.hand_over((**call.stdin).clone());
        }
        if matches!(call.program.row.does, Does::Use | Does::Publish | Does::Unknown | Does::Interpret) {
            self.send_to_named_urls(call);
        }
        self.quiet(call)
    }

    fn token(&mut self, call: &Call) -> Data {
        self.consume(call);
        if call
            .words
            .iter()
            .any(|word| word.text.split(['/', '=', ':']).any(|part| part.eq_ignore_ascii_case("keyfence")))
            && call.program.hosts().0.is_empty()
        {
            self.guard.refuse_private("That entry");
        }
        let origin = Origin::Token { command: call.title().into(), hosts: call.program.hosts() };
        Data::unknown(vec![Mark { origin, doubtful: call.program.row.doubtful, pairs: false }])
    }

    fn seal(&mut self, call: &Call) -> Data {
        self.consume(call);
        let input = self.input(call);
        let sealed =
            input.marks.iter().filter(|mark| mark.is_secret()).map(|mark| Origin::Sealed(mark.describe().into()));
        Data::unknown(sealed.map(|origin| Mark { origin, doubtful: true, pairs: false }).collect())
    }

    fn dump(&mut self, call: &Call) -> Data {
        let names: Vec<_> = call.args.with(Role::Variable).map(|name| self.exported(&name.text)).collect();
        if names.is_empty() { self.environment() } else { Data::joined(&names, "\n") }
    }

    /// A program that no table lists may print a credential file that it is given, or send it to a URL beside it.
    fn unknown(&mut self, call: &Call, is_script: bool) -> Data {
        self.consume(call);
        let mut files = Data::unknown(Vec::new());
        let sends = call.words.iter().any(|word| crate::hosts::is_url(&word.text) || word.text.starts_with("upload"));
        let after_options =
            call.words.iter().take_while(|word| !word.text.starts_with("--") || word.text.contains('='));
        for word in after_options.filter(|word| !word.text.starts_with('-')).take(if sends { 16 } else { 1 }) {
            let file = word.with_text(word.text.trim_start_matches('@'));
            if self.names_store(&file.text) {
                files.mark(&self.read(&file).marks);
            }
        }
        files.mark(&call.stdin.marks);
        // A single secret that is piped in has a consumer; a whole file or environment more often has a viewer.
        files.marks.retain(|mark| {
            matches!(
                mark.origin,
                Origin::Store { .. } | Origin::Environment { .. } | Origin::Copy(_) | Origin::Download
            )
        });
        files.marks.iter_mut().for_each(|mark| mark.doubtful = true);
        if sends {
            self.guard.send(files.clone(), &self.urls(call), call.name);
        }
        if is_script || LOADER_NAMES.fit(call.name) { Data::unknown(Vec::new()) } else { files }
    }
}

/// Whether a function pipes itself into itself, or runs itself twice and does nothing else.
fn forks_itself(name: &str, body: &Node) -> bool {
    let is_call = |node: &Node| node.program().as_deref() == Some(name);
    match body {
        Node::Pipeline(stages) => stages.iter().filter(|stage| is_call(stage)).count() > 1,
        Node::List(steps) => {
            steps.iter().all(|(_, step)| is_call(step)) || steps.iter().any(|(_, step)| forks_itself(name, step))
        }
        Node::Subshell(body) => forks_itself(name, body),
        _ => false,
    }
}
