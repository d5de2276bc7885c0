//! `keyfence secret`: the records of the vault.

mod backup;
mod entry;
mod policy;
mod retire;
mod view;

use anyhow::Result;
use vault::Record;
use vault::log::{Event, Line};

use super::listing::Listing;
use super::person::require_terminal;
use crate::broker::alias;
use crate::fence::Fence;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Add a record. Its values are asked for on the terminal
    Add(entry::Add),
    /// List the records, without their values
    List(Listing),
    /// Describe one record and its policy, without its values
    Show(view::Show),
    /// Give a record new values. The old ones stay protected
    Rotate(entry::Rotate),
    /// Stop all use of a record. Its values stay protected
    Revoke(retire::Revoke),
    /// Give a record another alias
    Rename(retire::Rename),
    /// Delete a record and all its values
    Remove(retire::Remove),
    /// Show or change what may be done with a record
    Policy(policy::Change),
    /// Write every record to an age file under a passphrase
    Export(backup::File),
    /// Add the records of an exported file
    Import(backup::File),
}

pub fn run(args: Args) -> Result<u8> {
    match args {
        Args::Add(args) => entry::add(&args),
        Args::List(listing) => view::list(listing),
        Args::Show(args) => view::show(&args),
        Args::Rotate(args) => entry::rotate(&args),
        Args::Revoke(args) => retire::revoke(&args),
        Args::Rename(args) => retire::rename(&args),
        Args::Remove(args) => retire::remove(&args),
        Args::Policy(args) => policy::change(&args),
        Args::Export(args) => backup::export(&args),
        Args::Import(args) => backup::import(&args),
    }?;
    Ok(0)
}

/// A person at a terminal, changing the vault with one command.
pub struct Editor {
    pub fence: Fence,
    command: &'static str,
}

impl Editor {
    pub fn open(command: &'static str) -> Result<Self> {
        require_terminal(command)?;
        Ok(Self { fence: Fence::for_command()?, command })
    }

    pub fn records(&self) -> Result<Vec<Record>> {
        Ok(self.fence.store().unlock()?.all()?)
    }

    pub fn record(&self, alias: &str) -> Result<Record> {
        let mut records = self.records()?;
        Ok(records.swap_remove(alias::place_in(&records, alias)?))
    }

    /// Changes the records, and logs it under these aliases. A change that fails half-way leaves no trace.
    pub fn change<T>(&self, aliases: &[&str], job: impl FnOnce(&mut Vec<Record>) -> Result<T>) -> Result<T> {
        let done = self.fence.store().update(|records| {
            let mut changed = records.clone();
            job(&mut changed).inspect(|_| *records = changed)
        })??;
        self.log(aliases);
        Ok(done)
    }

    pub fn change_one<T>(&self, alias: &str, job: impl FnOnce(&mut Record) -> Result<T>) -> Result<T> {
        self.change(&[alias], |records| {
            let place = alias::place_in(records, alias)?;
            job(&mut records[place])
        })
    }

    pub fn log(&self, aliases: &[&str]) {
        let names = aliases.iter().map(|alias| (*alias).into()).collect();
        self.fence.log(Line::new(Event::Changed, self.command.replace(' ', "-"), names));
    }
}
