//! Lends a record's authority for one operation, as its policy allows, and never shows its values.
//!
//! [`Broker::open`] makes the checks that all operations share. [`run`], [`request`] and [`fill`] add their own, and
//! then ask for a [`Loan`], which also masks whatever comes back.

pub mod alias;
pub mod backup;
pub mod bitwarden;
mod child;
mod devtools;
pub mod environment;
pub mod fields;
pub mod fill;
mod loan;
pub mod presence;
pub mod program;
pub mod request;
pub mod run;
mod table;
pub mod target;

use std::fmt;

use anyhow::Result;
use detect::marker::marker;
use vault::log::{Event, Line};
use vault::{Kind, Operation, Record};

use crate::cli::listing::printable;
use crate::fence::{Fence, Masker};
use loan::Loan;

/// What a shell answers for a program that it may not start.
const REFUSED: u8 = 126;

/// A use that a policy does not allow.
#[derive(Debug)]
pub struct Refusal {
    rule: &'static str,
    /// The reason, and a way that works.
    text: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl std::error::Error for Refusal {}

fn refusal(rule: &'static str, text: impl Into<String>) -> anyhow::Error {
    Refusal { rule, text: text.into() }.into()
}

/// How the user would widen a policy.
fn ask_user(alias: &str, options: impl fmt::Display) -> String {
    format!("If the user wants that, they can run `keyfence secret policy {alias} {options}` on a terminal")
}

pub struct Broker {
    fence: Fence,
    operation: Operation,
    /// Authenticated, and open to the operation in this folder.
    records: Vec<Record>,
}

impl Broker {
    /// Runs one operation on these records, and gives its exit code. Whatever stops it is logged.
    pub fn serve(operation: Operation, aliases: &[&str], job: impl FnOnce(&mut Self) -> Result<u8>) -> Result<u8> {
        #[cfg(unix)]
        forbid_core_dumps();
        let mut broker = Self { fence: Fence::for_command()?, operation, records: Vec::new() };
        let error = match broker.open(aliases).and_then(|()| job(&mut broker)) {
            Ok(code) => return Ok(code),
            Err(error) => error,
        };
        let text = printable(&broker.mask_report(&format!("{error:#}")));
        let Some(Refusal { rule, .. }) = error.downcast_ref() else { return Err(anyhow::Error::msg(text)) };
        let names = aliases.iter().filter(|alias| alias::is_alias(alias)).map(|alias| (*alias).into()).collect();
        let reason = text.split(". ").next().unwrap_or_default();
        let detail = format!("{}: {reason}", operation.name());
        broker.fence.log(Line { detail, ..Line::new(Event::Denied, *rule, names) });
        eprintln!("[keyfence] {rule}: {text}.");
        Ok(REFUSED)
    }

    /// A report may repeat an argument, and a host in it has been put in lower case.
    fn mask_report(&self, text: &str) -> String {
        let mut masker = Masker::new(&self.fence);
        let mut text = masker.mask(text).into_owned();
        for argument in std::env::args_os().skip(1) {
            let argument = argument.to_string_lossy();
            for secret in masker.find(&argument) {
                text = text.replace(&argument[secret.span].to_lowercase(), &marker(&secret.name));
            }
        }
        text
    }

    fn open(&mut self, aliases: &[&str]) -> Result<()> {
        let unlocked = self.fence.store().unlock().map_err(|error| refusal("vault-closed", error.to_string()))?;
        for alias in aliases {
            let record = unlocked.get(alias)?.filter(|record| record.kind != Kind::Allowed);
            let record = record.ok_or_else(|| refusal("unknown-record", alias::unknown(alias).to_string()))?;
            self.admit(&record)?;
            if self.records.iter().all(|other| other.alias != record.alias) {
                self.records.push(record);
            }
        }
        Ok(())
    }

    fn admit(&self, Record { alias, policy, revoked, .. }: &Record) -> Result<()> {
        if revoked.is_some() {
            return Err(refusal("revoked", format!("{alias} has been revoked. Ask the user for a new credential")));
        }
        if !policy.operations.contains(&self.operation) {
            let name = self.operation.name();
            let way = ask_user(alias, format_args!("--op {name}"));
            return Err(refusal("operation-not-allowed", format!("{alias} is not lent to `{name}`. {way}")));
        }
        // The real folder counts, and not the project that the environment names.
        let folder = dunce::canonicalize(&self.fence.cwd)?;
        if !policy.projects.is_empty() && !policy.projects.iter().any(|project| folder.starts_with(project)) {
            let way = ask_user(alias, "--project FOLDER");
            return Err(refusal("project-not-allowed", format!("{alias} is not lent in {}. {way}", folder.display())));
        }
        Ok(())
    }

    /// The last step before values leave. `receiver` is the program or the origin that gets them.
    fn lend(&mut self, receiver: &str) -> Result<Loan<'_>> {
        let aliases: Vec<_> = self.records.iter().map(|record| record.alias.clone()).collect();
        if let Some(record) = self.records.iter().find(|record| record.policy.presence) {
            let reason = format!("lend {} to {receiver}", aliases.join(" and "));
            presence::confirm(&reason, &record.policy.pinned)
                .map_err(|error| refusal("presence", error.to_string()))?;
        }
        for record in self.records.iter_mut().filter(|record| record.bitwarden.is_some()) {
            bitwarden::bring_up_to_date(&mut self.fence, record)
                .map_err(|error| refusal("bitwarden", format!("{error:#}")))?;
        }
        _ = self.fence.store().mark_used(aliases.clone());
        let detail = Masker::new(&self.fence).mask(receiver).into_owned();
        self.fence.log(Line { detail, ..Line::new(Event::Used, self.operation.name(), aliases) });
        Ok(Loan::new(&mut self.fence, &self.records, receiver))
    }
}

/// A dump of this process, or of a program that it starts, would be a file that holds the values.
#[cfg(unix)]
fn forbid_core_dumps() {
    use rustix::process::{Resource, Rlimit, setrlimit};
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
}
