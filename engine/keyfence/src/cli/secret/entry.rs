//! `secret add` and `secret rotate`: the only ways by which a person gives the vault a value.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use detect::marker::is_variable_name;
use detect::{Role, Secret, known};
use vault::{Access, EnvFile, KeyHome, Kind, Name, Origin, Record, Source, Writer, git};

use super::Editor;
use super::policy::Terms;
use crate::broker::bitwarden::{self, session};
use crate::broker::{alias, fields};
use crate::cli::keyboard::{End, Keyboard};
use crate::fence::{Fence, sources};

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    entry: Entry,
    /// The environment that it belongs to, such as prod. A NAME_LIKE_THIS is taken as its secret's variable
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
    /// Keep it in a new Bitwarden item too
    #[arg(long)]
    bitwarden: bool,
    #[command(flatten)]
    terms: Terms,
}

#[derive(clap::Args)]
pub struct Rotate {
    #[command(flatten)]
    entry: Entry,
}

#[derive(clap::Args)]
struct Entry {
    /// SERVICE/ACCOUNT, such as stripe/live
    alias: String,
    /// A field to ask for, such as token, login, password, private_key or url [default: token, or a record's secrets]
    #[arg(long = "field", value_name = "F", value_delimiter = ',', num_args = 1)]
    keys: Vec<String>,
    /// End each value with Ctrl-D, and not with Enter. Pasted lines and PEM blocks need no option
    #[arg(long)]
    multiline: bool,
    /// Taken only to be refused, since the parser's own complaint would repeat it.
    #[arg(hide = true)]
    stray: Vec<String>,
    #[arg(long, hide = true, aliases = ["token", "password", "secret"], allow_hyphen_values = true)]
    value: Vec<String>,
}

impl Entry {
    fn check(&self) -> Result<()> {
        let is_key = |key: &String| alias::is_word(key) && key.len() <= 24;
        ensure!(
            self.stray.is_empty() && self.value.is_empty() && self.keys.iter().all(is_key),
            "a value is typed at the prompt, never given as an argument, and a field is a short lower-case word. If \
             that was a secret, your shell's history has it now"
        );
        ensure!(self.keys.iter().collect::<BTreeSet<_>>().len() == self.keys.len(), "a field is named twice");
        Ok(())
    }

    fn ask(&self, keys: &[String]) -> Result<Vec<Secret>> {
        let mut keyboard = Keyboard::take()?;
        let ask = |(at, key): (usize, &String)| {
            let role = fields::role_of(key);
            let (end, hint) = match role {
                Role::Login => (End::Enter, ""),
                _ if self.multiline => (End::CtrlD, "; Ctrl-D ends it"),
                // What follows the last value would be run by the shell.
                _ if at + 1 == keys.len() => (End::LastEnter, ""),
                _ => (End::Enter, ""),
            };
            let typed = keyboard.ask(&format!("{key} for {} (hidden{hint})", self.alias), end)?;
            // Only a password may start or end with a space on purpose.
            let value = if role == Role::Password { typed } else { Secret::new(typed.expose().trim()) };
            ensure!(!value.expose().is_empty(), "no {key} was entered, and nothing was changed");
            Ok(value)
        };
        keys.iter().enumerate().map(ask).collect()
    }
}

pub fn add(args: &Add) -> Result<()> {
    let Entry { alias, keys, .. } = &args.entry;
    args.entry.check()?;
    let editor = Editor::open("secret add")?;
    let keys = if keys.is_empty() { vec!["token".to_owned()] } else { keys.clone() };
    // Every mistake is reported before the person has typed anything.
    alias::require_free(&editor.records()?, alias)?;
    let mut record = Record::new(alias, Kind::Brokered, Origin::Terminal);
    args.terms.grant(&mut record, &keys, &editor.fence)?;
    let client = args.bitwarden.then(|| session::open(&editor.fence.places)).transpose()?;

    record.fields = keys.iter().zip(args.entry.ask(&keys)?).map(|(key, value)| fields::new_field(key, value)).collect();
    let is_variable = |text: &&String| is_variable_name(text) && text.contains('_') && **text == text.to_uppercase();
    match (args.environment.as_ref().filter(is_variable), record.fields.iter_mut().find(|field| field.is_secret())) {
        (Some(name), Some(field)) => field.names.push(Name { name: name.clone(), project: None, chosen: true }),
        _ => record.environment.clone_from(&args.environment),
    }
    editor.change(&[alias], |records| {
        alias::require_free(records, alias)?;
        fields::name_fields(&mut record, records, &editor.fence);
        records.push(record.clone());
        Ok(())
    })?;
    println!("Saved {alias}. {}", super::policy::summary(&record));
    caveats(&record, &editor.fence)?.iter().for_each(|caveat| println!("{caveat}"));
    client.map_or(Ok(()), |client| crate::cli::bitwarden::create_item(&editor, &client, &record))
}

