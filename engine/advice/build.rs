//! Turns config/advice into static tables. All text goes into one string, so the tables hold no pointers.
//!
//! A TOML table becomes a struct literal field by field, so the compiler is what refuses an unknown key.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use matcher::Keywords;
use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FOLDER: &str = "../../config/advice";
const CATEGORIES: [&str; 5] =
    ["prompt-injection", "insecure-code", "config-changes", "dependencies", "dangerous-commands"];
const CHECKS: [&str; 5] = ["code", "entry", "command", "prose", "tool"];
const PATTERN_FIELDS: [&str; 7] = ["pattern", "with", "unless", "near", "unless_near", "proof", "in_file"];
const ENUM_FIELDS: [&str; 6] = ["severity", "action", "takes", "source", "format", "hidden"];

#[derive(Default)]
struct Tables {
    text: String,
    patterns: usize,
    /// The rows of each array, by its type's name.
    rows: BTreeMap<String, Vec<String>>,
    keywords: BTreeMap<&'static str, BTreeSet<(String, u32)>>,
    constants: String,
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut tables = Tables::default();
    for category in CATEGORIES {
        for rule in list(&mut read(category)?, "rule") {
            tables.rule(category, rule.try_into()?)?;
        }
    }
    for (name, kind) in read("files")? {
        let fields = tables.fields(kind.try_into()?)?;
        let name = tables.store(&name);
        tables.push("FileKind", format!("FileKind {{ name: {name}, {fields} ..FileKind::BLANK }}"));
    }
    for (name, words) in read("words")? {
        let text = tables.store(&joined(&words)?);
        writeln!(tables.constants, "pub const {}: Text = {text};", name.to_uppercase())?;
    }
    tables.signals(read("phrases")?)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("tables.rs"), tables.into_rust()?)?)
}

fn read(name: &str) -> Result<Table> {
    let path = format!("{FOLDER}/{name}.toml");
    Ok(toml::from_str(&fs::read_to_string(&path)?).map_err(|error| format!("{path}: {error}"))?)
}

fn list(table: &mut Table, key: &str) -> Vec<Value> {
    table.remove(key).and_then(|value| value.try_into().ok()).unwrap_or_default()
}

/// A string, or the strings of an array one to a line.
fn joined(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        list => Ok(list.clone().try_into::<Vec<String>>()?.join("\n")),
    }
}

