//! Passwords whose shape says nothing: a word, a number, a few words. Only a sentence that gives one makes it one.

use super::grammar::{self, Bond, Lead};
use super::score::stated;
use super::tokens::Word;
use crate::context::label::Label;
use crate::context::shape::{self, Shape};
use crate::context::words::Class;
use crate::context::{Form, Value, line};
use crate::{Finding, Role};

/// The plain password that starts at the word `at`.
pub fn password(text: &str, words: &[Word], at: usize) -> Option<Finding> {
    spaced_password(text, words, at).or_else(|| plain_password(text, words, at))
}

/// A word or a number that a password label is given in so many words.
fn plain_password(text: &str, words: &[Word], at: usize) -> Option<Finding> {
    /// How participles, adverbs and adjectives end: "the password is compromised" gives none.
    const PREDICATES: [&str; 20] = [
        "ed", "ing", "ly", "ble", "ive", "ous", "ful", "less", "al", "ic", "nt", "ada", "ado", "ida", "ido", "vel",
        "ig", "ich", "é", "en",
    ];
    let word = &words[at];
    let could_be = word.class == Class::NONE && word.label.is_none() && word.text.len() >= 4;
    if !could_be
        || !matches!(word.shape, Shape::Word | Shape::Number | Shape::Identifier)
        || !(word.is_quoted || grammar::ends_clause(words, at))
    {
        return None;
    }
    let lead = Lead::of(words, at);
    let bond = Bond::of(words, at, lead)
        .filter(|bond| bond.is_tight && bond.at < at && bond.label.role == Role::Password && !lead.refers_back)?;
    let is_pin = words[bond.at].text.eq_ignore_ascii_case("pin")
        && word.text.bytes().all(|byte| byte.is_ascii_digit())
        && word.text.len() <= 8;
    let is_stated = word.is_quoted
        || (word.gap.link && word.gap.lines == 0)
        || (words[at - 1].is(Class::LINK)
            && !words[at - 1].is(Class::OF | Class::GLUE | Class::AS)
            && !words[at - 1].text.eq_ignore_ascii_case("to"));
    let is_predicate = !word.is_quoted
        && (PREDICATES.iter().any(|ending| word.text.ends_with(ending))
            || (word.shape == Shape::Identifier && word.text.contains('-')));
    let fits = bond.label == Label::PASSWORD && Value::new(word.text, 0..word.text.len(), Form::Data).fits(bond.label);
    (is_stated && (is_pin || fits) && !is_predicate).then(|| stated(text, word.span.clone(), Role::Password))
}

/// A password with spaces in it: in quotes, or a run of plain words to the end of the clause.
fn spaced_password(text: &str, words: &[Word], at: usize) -> Option<Finding> {
    let word = &words[at];
    if at == 0 || !(word.gap.link || words[at - 1].is(Class::LINK) || words[at - 1].label.is_some()) {
        return None;
    }
    let lead = Lead::of(words, at);
    Bond::of(words, at, lead).filter(|bond| {
        bond.is_tight && bond.at < at && (bond.label == Label::PASSWORD || words[bond.at].text == "mnemonic")
    })?;
    let quoted =
        text[..word.span.start].ends_with(['"', '`']).then(|| Value::quoted(text, word.span.start - 1)).flatten();
    let is_quoted = quoted.is_some();
    let span = match quoted {
        Some(quoted) => quoted.span,
        None => {
            word.span.start
                ..words[(at..words.len().min(at + 24)).find(|&last| grammar::ends_clause(words, last))?].span.end
        }
    };
    let phrase = &text[span.clone()];
    let is_quoted_phrase = || {
        is_quoted
            && phrase.len() >= 10
            && phrase.len() < line::REACH
            && !shape::is_technical(phrase)
            && Shape::of(phrase) == Shape::Text
            && phrase.is_ascii()
            && !phrase.contains(['{', '$'])
    };
    (phrase.contains(' ') && (Shape::of(phrase) == Shape::Phrase || is_quoted_phrase()))
        .then(|| stated(text, span, Role::Password))
}
