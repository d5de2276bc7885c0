//! Walks a command as a shell would run it, and follows data from its sources to where it ends. Nothing is run.
//!
//! Every branch is taken, since which one the shell takes is not known. Each step gives its standard output as
//! marked data, and whatever is left at the top reaches the model.

mod builtins;
mod cmdlets;
mod code;
mod files;
mod git;
mod invoke;
mod network;
mod scope;
mod streams;
mod text;
mod wrappers;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use shell::{Dialect, Gate, MAX_NESTING, Node, Scope, Word, expand};

use crate::Verdict;
use crate::exits::Guard;
use crate::mark::{Data, Mark, Origin};
use scope::Frame;

/// Loops and calls can multiply the work, so it is limited to this much, and to a multiple of the command's length.
const BASE_FUEL: usize = 4_000_000;
const FUEL_PER_BYTE: usize = 200;
const FUEL_PER_STEP: usize = 100;
/// So many ordinary items of a long list are followed. The rest would only repeat them.
const SAMPLED_ITEMS: usize = 12;

struct Flow<'a, 'w> {
    guard: &'a mut Guard<'w>,
    /// The innermost shell is `frame`, and `outer` holds those around it.
    frame: Frame,
    outer: Vec<Frame>,
    functions: HashMap<String, Rc<Node>>,
    calling: Vec<String>,
    fuel: usize,
    depth: usize,
    loops: usize,
    /// How many tests stand between here and the start.
    conditions: usize,
    /// What a substitution would read.
    stdin: Rc<Data>,
    /// The file that the last command tested for, and whether success means that it exists.
    tested: Option<(PathBuf, bool)>,
    /// The files that are known to be absent here.
    absent: Vec<PathBuf>,
    pipes: Vec<streams::Pipe>,
    /// The credential files that have been loaded into the environment.
    loaded: Vec<Mark>,
    staging: git::Staging,
    /// A checksum or a signature has been checked, so a saved download is no longer unseen.
    verified: bool,
    /// `shopt -s dotglob`
    globs_hidden: bool,
}

/// Follows one command line.
pub(crate) fn follow(guard: &mut Guard, dialect: Dialect, command: &str) {
    let mut flow = Flow {
        frame: Frame::new(guard.world.cwd(), dialect),
        guard,
        outer: Vec::new(),
        functions: HashMap::new(),
        calling: Vec::new(),
        fuel: BASE_FUEL + FUEL_PER_BYTE * command.len(),
        depth: 0,
        loops: 0,
        conditions: 0,
        stdin: Rc::default(),
        tested: None,
        absent: Vec::new(),
        pipes: Vec::new(),
        loaded: Vec::new(),
        staging: git::Staging::default(),
        verified: false,
        globs_hidden: false,
    };
    let output = flow.script(command, &Rc::default());
    flow.guard.show(&output);
    if flow.fuel == 0 {
        let reason = "This command repeats or expands too much to be checked to its end.";
        flow.guard.tighten(Verdict::ask("too-complex", reason, "Split it into smaller commands."));
    }
}

impl Flow<'_, '_> {
    fn script(&mut self, text: &str, stdin: &Rc<Data>) -> Data {
        if !self.spend(text.len()) {
            return Data::default();
        }
        let Ok(script) = shell::parse(self.frame.dialect, text) else { return self.too_deep() };
        let output = self.run(&script.root, stdin);
        if !script.sound {
            self.search_text(text);
        }
        output
    }

    fn too_deep(&mut self) -> Data {
        self.guard.tighten(Verdict::deny(
            "too-deep",
            format!("This cannot be checked: {}.", shell::TooDeep),
            "Split it into simpler commands.",
        ));
        self.fuel = 0;
        Data::default()
    }

    /// What a shell makes of broken syntax is not known, so any value or credential file in it counts.
    fn search_text(&mut self, text: &str) {
        self.guard.hand_over(Data::exact(text));
        let words = text.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=@,{}".contains(c));
        if let Some(word) = words
            .filter(|word| word.len() < 256)
            .find(|word| self.guard.store_at(Path::new(word)).is_some_and(|store| !store.doubtful))
        {
            let reason = format!("This command could not be read in full, and it names {word}.");
            self.guard.tighten(Verdict::ask("unparsed", reason, "Check its quotes and brackets."));
        }
    }

    fn run(&mut self, node: &Node, stdin: &Rc<Data>) -> Data {
        // The parser limits each text, but scripts within scripts add up.
        if self.depth > 3 * MAX_NESTING {
            return self.too_deep();
        }
        if !self.spend(FUEL_PER_STEP) {
            return Data::default();
        }
        self.depth += 1;
        let outer_stdin = std::mem::replace(&mut self.stdin, Rc::clone(stdin));
        let output = self.step(node, stdin);
        self.stdin = outer_stdin;
        self.depth -= 1;
        self.spend(output.text.len() + output.marks.len());
        output
    }

