//! What the scripted model will say, turn by turn.

use std::path::Path;

use serde_json::{Value, json};

/// One reply of the model. When the script has run out, it says "All done."
pub enum Turn {
    /// Several calls run in parallel.
    Calls(Vec<Call>),
    /// Ends the model's turn.
    Say(&'static str),
    /// Decided once the results so far are in.
    Later(Box<Decide>),
}

type Decide = dyn FnOnce(&[ToolResult]) -> Turn + Send;

pub struct Call {
    pub(super) tool: String,
    pub(super) input: Value,
    /// The script of the subagent that the call starts.
    pub(super) subagent: Vec<Turn>,
}

/// A tool's result as the model was sent it.
#[derive(Debug, Clone)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
}

pub fn tool(name: &str, input: Value) -> Turn {
    Turn::Calls(vec![Call { tool: name.to_owned(), input, subagent: Vec::new() }])
}

pub fn bash(command: impl AsRef<str>) -> Turn {
    tool("Bash", json!({"command": command.as_ref()}))
}

pub fn powershell(command: impl AsRef<str>) -> Turn {
    tool("PowerShell", json!({"command": command.as_ref()}))
}

pub fn read(path: &Path) -> Turn {
    tool("Read", json!({"file_path": path}))
}

pub fn write(path: &Path, content: &str) -> Turn {
    tool("Write", json!({"file_path": path, "content": content}))
}

pub fn edit(path: &Path, old: &str, new: &str) -> Turn {
    tool("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
}

/// Calls the test MCP server: `echo` returns `text`, `read` the file at `path`, and `fail` that file as an error.
pub fn mcp(name: &str, arguments: Value) -> Turn {
    tool(&format!("mcp__notes__{name}"), arguments)
}

/// Starts a subagent. Its requests are told apart by `task`, so no other prompt may hold that text.
pub fn subagent(task: &str, turns: impl IntoIterator<Item = Turn>) -> Turn {
    let input =
        json!({"description": "task", "prompt": task, "subagent_type": "general-purpose", "run_in_background": false});
    Turn::Calls(vec![Call { tool: "Agent".to_owned(), input, subagent: turns.into_iter().collect() }])
}

pub fn together(turns: impl IntoIterator<Item = Turn>) -> Turn {
    let calls = turns.into_iter().flat_map(|turn| match turn {
        Turn::Calls(calls) => calls,
        _ => panic!("only calls run in parallel"),
    });
    Turn::Calls(calls.collect())
}

pub fn later(decide: impl FnOnce(&[ToolResult]) -> Turn + Send + 'static) -> Turn {
    Turn::Later(Box::new(decide))
}
