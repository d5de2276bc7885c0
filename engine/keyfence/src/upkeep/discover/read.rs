//! Reads the credentials of one file, by their format or by their name.

use std::path::{Path, PathBuf};

use anyhow::Result;
use detect::{Detector, Finding, Secret, Source};
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use vault::{Assignment, EnvFile, TextFile, part_name, shell_name};

use super::sources::Dialect;

/// The keys of a JSON file under which credentials are kept. The rest is the client's own state.
const SECTIONS: [&str; 4] = ["mcpServers", "servers", "permissions", "env"];

/// A credential in a file.
pub struct Found {
    pub name: String,
    pub value: Secret,
    pub finding: Finding,
    /// The variable, such as a connection string, that it is only a part of.
    pub whole: Option<(String, Secret)>,
    pub file: PathBuf,
}

pub fn read(detector: &Detector, path: &Path, dialect: Dialect) -> Result<Vec<Found>> {
    let (env, mut reader) = (EnvFile { file: TextFile::read(path)? }, Reader { detector, path, found: Vec::new() });
    match dialect {
        Dialect::Env | Dialect::Script => reader.assignments(&env, dialect),
        Dialect::Text => reader.text(&env.file.text),
        Dialect::Json => {
            let root = CstRootNode::parse(&env.file.text, &Default::default()).map_err(|error| {
                anyhow::anyhow!("{} is not valid JSON (line {})", path.display(), error.line_display())
            })?;
            reader.json(&root.to_serde_value().unwrap_or_default(), "", false);
        }
    }
    Ok(reader.found)
}

struct Reader<'r> {
    detector: &'r Detector,
    path: &'r Path,
    found: Vec<Found>,
}

impl Reader<'_> {
    fn assignments(&mut self, env: &EnvFile, dialect: Dialect) {
        let (text, mut rest, mut copied) = (&env.file.text, String::new(), 0);
        // In a script, more can follow on the line, and a value can be worked out.
        let is_literal = |line: &Assignment| {
            let written = &text[line.span.clone()];
            let special: &[char] = match written.chars().next() {
                Some('\'') => &[],
                Some('"') => &['$', '`'],
                _ => &['$', '`', ' ', ';', '('],
            };
            dialect == Dialect::Env || !written.contains(special)
        };
        // Loaders take the last assignment of a name, so that one has the first claim to it.
        let mut lines: Vec<_> = env.assignments().into_iter().rev().filter(is_literal).collect();
        lines.retain(|line| self.variable(&line.name, line.value.expose()));
        for line in lines.iter().rev() {
            rest += &text[copied..line.span.start];
            copied = line.span.end;
        }
        self.text(&(rest + &text[copied..]));
    }

    /// Returns whether the value is one credential and nothing else.
    fn variable(&mut self, name: &str, value: &str) -> bool {
        let Some(finding) = self.detector.entry(name, value) else { return false };
        let (inner, name, is_whole) = (finding.value(value), shell_name(name), finding.span.len() == value.len());
        let (name, whole) = match inner.expose() == value {
            true => (name, None),
            false => (part_name(&name, finding.role), Some((name, Secret::new(value)))),
        };
        self.found.push(Found { name, value: inner, finding, whole, file: self.path.into() });
        is_whole
    }

    fn text(&mut self, text: &str) {
        for finding in self.detector.scan(text, Source::Output) {
            let (name, value) = (finding.name.clone(), finding.value(text));
            self.found.push(Found { name, value, finding, whole: None, file: self.path.into() });
        }
    }

    fn json(&mut self, value: &Value, key: &str, is_in_section: bool) {
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    match member.as_str().filter(|_| key == "env") {
                        Some(text) => _ = self.variable(name, text),
                        None => self.json(member, name, is_in_section || SECTIONS.contains(&name.as_str())),
                    }
                }
            }
            _ if !is_in_section => {}
            // An option and its value are two arguments.
            Value::Array(items) if key == "args" => {
                self.text(&items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "));
            }
            Value::Array(items) => items.iter().for_each(|item| self.json(item, "", true)),
            Value::String(text) if key.is_empty() => self.text(command_of(text)),
            Value::String(text) => self.text(&format!("{key}: {text}")),
            _ => {}
        }
    }
}

/// The command of a permission rule such as `Bash(TOKEN=… ./deploy:*)`.
fn command_of(rule: &str) -> &str {
    let inner = rule.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or(rule);
    inner.strip_suffix(":*").unwrap_or(inner)
}
