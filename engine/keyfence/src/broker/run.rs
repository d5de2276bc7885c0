//! `run`: puts values in the environment of one allowed program.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use detect::marker::is_variable_name;
use vault::{Field, Record};

use super::program::{self, Resolved};
use super::{Broker, alias, child, environment, fields, refusal};

/// What a shell answers for a program that it cannot find.
const NOT_FOUND: u8 = 127;

/// `[NAME=]ALIAS[:FIELD]`.
pub struct Wanted<'a> {
    name: Option<&'a str>,
    pub alias: &'a str,
    field: Option<&'a str>,
}

impl<'a> Wanted<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (name, rest) = text.split_once('=').map_or((None, text), |(name, rest)| (Some(name), rest));
        let (alias, field) = alias::and_field(rest);
        Self { name, alias, field }
    }

    /// An alias alone stands for all its fields, each under its own name.
    fn fields<'r>(&self, records: &'r [Record]) -> Result<Vec<&'r Field>> {
        let record = &records[alias::place_in(records, self.alias)?];
        match (self.name, self.field) {
            (None, None) => Ok(record.fields.iter().collect()),
            (_, key) => Ok(vec![fields::pick(record, key)?]),
        }
    }
}

pub fn run(broker: &mut Broker, wanted: &[Wanted], word: &OsString, arguments: &[OsString]) -> Result<u8> {
    let Some(resolved) = Resolved::of(word) else {
        eprintln!("keyfence: there is no such program, or it is not executable");
        return Ok(NOT_FOUND);
    };
    let allowed = broker.records.iter().map(|record| program::allowing(record, &resolved, arguments));
    let allowed = (*allowed.collect::<Result<Vec<_>>>()?.first().context("no secret was named")?).clone();
    let is_passed = |name: &str| broker.records.iter().all(|record| record.policy.passed.contains(name));
    for one in wanted {
        for (field, name) in one.fields(&broker.records)?.into_iter().zip(one.name) {
            ensure!(is_variable_name(name), "what stands before `=` is no variable's name");
            let is_own = field.names.iter().any(|own| own.name == name);
            let text = format!("a program could take {name} for a host, a file or an option. Choose another name");
            let may_hold = is_own || is_passed(name) || environment::may_hold(name, fields::value_of(field));
            ensure!(may_hold, refusal("steering-name", text));
        }
    }

    // The files are started by the paths that were checked, so a link that changes meanwhile leads nowhere.
    let mut command = Command::new(&allowed.file.path);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut command, &allowed.called);
    command.args(allowed.script.iter().map(|script| &script.path));
    command.args(&arguments[usize::from(allowed.script.is_some())..]);
    command.env_clear().envs(environment::for_program(&broker.records[0].policy.pinned, is_passed));

    let project = broker.fence.project.clone();
    let loan = broker.lend(&allowed.script.as_ref().unwrap_or(&allowed.file).path.to_string_lossy())?;
    for one in wanted {
        for field in one.fields(loan.records)? {
            command.env(one.name.unwrap_or_else(|| fields::name_of(field, &project)), fields::value_of(field));
        }
    }
    child::supervise(command, &loan).with_context(|| format!("{} could not be run", resolved.path.display()))
}