fn caveats(record: &Record, fence: &Fence) -> Result<Vec<String>> {
    let mut caveats = Vec::new();
    for field in record.fields.iter().filter(|field| field.is_secret()) {
        if fields::value_of(field).len() < known::MIN_LENGTH {
            caveats.push(format!("Its {} is so short that it is masked only where keyfence lends it.", field.key));
        }
        if let Some(entry) = field.current().and_then(|value| fence.known.of_value(value)).filter(|e| e.is_local()) {
            caveats
                .push(format!("Its {} was known as {}, which is now lent only by this policy.", field.key, entry.name));
        }
    }
    if let Some(KeyHome::File(path)) = fence.store().key_home()? {
        caveats
            .push(format!("The vault's key is in the owner-only file {}, not in an OS keyring.", fence.short(&path)));
    }
    Ok(caveats)
}

pub fn rotate(Rotate { entry }: &Rotate) -> Result<()> {
    entry.check()?;
    let editor = Editor::open("secret rotate")?;
    let before = editor.record(&entry.alias)?;
    let secrets = || before.fields.iter().filter(|field| field.is_secret()).map(|field| field.key.clone());
    let keys = if entry.keys.is_empty() { secrets().collect() } else { entry.keys.clone() };
    keys.iter().try_for_each(|key| fields::pick(&before, Some(key)).map(drop))?;
    let client = before.bitwarden.is_some().then(|| session::open(&editor.fence.places)).transpose()?;

    let values = entry.ask(&keys)?;
    let renew = |record: &mut Record| {
        for field in &mut record.fields {
            let Some((key, value)) = keys.iter().zip(&values).find(|(key, _)| **key == field.key) else { continue };
            ensure!(!field.is_secret() || !field.holds(value), "that {key} is not new, and nothing was changed");
            fields::renew(field, value);
        }
        if secrets().all(|key| keys.contains(&key)) {
            (record.exposed, record.revoked, record.transient) = (false, None, false);
        }
        Ok(record.clone())
    };
    // Bitwarden comes first: the next use would bring back whatever it holds.
    if let Some(client) = &client {
        bitwarden::store_values(client, &renew(&mut before.clone())?)?;
    }
    let after = editor.change_one(&entry.alias, renew)?;
    println!("Rotated {}. The old values stay masked and stopped.", entry.alias);
    if after.kind == Kind::Captured {
        for (old, new) in before.fields.iter().zip(&after.fields).filter(|(old, new)| old.current() != new.current()) {
            old.current()
                .zip(new.current())
                .map_or(Ok(()), |(old, new)| replace_copies(&editor.fence, &before, old, new))?;
        }
    }
    Ok(())
}

/// Puts the new value in each env file that has the old one, unless git would take the file.
fn replace_copies(fence: &Fence, record: &Record, old: &Secret, new: &Secret) -> Result<()> {
    let projects = record.fields.iter().flat_map(|field| &field.names).filter_map(|name| name.project.as_deref());
    let mut files: BTreeSet<PathBuf> = projects.flat_map(sources::env_files_in).chain(record.places.clone()).collect();
    if let Some(Source::EnvFile(path)) = fence.known.of_value(old).and_then(|entry| entry.source) {
        files.insert(path);
    }
    let writer = Writer::of_user_files(&fence.places)?;
    for mut env in files.iter().flat_map(|path| EnvFile::read(path)) {
        let holds_old = |name: &String| env.get(name).is_some_and(|line| line.value == *old);
        let names: BTreeSet<_> = env.assignments().into_iter().map(|line| line.name).filter(holds_old).collect();
        let file = fence.short(&env.file.path);
        if names.is_empty() {
            continue;
        }
        if git::ignores(&env.file.path) == Some(false) {
            println!("{file} still holds the old value: git would take it, so the new one was not written there.");
            continue;
        }
        for name in &names {
            env.set(name, new).inspect(|loaders| println!("No quoting of {name} suits {loaders}."));
        }
        env.file.save(&writer, Access::AsItWas)?;
        println!("Updated {file}.");
    }
    Ok(())
}
