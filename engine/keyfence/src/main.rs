//! The keyfence engine: the host's hooks and the command line.

mod advisory;
mod broker;
mod classifier;
mod cli;
mod fence;
mod guard;
mod host;
mod https;
#[cfg(target_os = "linux")]
mod huge_pages;
mod rules;
mod streaming;
mod sweep;
mod upkeep;

use std::process::ExitCode;

fn main() -> ExitCode {
    // A panic's message can quote the text that was being read.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        eprintln!("keyfence: a fault at {place}. Please report it.");
    }));
    // The host's commands come first, since building the argument parser takes a tenth of a hook's time.
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = match arguments.first().and_then(|command| command.to_str()) {
        Some("hook") => host::hook::run(),
        Some("serve") => host::serve::run(),
        Some(classifier::COMMAND) => classifier::run(),
        Some("lend") => host::shell::lend(&arguments[1..]),
        _ => return cli::run(),
    };
    outcome.map_or_else(|error| cli::report(&error, 2), |()| 0).into()
}
