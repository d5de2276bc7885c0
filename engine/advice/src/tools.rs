//! Runs the checks on calls to MCP tools, whose names are all that says what they do.

use std::path::Path;

use policy::stores;

use crate::tables::{READING_VERBS, TOOL_CHECKS};

/// The number of the first rule that a call breaks.
pub fn check(tool: &str, inputs: &[&str]) -> Option<usize> {
    let name = tool.strip_prefix("mcp__")?.rsplit("__").next()?;
    let words = words(name);
    let is_verb = |word: &&String| READING_VERBS.has(word) || TOOL_CHECKS.iter().any(|check| check.verbs.has(word));
    let verb = words.iter().find(is_verb).map_or("", String::as_str);
    let pairs: Vec<_> = words.windows(2).map(<[String]>::concat).collect();
    let check = TOOL_CHECKS.iter().find(|check| {
        (check.verbs.is_empty() || check.verbs.has(verb))
            && (check.nouns.is_empty() || words.iter().chain(&pairs).any(|word| check.nouns.fits(word)))
            && (!check.store || inputs.iter().any(|input| is_store(input)))
            && (check.pattern.is_empty() || inputs.iter().any(|input| check.pattern.is_in(input)))
    });
    check.map(|check| check.rule)
}

fn is_store(input: &str) -> bool {
    !input.contains(char::is_whitespace) && stores::find(Path::new(input)).is_some_and(|store| !store.doubtful)
}

/// The words of `createIssue`, `create_issue` or `create-issue`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (c, previous) in name.chars().zip(std::iter::once('_').chain(name.chars())) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}
