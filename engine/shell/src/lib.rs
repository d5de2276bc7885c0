//! Bash or PowerShell text to one command model. Nothing here does I/O.

pub mod pattern;

use tree_sitter::{Node, Parser};

/// The language that a command line is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    PowerShell,
}

/// The text that the last top-level `eval` of a Bash command line would run, if all of it is literal.
pub fn eval_operand(line: &str) -> Option<String> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let tree = parser.parse(line, None)?;
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        if node.kind() == "command" && &line[node.child_by_field_name("name")?.byte_range()] == "eval" {
            return literal(node.child_by_field_name("argument")?, line);
        }
        pending.extend(node.named_children(&mut node.walk()));
    }
    None
}

fn literal(node: Node, line: &str) -> Option<String> {
    let text = &line[node.byte_range()];
    match node.kind() {
        "concatenation" => node.children(&mut node.walk()).map(|part| literal(part, line)).collect(),
        "raw_string" | "string" => text.get(1..text.len() - 1).map(str::to_owned),
        "word" => Some(text.replace('\\', "")),
        _ => None,
    }
}
