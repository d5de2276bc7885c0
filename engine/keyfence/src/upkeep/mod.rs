//! The jobs that a person asks for now and then: proving the set-up, and cleaning up after credentials.

pub mod audit;
pub mod deny_rules;
pub mod discover;
pub mod doctor;
pub mod install;
pub mod maintain;
pub mod tidy;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vault::{Access, Record, Writer};

use crate::fence::Fence;
use crate::host::disk::Trace;

/// Runs `change` on the vault's records, or for a plan on a copy of them.
fn change_records<R>(fence: &Fence, apply: bool, change: impl FnOnce(&mut Vec<Record>) -> R) -> Result<R> {
    let store = fence.store();
    Ok(if apply { store.update(change)? } else { change(&mut store.unlock()?.all()?) })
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

/// A bar over the bytes of these files. It shows only on a terminal.
fn progress<'t>(job: &'static str, traces: impl IntoIterator<Item = &'t Trace>) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
    let bar = ProgressBar::new(traces.into_iter().map(|trace| trace.size).sum()).with_finish(ProgressFinish::AndClear);
    bar.with_message(job).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
