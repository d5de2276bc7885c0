//! `keyfence allow NAME`: undoes a false capture.

use super::person::require_terminal;
use crate::fence::Fence;

#[derive(clap::Args)]
pub struct Args {
    /// The name in the value's marker
    name: String,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    require_terminal("allow")?;
    println!("{}", Fence::for_command()?.allow(&args.name, true)?);
    Ok(0)
}
