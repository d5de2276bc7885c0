//! The allowlists and the ignore comments. They quiet warnings and `scan`, and never turn masking off.

use std::ops::Range;

use policy::{Config, Invocation};
use shell::pattern;

const MARK: &str = "keyfence:";
/// How far from a finding a comment is looked for.
const REACH: usize = 2000;

/// Whether a comment excuses what stands at `offset`, for this category or for all.
pub fn is_ignored(text: &str, offset: usize, category: &str) -> bool {
    excuses(text, offset..offset, category).next().is_some()
}

/// The lines whose comments excuse what stands in `span`.
pub(crate) fn excuses<'t>(text: &'t str, span: Range<usize>, category: &str) -> impl Iterator<Item = &'t str> {
    let floor = |offset: usize| text.floor_char_boundary(offset);
    let (start, end) = (floor(span.start), floor(span.end.min(span.start + REACH)));
    let (from, to) = (floor(start.saturating_sub(REACH)), floor(end + REACH));
    let first = text[from..start].rfind('\n').map_or(from, |newline| from + newline + 1);
    let last = text[end..to].find('\n').map_or(to, |newline| end + newline);
    let above = text[from..first].lines().next_back().map(|line| (line, true, false));
    let count = text[first..last].lines().count();
    let own = text[first..last].lines().enumerate().map(move |(number, line)| (line, number + 1 < count, true));
    above.into_iter().chain(own).filter_map(move |(line, covers_next, covers_own)| {
        let (next_line, categories) = directive(line)?;
        let named = |word: &&str| word.replace(['-', '_'], "").eq_ignore_ascii_case(category);
        let fits = categories.is_empty() || categories.iter().any(named);
        (fits && if next_line { covers_next } else { covers_own }).then_some(line.trim())
    })
}

/// Every line that holds an ignore comment.
pub(crate) fn comments(text: &str) -> impl Iterator<Item = &str> {
    // Most files have none, and this search is much the faster.
    let text = if text.contains("gnore") || text.contains("GNORE") { text } else { "" };
    text.lines().filter(|line| directive(line).is_some()).map(str::trim)
}

/// Whether a line's comment is about the next line, and the categories that it names. Other words are its reason.
fn directive(line: &str) -> Option<(bool, Vec<&str>)> {
    let mark = line.as_bytes().windows(MARK.len()).position(|window| window.eq_ignore_ascii_case(MARK.as_bytes()))?;
    let mut words = line[mark + MARK.len()..]
        .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
        .filter(|word| !word.is_empty());
    let next_line = match words.next()?.to_ascii_lowercase().as_str() {
        "ignore" => false,
        "ignore-next-line" => true,
        _ => return None,
    };
    let is_category = |word: &&str| {
        let plain = word.replace(['-', '_'], "").to_ascii_lowercase();
        plain == "secrets" || crate::Rule::all().iter().any(|rule| rule.category.name().eq_ignore_ascii_case(&plain))
    };
    Some((next_line, words.take_while(is_category).collect()))
}

/// Whether `allowlist.paths` covers a path, which is relative to the project if it lies inside.
pub fn allows_path(config: &Config, path: &str) -> bool {
    config.allowlist.paths.iter().any(|glob| path_fits(glob, path))
}

/// Whether `allowlist.commands` covers one simple command: an entry fits all of it, or its first words.
pub(crate) fn allows_command(config: &Config, command: &Invocation) -> bool {
    config.allowlist.commands.iter().any(|entry| {
        let entry = entry.split_whitespace().collect::<Vec<_>>().join(" ");
        let line = format!("{} {}", command.program, command.args.join(" "));
        pattern::matches(&entry, line.trim_end()) || pattern::matches(&format!("{entry} *"), &line)
    })
}

/// Matches as .gitignore does: a pattern with no inner `/` fits at any depth, and a folder covers all below it.
pub(crate) fn path_fits(glob: &str, path: &str) -> bool {
    let (glob, path) = (glob.replace('\\', "/"), path.replace('\\', "/"));
    let names = |text| str::split(text, '/').filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>();
    let mut wanted = names(&glob);
    if !glob.trim_end_matches('/').contains('/') && !wanted.is_empty() {
        wanted.insert(0, "**");
    }
    !wanted.is_empty() && starts_with(&names(&path), &wanted)
}

fn starts_with(names: &[&str], wanted: &[&str]) -> bool {
    match (wanted, names) {
        ([], _) => true,
        (["**", later @ ..], _) => (0..=names.len()).any(|skipped| starts_with(&names[skipped..], later)),
        ([want, later @ ..], [name, rest @ ..]) => pattern::matches(want, name) && starts_with(rest, later),
        (_, []) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_covers_its_own_line_or_the_next_and_only_the_categories_that_it_names() {
        for (text, ignored) in [
            ("X # keyfence: ignore", true),
            ("X // Keyfence:ignore insecure-code, since it is a fixture\r\n", true),
            ("X # keyfence: ignore this is a fixture", true),
            ("<!-- keyfence: ignore-next-line secrets insecureCode -->\r\nX", true),
            ("X # keyfence: ignore secrets", false),
            ("X # keyfence: ignore-next-line", false),
            ("# keyfence: ignore\nX", false),
            ("# keyfence: ignore-next-line\n\nX", false),
            ("X\n# keyfence: ignore", false),
            ("X # keyfence: ignored", false),
        ] {
            assert_eq!(is_ignored(text, text.find('X').unwrap(), "insecureCode"), ignored, "{text:?}");
        }
    }

    #[test]
    fn path_patterns_read_as_in_gitignore() {
        for (glob, path) in [("*.pem", "a/b.pem"), ("fixtures/", "a/fixtures/x"), ("./a/**/c", "a/c"), ("a/*", "a/b/c")]
        {
            assert!(path_fits(glob, path), "{glob} {path}");
        }
        for (glob, path) in [("a/b", "x/a/b"), ("a/*.py", "a/b/c.py"), ("", "a"), ("test", "tests/a")] {
            assert!(!path_fits(glob, path), "{glob} {path}");
        }
    }
}
