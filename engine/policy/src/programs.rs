//! What each program does with its operands, from config/programs/. docs/guard.md describes the columns.

use std::ops::Range;

use shell::pattern;

use crate::mark::Data;
use crate::vocabulary::Words;

/// What a program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Does {
    /// Prints whole lines of its input.
    Lines,
    /// Prints something made from its input and its text.
    Filter,
    /// Prints its operands.
    Print,
    /// Stays on this machine, and prints nothing of what it is given.
    Quiet,
    /// Takes credentials for its work, and does not print them.
    Use,
    /// Sends what it is given to its hosts.
    Send,
    /// Sends what it is given for people to read, so that even a key's own provider is no place for it.
    Post,
    /// Puts secrets in a store that is meant for them, or signs in with them.
    Keep,
    /// Encrypts its input.
    Seal,
    /// Prints a secret.
    Token,
    /// Prints the environment, or the variables that it is given.
    Environment,
    /// Runs another command.
    Wrap,
    Shell,
    Interpret,
    Copy,
    Move,
    Link,
    Remove,
    /// Destroys what is on a device.
    Wipe,
    /// Changes owners or permissions.
    Permit,
    Publish,
    /// Serves a folder over the network.
    Serve,
    /// Loosens keyfence or switches it off.
    Loosen,
    /// Reaches what keyfence keeps from the agent.
    Private,
    /// Puts files and folders into an archive.
    Pack,
    /// Prints the paths that it is given.
    List,
    /// Writes its input to files and passes it on.
    Tee,
    // Each of the rest has a small language of its own, which `flow` reads.
    Awk,
    Builtin,
    Cmdlet,
    Cut,
    Dd,
    Find,
    Git,
    Grep,
    Query,
    Sed,
    Tar,
    Template,
    Xargs,
    /// It is in no table.
    Unknown,
}

/// What an operand or an option's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Text that goes wherever the program's input goes.
    Text,
    /// Text that steers the program and goes nowhere.
    Setting,
    /// A search pattern, or a program in the tool's own language.
    Pattern,
    /// A credential that the program presents to its own service.
    Credential,
    /// A file or folder whose content is input.
    Read,
    /// A file that is used and not passed on.
    Use,
    Write,
    Append,
    /// Text, or a file to read: `@file`, `name=@file`.
    Data,
    /// As `Data`, and also a file to read if it names a credential file that exists.
    Attach,
    /// A URL or `[user@]host`.
    Host,
    /// The folder to work in.
    Folder,
    /// `NAME=value`, or a `NAME` to hand on from the environment.
    Variable,
    /// Shell text. As an operand, the rest of the words joined.
    Script,
    /// A program in an interpreter's language.
    Code,
    /// The first word of a command.
    Command,
    /// An option without a value.
    Flag,
    /// A flag that keeps the input out of the output.
    Quiet,
    /// A flag that takes in whole folders.
    Recursive,
}

/// A start and a length, in `TEXT` or in `ROLES`. Offsets need no relocation when the engine starts, unlike pointers.
#[derive(Clone, Copy)]
struct Span(u32, u16);

pub struct Row {
    commands: Span,
    when: Span,
    unless: Span,
    hosts: Span,
    operands: Span,
    options: Span,
    pub does: Does,
    /// Its command runs on another machine or in a container.
    pub remote: bool,
    /// What it prints only may be secret.
    pub doubtful: bool,
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

const NOTHING: Span = Span(0, 0);
static UNKNOWN: Row = Row {
    commands: NOTHING,
    when: NOTHING,
    unless: NOTHING,
    hosts: NOTHING,
    operands: NOTHING,
    options: NOTHING,
    does: Does::Unknown,
    remote: false,
    doubtful: false,
};

/// The row that fits one call.
pub struct Program {
    pub row: &'static Row,
    /// The program's row without conditions, whose options and hosts hold for every subcommand.
    general: &'static Row,
    /// Which arguments spell the subcommand.
    pub command_words: Vec<usize>,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.0 as usize..self.0 as usize + usize::from(self.1)
    }

    fn words(self) -> Words {
        Words(&TEXT[self.range()])
    }
}

fn rows(name: &str) -> impl Iterator<Item = &'static Row> + Clone {
    let first = NAMES.partition_point(|(listed, _)| listed.words().0 < name);
    NAMES[first..]
        .iter()
        .take_while(move |(listed, _)| listed.words().0 == name)
        .map(|(_, row)| &ROWS[usize::from(*row)])
}

pub fn is_listed(name: &str) -> bool {
    rows(name).next().is_some()
}

/// The first row of `name` whose conditions `args` meet. A version, as in `python3.12` or `mkfs.ext4`, is passed over.
pub fn find(name: &str, args: &[Data]) -> Program {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let family = name.split_once('.').map(|(family, _)| format!("{family}.*")).unwrap_or_default();
    let name = [name, unversioned, &family].into_iter().find(|name| is_listed(name)).unwrap_or("*");
    let general = rows(name).find(|row| row.commands.1 + row.when.1 + row.unless.1 == 0).unwrap_or(&UNKNOWN);
    let fitting = rows(name).find_map(|row| {
        let command_words = row.command_in(args, general)?;
        let any_fits = |patterns: Span| args.iter().any(|arg| patterns.words().fit(&arg.text));
        ((row.when.1 == 0 || any_fits(row.when)) && !any_fits(row.unless)).then_some(Program {
            row,
            general,
            command_words,
        })
    });
    fitting.unwrap_or(Program { row: &UNKNOWN, general, command_words: Vec::new() })
}

impl Row {
    fn option(&self, fits: impl Fn(&str) -> bool) -> Option<(Role, &'static str)> {
        ROLES[self.options.range()]
            .iter()
            .find_map(|(role, options)| Some((*role, options.words().iter().find(|name| fits(name))?)))
    }

    fn command_in(&self, args: &[Data], general: &Self) -> Option<Vec<usize>> {
        self.commands.words().0.split(',').find_map(|command| {
            let mut args = args.iter().map(|arg| arg.text.as_str()).enumerate();
            let find_word = |wanted: &str| {
                let fits = |text: &str| wanted.split('|').any(|choice| pattern::matches(choice, text));
                // A word after an option that is not listed may be its value, and is passed over unless it fits.
                let mut after_option = false;
                while let Some((at, text)) = args.next() {
                    if text.starts_with(['-', '+']) {
                        let role = general.option(|name| name == text).map(|(role, _)| role);
                        after_option = role.is_none() && !text.contains('=');
                        if role.is_some_and(Role::takes_value) {
                            args.next();
                        }
                    } else if fits(text) {
                        return Some(at);
                    } else if !std::mem::take(&mut after_option) {
                        break;
                    }
                }
                None
            };
            command.split_whitespace().map(find_word).collect()
        })
    }
}

impl Program {
    /// The role and the listed spelling of the first option that `fits`.
    pub fn option(&self, fits: impl Fn(&str) -> bool) -> Option<(Role, &'static str)> {
        self.row.option(&fits).or_else(|| self.general.option(&fits))
    }

    /// The roles of the operands in order. The last goes for all that follow.
    pub fn operands(&self) -> impl Iterator<Item = Role> + use<> {
        ROLES[self.row.operands.range()].iter().map(|(role, _)| *role)
    }

    /// The hosts that it talks to when it is given none, or that the token which it prints is for.
    pub fn hosts(&self) -> Words {
        if self.row.hosts.1 > 0 { self.row.hosts } else { self.general.hosts }.words()
    }
}

impl Role {
    pub fn takes_value(self) -> bool {
        !matches!(self, Self::Flag | Self::Quiet | Self::Recursive)
    }
}
