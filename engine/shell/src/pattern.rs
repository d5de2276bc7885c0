//! Shell patterns: `*`, `?`, `[…]`, and a backslash that makes the next character plain.

/// Whether the whole of `text` fits `pattern`.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern, text);
    // Only the latest star ever needs to take more, so one saved position is enough.
    let mut star: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            (pattern, star) = (rest, Some((rest, text)));
            continue;
        }
        let Some(c) = text.chars().next() else { return pattern.is_empty() };
        if let Some(rest) = take_one(pattern, c) {
            (pattern, text) = (rest, &text[c.len_utf8()..]);
            continue;
        }
        let Some((after_star, taken)) = star else { return false };
        let mut chars = taken.chars();
        chars.next();
        (pattern, text) = (after_star, chars.as_str());
        star = Some((pattern, text));
    }
}

/// Whether `text` holds a character that is special in a pattern.
pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?']) || text.find('[').is_some_and(|open| text[open..].contains(']'))
}

/// Adds `text` to `pattern` so that it matches only itself.
pub fn escape_into(pattern: &mut String, text: &str) {
    for c in text.chars() {
        if matches!(c, '*' | '?' | '[' | '\\') {
            pattern.push('\\');
        }
        pattern.push(c);
    }
}

/// The text that a pattern without wildcards matches.
pub fn unescaped(pattern: &str) -> String {
    let mut escaped = false;
    let kept = |c: &char| {
        escaped = !escaped && *c == '\\';
        !escaped
    };
    pattern.chars().filter(kept).collect()
}

/// The rest of `pattern`, if its first element takes `c`.
fn take_one(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let fits = match chars.next()? {
        '?' => true,
        '\\' => chars.next().unwrap_or('\\') == c,
        '[' => match class(chars.as_str(), c) {
            Some((fits, rest)) => return fits.then_some(rest),
            None => c == '[',
        },
        plain => plain == c,
    };
    fits.then_some(chars.as_str())
}

/// Reads a class from after its `[`: whether it takes `c`, and what follows it. `None` if it never closes.
fn class(body: &str, c: char) -> Option<(bool, &str)> {
    let negated = body.starts_with(['!', '^']);
    let body = &body[usize::from(negated)..];
    let first = body.chars().next()?.len_utf8();
    let end = first + body[first..].find(']')?;
    let mut members = body[..end].chars();
    let mut found = false;
    while let Some(low) = members.next() {
        let mut ahead = members.clone();
        match (ahead.next(), ahead.next()) {
            (Some('-'), Some(high)) => (found, members) = (found || (low..=high).contains(&c), ahead),
            _ => found |= low == c,
        }
    }
    Some((found != negated, &body[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_and_classes_match_as_in_a_shell() {
        for (pattern, text) in
            [(".env*", ".env"), (".e?v", ".env"), ("*.[a-f]n[!x]", "é.env"), (r"a\*", "a*"), ("[", "[")]
        {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("*.env", ".envrc"), ("[!a]", "a"), (r"a\*", "ab"), ("", "a"), ("?", "")] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }
}
