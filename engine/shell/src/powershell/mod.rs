//! PowerShell to the command model.

mod grammar;
mod tokens;
mod words;

use crate::cursor::Cursor;
use crate::{Node, TooDeep};

/// Reads statements to the end of the text, or through the bracket that closes `opener`: `(`, `{` or `@{`.
pub(crate) fn script(cursor: &mut Cursor, opener: Option<&'static str>) -> Result<Node, TooDeep> {
    let (root, sound) = grammar::assemble(tokens::read(cursor, opener)?);
    cursor.sound &= sound;
    Ok(root)
}