fn pascal(name: &str) -> String {
    name.split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

impl Tables {
    fn store(&mut self, text: &str) -> String {
        self.text.push_str(text);
        format!("Text({}, {})", self.text.len() - text.len(), self.text.len())
    }

    fn count(&self, kind: &str) -> u32 {
        self.rows.get(kind).map_or(0, Vec::len) as u32
    }

    fn push(&mut self, kind: &str, row: String) {
        self.rows.entry(kind.into()).or_default().push(row);
    }

    fn fields(&mut self, table: Table) -> Result<String> {
        let mut code = String::new();
        for (key, value) in table {
            let value = match &value {
                Value::Boolean(_) | Value::Integer(_) => value.to_string(),
                Value::String(name) if ENUM_FIELDS.contains(&key.as_str()) => {
                    format!("{}::{}", pascal(&key), pascal(name))
                }
                // The lines of an array are alternatives.
                _ if PATTERN_FIELDS.contains(&key.as_str()) => {
                    self.patterns += 1;
                    format!("Pattern({}, {})", self.store(&joined(&value)?.replace('\n', "|")), self.patterns - 1)
                }
                _ => self.store(&joined(&value)?),
            };
            write!(code, "{key}: {value}, ")?;
        }
        Ok(code)
    }

    fn rule(&mut self, category: &str, mut rule: Table) -> Result<()> {
        let number = self.count("Rule");
        for kind in CHECKS {
            for check in list(&mut rule, kind) {
                self.check(number, kind, check.try_into()?)?;
            }
        }
        let fields = self.fields(rule)?;
        self.push("Rule", format!("Rule {{ category: Category::{}, {fields} }}", pascal(category)));
        Ok(())
    }

    fn check(&mut self, rule: u32, kind: &str, mut check: Table) -> Result<()> {
        let name = format!("{}Check", pascal(kind));
        let words = |check: &Table, key| -> Vec<String> {
            check.get(key).and_then(Value::as_str).unwrap_or_default().split_whitespace().map(Into::into).collect()
        };
        let callees = words(&check, "calls").into_iter().filter_map(|call| Some(call.rsplit('.').next()?.to_owned()));
        let number = self.count(&name);
        let keywords =
            callees.chain(words(&check, "keywords")).map(|word| (word.to_lowercase().replace('+', " "), number));
        self.keywords.entry("CODE").or_default().extend(keywords);
        check.remove("keywords");

        let files = self.store(&words(&check, "files").join(" "));
        for (key, flagged) in [("flags", true), ("passes", false)] {
            for example in list(&mut check, key) {
                let text = self.store(&joined(&example)?);
                let subject = format!("Subject::{}", pascal(kind));
                let fields = format!("rule: {rule}, subject: {subject}, files: {files}, text: {text}");
                self.push("Example", format!("Example {{ {fields}, flagged: {flagged} }}"));
            }
        }
        let fields = self.fields(check)?;
        self.push(&name, format!("{name} {{ rule: {rule}, {fields} ..{name}::BLANK }}"));
        Ok(())
    }

    /// Compiles the phrases of each signal to slots, and makes keywords of their first words.
    fn signals(&mut self, mut file: Table) -> Result<()> {
        let lists: BTreeMap<String, String> = file.remove("lists").ok_or("phrases.toml has no lists")?.try_into()?;
        for (name, signal) in file {
            let mut signal: Table = signal.try_into()?;
            for (key, anchors) in [("anchors", true), ("phrases", false)] {
                for phrase in list(&mut signal, key) {
                    self.phrase(&joined(&phrase)?, anchors, &lists)?;
                }
            }
            let (name, fields) = (self.store(&name), self.fields(signal)?);
            self.push("Signal", format!("Signal {{ name: {name}, {fields} ..Signal::BLANK }}"));
        }
        Ok(())
    }

    fn phrase(&mut self, phrase: &str, anchors: bool, lists: &BTreeMap<String, String>) -> Result<()> {
        let (number, first_slot, mut gap) = (self.count("Phrase"), self.count("Slot"), 0);
        for (place, slot) in phrase.split_whitespace().enumerate() {
            if let Some(words) = slot.strip_prefix('~').and_then(|count| count.parse().ok()) {
                gap = words;
                continue;
            }
            let mut choices = Vec::new();
            for choice in slot.split('|') {
                let words = match choice.strip_prefix('@') {
                    Some(list) => lists.get(list).ok_or_else(|| format!("phrases.toml has no list {list}"))?,
                    None => choice,
                };
                choices.extend(words.split_whitespace().map(|word| word.replace('+', " ")));
            }
            if place == 0 {
                for table in ["PHRASE", "ANCHOR"].into_iter().take(1 + usize::from(anchors)) {
                    let keywords = choices.iter().map(|word| (format!("{word:3}"), number));
                    self.keywords.entry(table).or_default().extend(keywords);
                }
                continue;
            }
            let first_choice = self.count("Text");
            for choice in choices {
                let text = self.store(&choice);
                self.push("Text", text);
            }
            self.push("Slot", format!("Slot {{ gap: {gap}, choices: {first_choice}..{} }}", self.count("Text")));
            gap = 0;
        }
        let (signal, slots) = (self.count("Signal"), first_slot..self.count("Slot"));
        self.push("Phrase", format!("Phrase {{ signal: {signal}, slots: {slots:?} }}"));
        Ok(())
    }

    fn into_rust(self) -> Result<String> {
        let mut code = format!("pub static TEXT: &str = {:?};\n{}", self.text, self.constants);
        writeln!(code, "pub const PATTERN_COUNT: usize = {};", self.patterns)?;
        for (kind, rows) in self.rows {
            let name = kind.to_uppercase().replace("CHECK", "_CHECK").replace("KIND", "_KIND");
            writeln!(code, "pub static {name}S: [{kind}; {}] = [\n{}];", rows.len(), rows.join(",\n"))?;
        }
        for (name, words) in self.keywords {
            writeln!(code, "pub static {name}_KEYWORDS: matcher::Keywords = {};", Keywords::new(words)?.to_rust())?;
        }
        Ok(code)
    }
}
