//! Reads and edits `.env` files by span, so that comments, encoding and line ends stay as they are.

mod parse;
mod quote;

use std::ops::Range;
use std::path::Path;

use detect::Secret;
use detect::marker::splice;

use parse::is_blank;

use crate::{Result, TextFile};

/// One `NAME=value` of an env file.
pub struct Assignment {
    pub name: String,
    /// The value as written, with its quotes.
    pub span: Range<usize>,
    pub value: Secret,
    /// What other loaders would take the value to be.
    pub other_readings: Vec<Secret>,
}

pub struct EnvFile {
    pub file: TextFile,
}

impl EnvFile {
    pub fn read(path: &Path) -> Result<Self> {
        TextFile::read(path).map(|file| Self { file })
    }

    pub fn read_or_new(path: &Path) -> Result<Self> {
        TextFile::read_or_new(path).map(|file| Self { file })
    }

    /// In the file's order. A name may occur more than once, and loaders take the last.
    pub fn assignments(&self) -> Vec<Assignment> {
        parse::assignments(&self.file.text)
    }

    pub fn get(&self, name: &str) -> Option<Assignment> {
        self.assignments().into_iter().rfind(|assignment| assignment.name == name)
    }

    /// Changes or adds a variable. Returns the loaders that will not read this value whole, if there are any.
    pub fn set(&mut self, name: &str, value: &Secret) -> Option<&'static str> {
        let (written, misread_by) = quote::quoted(value.expose());
        let present = self.get(name);
        let text = &mut self.file.text;
        match present {
            Some(Assignment { span, .. }) => {
                let gap = if text[span.end..].starts_with('#') { " " } else { "" };
                // Only quotes tell a value from the command that follows it on its line.
                let is_followed = text[span.end..].trim_start_matches(is_blank).starts_with(';');
                let quote = if is_followed && written == *value { "'" } else { "" };
                text.replace_range(span, &[quote, written.expose(), quote, gap].concat());
            }
            None => {
                let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
                let start = if text.is_empty() || text.ends_with('\n') { "" } else { line_end };
                text.extend([start, name, "=", written.expose(), line_end]);
            }
        }
        misread_by
    }

    /// `text`, which is all or some lines of an env file, with the values that `change` gives, each quoted as it needs.
    pub fn with_values(text: &str, change: impl Fn(&Secret) -> Option<Secret>) -> String {
        let changed = |line: Assignment| Some((line.span, quote::quoted(change(&line.value)?.expose()).0));
        let changes: Vec<_> = parse::assignments(text).into_iter().filter_map(changed).collect();
        splice(text, changes.iter().map(|(span, written)| (span.clone(), written.expose())))
    }

    pub fn needs_quotes(value: &Secret) -> bool {
        quote::quoted(value.expose()).0 != *value
    }

    /// Gives each assignment of a variable another name.
    pub fn rename(&mut self, name: &str, new_name: &str) {
        for assignment in self.assignments().iter().rev().filter(|assignment| assignment.name == name) {
            if let Some(start) = self.file.text[..assignment.span.start].rfind(name) {
                self.file.text.replace_range(start..start + name.len(), new_name);
            }
        }
    }

    /// Removes each line that assigns a variable.
    pub fn remove(&mut self, name: &str) {
        for Assignment { span, .. } in self.assignments().iter().rev().filter(|assignment| assignment.name == name) {
            let text = &mut self.file.text;
            let start = text[..span.start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
            let rest = text[span.end..].trim_start_matches(|character| !matches!(character, '\n' | '\r'));
            let rest = rest.strip_prefix('\r').unwrap_or(rest);
            let end = text.len() - rest.strip_prefix('\n').unwrap_or(rest).len();
            text.replace_range(start..end, "");
        }
    }
}

#[cfg(test)]
mod tests;
