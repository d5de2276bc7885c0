//! The command line. Each command has a module with its `Args` and a `run` that gives the exit code.

mod allow;
mod check;
mod completions;
mod config;
mod doctor;
mod env;
mod global_settings;
pub mod listing;
mod log;
pub mod person;
mod plan;
mod redact;
mod report;
mod rules;
mod scan;
mod secret;
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
mod static_libc;
mod trust;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Lets a coding agent use credentials without reading them.
#[derive(Parser)]
#[command(name = "keyfence", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find credentials in files, in the standard input or in what is staged
    Scan(scan::Args),
    /// Find risky code, settings and dependencies, and injected instructions, in files
    Check(check::Args),
    /// Copy the standard input to the standard output, with its secrets masked
    Redact(redact::Args),
    /// Show or change an env file without showing its secrets
    #[command(subcommand)]
    Env(env::Args),
    /// List and manage the records of the vault
    #[command(subcommand)]
    Secret(secret::Args),
    /// Say that a captured value is no secret
    Allow(allow::Args),
    /// Show what was saved, masked, used and stopped
    Log(log::Args),
    /// Show a session's report
    Report(report::Args),
    /// List the formats that are recognised, or check them
    Rules(rules::Args),
    /// Show each setting in effect, and where it came from
    Config(config::Args),
    /// Let this project's .keyfence.json loosen settings, until it changes
    Trust,
    /// Prove that each layer of protection works
    Doctor(doctor::Args),
    /// Add deny rules for the common credential stores to Claude Code's settings
    GlobalSettings(global_settings::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<u8> {
        match self {
            Self::Scan(args) => scan::run(&args),
            Self::Check(args) => check::run(&args),
            Self::Report(args) => report::run(&args),
            Self::Redact(args) => redact::run(&args),
            Self::Env(args) => env::run(&args),
            Self::Secret(args) => secret::run(args),
            Self::Allow(args) => allow::run(&args),
            Self::Log(args) => log::run(&args),
            Self::Trust => trust::run(),
            Self::Rules(args) => rules::run(&args),
            Self::Config(args) => config::run(&args),
            Self::Doctor(args) => doctor::run(&args),
            Self::GlobalSettings(args) => global_settings::run(&args),
            Self::Completions(args) => completions::run(&args),
        }
    }

    fn error_code(&self) -> u8 {
        2
    }
}

pub fn run() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    static_libc::use_built_in_name_services();
    let command = Cli::parse().command;
    let error_code = command.error_code();
    command.run().unwrap_or_else(|error| report(&error, error_code)).into()
}

pub fn report(error: &anyhow::Error, code: u8) -> u8 {
    let cause = error.root_cause().downcast_ref::<std::io::Error>();
    // A reader such as `head` has seen all that it wants.
    if cause.is_none_or(|cause| cause.kind() != std::io::ErrorKind::BrokenPipe) {
        eprintln!("keyfence: {error:#}");
    }
    code
}
