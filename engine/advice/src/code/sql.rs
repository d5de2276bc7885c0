//! Tells whether a text is SQL, and whether a value has been built into it.

use super::flow::{Origin, Part};
use crate::source::{Kind, Language, Run, Source};
use crate::tables::{FORMATTERS, JOINERS, MESSAGE_WORDS, SQL_CLAUSES, SQL_STATEMENTS};

/// How much of each literal is read to tell SQL from other text.
const MAX_TEXT: usize = 4000;

/// What is known to become of a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Built,
    /// It goes to a call that runs SQL among other things.
    Run,
    /// It goes to a call that takes it as SQL, whatever it looks like.
    RunAsSql,
}

/// The token at which an unchecked value enters the text.
pub fn injected(parts: &[Part], fate: Fate) -> Option<usize> {
    let mut items = parts.split(|part| matches!(part, Part::Comma));
    let query = if fate == Fate::RunAsSql { items.next()? } else { items.find(|item| is_sql(item))? };
    let mut before = String::new();
    for (number, part) in query.iter().enumerate() {
        let names_table = || matches!(query.get(number + 1), Some(Part::Text(next)) if next.starts_with('.'));
        match *part {
            Part::Value(origin, _) if origin < Origin::Outside && names_table() => before.push('0'),
            Part::Text(text) => before.push_str(&text.to_ascii_lowercase()),
            Part::Value(origin, token) if origin >= least_suspect(&before, fate) => return Some(token),
            _ => before.push('0'),
        }
    }
    None
}

pub fn is_sql(parts: &[Part]) -> bool {
    let texts = parts
        .iter()
        .map(|part| if let Part::Text(text) = part { &text[..text.floor_char_boundary(MAX_TEXT)] } else { " " });
    reads_as_sql(&texts.collect::<String>())
}

/// The least suspicious origin that is worth reporting after the text `before`.
///
/// Text in quotes can always be bound, so any that is not constant counts. Outside quotes, the result of a call has
/// most often been quoted by it. A table or a clause cannot be bound, and counts only where the query is run.
fn least_suspect(before: &str, fate: Fate) -> Origin {
    let lead = before.trim_end_matches([' ', '\n', '\r', '\t', '"', '\\', '(', '%']);
    let last_word = lead.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let in_quotes = before.matches('\'').count() % 2 == 1;
    match last_word {
        _ if lead.is_empty() || before.ends_with(['$', '?', ':']) => Origin::Outside,
        _ if in_quotes => Origin::Unknown,
        _ if lead.ends_with(['=', '<', '>']) => Origin::Parameter,
        "like" | "ilike" | "between" | "in" | "values" | "by" | "limit" | "offset" => Origin::Parameter,
        _ if fate == Fate::Built => Origin::Outside,
        "select" | "from" | "join" | "where" | "and" | "or" => Origin::Parameter,
        "table" | "exists" if before.trim_start().starts_with("drop") => Origin::Parameter,
        _ => Origin::Outside,
    }
}

/// Whether `text` starts as a statement or a clause does. Lower case could be English, so it needs more evidence.
fn reads_as_sql(text: &str) -> bool {
    let first = first_word(text);
    let lower = text.to_ascii_lowercase();
    let has = |wanted: &str| lower.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|word| word == wanted);
    let shouts = first.bytes().all(|byte| byte.is_ascii_uppercase());
    let compares = text.contains(['=', '<', '>']) || has("like") || lower.contains(" in (");
    let evident = (has("where") && compares) || lower.contains("* from") || lower.contains("order by") || has("values");
    SQL_STATEMENTS
        .words()
        .filter_map(|pair| pair.split_once(':'))
        .any(|(verb, companion)| first.eq_ignore_ascii_case(verb) && has(companion) && (shouts || evident))
        || (SQL_CLAUSES.has(first) && (compares || has("by")))
}

fn first_word(text: &str) -> &str {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '(' || c == '\\');
    text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default()
}

/// The expression that builds on the string at `quote`, if that starts like SQL and is not for a person to read.
pub fn built_around(source: &Source, quote: usize) -> Option<Run> {
    let first = first_word(source.spelling(quote + 1));
    let is_verb = |pair: &str| pair.split(':').next().is_some_and(|verb| verb.eq_ignore_ascii_case(first));
    if source.kind(quote + 1) != Kind::Text || !(SQL_CLAUSES.has(first) || SQL_STATEMENTS.words().any(is_verb)) {
        return None;
    }
    let statement = source.statement(quote);
    let mut leading = (statement.start..quote).rev().take(12).filter(|&at| source.kind(at) == Kind::Name);
    let is_message =
        leading.any(|at| MESSAGE_WORDS.fits(&source.word(at).trim_start_matches('$').to_ascii_lowercase()));
    if is_message && source.word(statement.end) != "|" {
        return None;
    }
    if source.language == Language::Shell {
        return Some(quote..source.after(quote));
    }
    let builder = source.parent(quote).filter(|&open| {
        let name = if source.word_before(open) == "!" { open.wrapping_sub(1) } else { open };
        let name = source.word_before(name).to_ascii_lowercase();
        source.word(open) == "(" && (FORMATTERS.has(&name) || JOINERS.has(&name))
    });
    Some(source.expression(builder.unwrap_or(quote)))
}
