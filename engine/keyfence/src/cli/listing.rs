//! Prints a list: a table for a person, or one JSON array.

use std::io::{self, Write};

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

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
    let clean = |cell: String| if cell.contains(char::is_control) { printable(&cell) } else { cell };
    let rows: Vec<_> = [header.map(String::from)].into_iter().chain(rows.map(|row| row.map(clean))).collect();
    let widths: [usize; COLUMNS] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        for (cell, width) in row.iter().zip(widths) {
            text += cell;
            text.extend(std::iter::repeat_n(' ', width + 2 - cell.width()));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text.pop();
    text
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
