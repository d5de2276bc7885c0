//! The command line. Each command has a module with its `Args` and a `run` that gives the exit code.

mod allow;
mod audit;
mod bitwarden;
mod borrow;
mod check;
mod completions;
mod config;
mod discover;
mod doctor;
mod env;
mod global_settings;
mod install;
mod keyboard;
pub mod listing;
mod log;
mod maintain;
pub mod person;
mod plan;
mod presence;
mod redact;
mod report;
mod rules;
mod scan;
mod secret;
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
mod static_libc;
mod tidy;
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
    /// Run an allowed program with a secret in its environment, and mask its output
    Run(borrow::Run),
    /// Make an HTTPS call with a secret, and mask the reply
    Request(borrow::Request),
    /// Fill a login into a running Chromium
    Fill(borrow::Fill),
    /// Keep records in Bitwarden too
    #[command(subcommand)]
    Bitwarden(bitwarden::Args),
    /// Try or turn off the check by which you confirm a use
    #[command(subcommand)]
    Presence(presence::Args),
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
    /// Find the secrets in Claude Code's transcripts and logs, and scrub them
    AuditTranscripts(audit::Args),
    /// Find the credentials in env files, shell start-up files and MCP settings, and file them in the vault
    Discover(discover::Args),
    /// Add deny rules for the common credential stores to Claude Code's settings
    GlobalSettings(global_settings::Args),
    /// Give real names to this project's credentials that have generic ones
    Tidy(plan::Plan),
    /// Tidy and discover in every known project, merge duplicates, and list what needs you
    Maintain(maintain::Args),
    /// Register the plugin with Claude Code, and put keyfence on your PATH
    Install(install::Args),
    /// Undo `install` and the daily schedule. The vault is kept
    Uninstall(install::Args),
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
            Self::Run(args) => borrow::run(&args),
            Self::Request(args) => borrow::request(&args),
            Self::Fill(args) => borrow::fill(&args),
            Self::Bitwarden(args) => bitwarden::run(&args),
            Self::Presence(args) => presence::run(&args),
            Self::Allow(args) => allow::run(&args),
            Self::Log(args) => log::run(&args),
            Self::Trust => trust::run(),
            Self::Rules(args) => rules::run(&args),
            Self::Config(args) => config::run(&args),
            Self::AuditTranscripts(args) => audit::run(&args),
            Self::Discover(args) => discover::run(&args),
            Self::Doctor(args) => doctor::run(&args),
            Self::GlobalSettings(args) => global_settings::run(&args),
            Self::Tidy(plan) => tidy::run(plan),
            Self::Maintain(args) => maintain::run(&args),
            Self::Install(args) => install::install(&args),
            Self::Uninstall(args) => install::uninstall(&args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}

pub fn run() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    static_libc::use_built_in_name_services();
    let is_audit = std::env::args_os().nth(1).is_some_and(|command| command == "audit-transcripts");
    let error_code = if is_audit { audit::ERROR_CODE } else { 2 };
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(usage) if usage.use_stderr() => return usage.print().map_or(error_code, |()| error_code).into(),
        Err(help) => help.exit(),
    };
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
