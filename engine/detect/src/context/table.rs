//! Values under a column's heading: in drawn and aligned tables, CSV, and SQL's `INSERT`.

use std::ops::Range;

use super::label::{Label, Strength};
use super::line;
use super::name::Name;
use super::value::{Form, Value};
use crate::Finding;

const SEPARATORS: [char; 5] = ['|', '│', '\t', ',', ';'];

/// A quick test: a heading has a separator or a wide gap on one side.
pub fn may_be_heading(name: Name) -> bool {
    match name.text[name.end..].trim_start_matches(['"', '`', '*']).as_bytes() {
        [b' ', b' ' | b'|' | 0xE2, ..] | [b'|' | b'\t' | b',' | b';' | b')' | 0xE2, ..] => true,
        [] | [b'\n' | b'\r', ..] | [b' ', b'\n', ..] => {
            let before = name.text[line::start(name.text, name.start)..name.start].trim_ascii_start();
            before.contains(SEPARATORS) || before.contains("  ")
        }
        _ => false,
    }
}

/// Reads the table whose heading holds `name`, if there is one. Returns how far it looked.
pub fn read(name: Name, found: &mut Vec<Finding>) -> usize {
    let text = name.text;
    let heading = line::start(text, name.start)..line::end(text, name.end);
    if let Some(end) = insert(text, heading.start..name.start, found) {
        return end;
    }
    let titles = line::without_gutter(&text[heading.clone()]);
    let is_code = titles.bytes().any(|byte| matches!(byte, b'=' | b'(' | b')' | b'{' | b'[' | b':' | b'.'))
        && !titles.starts_with("COPY ");
    if (is_code && !titles.starts_with('|')) || titles.contains('⟨') {
        return heading.end;
    }
    let (titles, separators) = match titles.strip_prefix("COPY ").and_then(|copy| copy.split(['(', ')']).nth(1)) {
        Some(columns) => (columns, (Some(','), Some('\t'))),
        None => {
            let separator = SEPARATORS.into_iter().find(|&separator| titles.trim_ascii().contains(separator));
            let separator = separator.filter(|_| !titles.contains("\t\t"));
            (titles, (separator, separator))
        }
    };
    let columns = labels(cells(titles, separators.0));
    // Assembly is indented by a tab, and has another between an instruction and its operands.
    let fewest = if titles.starts_with('\t') { 3 } else { 2 };
    if cells(titles, separators.0).filter(|title| !title.is_empty()).count() < fewest
        || columns.iter().all(Option::is_none)
    {
        return heading.end;
    }
    let mut end = heading.end;
    for span in line::following(text, heading.end) {
        let row = &text[span.clone()];
        let row = if separators.1 == Some('\t') && cells(row, separators.1).count() == columns.len() {
            row
        } else {
            line::without_gutter(row)
        };
        if row.contains(char::is_alphanumeric) {
            // A data frame's index has no heading.
            let unnamed = usize::from(separators.1.is_none() && cells(row, None).count() == columns.len() + 1);
            if cells(row, separators.1).count() != columns.len() + unnamed {
                break;
            }
            for (cell, (title, label)) in cells(row, separators.1)
                .skip(unnamed)
                .zip(&columns)
                .filter_map(|(cell, column)| Some((cell, (*column)?)))
            {
                let span = line::span_of(text, cell);
                let value = Value::quoted(text, span.start)
                    .filter(|value| value.next == span.end)
                    .unwrap_or(Value::new(text, span, Form::Bare));
                found.extend(Value { form: Form::Bare, ..value }.under(label, title));
            }
        } else if row.trim_ascii().is_empty() {
            break;
        }
        end = span.end;
    }
    end
}

fn labels<'t>(titles: impl Iterator<Item = &'t str>) -> Vec<Option<(&'t str, Label)>> {
    let label = |title: &str| {
        Label::of(title).filter(|label| {
            label.strength > Strength::Hint
                && title.split_whitespace().count() <= 4
                && title.matches(char::is_numeric).count() <= 1
        })
    };
    titles.map(|title| Some((title, label(title)?))).collect()
}

/// The cells of a row. Without a separator, two spaces or a tab divide them.
fn cells(row: &str, separator: Option<char>) -> impl Iterator<Item = &str> {
    let is_drawn = separator.is_some_and(|bar| row.contains(&format!(" {bar} ")));
    let mut rest = Some(row.trim_matches(' '));
    std::iter::from_fn(move || {
        let cells = rest?;
        let quoted = Value::quoted(cells, 0).map_or(0, |value| value.next);
        let end = match separator {
            // A bar between two letters is part of a value.
            Some(bar) if is_drawn => {
                cells.match_indices(bar).map(|(at, _)| at).find(|&at| at == 0 || cells[..at].ends_with(' '))
            }
            Some(separator) => cells[quoted..].find(separator).map(|at| quoted + at),
            None => [cells.find("  "), cells.find('\t')].into_iter().flatten().min(),
        };
        rest = end.map(|end| {
            cells[end + separator.map_or(0, char::len_utf8)..]
                .trim_start_matches(|blank| blank == ' ' || (blank == '\t' && separator.is_none()))
        });
        Some(cells[..end.unwrap_or(cells.len())].trim_matches(' '))
    })
}

/// `INSERT INTO users (name, password) VALUES ('…', '…'), …`. `lead` is the line up to a column's name.
fn insert(text: &str, lead: Range<usize>, found: &mut Vec<Finding>) -> Option<usize> {
    let head = text[lead.clone()].trim_start_matches(|first: char| !first.is_ascii_alphabetic());
    if !head.get(..7).is_some_and(|word| word.eq_ignore_ascii_case("insert ")) && !head.contains("INSERT INTO") {
        return None;
    }
    let open = lead.start + text[lead.clone()].rfind('(')?;
    let (titles, _) = text[open + 1..line::end(text, lead.end)].split_once(')')?;
    let columns = labels(titles.split(','));
    let (mut at, mut depth, mut column) = (open + titles.len() + 2, 0usize, 0);
    while let Some(&byte) = text.as_bytes().get(at).filter(|&&byte| byte != b';') {
        match byte {
            b'(' if depth == 0 => (depth, column) = (1, 0),
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            b',' if depth == 1 => column += 1,
            b'\n' if depth == 0 && !text[at..].trim_ascii_start().starts_with(['(', 'V', 'v', ',']) => break,
            b'\'' | b'"' => {
                let Some(value) = Value::quoted(text, at) else { break };
                if let Some(&Some((title, label))) = columns.get(column) {
                    found.extend(
                        value
                            .under(label, title)
                            .filter(|_| depth == 1 || !value.text.chars().all(char::is_alphabetic)),
                    );
                }
                at = value.next - 1;
            }
            _ => {}
        }
        at += 1;
    }
    Some(at)
}
