//! Reads each format into entries.

use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use saphyr_parser::Event;
use toml::de::{DeTable, DeValue};

use super::Entry;
use crate::Unreadable;
use crate::tables::Format;

/// Nothing that a rule looks for lies under a longer key, and a key is copied for each value below it.
const MAX_KEY: usize = 300;

/// Adds the entries of `text`. After a mistake in YAML, those before it are kept.
pub fn parse(format: Format, text: &str, entries: &mut Vec<Entry>) -> Result<(), Unreadable> {
    let line_at = |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    let syntax = |format, line| Unreadable::Syntax { format, line };
    match format {
        Format::Json => {
            let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
            let root = parsed.map_err(|error| syntax("JSON", line_at(error.range().start)))?.value;
            root.iter().for_each(|root| json(root, "", 0, entries));
        }
        Format::Toml => {
            let root = DeTable::parse(text)
                .map_err(|error| syntax("TOML", line_at(error.span().map_or(0, |span| span.start))))?;
            toml(&DeValue::Table(root.into_inner()), 0..0, "", 0, entries);
        }
        Format::Yaml => yaml(text, entries).map_err(|error| syntax("YAML", error.marker().line()))?,
        Format::Xml => xml(text, entries).map_err(|error| syntax("XML", error.pos().row as usize))?,
        Format::Ini | Format::Lines => lines(text, format == Format::Ini, entries),
        Format::Other => {}
    }
    Ok(())
}

fn below(key: &str, name: &str) -> String {
    let mut key =
        if key.is_empty() { name.to_ascii_lowercase() } else { format!("{key}.{}", name.to_ascii_lowercase()) };
    key.truncate(key.floor_char_boundary(MAX_KEY));
    key
}

fn json(node: &ast::Value, key: &str, table: usize, entries: &mut Vec<Entry>) {
    let span = node.start()..node.end();
    let value = match node {
        ast::Value::Object(object) => {
            for member in &object.properties {
                json(&member.value, &below(key, member.name.as_str()), span.start, entries);
            }
            // A server's program and its arguments say little apart.
            if let (Some(program), Some(args)) = (object.get_string("command"), object.get_array("args")) {
                let words = args.elements.iter().filter_map(|arg| arg.as_string_lit()).map(|arg| &*arg.value);
                let value = std::iter::once(&*program.value).chain(words).collect::<Vec<_>>().join(" ");
                entries.push(Entry {
                    key: below(key, "command"),
                    value,
                    span: args.start()..args.end(),
                    table: span.start,
                });
            }
            return;
        }
        ast::Value::Array(array) => return array.elements.iter().for_each(|item| json(item, key, table, entries)),
        ast::Value::StringLit(string) => string.value.to_string(),
        ast::Value::NumberLit(number) => number.value.to_owned(),
        ast::Value::BooleanLit(boolean) => boolean.value.to_string(),
        ast::Value::NullKeyword(_) => String::new(),
    };
    entries.push(Entry { key: key.to_owned(), value, span, table });
}

fn toml(node: &DeValue, span: Range<usize>, key: &str, table: usize, entries: &mut Vec<Entry>) {
    let value = match node {
        DeValue::Table(members) => {
            for (name, member) in members {
                toml(member.get_ref(), member.span(), &below(key, name.get_ref()), span.start, entries);
            }
            return;
        }
        DeValue::Array(items) => {
            return items.iter().for_each(|item| toml(item.get_ref(), item.span(), key, table, entries));
        }
        DeValue::String(string) => string.to_string(),
        DeValue::Boolean(boolean) => boolean.to_string(),
        _ => return,
    };
    entries.push(Entry { key: key.to_owned(), value, span, table });
}

/// A mapping or a sequence that is still open.
struct Collection {
    key: String,
    table: usize,
    is_mapping: bool,
    /// The name that waits for its value, and its line.
    name: Option<(String, usize)>,
}

fn yaml(text: &str, entries: &mut Vec<Entry>) -> Result<(), saphyr_parser::ScanError> {
    let starts: Vec<_> =
        std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1)).collect();
    let start_of = |line: usize| starts.get(line.saturating_sub(1)).copied().unwrap_or(text.len());
    let mut open = vec![Collection { key: String::new(), table: 0, is_mapping: false, name: None }];
    for (number, event) in saphyr_parser::Parser::new_from_str(text).enumerate() {
        let (event, span) = event?;
        let Some(parent) = open.last_mut() else { break };
        match &event {
            Event::Scalar(name, ..) if parent.is_mapping && parent.name.is_none() => {
                parent.name = Some((name.to_string(), span.start.line()));
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => drop(open.pop()),
            Event::Scalar(..) | Event::Alias(_) | Event::MappingStart(..) | Event::SequenceStart(..) => {
                let (key, line) = match parent.name.take() {
                    Some((name, line)) => (below(&parent.key, &name), line),
                    None => (parent.key.clone(), span.start.line()),
                };
                let table = parent.table;
                match event {
                    Event::Scalar(value, ..) => {
                        // A block of lines ends where the next key starts.
                        let last =
                            span.end.line() - usize::from(value.ends_with('\n') && span.end.index() < text.len());
                        let end = start_of(last.max(line) + 1).saturating_sub(1).max(start_of(line));
                        entries.push(Entry { key, value: value.into_owned(), span: start_of(line)..end, table });
                    }
                    Event::MappingStart(..) => {
                        open.push(Collection { key, table: number, is_mapping: true, name: None })
                    }
                    Event::SequenceStart(..) => open.push(Collection { key, table, is_mapping: false, name: None }),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn xml(text: &str, entries: &mut Vec<Entry>) -> Result<(), roxmltree::Error> {
    for node in roxmltree::Document::parse(text)?.descendants().filter(roxmltree::Node::is_element) {
        let parent = node.parent_element().map_or("", |parent| parent.tag_name().name());
        let key = below(&below("", parent), node.tag_name().name());
        let value = node.attribute("value").or(node.text()).unwrap_or_default().trim().to_owned();
        entries.push(Entry { key, value, span: node.range(), table: node.range().start });
    }
    Ok(())
}

/// A backslash or a comma continues a line.
fn lines(text: &str, ini: bool, entries: &mut Vec<Entry>) {
    let (mut start, mut end, mut value) = (0, 0, String::new());
    for line in text.split_inclusive('\n') {
        if value.is_empty() {
            start = end;
        }
        end += line.len();
        let comment = [" #", " // "].iter().filter_map(|opener| line.find(opener)).min();
        let content = line[..comment.unwrap_or(line.len())].trim();
        if !["#", ";", "//"].iter().any(|opener| content.starts_with(opener)) && !content.is_empty() {
            value.push_str(content);
            value.push('\n');
        }
        if value.is_empty()
            || (end < text.len()
                && (value.ends_with("\\\n") || (!ini && value.starts_with("gem ") && value.ends_with(",\n"))))
        {
            continue;
        }
        let whole = std::mem::take(&mut value);
        let (key, rest) =
            whole.split_once(if ini { &['=', ' '][..] } else { &['=', ' ', '(', '\n'] }).unwrap_or_default();
        let value = if ini { rest.trim_start_matches(['=', ' ']) } else { &whole }.trim_end().to_owned();
        entries.push(Entry { key: below("", key), value, span: start..end - 1, table: start });
    }
}
