//! Redirections, and reading and writing by path: files, devices, sockets and process substitutions.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use shell::{Dialect, Node, Redirect, Scope, Stream, expand, pattern};

use super::Flow;
use crate::mark::{self, Data, Mark, Origin};
use crate::{Change, FileKind, FileWrite, hosts};

/// What a process substitution's path leads to.
pub(super) enum Pipe {
    From(Data),
    Into(Rc<Node>),
}

/// Where a descriptor for output leads.
#[derive(Clone)]
enum Outlet {
    /// To whatever takes the command's output.
    Onward,
    Model,
    File(Data, Change),
}

const PIPE_PATH: &str = "/dev/fd/pipe";

impl Flow<'_, '_> {
    /// Runs something with its redirections in place.
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        stdin: &Rc<Data>,
        run: impl FnOnce(&mut Self, &Rc<Data>) -> Data,
    ) -> Data {
        let (mut stdin, mut stdout, mut stderr) = (Rc::clone(stdin), Outlet::Onward, Outlet::Model);
        for Redirect { descriptor, stream, target } in redirects {
            let mut target = match stream {
                Stream::Text => expand::single(target, self),
                _ => expand::fields(target, self).pop().unwrap_or_default(),
            };
            if *stream == Stream::Duplicate {
                target = self.variable(&format!("&{}", target.text)).and_then(|mut path| path.pop()).unwrap_or(target);
            }
            let outlet = match (stream, target.text.as_str()) {
                (Stream::Duplicate, "1") => stdout.clone(),
                (Stream::Duplicate, "2") => stderr.clone(),
                (Stream::Duplicate, "-") => Outlet::File(Data::exact("/dev/null"), Change::Append),
                (Stream::Duplicate, other) if other.parse::<u32>().is_ok() => Outlet::Model,
                (Stream::Write, _) => Outlet::File(target.clone(), Change::Replace),
                _ => Outlet::File(target.clone(), Change::Append),
            };
            match (descriptor, stream) {
                (0, Stream::Text) => stdin = Rc::new(target),
                (0, Stream::Duplicate) => {
                    stdin = Rc::new(self.read(if let Outlet::File(file, _) = &outlet { file } else { &target }));
                }
                (0, _) => stdin = Rc::new(self.read(&target)),
                (1, _) => self.pass_over(std::mem::replace(&mut stdout, outlet)),
                (2, _) => self.pass_over(std::mem::replace(&mut stderr, outlet)),
                (other, _) => self.set(&format!("&{other}"), vec![target]),
            }
        }
        let output = run(self, &stdin);
        if !matches!((&stdout, &stderr), (Outlet::File(one, _), Outlet::File(other, _)) if one == other) {
            self.pass_over(stderr);
        }
        match stdout {
            Outlet::Onward => return output,
            Outlet::Model => self.guard.show(&output),
            Outlet::File(target, change) => return self.write(&target, change, &output),
        }
        Data::default()
    }

    /// A file that gets none of the output is still opened, and so emptied.
    fn pass_over(&mut self, outlet: Outlet) {
        if let Outlet::File(target, change) = outlet {
            self.write(&target, change, &Data::default());
        }
    }

    pub(super) fn open_pipe(&mut self, body: &Rc<Node>, writable: bool) -> Data {
        let pipe = if writable { Pipe::Into(Rc::clone(body)) } else { Pipe::From(self.output(body)) };
        self.pipes.push(pipe);
        Data::exact(format!("{PIPE_PATH}{}", self.pipes.len() - 1))
    }

    fn pipe_at(&self, path: &str) -> Option<&Pipe> {
        self.pipes.get(path.strip_prefix(PIPE_PATH)?.parse::<usize>().ok()?)
    }

    /// The paths that an operand names. PowerShell leaves wildcards to its cmdlets, and hands them lists.
    pub(super) fn paths(&mut self, operand: &Data) -> Vec<PathBuf> {
        if self.frame.dialect == Dialect::Bash {
            return vec![self.path(&operand.text)];
        }
        let mut paths = Vec::new();
        for path in operand.text.lines().map(|line| self.path(line)).collect::<Vec<_>>() {
            let text = path.to_string_lossy();
            let found = if pattern::has_wildcard(&text) { self.glob(&text) } else { Vec::new() };
            paths.extend(
                found.iter().map(|found| PathBuf::from(&found.text)).chain(found.is_empty().then(|| path.clone())),
            );
        }
        paths
    }

    /// What reading the path in `operand` gives.
    pub(super) fn read(&mut self, operand: &Data) -> Data {
        self.read_with(operand, |flow, path| flow.guard.read(path))
    }

    /// As [`Self::read`], and for a folder, all that is below it.
    pub(super) fn read_tree(&mut self, operand: &Data) -> Data {
        self.read_with(operand, |flow, path| flow.guard.read_tree(path, &|_| true))
    }

    pub(super) fn read_with(&mut self, operand: &Data, mut read: impl FnMut(&mut Self, &Path) -> Data) -> Data {
        let text = operand.text.as_str();
        if let Some(Pipe::From(output)) = self.pipe_at(text) {
            return output.clone();
        }
        if let Some(name) = self.environment_item(text) {
            return if name.is_empty() || name.contains('*') {
                self.environment_like(name)
            } else {
                self.exported(name)
            };
        }
        match text {
            "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0" => return (*self.stdin).clone(),
            "/dev/null" => return Data::default(),
            _ if socket(text).is_some() => return mark::from(Origin::Download),
            _ => {}
        }
        let mut content = Data::default();
        for path in self.paths(operand) {
            content.append(&if self.frame.remote { self.guard.read_remote(&path) } else { read(self, &path) });
        }
        self.spend(content.text.len());
        content
    }

    /// Puts `data` where `target` leads, and gives what comes out on standard output for it.
    pub(super) fn write(&mut self, target: &Data, change: Change, data: &Data) -> Data {
        match (self.pipe_at(&target.text), target.text.as_str()) {
            (Some(Pipe::Into(body)), _) => return self.run(&Rc::clone(body), &Rc::new(data.clone())),
            (_, "-" | "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1") => return data.clone(),
            (_, "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" | "/dev/tty") => self.guard.show(data),
            (_, "/dev/null" | "NUL" | "nul" | "") => {}
            (_, text) => match socket(text) {
                Some(host) => self.guard.send(data.clone(), &[hosts::parse(host)], "/dev/tcp"),
                None => self.change(self.path(text), change, data, None, false),
            },
        }
        Data::default()
    }

    /// What is made from a file and then put in its place is an edit. A redirection empties the file first.
    pub(super) fn rewriting(&self, path: &Path, change: Change, data: &Data) -> Change {
        let is_own = |mark: &Mark| matches!(&mark.origin, Origin::Store { path: source, .. } if **source == *path);
        if change == Change::Replace && data.marks.iter().any(is_own) { Change::Edit } else { change }
    }

    /// Whether a word that may be anything names a credential file that is there.
    pub(super) fn names_store(&self, word: &str) -> bool {
        let path = self.path(word);
        self.guard.store_at(&path).is_some()
            && (self.frame.remote || self.guard.world.kind(&path) == Some(FileKind::File))
    }

    pub(super) fn change(
        &mut self,
        path: PathBuf,
        change: Change,
        data: &Data,
        from: Option<PathBuf>,
        keeps_existing: bool,
    ) {
        if self.frame.remote {
            return self.guard.guard_system_file(&path, change);
        }
        self.spend(data.text.len());
        let text = if data.text == expand::UNKNOWN { String::new() } else { data.text.clone() };
        let change = if from.is_some() { self.rewriting(&path, change, data) } else { change };
        let only_if_absent = keeps_existing || self.absent.contains(&path);
        self.guard.write(FileWrite { path, change, text, from, only_if_absent }, data);
    }
}

/// The host in one of bash's socket paths.
fn socket(path: &str) -> Option<&str> {
    path.strip_prefix("/dev/tcp/").or_else(|| path.strip_prefix("/dev/udp/"))?.split('/').next()
}
