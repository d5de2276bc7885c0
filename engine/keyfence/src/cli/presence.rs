//! `keyfence presence`: the check by which the user confirms a use.

use anyhow::Result;

use super::secret::Editor;
use crate::broker::bitwarden::session;
use crate::broker::{environment, presence};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Try the check, and lend nothing
    Test,
    /// Take the check out of every policy, and forget Bitwarden's master password
    Off,
}

pub fn run(args: &Args) -> Result<u8> {
    match args {
        Args::Test => {
            super::person::require_terminal("presence test")?;
            presence::confirm("try its check", &environment::pin())?;
            println!("The check works. `keyfence secret policy ALIAS --presence` asks for it at each use.");
        }
        Args::Off => {
            let editor = Editor::open("presence off")?;
            session::forget_password()?;
            if editor.records()?.iter().any(|record| record.policy.presence) {
                editor.change(&[], |records| {
                    records.iter_mut().for_each(|record| record.policy.presence = false);
                    Ok(())
                })?;
            }
            println!("Presence is off, and no master password is kept.");
        }
    }
    Ok(0)
}
