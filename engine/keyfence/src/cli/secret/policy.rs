//! `secret policy`, and the options that it shares with `secret add`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use detect::marker::is_variable_name;
use vault::{Kind, Operation, Policy, Record, TextFile};

use super::Editor;
use super::view::{self, Show};
use crate::broker::target::Target;
use crate::broker::{environment, program};
use crate::fence::Fence;
use crate::https;

#[derive(clap::Args)]
pub struct Change {
    #[command(flatten)]
    show: Show,
    #[command(flatten)]
    terms: Terms,
    /// Take away what the other options name, instead of adding it
    #[arg(long)]
    remove: bool,
    /// Start from a policy that allows nothing
    #[arg(long, conflicts_with = "remove")]
    clear: bool,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Policy")]
pub struct Terms {
    /// An operation that may use it
    #[arg(long = "op", value_name = "OP", value_delimiter = ',', value_parser = operations())]
    operations: Vec<Operation>,
    /// A program that `run` may start, with its script or first arguments: 'python3 deploy.py'
    #[arg(long = "command", value_name = "PROGRAM")]
    commands: Vec<String>,
    /// A host or an origin that it may go to
    #[arg(long = "target", value_name = "HOST", value_delimiter = ',')]
    targets: Vec<String>,
    /// Lend it only in this folder and below
    #[arg(long = "project", value_name = "DIR")]
    projects: Vec<PathBuf>,
    /// The field that goes into an input, given by its name, its id or a CSS selector
    #[arg(long = "fill", value_name = "INPUT=FIELD")]
    inputs: Vec<String>,
    /// A variable that the caller may hand to the program, although it could steer it
    #[arg(long = "pass", value_name = "VARIABLE")]
    passed: Vec<String>,
    /// A PEM file of the certificate authority that `request` trusts, instead of the public ones
    #[arg(long = "ca", value_name = "FILE")]
    authorities: Option<PathBuf>,
    /// Have the user confirm each use, by Touch ID, Windows Hello or polkit
    #[arg(long)]
    presence: bool,
}

fn operations() -> impl TypedValueParser<Value = Operation> {
    let named = |name: String| Operation::ALL.into_iter().find(|operation| operation.name() == name).ok_or("unknown");
    PossibleValuesParser::new(Operation::ALL.map(Operation::name)).try_map(named)
}

pub fn change(Change { show, terms, remove, clear }: &Change) -> Result<()> {
    if *terms != Terms::default() || *clear {
        let editor = Editor::open("secret policy")?;
        editor.change_one(&show.alias, |record| {
            if *clear {
                (record.policy, record.hosts, record.tools) = Default::default();
            }
            let keys: Vec<_> = record.fields.iter().map(|field| field.key.clone()).collect();
            if *remove { terms.withdraw(record, &editor.fence) } else { terms.grant(record, &keys, &editor.fence) }
        })?;
    }
    view::show(show)
}

impl Terms {
    pub fn grant(&self, record: &mut Record, keys: &[String], fence: &Fence) -> Result<()> {
        for host in self.hosts(record.kind)? {
            if !record.hosts.contains(&host) {
                record.hosts.push(host);
            }
        }
        // What a person has set terms for does not expire.
        record.transient = false;
        let policy = &mut record.policy;
        policy.operations.extend(&self.operations);
        for command in &self.commands {
            let program = program::describe(command, &fence.project)?;
            policy.programs.retain(|other| !program::is_same(other, &program));
            policy.programs.push(program);
        }
        for folder in &self.projects {
            let real = dunce::canonicalize(folder).ok().filter(|real| real.is_dir());
            policy.projects.insert(real.with_context(|| format!("there is no folder {}", folder.display()))?);
        }
        for input in &self.inputs {
            let pair = input.rsplit_once('=').filter(|(input, key)| !input.is_empty() && keys.contains(&(*key).into()));
            let (input, key) =
                pair.with_context(|| format!("--fill is INPUT=FIELD, with one of {}", keys.join(", ")))?;
            policy.inputs.insert(input.into(), key.into());
        }
        ensure!(self.passed.iter().all(|name| is_variable_name(name)), "--pass takes a variable's name alone");
        policy.passed.extend(self.passed.iter().cloned());
        if let Some(file) = &self.authorities {
            policy.authorities = Some(certificates_in(file)?);
        }
        policy.presence |= self.presence;
        if *policy != Policy::default() {
            policy.pinned = environment::pin();
        }
        Ok(())
    }

