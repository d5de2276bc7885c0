//! Bash or PowerShell text to one command model. Nothing here does I/O.
//!
//! [`parse`] gives a [`Script`]: a tree of [`Node`]s whose leaves are [`Command`]s made of [`Word`]s. [`expand`] turns
//! a word into the arguments that the shell would pass, asking a [`Scope`] for variables, output and files.
//!
//! tree-sitter reads the grammar: branches, loops, functions and expressions. It is shown a skeleton in which each
//! simple command is a placeholder, because it misreads ordinary words without reporting an error: it splits
//! `$a/$b/c`, joins a line that starts with `\` to the line before, and misses backticks in a heredoc.

mod bash;
mod braces;
mod cursor;
pub mod escapes;
pub mod expand;
mod model;
pub mod pattern;
mod powershell;
mod skeleton;

pub use expand::{Scope, Value};
pub use model::{Assignment, Command, Edit, Gate, Index, Node, Part, Redirect, Script, Stream, Word};

/// How deep substitutions and compound commands may nest.
pub const MAX_NESTING: usize = 100;

/// The language that a command line is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    PowerShell,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the command nests more than {MAX_NESTING} levels deep")]
pub struct TooDeep;

/// Reads a command line. Text that no shell would accept is read as far as it can be, and marked as unsound.
pub fn parse(dialect: Dialect, text: &str) -> Result<Script, TooDeep> {
    let mut cursor = cursor::Cursor::new(text);
    let root = match dialect {
        Dialect::Bash => bash::script(&mut cursor, false)?,
        Dialect::PowerShell => powershell::script(&mut cursor, None)?,
    };
    Ok(Script { root, sound: cursor.sound })
}

/// Whether the command `name` takes `NAME=value` operands, which are not split.
pub fn declares(name: &str) -> bool {
    matches!(name, "export" | "declare" | "typeset" | "local" | "readonly")
}

/// The text that the last top-level `eval` of a Bash command line would run, if all of it is literal.
pub fn eval_operand(line: &str) -> Option<String> {
    fn last_eval(node: &Node) -> Option<&Word> {
        match node {
            Node::Command(Command { words, .. }) if words.first()?.literal()? == "eval" => words.get(1),
            Node::List(steps) => steps.iter().rev().find_map(|(_, step)| last_eval(step)),
            Node::Pipeline(stages) => stages.iter().rev().find_map(last_eval),
            Node::Subshell(body) | Node::Redirected(body, _) => last_eval(body),
            _ => None,
        }
    }
    last_eval(&parse(Dialect::Bash, line).ok()?.root)?.literal()
}
