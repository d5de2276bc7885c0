//! What a rule says, and what each mode does about it.

use std::fmt;

use policy::Config;
use policy::config::Mode;

use crate::tables::{RULES, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    PromptInjection,
    InsecureCode,
    ConfigChanges,
    Dependencies,
    DangerousCommands,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

/// What is done about a finding, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Log,
    Ask,
    Deny,
}

/// One risk. The checks that find it are rows of other tables.
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub category: Category,
    pub severity: Severity,
    /// The rule's own mark. [`Rule::action_in`] gives what a mode makes of it.
    pub action: Action,
    pub(crate) id: Text,
    pub(crate) risk: Text,
    pub(crate) fix: Text,
}

impl Rule {
    pub fn all() -> &'static [Self] {
        &RULES
    }

    pub fn named(id: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.id() == id)
    }

    pub fn id(&self) -> &'static str {
        self.id.get()
    }

    pub fn risk(&self) -> &'static str {
        self.risk.get()
    }

    pub fn fix(&self) -> &'static str {
        self.fix.get()
    }

    pub fn action_in(&self, mode: Mode) -> Action {
        match (mode, self.action) {
            (_, Action::Deny) => Action::Deny,
            (Mode::Warn, _) => Action::Log,
            (Mode::Ask, marked) => marked,
            (Mode::Block, _) if self.severity >= Severity::High => Action::Deny,
            (Mode::Block, _) => Action::Ask,
        }
    }
}

impl Category {
    /// Its name in the configuration and in an ignore comment.
    pub fn name(self) -> &'static str {
        match self {
            Self::PromptInjection => "promptInjection",
            Self::InsecureCode => "insecureCode",
            Self::ConfigChanges => "configChanges",
            Self::Dependencies => "dependencies",
            Self::DangerousCommands => "dangerousCommands",
        }
    }

    pub fn is_on(self, config: &Config) -> bool {
        match self {
            Self::PromptInjection => config.rules.prompt_injection,
            Self::InsecureCode => config.rules.insecure_code,
            Self::ConfigChanges => config.rules.config_changes,
            Self::Dependencies => config.rules.dependencies,
            Self::DangerousCommands => config.rules.dangerous_commands,
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
