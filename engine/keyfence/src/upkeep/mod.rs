//! The jobs that a person asks for now and then: proving the set-up, and cleaning up after credentials.

pub mod deny_rules;
pub mod doctor;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use vault::{Access, Writer};

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Makes an owner-only copy of a file, named as `stem` with the time added. No earlier copy is replaced.
pub fn back_up(writer: &Writer, file: &Path, stem: &Path) -> Result<PathBuf> {
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string();
    let name = |number| if number == 1 { format!("{time}.bak") } else { format!("{time}-{number}.bak") };
    let mut copies = (1..u32::MAX).map(|number| stem.with_added_extension(name(number)));
    let copy = copies.find(|copy| !copy.exists()).context("there is no free name for a backup")?;
    writer.replace(&copy, Access::OwnerOnly, &fs::read(file).with_context(|| file.display().to_string())?)?;
    Ok(copy)
}
