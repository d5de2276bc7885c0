//! Compiles config/programs/ into one string and tables of offsets into it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use serde::Deserialize;

use crate::{Result, single_spaced, table};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    program: Vec<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    names: String,
    commands: String,
    when: String,
    unless: String,
    does: String,
    operands: String,
    options: BTreeMap<String, String>,
    hosts: String,
    remote: bool,
    doubtful: bool,
}

#[derive(Default)]
struct Text(String);

impl Text {
    fn span(&mut self, words: &str) -> String {
        let (start, words) = (self.0.len(), single_spaced(words));
        self.0.push_str(&words);
        format!("Span({start}, {})", words.len())
    }
}

/// `read-line` as `ReadLine`. A word that names no variant is then a compile error.
fn variant(word: &str) -> String {
    word.split('-')
        .flat_map(|part| [part.get(..1).unwrap_or_default().to_uppercase(), part.chars().skip(1).collect()])
        .collect()
}

pub fn code() -> Result<String> {
    println!("cargo::rerun-if-changed=../../config/programs");
    let mut files =
        fs::read_dir("../../config/programs")?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let mut rows = Vec::new();
    for file in files {
        rows.extend(table::<File>(&format!("programs/{}", file.display()))?.program);
    }

    let (mut text, mut names, mut roles, mut code) = (Text::default(), Vec::new(), Vec::new(), String::new());
    for (number, row) in rows.iter().enumerate() {
        let is_general = [&row.commands, &row.when, &row.unless].iter().all(|condition| condition.is_empty());
        names.extend(row.names.split_whitespace().map(|name| (name, is_general, number)));
        let first = roles.len();
        roles.extend(row.operands.split_whitespace().map(|role| format!("(Role::{}, Span(0, 0))", variant(role))));
        let operands = format!("Span({first}, {})", roles.len() - first);
        let first = roles.len();
        roles.extend(
            row.options.iter().map(|(role, options)| format!("(Role::{}, {})", variant(role), text.span(options))),
        );
        let [commands, when, unless, hosts] =
            [&row.commands, &row.when, &row.unless, &row.hosts].map(|words| text.span(words));
        writeln!(
            code,
            "Row {{ commands: {commands}, when: {when}, unless: {unless}, hosts: {hosts}, does: Does::{}, operands: {operands}, \
             options: Span({first}, {}), remote: {}, doubtful: {} }},",
            variant(&row.does),
            roles.len() - first,
            row.remote,
            row.doubtful,
        )?;
    }
    names.sort_unstable();
    if let Some([(name, ..), _]) = names.array_windows().find(|[one, next]| one.0 == next.0 && one.1) {
        return Err(format!("config/programs: `{name}` has two rows without a condition").into());
    }
    let names: Vec<_> = names.iter().map(|(name, _, row)| format!("({}, {row})", text.span(name))).collect();
    Ok(format!(
        "static TEXT: &str = {:?};\nstatic ROWS: &[Row] = &[{code}];\nstatic ROLES: &[(Role, Span)] = &[{}];\n\
         static NAMES: &[(Span, u16)] = &[{}];\n",
        text.0,
        roles.join(",\n"),
        names.join(",\n"),
    ))
}
