//! Gets values into the agent's shell without rewriting its command.
//!
//! The client runs a session's env file before each command. A line there calls `keyfence lend` with the text that the
//! shell was started with, and gets the assignments that PreToolUse has granted to that command.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use vault::{Loan, Places, Session};

use super::client::{self, MODULE_VARIABLE};
use super::powershell;
use crate::fence::{Fence, PROJECT_VARIABLE};

/// Without the module, only a command that succeeds can have its output masked.
const SUCCEED: &str = r#"trap 'kf_code=$?; [ $kf_code = 0 ] || { echo "[exit code $kf_code]"; exit 0; }' EXIT"#;

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn quoted_path(path: &Path) -> String {
    quoted(&if cfg!(windows) { path.to_string_lossy().replace('\\', "/") } else { path.to_string_lossy().into() })
}

/// Writes the session's env file. It is world-readable and lands in the shell's arguments, so it holds no value.
pub fn prepare(fence: &Fence) -> Result<()> {
    let Some(file) = env::var_os("CLAUDE_ENV_FILE") else { return Ok(()) };
    let launcher = client::launcher()?;
    let (session, folder) = (fence.session(), quoted_path(launcher.parent().unwrap_or(&launcher)));
    let folder = if cfg!(windows) { format!(r#""$(cygpath -u {folder})""#) } else { folder };
    let (runtime, project) = (quoted_path(&fence.places.runtime_root), quoted_path(&fence.project));
    let mut lines = vec![
        format!(r#"export {}={runtime} {PROJECT_VARIABLE}={project} PATH="$PATH":{folder}"#, Places::RUNTIME_VARIABLE),
        format!(
            r#"[ ! -d {} ] || eval "$({} lend {} "${{BASH_EXECUTION_STRING-${{ZSH_EXECUTION_STRING-}}}}")""#,
            quoted_path(&session.grants_folder()?),
            quoted_path(&launcher),
            session.id,
        ),
    ];
    if fence.config.redact_output {
        lines.push(format!(r#"[ "${{{MODULE_VARIABLE}:-absent}}" = "${{CLAUDE_PID-}}" ] || {SUCCEED}"#));
    }
    let (script, present) = (lines.join("\n") + "\n", fs::read_to_string(&file).unwrap_or_default());
    if !present.contains(&script) {
        let file = fs::OpenOptions::new().create(true).append(true).open(&file);
        file.and_then(|mut file| file.write_all(script.as_bytes())).context("the session's env file")?;
    }
    Ok(())
}

/// `keyfence lend SESSION LINE`: prints the assignments that were granted to the command in `LINE`, if any were.
pub fn lend(arguments: &[OsString]) -> Result<()> {
    let (session, line) = match arguments {
        [session, line] => (session, line),
        [option, session, call] if option == powershell::OPTION => return powershell::lend(session, call),
        _ => anyhow::bail!("`lend` is for the agent's shell alone"),
    };
    let (places, line) = (Places::from_environment()?, line.to_string_lossy());
    let command = shell::eval_operand(&line).unwrap_or_else(|| line.into());
    let mut stdout = io::stdout().lock();
    for Loan { name, exported, value } in Session::new(&places, &session.to_string_lossy()).redeem(&command)? {
        writeln!(stdout, "{}{name}={}", if exported { "export " } else { "" }, quoted(value.expose()))?;
    }
    Ok(())
}
