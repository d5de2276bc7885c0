//! The changes that are asked about in every mode: to protected files, and those that lose a secret of an env file.

use std::path::Path;

use policy::{Change, Config, FileWrite, Verdict, World, stores};

use crate::files::Kinds;
use crate::quiet::path_fits;

/// Asks about the first of `writes` that needs it. `project` is what the patterns of `protectedPaths` are relative to.
pub fn judge(writes: &[FileWrite], project: &Path, world: &dyn World, config: &Config) -> Verdict {
    let happens = |write: &&FileWrite| !write.only_if_absent || world.kind(&write.path).is_none();
    for write in writes.iter().filter(happens) {
        let target = world.link_target(&write.path);
        for path in std::iter::once(&write.path).chain(&target) {
            let shown = path.strip_prefix(project).unwrap_or(path).display();
            if let Some(what) = protection(write, path, project, world, config) {
                return Verdict::ask(
                    "protected-path",
                    format!("{shown} is {what}."),
                    "Approve only a change that you asked for.",
                );
            }
            let dropped = dropped_secrets(write, path, writes, world);
            if !dropped.is_empty() {
                let reason = format!("This would drop {} from {shown}.", dropped.join(", "));
                let instead =
                    "`keyfence env set FILE NAME=VALUE` changes one line, and `cp -n` keeps a file that exists.";
                return Verdict::ask("drops-secret", reason, instead);
            }
        }
    }
    Verdict::Pass
}

fn protection(
    write: &FileWrite,
    path: &Path,
    project: &Path,
    world: &dyn World,
    config: &Config,
) -> Option<&'static str> {
    let spelled = path.to_string_lossy();
    let kinds = Kinds::of(&spelled);
    let is_listed = |glob: &String| {
        let glob = glob.strip_prefix("~/").map_or_else(|| glob.into(), |inner| world.home().join(inner));
        let inner = path.strip_prefix(project).ok().filter(|_| !glob.starts_with(project));
        path_fits(&glob.to_string_lossy(), &inner.unwrap_or(path).to_string_lossy())
    };
    if kinds.has("git") && !(write.change == Change::Remove && spelled.ends_with(".lock")) {
        Some("git's own data, where hooks and settings run code")
    } else if kinds.has("claude") || kinds.has("claude-files") {
        Some("part of Claude Code's settings, hooks or MCP servers")
    } else if is_private_key(write, path, world) {
        Some("a private key")
    } else {
        config.protected_paths.iter().any(is_listed).then_some("listed in protectedPaths")
    }
}

/// A key that a command makes anew loses nothing, so only one that exists or is typed out counts.
fn is_private_key(write: &FileWrite, path: &Path, world: &dyn World) -> bool {
    let store = stores::find(path).filter(|store| store.what.contains(" key"));
    let is_pem = path.extension().is_some_and(|extension| extension == "pem");
    let holds_key = |text: &str| text.contains("PRIVATE KEY");
    match store {
        Some(store) if !store.doubtful => !write.text.is_empty() || world.kind(path).is_some(),
        None if !is_pem => false,
        _ => holds_key(&write.text) || world.read(path).is_some_and(|text| holds_key(&text)),
    }
}

/// The names of the secrets that an env file holds now, and would not hold afterwards.
fn dropped_secrets(write: &FileWrite, path: &Path, writes: &[FileWrite], world: &dyn World) -> Vec<String> {
    let is_moved =
        write.change == Change::Remove && writes.iter().any(|other| other.from.as_ref() == Some(&write.path));
    let is_env = || stores::find(path).is_some_and(|store| store.env);
    let before = (write.change != Change::Append && !is_moved && is_env()).then(|| world.read(path));
    let Some(before) = before.flatten() else { return Vec::new() };
    let copied = write.from.as_ref().and_then(|from| world.read(from));
    let after = copied.as_ref().unwrap_or(&write.text);
    let mut names = Vec::new();
    for secret in world.secrets_in(&before) {
        let line = before[..secret.span.start].rsplit('\n').next().unwrap_or_default();
        let name = line.split('=').next().and_then(|left| left.split_whitespace().last()).unwrap_or_default();
        let is_dropped = match write.change {
            Change::Edit => script_reaches(after, name),
            Change::Remove => true,
            _ => !after.contains(&before[secret.span.clone()]),
        };
        let is_name = line.contains('=') && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_dropped {
            names.push(if is_name { name.to_owned() } else { secret.name });
        }
    }
    names.dedup();
    names
}

/// Whether an editing script could rewrite or delete the line of `name`: it holds a part of the name, or names no
/// variable and deletes lines or what follows `=`.
fn script_reaches(script: &str, name: &str) -> bool {
    let words = script.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut named = words.filter(|word| word.len() > 2 && *word == word.to_ascii_uppercase()).peekable();
    let spares_secrets = script.contains("/^#") || script.contains("/^$/");
    let mut addresses = script.split([';', ' ', '\n']).filter_map(|command| command.strip_suffix('d'));
    let deletes = addresses.any(|address| !address.ends_with(char::is_alphabetic));
    match named.peek() {
        Some(_) => {
            named.any(|word| name.contains(word) && (name.starts_with(word) || !script.contains(&format!("^{word}"))))
                && (deletes || script.contains(".*"))
        }
        None => (deletes && !spares_secrets) || script.contains("=.*"),
    }
}
