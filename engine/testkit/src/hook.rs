//! Sends the engine hook events as Claude Code does, and reads the answers as it would.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::{Output, World, fake, finish};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    /// The hook has no opinion.
    Pass,
    Allow,
    Ask,
    /// A denied tool call or a blocked prompt.
    Deny,
    Crash,
}

/// What `keyfence hook` said to one event.
#[derive(Debug)]
pub struct Answer {
    pub decision: Decision,
    /// The JSON that it printed, or null.
    pub reply: Value,
    pub output: Output,
}

impl Answer {
    /// A field of `hookSpecificOutput`, or null.
    pub fn field(&self, name: &str) -> &Value {
        &self.reply["hookSpecificOutput"][name]
    }

    /// The reason that goes with a denial or a question.
    pub fn reason(&self) -> &str {
        self.field("permissionDecisionReason").as_str().or(self.reply["reason"].as_str()).unwrap_or(&self.output.stderr)
    }

    /// The line for the user.
    pub fn message(&self) -> &str {
        self.reply["systemMessage"].as_str().unwrap_or_default()
    }
}

impl From<Output> for Answer {
    fn from(output: Output) -> Answer {
        let reply = if output.stdout.trim().is_empty() { Value::Null } else { output.json() };
        let decision = match (output.code, reply["hookSpecificOutput"]["permissionDecision"].as_str()) {
            (Some(2), _) | (Some(0), Some("deny")) => Decision::Deny,
            (Some(0), Some("ask")) => Decision::Ask,
            (Some(0), Some("allow")) => Decision::Allow,
            (Some(0), _) if reply["decision"] == "block" => Decision::Deny,
            (Some(0), _) => Decision::Pass,
            _ => Decision::Crash,
        };
        Answer { decision, reply, output }
    }
}

impl World {
    /// An event with the fields that all have, and then `fields`.
    pub fn event(&self, name: &str, fields: Value) -> Value {
        let mut event = json!({
            "session_id": self.session,
            "transcript_path": self.home.join(format!(".claude/projects/project/{}.jsonl", self.session)),
            "cwd": self.project,
            "permission_mode": "default",
            "hook_event_name": name,
        });
        if fields.get("tool_name").is_some() {
            event["tool_use_id"] = format!("toolu_{}", fake("~id24")).into();
        }
        for (key, value) in fields.as_object().expect("the fields are an object") {
            event[key] = value.clone();
        }
        event
    }

    /// `keyfence hook` in the environment that the client gives a hook.
    pub fn hook_command(&self) -> Command {
        let mut command = self.command(&self.engine);
        command.arg("hook").env("CLAUDE_PROJECT_DIR", &self.project).env("CLAUDE_CODE_SESSION_ID", &self.session);
        command.env("CLAUDE_PLUGIN_DATA", self.root.join("plugin-data")).env("CLAUDE_ENV_FILE", self.env_file());
        command
    }

    /// The file in which SessionStart leaves lines for the agent's shell.
    pub fn env_file(&self) -> PathBuf {
        self.root.join(format!("env-{}.sh", self.session))
    }

    #[track_caller]
    pub fn fire(&self, name: &str, fields: Value) -> Answer {
        self.fire_raw(self.event(name, fields).to_string())
    }

    #[track_caller]
    pub fn fire_raw(&self, input: impl AsRef<[u8]>) -> Answer {
        finish(&mut self.hook_command(), input).into()
    }

    #[track_caller]
    pub fn start_session(&self) -> Answer {
        self.fire("SessionStart", json!({"source": "startup"}))
    }

    #[track_caller]
    pub fn submit_prompt(&self, prompt: &str) -> Answer {
        self.fire("UserPromptSubmit", json!({"prompt": prompt}))
    }

    #[track_caller]
    pub fn before_tool(&self, tool: &str, input: Value) -> Answer {
        self.fire("PreToolUse", json!({"tool_name": tool, "tool_input": input}))
    }

    /// Shows a Bash command to the guard. It is never run.
    #[track_caller]
    pub fn judge(&self, command: &str) -> Answer {
        self.before_tool("Bash", json!({"command": command}))
    }

    #[track_caller]
    pub fn after_tool(&self, tool: &str, input: Value, response: Value) -> Answer {
        self.fire("PostToolUse", json!({"tool_name": tool, "tool_input": input, "tool_response": response}))
    }

    /// What the model would read of a command that printed `stdout`.
    #[track_caller]
    pub fn shown(&self, stdout: &str) -> String {
        let response = json!({"stdout": stdout, "stderr": "", "interrupted": false, "isImage": false});
        let answer = self.after_tool("Bash", json!({"command": "./job"}), response);
        answer.field("updatedToolOutput")["stdout"].as_str().unwrap_or(stdout).to_owned()
    }
}
