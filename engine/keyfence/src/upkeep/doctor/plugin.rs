//! Checks the plugin's own files.

use std::env::consts::{ARCH, OS};

use serde_json::Value;

use super::{Finding, REINSTALL, fail, ok, skipped};
use crate::host::client::plugin_root;
use crate::host::setup::read_json;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const HOOKS: &str = include_str!("../../../../../hooks/hooks.json");

pub fn engine() -> Finding {
    let engine = format!("keyfence {VERSION} for {ARCH} {OS}");
    let Some(root) = plugin_root() else { return ok(format!("{engine}, started without its launcher")) };
    match read_json(&root.join(".claude-plugin/plugin.json")) {
        Ok(manifest) if manifest["version"] == VERSION => ok(format!("{engine}, in {}", root.display())),
        Ok(manifest) => fail(format!("{engine}, but the plugin's version is {}", manifest["version"]), REINSTALL),
        Err(error) => fail(format!("{error:#}"), REINSTALL),
    }
}

/// Compares the plugin's hooks with those that this engine was built for.
pub fn hooks() -> Finding {
    let Some(root) = plugin_root() else { return skipped("the plugin's folder is not known without the launcher") };
    let (file, built) = (root.join("hooks/hooks.json"), serde_json::from_str::<Value>(HOOKS).unwrap_or_default());
    let present = match read_json(&file) {
        Ok(present) => present,
        Err(error) => return fail(format!("{error:#}"), REINSTALL),
    };
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut lacking = Vec::new();
    let events = built["hooks"].as_object().cloned().unwrap_or_default();
    for (event, groups) in &events {
        if !list(groups).iter().all(|group| list(&present["hooks"][event]).contains(group)) {
            lacking.push(event.clone());
        }
    }
    for module in list(&built["modules"]) {
        let is_there = root.join("hooks").join(module.as_str().unwrap_or_default()).is_file();
        if !is_there || !list(&present["modules"]).contains(&module) {
            lacking.push("the module".into());
        }
    }
    match lacking.is_empty() {
        true => ok(format!("{} events and the module are declared", events.len())),
        false => fail(format!("missing or changed in {}: {}", file.display(), lacking.join(", ")), REINSTALL),
    }
}
