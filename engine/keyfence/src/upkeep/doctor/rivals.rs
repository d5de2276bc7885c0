//! Finds other hooks that rewrite a tool's output. Hooks run side by side, and the last to finish wins.

use std::path::{Path, PathBuf};

use serde_json::Value;
use vault::TextFile;

use super::{Finding, fail, ok, warn};
use crate::fence::Caller;
use crate::host::client;
use crate::host::setup::{self, Setup};

const REWRITES: [&str; 2] = ["updatedToolOutput", "updatedMCPToolOutput"];

/// A file that declares hooks. Only its owner is ever shown, since a hook's command may hold a secret.
struct Declarer {
    owner: String,
    hooks: Value,
    plugin: PathBuf,
}

pub fn check(caller: &Caller, setup: &Setup) -> Finding {
    let (mut rewriters, mut others) = (Vec::new(), Vec::new());
    for declarer in declarers(caller, setup) {
        let groups = declarer.hooks["hooks"]["PostToolUse"].as_array().into_iter().flatten();
        let hooks: Vec<_> = groups.filter_map(|group| group["hooks"].as_array()).flatten().collect();
        if hooks.iter().any(|hook| rewrites(caller, &declarer.plugin, hook)) {
            rewriters.push(declarer.owner);
        } else if !hooks.is_empty() {
            others.push(declarer.owner);
        }
    }
    if !rewriters.is_empty() {
        let detail = format!("a PostToolUse hook of {} rewrites output, and can undo a masking", rewriters.join(", "));
        let fix = "Remove or disable that hook.";
        return match client::has_module() {
            true => warn(format!("{detail} in the transcript; the module still masks what the model reads"), fix),
            false => fail(detail, fix),
        };
    }
    match others.is_empty() {
        true => ok("no other PostToolUse hook"),
        false => ok(format!("the PostToolUse hooks of {} show no sign of rewriting output", others.join(", "))),
    }
}

fn declarers(caller: &Caller, setup: &Setup) -> Vec<Declarer> {
    let settings = setup.files.iter().map(|file| Declarer {
        owner: file.path.display().to_string(),
        hooks: file.json.clone(),
        plugin: PathBuf::new(),
    });
    let (mut all, installed): (Vec<_>, _) = (settings.collect(), setup::installations(&caller.places));
    for (id, ..) in setup.plugins().into_iter().filter(|(id, is_on, _)| *is_on && !setup::is_keyfence(id)) {
        let Some(plugin) = installed.iter().find(|one| one.id == id).map(|one| &one.install_path) else { continue };
        let read = |file: &str| setup::read_json(&plugin.join(file)).unwrap_or_default();
        let manifest = read(".claude-plugin/plugin.json");
        let further = match &manifest["hooks"] {
            Value::String(file) => read(file),
            inline if inline.get("hooks").is_some() => inline.clone(),
            _ => manifest.clone(),
        };
        let declarer = |hooks| Declarer { owner: format!("the plugin {id}"), hooks, plugin: plugin.clone() };
        all.extend([read("hooks/hooks.json"), further].map(declarer));
    }
    all
}

/// Whether the hook's command, or a file that it names, spells out a rewrite. The hook is never run.
fn rewrites(caller: &Caller, plugin: &Path, hook: &Value) -> bool {
    let arguments = hook["args"].as_array().into_iter().flatten();
    let parts: Vec<_> = [&hook["command"]].into_iter().chain(arguments).filter_map(Value::as_str).collect();
    let folders =
        [("CLAUDE_PLUGIN_ROOT", plugin), ("CLAUDE_PROJECT_DIR", &caller.project), ("HOME", &caller.places.home)];
    let file = |word: &str| {
        let word = folders.iter().fold(word.replace(['"', '\''], ""), |word, (name, folder)| {
            let folder = folder.to_string_lossy();
            word.replace(&format!("${{{name}}}"), &folder).replace(&format!("${name}"), &folder)
        });
        let path = caller.project.join(caller.places.expand(Path::new(&word)));
        TextFile::read(&path).ok().map(|file| file.text)
    };
    let words = parts.iter().flat_map(|part| part.split_whitespace().chain(part.split(['"', '\''])));
    let mut texts = parts.iter().map(|part| (*part).to_owned()).chain(words.filter_map(file));
    texts.any(|text| REWRITES.iter().any(|key| text.contains(key)))
}
