//! `keyfence env`: shows and changes an env file without showing its secrets.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use detect::marker::{is_variable_name, marker, markers};
use detect::{Secret, is_harmless};
use serde::Serialize;
use vault::{Access, Assignment, EnvFile, Standing, Watch, Writer};

use super::listing::{Listing, printable};
use crate::fence::{Fence, Masker, Spot, filled, sources};
use crate::host::client;

#[derive(clap::Subcommand)]
pub enum Args {
    /// List the names, with plainly harmless values and the markers of the others
    Show {
        file: PathBuf,
        #[command(flatten)]
        listing: Listing,
    },
    /// Change or add variables. A value is harmless text, or holds markers such as ⟨DB_PASSWORD⟩
    Set {
        file: PathBuf,
        #[arg(required = true, value_name = "NAME=VALUE")]
        assignments: Vec<String>,
    },
}

#[derive(Serialize)]
struct Row {
    name: String,
    /// `None` for a value that is neither a known secret nor plainly harmless.
    value: Option<String>,
    secret: bool,
}

pub fn run(args: &Args) -> Result<u8> {
    let (Args::Show { file, .. } | Args::Set { file, .. }) = args;
    let (path, mut fence) = (std::path::absolute(file)?, Fence::for_command()?);
    let real = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
    for path in [&path, &real] {
        let is_other_store = policy::stores::find(path).is_some_and(|store| !store.env);
        ensure!(!is_other_store && !path.starts_with(&fence.places.data), "{} is not an env file", file.display());
    }
    let permission = if matches!(args, Args::Show { .. }) { "Read" } else { "Edit" };
    if let Some(rule) = [&path, &real].into_iter().find_map(|path| client::denying_rule(&fence, permission, path)) {
        bail!("the permission rule {rule} denies {}", file.display());
    }
    // Another project's secrets must not become usable here by being looked at.
    if path.starts_with(&fence.project) && sources::is_env_file(&path) {
        fence.refresh(Some(&path))?;
    }
    match args {
        Args::Show { listing, .. } => show(&fence, &path, *listing)?,
        Args::Set { assignments, .. } => set(&fence, &path, assignments)?,
    }
    Ok(0)
}

fn show(fence: &Fence, path: &Path, listing: Listing) -> Result<()> {
    let rows: Vec<_> = EnvFile::read(path)?.assignments().iter().map(|line| row(fence, line)).collect();
    if listing.json {
        return Ok(listing.print(&rows, "", [], |_| [])?);
    }
    let mut stdout = io::stdout().lock();
    for Row { name, value, .. } in &rows {
        writeln!(stdout, "{name}={}", value.as_deref().map_or("(hidden)".into(), printable))?;
    }
    Ok(())
}

fn row(fence: &Fence, line: &Assignment) -> Row {
    let value = line.value.expose();
    let entry = fence.known.of_value(&line.value);
    let is_allowed = entry.as_ref().is_some_and(|entry| entry.standing == Standing::Allowed);
    let is_labelled = !is_allowed && fence.detector.entry(&line.name, value).is_some();
    let entry = entry.filter(|entry| entry.is_secret() && (is_labelled || entry.watch != Watch::Nowhere));
    let secret = entry.is_some() || is_labelled || !fence.spot(value, Watch::AtExits).is_empty();
    let shown = (value.is_empty() || is_allowed || !secret && is_harmless(&line.name, value)).then(|| value.into());
    // A line of a key file can look like an assignment, and then its name is a part of the key.
    let name = Masker::new(fence).mask(&line.name).into_owned();
    let is_blob = name.len() > 16
        && value.trim_matches('=').is_empty()
        && name.contains(char::is_lowercase)
        && name.contains(char::is_numeric);
    Row {
        name: if is_blob { "(hidden)".into() } else { name },
        value: entry.map(|entry| marker(&entry.name)).or(shown),
        secret,
    }
}

fn set(fence: &Fence, path: &Path, assignments: &[String]) -> Result<()> {
    let writer = Writer::of_user_files(&fence.places)?;
    let mut env = EnvFile::read_or_new(path)?;
    let (mut access, mut notes) = (Access::AsItWas, Vec::new());
    for assignment in assignments {
        let pair = assignment.split_once('=').filter(|(name, _)| is_variable_name(name));
        let (name, text) = pair.context("each change is written NAME=VALUE, with a name that a shell would take")?;
        let value = resolve(fence, &env, name, text)?;
        let is_unseen = |row: Row| row.secret || row.value.is_none();
        if let Some(old) = env.get(name).filter(|old| old.value != value && is_unseen(row(fence, old))) {
            let kept = fence.keep_replaced(name, &old.value);
            let kept = kept.context("the value that it replaces cannot be kept, so run this outside any sandbox")?;
            notes.push(format!("The old value of {name} is kept in the vault, as {kept}."));
        }
        if value.expose() != text {
            access = Access::OwnerOnly;
        }
        notes.extend(env.set(name, &value).map(|loaders| format!("No quoting of {name} suits {loaders}.")));
        notes.push(format!("Set {name} in {}.", fence.short(path)));
    }
    env.file.save(&writer, access)?;
    notes.iter().for_each(|note| println!("{note}"));
    Ok(())
}

/// The value that `text` stands for.
fn resolve(fence: &Fence, env: &EnvFile, name: &str, text: &str) -> Result<Secret> {
    let path = &env.file.path;
    let is_safe_place = vault::git::ignores(path) != Some(false);
    let spots = fence.spot(text, Watch::AtExits);
    ensure!(
        !spots.iter().any(Spot::is_certain),
        "the value of {name} is a secret. Give its marker, as in {name}='⟨NAME⟩'"
    );
    let is_new_secret =
        !spots.is_empty() || markers(text).next().is_none() && fence.detector.entry(name, text).is_some();
    ensure!(
        is_safe_place || !is_new_secret,
        "the value of {name} looks like a secret, and git does not ignore this file"
    );

    let mut values = HashMap::new();
    for found in markers(text) {
        let (source, entry) = (&found.name, fence.known.named(&found.name));
        let entry =
            entry.with_context(|| format!("no secret is called {source}. `keyfence env show` lists the names"))?;
        let value = fence.value_of(&entry)?.with_context(|| format!("{source} is no longer in any file or record"))?;
        let is_there = env.file.text.contains(value.expose())
            && env.get(name).is_some_and(|old| old.value.expose().contains(value.expose()));
        ensure!(is_there || entry.standing == Standing::Own, "{source} is not one of this project's captured secrets");
        ensure!(
            is_there || fence.takes_values(path),
            "{source} can be written only to an env file of this project that git ignores"
        );
        values.insert(found.name, value);
    }
    Ok(filled(text, |name| values.get(name).cloned()).unwrap_or_else(|| Secret::new(text)))
}
