//! Variables, the working directory and globs, as the shell that is being followed has them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use shell::expand::{self, UNKNOWN};
use shell::{Assignment, Dialect, Node, Scope, pattern};

use super::Flow;
use crate::mark::{Data, Mark, Origin};
use crate::vocabulary::names_secret;
use crate::{Place, Variable, lines, paths};

/// Stands for the home folder on another machine.
const REMOTE_HOME: &str = "/home/remote";
/// A glob is followed into so many folders.
const MOST_FOLDERS: usize = 64;

/// One shell, subshell or function call.
pub(super) struct Frame {
    pub variables: HashMap<String, Vec<Data>>,
    pub folder: PathBuf,
    pub dialect: Dialect,
    /// It is on another machine or in a container.
    pub remote: bool,
    /// It is a process of its own, which sees only what is exported.
    pub is_child: bool,
    /// `set -x`: the shell prints each command with its values.
    pub traces: bool,
    /// The marks of the script's own text, which stand for what an outer shell has substituted into it.
    pub embedded: Vec<Mark>,
}

impl Frame {
    pub fn new(folder: &Path, dialect: Dialect) -> Self {
        let folder = folder.to_owned();
        Self {
            variables: HashMap::new(),
            folder,
            dialect,
            remote: false,
            is_child: false,
            traces: false,
            embedded: Vec::new(),
        }
    }

    pub fn inner(&self) -> Self {
        let (remote, is_child, traces) = (self.remote, self.is_child, self.traces);
        Self { remote, is_child, traces, embedded: self.embedded.clone(), ..Self::new(&self.folder, self.dialect) }
    }

    pub fn elsewhere(&self) -> Self {
        Self { remote: true, ..Self::new(&Path::new(REMOTE_HOME).join("work"), Dialect::Bash) }
    }

    pub fn define(&mut self, name: &str, values: Vec<Data>) {
        self.variables.insert(name.to_owned(), values);
    }
}

impl Flow<'_, '_> {
    pub(super) fn within<T>(&mut self, frame: Frame, run: impl FnOnce(&mut Self) -> T) -> T {
        self.outer.push(std::mem::replace(&mut self.frame, frame));
        let result = run(self);
        if let Some(outer) = self.outer.pop() {
            self.frame = outer;
        }
        result
    }

    pub(super) fn home(&self) -> &Path {
        if self.frame.remote { Path::new(REMOTE_HOME) } else { self.guard.world.home() }
    }

    pub(super) fn path(&self, text: &str) -> PathBuf {
        let windows = self.frame.dialect == Dialect::PowerShell;
        if let Some(user) = text.strip_prefix('~').filter(|rest| rest.starts_with(char::is_alphabetic)) {
            return paths::resolve(Path::new(if user.starts_with("root") { "/" } else { "/home" }), user, windows);
        }
        match text
            .strip_prefix('~')
            .filter(|rest| rest.starts_with('/') || (windows && (rest.is_empty() || rest.starts_with('\\'))))
        {
            Some(rest) => paths::resolve(self.home(), &format!(".{rest}"), windows),
            None => paths::resolve(&self.frame.folder, text, windows),
        }
    }

    fn local(&self, name: &str) -> Option<&Vec<Data>> {
        let frames = std::iter::once(&self.frame).chain(self.outer.iter().rev());
        frames.take_while(|frame| frame.remote == self.frame.remote).find_map(|frame| frame.variables.get(name))
    }

    pub(super) fn set(&mut self, name: &str, values: Vec<Data>) {
        let name = match self.frame.dialect {
            Dialect::PowerShell => name.strip_prefix("env:").unwrap_or(name),
            Dialect::Bash => name,
        };
        self.frame.define(name, values);
    }

    /// Sets a variable that outlives the command.
    pub(super) fn keep(&mut self, name: &str, mut values: Vec<Data>) {
        values = values.into_iter().map(|value| self.guard.scanned(value)).collect();
        // If the shell passes over this assignment, the variable keeps what it held.
        if let (Some(old), Some(new), true) = (self.local(name), values.first_mut(), self.conditions > 0) {
            old.iter().for_each(|old| {
                new.mark(&old.marks.iter().filter(|mark| mark.is_secret()).cloned().collect::<Vec<_>>())
            });
        }
        let bare = name.strip_prefix("env:").unwrap_or(name);
        if self.outer.is_empty() {
            let secret = values
                .iter()
                .flat_map(|value| &value.marks)
                .find(|mark| mark.is_secret() && !matches!(mark.origin, Origin::Suspect(_)));
            match secret {
                Some(mark) => self.guard.note_copy(Place::Variable(bare.to_owned()), mark),
                None if self.conditions == 0 => self.guard.forget_copy(Place::Variable(bare.to_owned())),
                None => {}
            }
        }
        self.set(name, values);
    }

