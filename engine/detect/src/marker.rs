//! Markers: `⟨NAME⟩`, the text that stands where a secret stood.

use std::ops::Range;

const OPEN: char = '⟨';
const CLOSE: char = '⟩';

/// A stretch of text that holds the secret called `name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub span: Range<usize>,
    pub name: String,
}

pub fn marker(name: &str) -> String {
    format!("{OPEN}{name}{CLOSE}")
}

/// Whether a shell would take `name` as a variable's name.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Each marker-shaped stretch of `text`, in order.
pub fn markers(text: &str) -> impl Iterator<Item = Named> {
    text.match_indices(OPEN).filter_map(|(start, open)| {
        let rest = &text[start + open.len()..];
        let (name, after) = rest.split_at(rest.find(|character| !is_name_character(character))?);
        let span = start..start + open.len() + name.len() + CLOSE.len_utf8();
        (after.starts_with(CLOSE) && is_variable_name(name)).then(|| Named { span, name: name.to_owned() })
    })
}

/// `text` with a marker in place of each span. The spans are in order and do not overlap.
pub fn mask(text: &str, secrets: &[Named]) -> String {
    splice(text, secrets.iter().map(|secret| (secret.span.clone(), marker(&secret.name))))
}

/// `text` with each span replaced. The spans are in order and do not overlap.
pub fn splice(text: &str, changes: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, replacement) in changes {
        result.push_str(&text[copied..span.start]);
        result.push_str(replacement.as_ref());
        copied = span.end;
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_variable_name_in_brackets_is_a_marker() {
        let names: Vec<_> = markers("⟨A_1⟩ ⟨x, y⟩ ⟨⟩ ⟨1A⟩ ⟨⟨b⟩ ⟨OPEN").map(|found| found.name).collect();
        assert_eq!(names, ["A_1", "b"]);
    }
}
