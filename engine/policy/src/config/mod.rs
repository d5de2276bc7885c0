//! The settings and their defaults. [`Layers`] lays the user's and a project's files over them.

mod layers;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use layers::{Authority, Layers, Setting};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    pub prompt_mode: PromptMode,
    pub capture: Capture,
    pub redact_output: bool,
    pub taint_ambiguous_from_prompt: bool,
    pub ttl_hours: f64,
    pub vault: Vault,
    pub egress: Egress,
    pub protected_paths: Vec<String>,
    pub allowlist: Allowlist,
    pub mode: Mode,
    pub rules: Categories,
    pub max_inline_findings: usize,
    pub jev: Jev,
}

/// What happens to a prompt that holds a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PromptMode {
    Warn,
    Capture,
    Block,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Capture {
    pub target: Target,
    pub global_file: PathBuf,
    /// Whether `$NAME` is lent to the agent's shell.
    pub inject: bool,
    pub unlabeled: Unlabeled,
}

/// Where a pasted credential's plain copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Global,
    Project,
    Vault,
}

/// What happens to a random word of a prompt that nothing explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unlabeled {
    Agent,
    Save,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Vault {
    /// Globs of further files that hold credentials.
    pub extra_patterns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Egress {
    pub block_new_secrets_in_tracked_files: bool,
    pub allow_tools: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Allowlist {
    pub commands: Vec<String>,
    pub paths: Vec<String>,
}

/// How hard the advisory checks press, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Warn,
    Ask,
    Block,
}

/// Which kinds of advisory check are on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Categories {
    pub prompt_injection: bool,
    pub insecure_code: bool,
    pub config_changes: bool,
    pub dependencies: bool,
    pub dangerous_commands: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Jev {
    pub enabled: bool,
    pub pick_threshold: f64,
    pub keep_threshold: f64,
    pub job_timeout_ms: u64,
    /// Read from the user's own file alone.
    pub base_url: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            prompt_mode: PromptMode::Capture,
            capture: Capture {
                target: Target::Project,
                global_file: "~/.config/keyfence/secrets.env".into(),
                inject: true,
                unlabeled: Unlabeled::Save,
            },
            redact_output: true,
            taint_ambiguous_from_prompt: true,
            ttl_hours: 12.0,
            vault: Vault::default(),
            egress: Egress { block_new_secrets_in_tracked_files: true, allow_tools: Vec::new() },
            protected_paths: Vec::new(),
            allowlist: Allowlist::default(),
            mode: Mode::Warn,
            rules: Categories {
                prompt_injection: true,
                insecure_code: true,
                config_changes: true,
                dependencies: true,
                dangerous_commands: true,
            },
            max_inline_findings: 5,
            jev: Jev {
                enabled: false,
                pick_threshold: 0.5,
                keep_threshold: 0.2,
                job_timeout_ms: 15_000,
                base_url: "https://api.typesafe.ai".into(),
            },
        }
    }
}

impl Config {
    /// The limits that the types do not express.
    fn check_ranges(&self) -> Result<(), &'static str> {
        let is_probability = |number| (0.0..=1.0).contains(&number);
        if self.ttl_hours <= 0.0 {
            Err("expected a number above 0")
        } else if !is_probability(self.jev.pick_threshold) || !is_probability(self.jev.keep_threshold) {
            Err("expected a number from 0 to 1")
        } else {
            Ok(())
        }
    }
}
