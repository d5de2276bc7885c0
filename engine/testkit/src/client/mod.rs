//! The real Claude Code, in a [`World`], against a scripted model on loopback.

mod model;
mod run;
mod script;
mod server;
mod terminal;

use std::path::PathBuf;
use std::process::Command;
use std::sync::MutexGuard;
use std::{env, mem};

use serde_json::{Value, json};

use self::model::Model;
pub use self::run::Run;
pub use self::script::{
    Call, ToolResult, Turn, bash, edit, later, mcp, powershell, read, subagent, together, tool, write,
};
use self::server::{Server, Traffic};
pub use self::terminal::Terminal;
use crate::{Output, World, finish, require_program};

const API_KEY: &str = "placeholder-for-the-scripted-model";

/// Gives the client a managed settings folder that no other process sees. The real `/etc` is a read-only layer.
const WITH_MANAGED_SETTINGS: &str = r#"mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@""#;

pub struct Client {
    pub world: World,
    /// The Claude Code that is started.
    pub program: PathBuf,
    /// Loaded with `--plugin-dir`.
    pub plugin: Option<PathBuf>,
    /// Permission rules that the user has allowed.
    pub allowed: Vec<&'static str>,
    pub settings: Value,
    /// An organisation's policy. Linux only.
    pub managed_settings: Option<Value>,
    /// More arguments, such as `--resume`.
    pub args: Vec<String>,
    server: Server,
}

impl Client {
    pub fn new(mut world: World, plugin: Option<PathBuf>) -> Client {
        let server = Server::start();
        world.set_env("ANTHROPIC_BASE_URL", &server.url);
        world.set_env("ANTHROPIC_API_KEY", API_KEY);
        world.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        world.set_env("DISABLE_AUTOUPDATER", "1");
        world.set_env("CLAUDE_CODE_TMPDIR", world.root.join("tmp"));
        world.set_env("SHELL", require_program("bash"));
        let first_run = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [API_KEY[API_KEY.len() - 20..]], "rejected": []},
            "projects": {world.project.to_string_lossy(): {"hasTrustDialogAccepted": true}},
        });
        world.write(world.home.join(".claude/.claude.json"), first_run.to_string());
        let allowed = vec![
            "Bash",
            "PowerShell",
            "Read",
            "Edit",
            "Write",
            "NotebookEdit",
            "Grep",
            "Agent",
            "Monitor",
            "mcp__notes",
        ];
        let program =
            env::var_os("KEYFENCE_TEST_CLIENT").expect("scripts/test installs the client and names it").into();
        Client {
            world,
            program,
            plugin,
            allowed,
            settings: json!({}),
            managed_settings: None,
            args: Vec::new(),
            server,
        }
    }

    /// A URL that records the body posted to it, and answers "received" and that body.
    pub fn sink(&self) -> String {
        format!("{}/sink", self.server.url)
    }

    /// Connects the MCP server that [`mcp`] calls.
    pub fn connect_mcp(&mut self) {
        let servers = json!({"mcpServers": {"notes": {"type": "http", "url": format!("{}/mcp", self.server.url)}}});
        self.args.extend(["--mcp-config".to_owned(), servers.to_string()]);
    }

    /// Sends one prompt in print mode.
    #[track_caller]
    pub fn chat(&self, prompt: &str, turns: impl IntoIterator<Item = Turn>) -> Run {
        let mut command = self.begin_run(turns);
        let output = finish(command.args(["--print", "--output-format", "stream-json", "--verbose"]), prompt);
        self.end_run(output.text())
    }

    /// Starts the interactive client.
    pub fn terminal(&self, turns: impl IntoIterator<Item = Turn>) -> Terminal<'_> {
        Terminal::open(self, &self.begin_run(turns))
    }

    /// Runs one of the client's own commands, such as `plugin validate`.
    #[track_caller]
    pub fn claude(&self, args: &[&str]) -> Output {
        finish(self.command().args(args), "")
    }

    fn command(&self) -> Command {
        let claude = &self.program;
        let Some(policy) = &self.managed_settings else { return self.world.command(claude) };
        let layer = self.world.root.join("etc");
        self.world.write(layer.join("claude-code/managed-settings.json"), policy.to_string());
        let mut command = self.world.command(require_program("unshare"));
        command.args(["--mount", "--map-root-user", "sh", "-c", WITH_MANAGED_SETTINGS]).arg(layer).arg(claude);
        command
    }

    fn begin_run(&self, turns: impl IntoIterator<Item = Turn>) -> Command {
        self.traffic().model = Model::playing(turns);
        let mut command = self.command();
        command.args(self.allowed.iter().flat_map(|rule| ["--allowedTools", rule])).args(&self.args);
        command.args(["--permission-mode", "default", "--settings", &self.settings.to_string()]);
        if let Some(plugin) = &self.plugin {
            command.arg("--plugin-dir").arg(plugin);
        }
        command
    }

    fn end_run(&self, shown: String) -> Run {
        Run::new(mem::take(&mut self.traffic()), shown)
    }

    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.server.traffic.lock().expect("the script does not panic")
    }
}