    /// The elements that an assignment gives its variable.
    pub(super) fn assigned(&mut self, assignment: &Assignment) -> Vec<Data> {
        let Assignment { name, values, array, append } = assignment;
        let mut elements = if *append { self.variable(name).unwrap_or_default() } else { Vec::new() };
        for word in values {
            if *array {
                elements.extend(expand::fields(word, self));
            } else {
                let value = expand::single(word, self);
                match elements.last_mut() {
                    Some(last) => last.append(&value),
                    None => elements.push(value),
                }
            }
        }
        elements
    }

    /// A variable as a program reads it from its environment.
    pub(super) fn exported(&mut self, name: &str) -> Data {
        let frame = Frame { is_child: true, dialect: Dialect::Bash, ..self.frame.inner() };
        self.within(frame, |flow| {
            flow.variable(name).map_or_else(|| flow.unset(name), |elements| Data::joined(&elements, " "))
        })
    }

    /// The whole environment.
    pub(super) fn environment(&self) -> Data {
        let mut dump = Data::unknown(vec![Mark {
            origin: Origin::Environment { remote: self.frame.remote },
            doubtful: false,
            pairs: true,
        }]);
        dump.mark(&self.loaded);
        dump
    }

    fn inherited(&mut self, name: &str) -> Option<Data> {
        let stand_in = |origin: Origin| Data { text: format!("${name}"), exact: false, marks: vec![origin.into()] };
        if self.frame.embedded.iter().any(|mark| matches!(&mark.origin, Origin::Named(named) if **named == *name)) {
            return Some(stand_in(Origin::Named(name.into())));
        }
        let variable = match name {
            "HOME" | "USERPROFILE" => return Some(Data::exact(self.home().to_string_lossy())),
            "PWD" => return Some(Data::exact(self.frame.folder.to_string_lossy())),
            _ if self.frame.remote || !expand::is_name(name) => return None,
            _ => self.guard.world.variable(name),
        };
        match variable {
            Variable::Secret(credential) => {
                self.guard.use_secret(name, &credential, self.frame.is_child);
                Some(stand_in(Origin::Named(name.into())))
            }
            Variable::Plain(value) => Some(Data::exact(value)),
            Variable::Unset => self.copied(name),
        }
    }

    fn copied(&self, name: &str) -> Option<Data> {
        let of = self.guard.world.copy_in(&Place::Variable(name.to_owned())).filter(|of| !of.is_empty())?;
        Some(Data::unknown(vec![Origin::Copy(of.into()).into()]))
    }

    /// PowerShell's names take any case, and some of Windows' have a fixed meaning.
    fn powershell_variable(&mut self, name: &str) -> Option<Data> {
        let Some(name) = name.strip_prefix("env:") else {
            return match name {
                "home" | "pwd" => self.inherited(&name.to_uppercase()),
                "null" => Some(Data::exact("/dev/null")),
                _ => self.copied(name),
            };
        };
        if let Some(elements) = self.local(name) {
            return Some(Data::joined(elements, " "));
        }
        let upper = name.to_uppercase();
        self.inherited(name).or_else(|| self.inherited(&upper)).or_else(|| {
            let home = self.home().to_string_lossy();
            Some(Data::exact(match upper.as_str() {
                "SYSTEMDRIVE" | "HOMEDRIVE" => "C:".to_owned(),
                "SYSTEMROOT" | "WINDIR" => "C:/Windows".to_owned(),
                "PROGRAMFILES" => "C:/Program Files".to_owned(),
                "APPDATA" => format!("{home}/AppData/Roaming"),
                "LOCALAPPDATA" => format!("{home}/AppData/Local"),
                "TEMP" | "TMP" => format!("{home}/AppData/Local/Temp"),
                _ => return None,
            }))
        })
    }
}

impl Scope for Flow<'_, '_> {
    type Mark = Mark;