    fn withdraw(&self, record: &mut Record, fence: &Fence) -> Result<()> {
        let (before, hosts) = (record.clone(), self.hosts(record.kind)?);
        record.hosts.retain(|host| !hosts.contains(host));
        let policy = &mut record.policy;
        policy.operations.retain(|operation| !self.operations.contains(operation));
        for command in &self.commands {
            // A program that has gone from the disk is named by its path.
            let named = program::describe(command, &fence.project).ok();
            policy.programs.retain(|own| {
                let files = [&own.called, &own.file.path].into_iter().chain(own.script.iter().map(|file| &file.path));
                !named.as_ref().is_some_and(|named| program::is_same(own, named))
                    && !files.into_iter().any(|path| path.ends_with(command))
            });
        }
        for folder in &self.projects {
            policy.projects.remove(&dunce::canonicalize(folder).unwrap_or_else(|_| folder.clone()));
        }
        let is_widened = policy.projects.is_empty() && !before.policy.projects.is_empty();
        ensure!(!is_widened, "with no project left it would be lent everywhere. For that, start again with --clear");
        policy
            .inputs
            .retain(|input, key| !self.inputs.iter().any(|own| [input, &format!("{input}={key}")].contains(&own)));
        policy.passed.retain(|name| !self.passed.contains(name));
        policy.authorities.take_if(|_| self.authorities.is_some());
        policy.presence &= !self.presence;
        ensure!(*record != before, "the policy of {} has none of that", record.alias);
        Ok(())
    }

    /// The guard knows a captured secret's destinations by host alone.
    fn hosts(&self, kind: Kind) -> Result<Vec<String>> {
        let spell = |target: Target| if kind == Kind::Captured { target.host() } else { target.to_string() };
        self.targets.iter().map(|text| Target::parse(text).map(spell)).collect()
    }
}

/// A policy is stored readable, so a private key in the same file is left out.
fn certificates_in(file: &Path) -> Result<String> {
    const END: &str = "-----END CERTIFICATE-----";
    let text = TextFile::read(file)?.text;
    let blocks = text.split_inclusive(END).filter(|block| block.ends_with(END));
    let blocks = blocks.filter_map(|block| block.get(block.rfind("-----BEGIN CERTIFICATE-----")?..));
    let pem: String = blocks.flat_map(str::lines).flat_map(|line| [line.trim(), "\n"]).collect();
    ensure!(!https::certificates(&pem).is_empty(), "{} holds no certificate in PEM", file.display());
    Ok(pem)
}

/// What a new record is good for, or what its policy still lacks.
pub fn summary(Record { alias, policy, hosts, .. }: &Record) -> String {
    let lacking = |operation: &Operation| match operation {
        Operation::Run => policy.programs.is_empty().then_some("--command PROGRAM"),
        Operation::Request | Operation::Fill => hosts.is_empty().then_some("--target HOST"),
    };
    let names: Vec<_> = policy.operations.iter().map(|operation| operation.name()).collect();
    match policy.operations.iter().find_map(lacking) {
        _ if names.is_empty() => format!("Nothing may use it until `keyfence secret policy {alias} --op …` allows it."),
        Some(option) => format!("Its policy still needs `keyfence secret policy {alias} {option}`."),
        None => format!("It is lent to {}, as `keyfence secret show {alias}` describes.", names.join(" and ")),
    }
}
