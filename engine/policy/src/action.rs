//! What the agent is about to do, apart from how any host spells it.

use std::path::Path;

use shell::Dialect;

/// One tool call. A relative path is taken from the working directory.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// Runs a command line.
    Shell { dialect: Dialect, command: &'a str },
    /// Shows a file.
    Read { path: &'a Path },
    /// Searches a file or a folder, in the files that fit `glob`. `shows_lines` is false when only names or counts come back.
    Search { path: &'a Path, pattern: &'a str, glob: Option<&'a str>, shows_lines: bool },
    /// Writes or edits a file. `added` is the new text and `replaced` the text that it takes the place of, both with
    /// markers restored. A value that the file holds already is no addition.
    Write { path: &'a Path, added: &'a str, replaced: &'a str },
    /// Calls any other tool, with every string of its input.
    Call { tool: &'a str, inputs: &'a [&'a str] },
}
