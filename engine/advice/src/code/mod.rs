//! Runs the checks on a program's code. Comments and the text of strings are no code.

mod bindings;
mod flow;
mod sql;
mod template;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use flow::{Flow, Origin, Part};
use sql::Fate;

use crate::finding::Hit;
use crate::source::{Kind, Language, Run, Source};
use crate::tables::{CODE_CHECKS, CODE_KEYWORDS, CodeCheck, FUNCTION_WORDS, OPT_OUTS, Takes};

/// How far from its keyword a pattern may reach, and how much of a statement is read.
const WINDOW: usize = 400;
/// How many operands and patterns one file may cost. It bounds the time that generated code can take.
const MAX_WORK: usize = 40_000;
/// The callee that stands for a command in backticks.
const BACKTICKS: &str = "backticks";

struct Checker<'s, 't> {
    source: &'s Source<'t>,
    flow: Flow<'s, 't>,
    /// Where test code starts. Tests cut corners on purpose, so only outside input in a short file counts.
    tests_from: usize,
    /// Whether the file holds each check's `in_file` pattern.
    in_file: HashMap<usize, bool>,
    hits: Vec<Hit>,
}

/// The hits, and whether all of the code could be checked.
pub fn check(source: &Source, is_test: bool) -> (Vec<Hit>, bool) {
    let tests_from = if is_test { 0 } else { inline_tests(source).unwrap_or(usize::MAX) };
    let mut checker =
        Checker { source, flow: Flow::new(source), tests_from, in_file: HashMap::new(), hits: Vec::new() };
    let applies: Vec<_> = CODE_CHECKS.iter().map(|check| check.files.has(source.language.name())).collect();
    CODE_KEYWORDS.find(&source.code, |number, keyword| {
        if applies[number as usize] && checker.flow.work < MAX_WORK {
            checker.at_keyword(number as usize, keyword);
        }
    });
    for (check, _) in CODE_CHECKS.iter().zip(applies).filter(|(_, applies)| *applies) {
        if check.strings || check.calls.has(BACKTICKS) {
            checker.at_strings(check);
        }
    }
    (checker.hits, checker.flow.work < MAX_WORK)
}

/// Where the tests at the end of a Rust file start.
fn inline_tests(source: &Source) -> Option<usize> {
    let is_test_module = |&token: &usize| {
        source.word(token) == "mod" && source.word(token + 1).starts_with("test") && source.word(token + 2) == "{"
    };
    Some(source.span(source.all().filter(|_| source.language == Language::Rust).find(is_test_module)?).start)
}

fn is_opt_out(condition: &[u8]) -> bool {
    let condition = String::from_utf8_lossy(condition).to_ascii_lowercase().replace(['_', '-'], "");
    OPT_OUTS.words().any(|word| condition.contains(word))
}

/// Whether a caller's value stands after the first word of a command. A whole command is the caller's own choice.
fn fills_argument(parts: &[Part]) -> bool {
    let spaced = parts.iter().position(|part| matches!(part, Part::Text(text) if text.contains(' ')));
    spaced.is_some_and(|first| flow::worst(&parts[first..]) >= Origin::Derived)
}

impl Checker<'_, '_> {
    fn at_keyword(&mut self, number: usize, keyword: Range<usize>) -> Option<()> {
        let (source, check) = (self.source, &CODE_CHECKS[number]);
        let token = source.token_at(keyword.start)?;
        self.flow.work += usize::from(!check.pattern.is_empty());
        let values = if check.pattern.is_empty() { self.call(check, token)? } else { self.pattern(check, keyword)? };
        self.flow.work += 1;
        let statement = source.bytes(&source.statement(token));
        let here = source.span(token).start;
        let statement = &source.code
            [statement.start.max(here.saturating_sub(WINDOW)).min(here)..statement.end.clamp(here, here + WINDOW)];
        let fits = check.with.admits(statement)
            && !check.unless.is_in(statement)
            && (check.near.is_empty() || check.near.is_in(source.surroundings(token)))
            && (check.unless_near.is_empty() || !check.unless_near.is_in(source.surroundings(token)))
            && (check.proof.is_empty() || source.is_short() || check.proof.is_in(source.surroundings(token)))
            && !(check.unasked && source.conditions(token).any(is_opt_out))
            && *self.in_file.entry(number).or_insert_with(|| check.in_file.admits(&source.code));
        fits.then(|| self.judge(check, token, &values))
    }

