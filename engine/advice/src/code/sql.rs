//! Tells whether a text is SQL, and whether a value has been built into it.

use super::flow::{Origin, Part, worst};
use crate::source::{Kind, Language, Run, Source};
use crate::tables::{FORMATTERS, JOINERS, MESSAGE_WORDS, SQL_CATALOGUES, SQL_CLAUSES, SQL_STATEMENTS};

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
pub fn injected(parts: &[Part], fate: Fate, in_short_file: bool) -> Option<usize> {
    let mut items = parts.split(|part| matches!(part, Part::Comma));
    let query = if fate == Fate::RunAsSql { items.next()? } else { items.find(|item| is_sql(item))? };
    if !in_short_file && worst(query) < Origin::Reworked && reads_catalogue(query) {
        return None;
    }
    let (mut before, mut is_builder) = (String::new(), false);
    for (number, part) in query.iter().enumerate() {
        let names_table = || matches!(query.get(number + 1), Some(Part::Text(next)) if next.starts_with('.'));
        match *part {
            Part::Value(origin, _) if origin < Origin::Outside && names_table() => before.push('0'),
            Part::Text(text) => before.push_str(&text.to_ascii_lowercase()),
            Part::Value(Origin::Reworked, _) if !is_in_quotes(&before) => before.push('0'),
            Part::Value(origin, token) if origin >= least_suspect(&before, fate, is_builder, in_short_file) => {
                return Some(token);
            }
            Part::Value(origin, _) => {
                is_builder |= origin > Origin::Safe;
                before.push('0');
            }
            Part::Comma => {}
        }
    }
    None
}

pub fn is_sql(parts: &[Part]) -> bool {
    reads_as_sql(&spelled(parts))
}

fn reads_catalogue(query: &[Part]) -> bool {
    let text = spelled(query).to_ascii_lowercase();
    SQL_CATALOGUES.words().any(|name| text.contains(name))
}

/// The literal text, with a space for each value.
fn spelled(parts: &[Part]) -> String {
    let texts = parts
        .iter()
        .map(|part| if let Part::Text(text) = part { &text[..text.floor_char_boundary(MAX_TEXT)] } else { " " });
    texts.collect()
}

/// The least suspicious origin that is worth reporting after the text `before`.
///
/// The plainer it is that the place holds a value and that the query is run, the less need be known of the origin.
/// Outside quotes, the result of a call has most often been quoted by it. A builder, which has put other parts into the
/// text already, is handed finished pieces of SQL. A table or a clause cannot be bound at all.
fn least_suspect(before: &str, fate: Fate, is_builder: bool, in_short_file: bool) -> Origin {
    let lead = before.trim_end_matches([' ', '\n', '\r', '\t', '"', '\\', '(', '%']);
    let last_word = lead.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let in_quotes = is_in_quotes(before);
    let compares = lead.ends_with(['=', '<', '>']) || matches!(last_word, "like" | "ilike" | "between");
    match last_word {
        _ if lead.is_empty() || before.ends_with(['$', '?', ':']) => Origin::Outside,
        // A session's settings come from the program's own configuration.
        _ if !in_short_file && (before.starts_with("set ") || before.starts_with("alter session")) => Origin::Outside,
        _ if in_quotes && in_short_file => Origin::Unknown,
        _ if in_quotes => Origin::Derived,
        _ if compares && is_builder => Origin::Straight,
        _ if compares => Origin::Parameter,
        "in" | "by" | "limit" | "offset" if fate != Fate::Built && !is_builder => Origin::Parameter,
        "in" | "by" | "limit" | "offset" => Origin::Straight,
        _ if !in_short_file => Origin::Outside,
        "values" => Origin::Straight,
        _ if fate == Fate::Built => Origin::Outside,
        "select" | "from" | "join" | "where" | "and" | "or" => Origin::Straight,
        "table" | "exists" if before.trim_start().starts_with("drop") => Origin::Straight,
        _ => Origin::Outside,
    }
}

fn is_in_quotes(before: &str) -> bool {
    before.matches('\'').count() % 2 == 1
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
