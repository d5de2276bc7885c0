//! Lays configuration files over the defaults, key by key, so that one mistake costs one key.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::Config;

/// What a file may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authority {
    /// The user's own file, or a project's that they trust.
    Full,
    TightenOnly,
}

/// Which change to a key protects more.
enum Tighter {
    /// The values, from loosest to tightest.
    Toward(&'static [&'static str]),
    Higher,
    Longer,
}

const ON: Tighter = Tighter::Toward(&["false", "true"]);
const OFF: Tighter = Tighter::Toward(&["true", "false"]);

/// Changing a key that is not listed needs [`Authority::Full`].
const TIGHTER: &[(&str, Tighter)] = &[
    ("promptMode", Tighter::Toward(&["warn", "capture", "block"])),
    ("capture.target", Tighter::Toward(&["global", "project", "vault"])),
    ("capture.inject", OFF),
    ("capture.unlabeled", Tighter::Toward(&["agent", "save"])),
    ("redactOutput", ON),
    ("taintAmbiguousFromPrompt", ON),
    ("ttlHours", Tighter::Higher),
    ("vault.extraPatterns", Tighter::Longer),
    ("egress.blockNewSecretsInTrackedFiles", ON),
    ("protectedPaths", Tighter::Longer),
    ("mode", Tighter::Toward(&["warn", "ask", "block"])),
    ("rules.", ON),
    ("maxInlineFindings", Tighter::Higher),
    ("jev.enabled", OFF),
];

/// One key's value in effect, and the file that set it.
#[derive(Debug, Serialize)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    pub source: String,
}

/// The configuration in effect, and how it came about.
#[derive(Debug, Default)]
pub struct Layers {
    pub config: Config,
    /// Each mistake or refused change, naming its file and key.
    pub problems: Vec<String>,
    sources: BTreeMap<String, String>,
}

impl Layers {
    /// Applies the JSON text of the file `source`. Lists are added to; other values are replaced.
    pub fn apply(&mut self, source: &str, text: &str, authority: Authority) {
        match serde_json::from_str(if text.trim().is_empty() { "{}" } else { text }) {
            Ok(file @ Value::Object(_)) => {
                for (key, value) in leaves(file).into_iter().filter(|(key, _)| key != "$schema") {
                    match self.with(&key, value, authority) {
                        Ok(config) => {
                            self.config = config;
                            self.sources.insert(key, source.to_owned());
                        }
                        Err(why) => self.problems.push(format!("{source}: {key:?} is ignored: {why}")),
                    }
                }
            }
            Ok(_) => self.problems.push(format!("{source} is ignored: expected a JSON object")),
            Err(error) => self.problems.push(format!("{source} is ignored: {error}")),
        }
    }

    pub fn settings(&self) -> Vec<Setting> {
        let source = |key: &str| self.sources.get(key).map_or("default", String::as_str).to_owned();
        leaves(self.tree()).into_iter().map(|(key, value)| Setting { source: source(&key), key, value }).collect()
    }

    fn tree(&self) -> Value {
        serde_json::to_value(&self.config).unwrap_or_default()
    }

    fn with(&self, key: &str, value: Value, authority: Authority) -> Result<Config, String> {
        let mut tree = self.tree();
        let slot = tree.pointer_mut(&format!("/{}", key.replace('.', "/"))).ok_or("there is no such key")?;
        let old = slot.clone();
        match (&mut *slot, value) {
            (Value::Array(list), Value::Array(more)) => list.extend(more),
            (Value::Object(_), _) => return Err("expected an object".into()),
            (slot, value) => *slot = value,
        }
        let loosens = *slot != old && !tightens(key, &old, slot);
        let config: Config = serde_json::from_value(tree).map_err(|error| in_plain_words(&error))?;
        config.check_ranges()?;
        if loosens && authority == Authority::TightenOnly {
            return Err("a project can only tighten, until you run `keyfence trust` there".into());
        }
        Ok(config)
    }
}

fn in_plain_words(error: &serde_json::Error) -> String {
    let words = [("f64", "a number"), ("usize", "a whole number"), ("u64", "a whole number"), ("variant", "value")];
    words.iter().fold(error.to_string(), |text, (rusts, plain)| text.replace(rusts, plain))
}

fn tightens(key: &str, old: &Value, new: &Value) -> bool {
    TIGHTER.iter().filter(|(prefix, _)| key.starts_with(prefix)).any(|(_, tighter)| match tighter {
        Tighter::Toward(order) => {
            let rank = |value: &Value| order.iter().position(|name| *name == value.to_string().trim_matches('"'));
            rank(new) >= rank(old)
        }
        Tighter::Higher => new.as_f64() >= old.as_f64(),
        Tighter::Longer => true,
    })
}

/// The values of a JSON tree under their dotted keys.
fn leaves(tree: Value) -> Vec<(String, Value)> {
    let Value::Object(members) = tree else { return Vec::new() };
    let mut found = Vec::new();
    for (name, value) in members {
        if value.is_object() {
            found.extend(leaves(value).into_iter().map(|(key, leaf)| (format!("{name}.{key}"), leaf)));
        } else {
            found.push((name, value));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Mode, PromptMode, Target};

    fn layered(files: &[(&str, Authority)]) -> Layers {
        let mut layers = Layers::default();
        for (number, (text, authority)) in files.iter().enumerate() {
            layers.apply(&format!("file{number}"), text, *authority);
        }
        layers
    }

    #[test]
    fn a_mistake_is_named_and_costs_only_its_own_key() {
        let text = r#"{"promptMode": "of", "mode": "ask", "redactOutpt": false, "ttlHours": -1, "capture": []}"#;
        let layers = layered(&[(text, Authority::Full)]);
        assert_eq!(layers.config, Config { mode: Mode::Ask, ..Config::default() });
        for key in ["promptMode", "redactOutpt", "ttlHours", "capture"] {
            assert!(layers.problems.iter().any(|problem| problem.contains(key)), "{key}");
        }
    }

    #[test]
    fn broken_json_leaves_the_defaults() {
        let layers = layered(&[(r#"{"redactOutput": false,"#, Authority::Full)]);
        assert_eq!(layers.config, Config::default());
        assert!(layers.problems[0].contains("line 1"));
    }

    #[test]
    fn an_untrusted_project_cannot_loosen_anything() {
        let text = r#"{"promptMode": "warn", "redactOutput": false, "ttlHours": 1, "rules": {"dependencies": false},
            "capture": {"target": "global", "globalFile": "x"}, "egress.allowTools": ["mcp__a"],
            "allowlist": {"paths": ["**"]}, "jev": {"enabled": true}}"#;
        let layers = layered(&[(text, Authority::TightenOnly)]);
        assert_eq!(layers.config, Config::default());
        assert_eq!(layers.problems.len(), 9);
    }

    #[test]
    fn an_untrusted_project_can_tighten_and_lists_add_up() {
        let user = r#"{"protectedPaths": ["a"], "promptMode": "warn"}"#;
        let project = r#"{"protectedPaths": ["b"], "promptMode": "block", "capture": {"target": "vault"}}"#;
        let layers = layered(&[(user, Authority::Full), (project, Authority::TightenOnly)]);
        assert_eq!(layers.config.protected_paths, ["a", "b"]);
        assert_eq!((layers.config.prompt_mode, layers.config.capture.target), (PromptMode::Block, Target::Vault));
        let source = |key| layers.settings().into_iter().find(|setting| setting.key == key).unwrap().source;
        assert_eq!((source("promptMode").as_str(), source("mode").as_str()), ("file1", "default"));
    }
}
