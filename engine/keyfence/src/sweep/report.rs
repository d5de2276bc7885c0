//! What a sweep found, and how it is printed.

use std::io::{self, BufWriter, Write};
use std::path::{MAIN_SEPARATOR, Path};

use serde::Serialize;

use super::sarif;
use crate::cli::listing::{counted, printable};

#[derive(clap::Args, Clone, Copy)]
#[group(multiple = false)]
pub struct Format {
    /// Print one JSON array
    #[arg(long)]
    json: bool,
    /// Print SARIF 2.1.0, for code scanning
    #[arg(long)]
    sarif: bool,
}

/// As SARIF names them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Warning,
    Error,
}

/// A line and a character within it, both counted from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub const START: Self = Self { line: 1, column: 1 };

    /// Moves past `text`.
    pub fn advance(&mut self, text: &str) {
        let last_line = memchr::memrchr(b'\n', text.as_bytes()).map(|end| end + 1);
        self.line += memchr::memchr_iter(b'\n', text.as_bytes()).count();
        let rest = text[last_line.unwrap_or(0)..].trim_start_matches('\u{feff}');
        self.column = last_line.map_or(self.column, |_| 1) + rest.chars().count();
    }
}

/// One finding. It holds no text of the file.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Row {
    pub path: String,
    #[serde(flatten)]
    pub place: Place,
    pub rule: String,
    pub level: Level,
    pub message: String,
}

impl Row {
    pub fn new(path: &Path, place: Place, rule: &str, level: Level, message: String) -> Self {
        Self { path: path.to_string_lossy().replace(MAIN_SEPARATOR, "/"), place, rule: rule.into(), level, message }
    }
}

#[derive(Default)]
pub struct Outcome {
    rows: Vec<Row>,
    files: usize,
    /// What could not be read.
    errors: Vec<String>,
}

impl Outcome {
    /// Adds one file's rows, or why it has none.
    pub fn add(&mut self, result: Result<Vec<Row>, String>) {
        match result {
            Ok(mut rows) => {
                self.files += 1;
                self.rows.append(&mut rows);
            }
            Err(error) => self.errors.push(error),
        }
    }

    /// Prints the rows in order, and `remedy` to a person if there are any. Returns the exit code.
    pub fn print(mut self, format: Format, remedy: &str) -> io::Result<u8> {
        self.rows.sort();
        self.rows.dedup();
        let mut out = BufWriter::new(io::stdout().lock());
        match format {
            Format { json: true, .. } => writeln!(out, "{}", serde_json::to_string_pretty(&self.rows)?)?,
            Format { sarif: true, .. } => writeln!(out, "{:#}", sarif::log(&self.rows, &self.errors))?,
            _ => {
                for Row { path, place: Place { line, column }, rule, message, .. } in &self.rows {
                    writeln!(out, "{}", printable(&format!("{path}:{line}:{column}: {rule}: {message}")))?;
                }
                out.flush()?;
                let summary = format!("{} in {}.", counted(self.rows.len(), "finding"), counted(self.files, "file"));
                eprintln!("{summary}{}", if self.rows.is_empty() { String::new() } else { format!(" {remedy}") });
            }
        }
        out.flush()?;
        self.errors.iter().for_each(|error| eprintln!("keyfence: {}", printable(error)));
        Ok(if self.errors.is_empty() { u8::from(!self.rows.is_empty()) } else { 2 })
    }
}
