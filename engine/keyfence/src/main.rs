//! The keyfence engine: the host's hooks and the command line.

mod cli;
mod rules;
mod streaming;
mod sweep;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run()
}
