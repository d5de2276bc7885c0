//! Prints a list: a table for a person, or one JSON array.

use std::io::{self, Write};

use comfy_table::{Table, presets};
use serde::Serialize;

#[derive(clap::Args, Clone, Copy)]
pub struct Listing {
    /// Print one JSON array
    #[arg(long)]
    pub json: bool,
}

impl Listing {
    /// `empty` is what a person is told when there is no item.
    pub fn print<T: Serialize, const COLUMNS: usize>(
        self,
        items: &[T],
        empty: &str,
        header: [&str; COLUMNS],
        row: impl Fn(&T) -> [String; COLUMNS],
    ) -> io::Result<()> {
        let text = match items {
            _ if self.json => serde_json::to_string_pretty(items)?,
            [] => empty.to_owned(),
            _ => table(header, items.iter().map(row)),
        };
        writeln!(io::stdout(), "{text}")
    }
}

pub fn table<const COLUMNS: usize>(header: [&str; COLUMNS], rows: impl Iterator<Item = [String; COLUMNS]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows.map(|row| row.map(|cell| printable(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// "1 file" or "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with its control characters spelt out, so that a file's name cannot steer the terminal.
pub fn printable(text: &str) -> String {
    let spell = |character: char| match character.is_control() {
        true => character.escape_default().collect(),
        false => String::from(character),
    };
    text.chars().map(spell).collect()
}
