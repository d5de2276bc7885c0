//! `secret export` and `secret import`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use vault::{Access, Writer};

use super::Editor;
use crate::broker::{backup, environment};
use crate::cli::keyboard::{End, Keyboard};
use crate::cli::listing::{counted, printable};

const SHORTEST_PASSPHRASE: usize = 8;
const LARGEST_FILE: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct File {
    /// The age file
    file: PathBuf,
}

pub fn export(File { file }: &File) -> Result<()> {
    let editor = Editor::open("secret export")?;
    let (file, records) = (std::path::absolute(file)?, editor.records()?);
    ensure!(file.symlink_metadata().is_err(), "{} exists, and was left as it is. Name a new file", file.display());
    ensure!(!records.is_empty(), "the vault is empty");
    // A backup is a use of every record, so it needs the consent that the strictest of them needs.
    if let Some(record) = records.iter().find(|record| record.policy.presence) {
        crate::broker::presence::confirm("export the vault", &record.policy.pinned)?;
    }
    let mut keyboard = Keyboard::take()?;
    let passphrase = keyboard.ask("Passphrase for the backup (hidden)", End::Enter)?;
    let is_long = passphrase.expose().chars().count() >= SHORTEST_PASSPHRASE;
    let again = keyboard.ask("The passphrase again (hidden)", End::Enter)?;
    drop(keyboard);
    ensure!(is_long, "a passphrase has at least {SHORTEST_PASSPHRASE} characters. Nothing was written");
    ensure!(again == passphrase, "the two passphrases differ. Nothing was written");
    let bytes = backup::seal(&records, &passphrase)?;
    Writer::of_user_files(&editor.fence.places)?.replace(&file, Access::OwnerOnly, &bytes)?;
    editor.log(&[]);
    println!("Wrote {} to {}. Only the passphrase opens it.", counted(records.len(), "record"), file.display());
    Ok(())
}

pub fn import(File { file }: &File) -> Result<()> {
    let editor = Editor::open("secret import")?;
    let name = || file.display().to_string();
    let metadata = file.metadata().with_context(name)?;
    ensure!(metadata.is_file() && metadata.len() <= LARGEST_FILE, "{} is not a file of at most 256 MiB", name());
    let bytes = fs::read(file).with_context(name)?;
    backup::require_age_file(&bytes).with_context(name)?;
    // A vault that cannot be opened is reported before the passphrase is typed.
    editor.records()?;
    let passphrase = Keyboard::take()?.ask("Passphrase of the backup (hidden)", End::Enter)?;
    let mut restored = backup::open(&bytes, &passphrase).with_context(name)?;
    // This may be another machine, with another home folder.
    let (total, pinned) = (restored.len(), environment::pin());
    for record in restored.iter_mut().filter(|record| !record.policy.pinned.is_empty()) {
        record.policy.pinned.clone_from(&pinned);
    }
    let added = editor.change(&[], |records| Ok(backup::merge(records, restored)))?;
    println!("Added {}; {} there already.", counted(added.len(), "record"), total - added.len());
    added.iter().for_each(|alias| println!("  {}", printable(alias)));
    Ok(())
}