    fn variable(&mut self, name: &str) -> Option<Vec<Data>> {
        if let Ok(position @ 1..) = name.parse::<usize>() {
            return self.local("@")?.get(position - 1).cloned().map(|value| vec![value]);
        }
        // `${!name}`, for each name that some command has listed.
        if name == UNKNOWN {
            let any = Origin::Environment { remote: self.frame.remote };
            return Some(vec![Data::unknown(vec![Mark { origin: any, doubtful: true, pairs: false }])]);
        }
        if let Some(elements) = self.local(if name == "*" { "@" } else { name }) {
            return Some(elements.clone());
        }
        let value = if self.frame.dialect == Dialect::PowerShell {
            self.powershell_variable(name)
        } else {
            self.inherited(name)
        };
        value.map(|value| vec![value])
    }

    fn unset(&mut self, name: &str) -> Data {
        let from_environment = name.strip_prefix("env:").or((self.frame.dialect == Dialect::Bash).then_some(name));
        let mark = match from_environment {
            // The user's shell profile may set what the hook's environment lacks.
            Some(name) if names_secret(name) && !name.contains(char::is_lowercase) => {
                Some(Mark { origin: Origin::Suspect(name.into()), doubtful: true, pairs: false })
            }
            Some(name) if expand::is_name(name) && !self.frame.remote && self.loaded.is_empty() => {
                Some(Origin::Unset(name.into()).into())
            }
            _ => None,
        };
        Data { text: format!("${}", from_environment.unwrap_or(name)), exact: false, marks: mark.into_iter().collect() }
    }

    fn assign(&mut self, name: &str, value: Data) {
        self.set(name, vec![value]);
    }

    fn output(&mut self, body: &Node) -> Data {
        if body.program().is_some_and(|word| UNKNOWN == format!("$({word})")) {
            return Data::unknown(self.frame.embedded.clone());
        }
        let stdin = Rc::clone(&self.stdin);
        match self.frame.dialect {
            Dialect::Bash => self.within(self.frame.inner(), |flow| flow.run(body, &stdin)),
            Dialect::PowerShell => self.run(body, &stdin),
        }
    }

    fn pipe(&mut self, body: &Rc<Node>, writable: bool) -> Data {
        self.open_pipe(body, writable)
    }

    fn glob(&mut self, glob: &str) -> Vec<Data> {
        if self.frame.remote || !pattern::has_wildcard(glob) || glob.len() > 1024 || glob.contains("://") {
            return Vec::new();
        }
        let mut found = vec![String::new()];
        let mut is_listed = false;
        for component in glob.split_inclusive('/') {
            let wanted = component.trim_end_matches('/');
            if pattern::has_wildcard(wanted) {
                let sees_hidden = self.globs_hidden || wanted.starts_with('.');
                let fits = |name: &String| (sees_hidden || !name.starts_with('.')) && pattern::matches(wanted, name);
                let folders = std::mem::take(&mut found);
                for folder in folders.iter().take(MOST_FOLDERS) {
                    let mut names = self.guard.list(&self.path(folder));
                    self.spend(names.len());
                    names.retain(fits);
                    names.sort();
                    found.extend(names.iter().map(|name| format!("{folder}{name}{}", &component[wanted.len()..])));
                }
            } else {
                found.iter_mut().for_each(|path| path.push_str(&pattern::unescaped(component)));
            }
            is_listed = pattern::has_wildcard(wanted) && wanted == component;
        }
        let folder = glob.strip_suffix("*").map(|folder| {
            folder.strip_suffix('.').filter(|rest| rest.is_empty() || rest.ends_with('/')).unwrap_or(folder)
        });
        let whole = folder
            .filter(|folder| folder.is_empty() || folder.ends_with('/'))
            .map(|folder| self.path(&pattern::unescaped(folder)));
        let marks: Vec<Mark> = whole.map(|folder| Origin::AllOf(folder.into()).into()).into_iter().collect();
        found.retain(|path| {
            is_listed
                || self
                    .guard
                    .world
                    .kind(&self.path(path))
                    .is_some_and(|kind| kind == crate::FileKind::Folder || !path.ends_with('/'))
        });
        found.into_iter().map(|text| Data { text, exact: true, marks: marks.clone() }).collect()
    }

    fn names_of(&mut self, pairs: Data) -> Data {
        lines::names_only(&pairs)
    }

    fn spend(&mut self, bytes: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(bytes);
        self.fuel > 0
    }
}
