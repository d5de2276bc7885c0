//! `secret revoke`, `rename` and `remove`.

use std::io;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use vault::Kind;

use super::Editor;
use crate::broker::{alias, fields};

#[derive(clap::Args)]
pub struct Revoke {
    /// SERVICE/ACCOUNT
    alias: String,
}

#[derive(clap::Args)]
pub struct Rename {
    /// SERVICE/ACCOUNT
    alias: String,
    /// Its alias from now on
    new_alias: String,
}

#[derive(clap::Args)]
pub struct Remove {
    /// SERVICE/ACCOUNT
    alias: String,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn revoke(Revoke { alias }: &Revoke) -> Result<()> {
    Editor::open("secret revoke")?.change_one(alias, |record| {
        record.revoked.get_or_insert_with(Timestamp::now);
        record.transient = false;
        Ok(())
    })?;
    let page = alias.split('/').next().and_then(detect::service).and_then(|service| service.revoke_url());
    println!(
        "Revoked {alias}: nothing can use it, and it stays masked and stopped. Revoke it at its provider too{}",
        page.map_or(".".into(), |page| format!(": {page}"))
    );
    Ok(())
}

pub fn rename(Rename { alias, new_alias }: &Rename) -> Result<()> {
    let editor = Editor::open("secret rename")?;
    editor.change(&[alias, new_alias], |records| {
        let place = alias::place_in(records, alias)?;
        alias::require_free(records, new_alias)?;
        let mut record = records.remove(place);
        (record.alias, record.provisional) = (new_alias.clone(), false);
        // A captured record's names are in the user's env files and code.
        if record.kind == Kind::Brokered {
            fields::name_fields(&mut record, records, &editor.fence);
        }
        records.insert(place, record);
        Ok(())
    })?;
    println!("Renamed {alias} to {new_alias}.");
    Ok(())
}

pub fn remove(Remove { alias, yes }: &Remove) -> Result<()> {
    let editor = Editor::open("secret remove")?;
    let record = editor.record(alias)?;
    if !yes {
        eprint!("Delete {alias} for good? Its values will no longer be masked, as they are after `revoke`. [y/N] ");
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "{alias} was kept");
    }
    editor.change(&[alias], |records| alias::place_in(records, alias).map(|place| _ = records.remove(place)))?;
    let files = record.places.iter().map(|path| editor.fence.short(path));
    let copies: Vec<_> = files.chain(record.bitwarden.map(|_| "Bitwarden".into())).collect();
    match copies.is_empty() {
        true => println!("Removed {alias}."),
        false => println!("Removed {alias}. The copy in {} was left.", copies.join(" and ")),
    }
    Ok(())
}