    /// The arguments, if `token` ends the name of one of the check's calls.
    fn call(&self, check: &CodeCheck, token: usize) -> Option<Vec<Run>> {
        let source = self.source;
        let before = source.word_before(token);
        if source.kind(token) != Kind::Name || before == "#" || FUNCTION_WORDS.has(before) {
            return None;
        }
        let is_method_definition = matches!(source.language, Language::JavaScript | Language::Java)
            && matches!(source.word(source.after(token + 1)), "{" | ":" | "throws")
            && source.word_before(token) != "?";
        if is_method_definition || !check.calls.fits(&source.callee(token)) {
            return None;
        }
        let is_option = |argument: &Run| matches!(source.word(argument.start + 1), ":" | "=>");
        source.arguments(token).filter(|arguments| !check.alone || arguments.iter().skip(1).all(is_option))
    }

    /// The value that the check's pattern marks, if it covers the keyword.
    fn pattern(&self, check: &CodeCheck, keyword: Range<usize>) -> Option<Vec<Run>> {
        let source = self.source;
        let start = keyword.start.saturating_sub(WINDOW);
        let window = &source.code[start..source.code.len().min(keyword.end + WINDOW)];
        let mut matches = check.pattern.regex()?.captures_iter(window);
        let found = matches.find(|found| found.get_match().range().contains(&(keyword.start - start)))?;
        let quoted = source.token_at(start + found.get_match().start()).filter(|&at| source.kind(at) == Kind::Text);
        if quoted.is_some_and(|text| !(check.quoted && self.is_data(text))) {
            return None;
        }
        let value = found.name("value").and_then(|value| source.token_from(start + value.start()));
        let end = |value| match source.language {
            Language::Shell => source.after(value),
            _ => source.expression(value).end,
        };
        Some(value.map(|value| value..end(value)).into_iter().collect())
    }

    /// Whether a string's text is a name or an address, and no sentence about one.
    fn is_data(&self, text: usize) -> bool {
        let mut words = self.source.spelling(text).split_whitespace().take(WINDOW);
        words.clone().nth(1).is_none() || words.all(|word| !word.bytes().all(|byte| byte.is_ascii_alphabetic()))
    }

    fn at_strings(&mut self, check: &CodeCheck) {
        let source = self.source;
        let mut judged = HashSet::new();
        for quote in source.all().filter(|&token| source.kind(token) == Kind::Quote) {
            if self.flow.work >= MAX_WORK {
                return;
            }
            let runs_command = source.word(quote) == "`" || source.word(quote).starts_with("%x");
            let value = if check.strings {
                sql::built_around(source, quote)
            } else {
                runs_command.then(|| quote..source.after(quote))
            };
            if let Some(value) = value.filter(|value| judged.insert(value.start)) {
                self.judge(check, quote, &[value]);
            }
        }
    }

    /// Records a hit if the values are what the check takes.
    fn judge(&mut self, check: &CodeCheck, token: usize, values: &[Run]) {
        let source = self.source;
        let in_tests = source.span(token).start >= self.tests_from;
        let is_short = source.is_short();
        let judged = if check.takes == Takes::Sql { 3 } else { 1 };
        let mut values = values.iter().take(judged).map(|value| (value, self.flow.parts(value.clone())));
        let place = match check.takes {
            Takes::Anything => (!in_tests).then_some(token),
            takes => values.find_map(|(value, parts)| {
                let origin = flow::worst(&parts);
                let is_hash = || {
                    matches!(source.word(value.start), "{" | ":")
                        || matches!(source.word(value.start + 1), ":" | "=")
                        || (source.word(token) == "where" && value.len() == 1 && !flow::has_text(&parts) && !is_short)
                        || source.top_level(value.clone()).any(|at| source.word(at) == "=>")
                };
                match takes {
                    _ if check.alone && parts.iter().any(|part| matches!(part, Part::Comma)) => None,
                    _ if in_tests && !(is_short && origin == Origin::Outside) => None,
                    Takes::Sql => sql::injected(&parts, if check.strings { Fate::Built } else { Fate::Run }, is_short),
                    Takes::SqlPart => sql::injected(&parts, Fate::RunAsSql, is_short).filter(|_| !is_hash()),
                    Takes::Command if fills_argument(&parts) => Some(token),
                    Takes::Command | Takes::Derived if is_short => (origin >= Origin::Derived).then_some(token),
                    // Text around a parameter is a generator's template.
                    Takes::Parameter if is_short || !flow::has_text(&parts) => {
                        (origin >= Origin::Straight).then_some(token)
                    }
                    Takes::Derived => (origin >= Origin::Straight).then_some(token),
                    _ => (origin >= Origin::Reworked).then_some(token),
                }
            }),
        };
        if let Some(place) = place {
            let span = source.bytes(&source.statement(place));
            self.hits.push(Hit::on_line(check.rule, &source.code, source.span(place).start, span));
        }
    }
}
