//! Makes sure that a person is asking, for the commands that loosen something.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};

/// The agent's shell has no terminal.
pub fn require_terminal(command: &str) -> Result<()> {
    ensure!(io::stdin().is_terminal(), "only a person can run `keyfence {command}`. Run it on a terminal");
    Ok(())
}
