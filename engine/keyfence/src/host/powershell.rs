//! Gets values into the PowerShell tool, which runs no env file and no profile.
//!
//! A command that expands a secret gets one line in front of it, which redeems its grant. The line holds no value, and
//! no other command is touched.

use std::ffi::OsStr;
use std::io::{self, Write};

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use vault::{Places, Session};

pub const OPTION: &str = "--powershell";

pub fn may_be_in_use() -> bool {
    cfg!(windows) || std::env::var_os("CLAUDE_CODE_USE_POWERSHELL_TOOL").is_some()
}

/// PowerShell takes typographic single quotes for quotes too.
fn quoted(text: &str) -> String {
    let doubled = |character| std::iter::repeat_n(character, if "'‘’‚‛".contains(character) { 2 } else { 1 });
    format!("'{}'", text.chars().flat_map(doubled).collect::<String>())
}

/// `command`, after the line that sets the variables `names` from the grant of `call`.
pub fn with_grant(session: &Session, call: &str, names: &[String], command: &str) -> Result<String> {
    let variables: Vec<_> = names.iter().map(|name| format!("${{env:{name}}}")).collect();
    let engine = quoted(&std::env::current_exe()?.to_string_lossy());
    // The client takes the last program's exit code for the command's, which would hide a cmdlet's failure.
    Ok(format!(
        "{} = & {engine} lend {OPTION} {} {} | ForEach-Object {{ [uri]::UnescapeDataString($_) }}; \
         $global:LASTEXITCODE = $null\n{command}",
        variables.join(", "),
        quoted(&session.id),
        quoted(call),
    ))
}

/// Prints the granted values, one to a line, in ASCII, which every console code page carries.
pub fn lend(session: &OsStr, call: &OsStr) -> Result<()> {
    let (places, mut stdout) = (Places::from_environment()?, io::stdout().lock());
    for loan in Session::new(&places, &session.to_string_lossy()).redeem(&call.to_string_lossy())? {
        writeln!(stdout, "{}", utf8_percent_encode(loan.value.expose(), NON_ALPHANUMERIC))?;
    }
    Ok(())
}
