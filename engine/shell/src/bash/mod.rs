//! Bash, and the zsh that agents write, to the command model.

mod grammar;
mod tokens;
mod words;

use crate::cursor::Cursor;
use crate::{Node, TooDeep};

/// Reads commands to the end of the text or, if `enclosed`, through the `)` that closes a substitution.
pub(crate) fn script(cursor: &mut Cursor, enclosed: bool) -> Result<Node, TooDeep> {
    let (root, sound) = grammar::assemble(tokens::read(cursor, enclosed)?);
    cursor.sound &= sound;
    Ok(root)
}
