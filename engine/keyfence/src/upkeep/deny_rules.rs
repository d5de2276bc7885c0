//! Merges config/deny-rules.json into Claude Code's settings, by inserting text and nothing else.

use anyhow::{Context, Result, bail};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

const RULES: &str = include_str!("../../../../config/deny-rules.json");
/// The lists of a settings file that get entries.
pub const LISTS: [&str; 2] = ["permissions.deny", "sandbox.credentials.files"];

#[derive(serde::Serialize)]
pub struct Entry {
    pub list: &'static str,
    pub entry: Value,
}

fn items<'v>(settings: &'v Value, list: &str) -> &'v [Value] {
    list.split('.').fold(settings, |value, key| &value[key]).as_array().map_or(&[], Vec::as_slice)
}

impl Entry {
    /// A file that the user has given a mode of their own, such as `mask`, counts as present.
    pub fn is_in(&self, settings: &Value) -> bool {
        let identity = |entry: &Value| entry.get("path").unwrap_or(entry).clone();
        items(settings, self.list).iter().any(|item| identity(item) == identity(&self.entry))
    }
}

/// The `strict` group closes files that tools such as `gh` and `npm` read. The sandbox also enforces `Read()` rules, so
/// those of that group break nothing only while it is off.
pub fn wanted(is_strict: bool, is_sandboxed: bool) -> Vec<Entry> {
    let rules: Value = serde_json::from_str(RULES).unwrap_or_default();
    let mut wanted = Vec::new();
    for (list, takes_strict) in LISTS.into_iter().zip([is_strict || !is_sandboxed, is_strict]) {
        let strict = if takes_strict { items(&rules["strict"], list) } else { &[] };
        wanted.extend(items(&rules, list).iter().chain(strict).map(|entry| Entry { list, entry: entry.clone() }));
    }
    wanted
}

/// `text`, which is valid JSON or blank, with the entries at the ends of their lists.
pub fn merge(text: &str, entries: &[Entry]) -> Result<String> {
    let style = Style::of(text);
    let mut text = if text.trim().is_empty() { format!("{{}}{}", style.line_end) } else { text.to_owned() };
    for list in LISTS {
        let new: Vec<_> = entries.iter().filter(|new| new.list == list).map(|new| new.entry.to_string()).collect();
        while !new.is_empty() && !style.extend(&mut text, list, &new)? {}
    }
    Ok(text)
}

struct Style {
    line_end: &'static str,
    indent: String,
}

impl Style {
    fn of(text: &str) -> Self {
        let indent = text.lines().skip(1).map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  ");
        Self { line_end: if text.contains("\r\n") { "\r\n" } else { "\n" }, indent: indent.into() }
    }

    /// Appends to the list; or else adds the first thing that is missing on the way to it, and returns false.
    fn extend(&self, text: &mut String, list: &str, new: &[String]) -> Result<bool> {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        let root = parsed.ok().and_then(|parsed| parsed.value).context("it cannot be parsed")?;
        let (mut value, mut name) = (&root, "the file");
        for key in list.split('.') {
            let ast::Value::Object(object) = value else { bail!("{name} is not a JSON object") };
            let Some(member) = object.properties.iter().rfind(|member| member.name.as_str() == key) else {
                let member = format!("\"{key}\": {}", if list.ends_with(key) { "[]" } else { "{}" });
                let (at, addition) = self.addition(text, value, object.properties.last(), &[member]);
                text.insert_str(at, &addition);
                return Ok(false);
            };
            (value, name) = (&member.value, key);
        }
        let ast::Value::Array(array) = value else { bail!("{list} is not a JSON array") };
        let (at, addition) = self.addition(text, value, array.elements.last(), new);
        text.insert_str(at, &addition);
        Ok(true)
    }

    /// Where new members of an object or array go, and their text, laid out like the last one.
    fn addition(&self, text: &str, whole: &ast::Value, last: Option<&impl Ranged>, new: &[String]) -> (usize, String) {
        let line_at = |at: usize| [self.line_end, indent_of(text[..at].rsplit('\n').next().unwrap_or(""))].concat();
        let Some(last) = last else {
            let outer = line_at(whole.start());
            let inner = [&*outer, &self.indent].concat();
            let close = if text[whole.start()..whole.end()].contains('\n') { "" } else { &outer };
            return (whole.start() + 1, [&*inner, &new.join(&format!(",{inner}")), close].concat());
        };
        let gap = if text[whole.start()..last.start()].contains('\n') { line_at(last.start()) } else { " ".into() };
        (last.end(), new.iter().flat_map(|member| [",", &gap, member]).collect())
    }
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