    fn step(&mut self, node: &Node, stdin: &Rc<Data>) -> Data {
        match node {
            Node::Command(command) => self.command(command, stdin),
            Node::Pipeline(stages) => {
                let last = stages.iter().fold(Rc::clone(stdin), |input, stage| Rc::new(self.run(stage, &input)));
                Rc::unwrap_or_clone(last)
            }
            Node::List(steps) => self.list(steps, stdin),
            Node::Not(body) => {
                let output = self.run(body, stdin);
                self.tested = self.tested.take().map(|(path, exists)| (path, !exists));
                output
            }
            Node::Subshell(body) => self.within(self.frame.inner(), |flow| flow.run(body, stdin)),
            Node::Redirected(body, redirects) => self.redirected(redirects, stdin, |flow, stdin| flow.run(body, stdin)),
            Node::Branches(branches) => self.branches(branches, stdin),
            Node::For { name, items, body } => self.each(name, items, body, stdin),
            Node::Function { name, body } => {
                self.functions.insert(name.clone(), Rc::clone(body));
                Data::default()
            }
            Node::Emit(word) => {
                let mut value = expand::single(word, self);
                value.text.push('\n');
                value
            }
        }
    }

    fn list(&mut self, steps: &[(Gate, Node)], stdin: &Rc<Data>) -> Data {
        let (mut output, known_absent) = (Data::default(), self.absent.len());
        for (gate, step) in steps {
            match (self.tested.take(), gate) {
                (_, Gate::Always) => self.absent.truncate(known_absent),
                (Some((path, exists)), _) if exists == (*gate == Gate::OnFailure) => self.absent.push(path),
                // `[ -f x ] && a || b` runs `b` when the file is absent.
                (tested, Gate::OnSuccess) => {
                    output.append(&self.maybe(step, stdin));
                    self.tested = self.tested.take().or(tested);
                    continue;
                }
                _ => {}
            }
            output.append(&if *gate == Gate::Always { self.run(step, stdin) } else { self.maybe(step, stdin) });
        }
        self.absent.truncate(known_absent);
        output
    }

    /// Runs what the shell may pass over.
    fn maybe(&mut self, node: &Node, stdin: &Rc<Data>) -> Data {
        self.conditions += 1;
        let output = self.run(node, stdin);
        self.conditions -= 1;
        output
    }

    fn branches(&mut self, branches: &[(Node, Node)], stdin: &Rc<Data>) -> Data {
        let (mut output, known_absent) = (Data::default(), self.absent.len());
        for (test, body) in branches {
            self.tested = None;
            output.append(&self.run(test, stdin));
            let (tested, before) = (self.tested.take(), self.absent.len());
            self.absent.extend(tested.clone().filter(|(_, exists)| !exists).map(|(path, _)| path));
            output.append(&self.maybe(body, stdin));
            self.absent.truncate(before);
            self.absent.extend(tested.filter(|(_, exists)| *exists).map(|(path, _)| path));
        }
        self.absent.truncate(known_absent);
        output.exact &= output.text.is_empty();
        output
    }

    fn each(&mut self, name: &str, items: &[Word], body: &Node, stdin: &Rc<Data>) -> Data {
        let mut items: Vec<_> = items.iter().flat_map(|item| expand::fields(item, self)).collect();
        if self.frame.dialect == Dialect::PowerShell {
            items = items.iter().flat_map(|item| item.text.lines().map(|line| item.with_text(line))).collect();
        }
        let mut output = Data::default();
        self.loops += 1;
        for item in self.sampled(items) {
            self.set(name, vec![item]);
            output.append(&self.run(body, stdin));
        }
        self.loops -= 1;
        output
    }

    /// The first few of `items`, and all that are secret or name something that is.
    fn sampled(&self, items: Vec<Data>) -> Vec<Data> {
        let first = (SAMPLED_ITEMS >> self.loops.saturating_sub(1).min(8)).max(1);
        let is_of_note = |item: &Data| {
            item.marks.iter().any(|mark| mark.is_secret() && !matches!(mark.origin, Origin::Suspect(_)))
                || crate::vocabulary::names_secret(&item.text)
                || self.guard.store_at(&self.path(&item.text)).is_some()
                || self.guard.is_vital(&self.path(&item.text))
        };
        items
            .into_iter()
            .enumerate()
            .filter(|(at, item)| *at < first || is_of_note(item))
            .map(|(_, item)| item)
            .collect()
    }
}
