//! Scores each word of a message: points for its shape, and points for what the sentence says about it.

use std::ops::Range;

use super::grammar::{self, Bond, Lead};
use super::naming;
use super::tokens::{self, Word};
use crate::context::label::{Label, Strength, role_name};
use crate::context::shape::{self, Shape};
use crate::context::words::{self, Class};
use crate::context::{Form, Value, line, randomness};
use crate::{Confidence, Finding, Role};

/// From this score on a word is a credential, and from the next one a candidate.
const FOUND: i32 = 5;
const CANDIDATE: i32 = 1;

const TIGHT_LABEL: i32 = 6;
const LOOSE_LABEL: i32 = 3;
const ACCOUNT: i32 = 4;
const SERVICE: i32 = 3;
const ACCESS: i32 = 2;
const HINT: i32 = 1;
const DESCRIBED: i32 = -6;

/// What a word's shape and its sentence each add.
#[derive(Clone, Copy)]
struct Score {
    shape: i32,
    context: i32,
    role: Role,
}

/// The credentials in a user's message.
pub fn read_prompt(text: &str) -> Vec<Finding> {
    let words = tokens::split(text, 0..text.len());
    let scored = scores(&words).filter(|(_, score)| score.shape + score.context >= FOUND);
    let found = scored.map(|(at, score)| finding(text, words[at].span.clone(), score));
    found.chain((0..words.len()).filter_map(|at| spaced_password(text, &words, at))).collect()
}

/// The words that may be the credential that a message speaks of, when none of `found` is.
pub fn candidates(text: &str, words: &[Word], found: &[Finding]) -> Vec<Finding> {
    if !found.is_empty()
        && !words
            .iter()
            .any(|word| word.label.is_some_and(|label| found.iter().all(|finding| finding.role != label.role)))
    {
        return Vec::new();
    }
    if !(0..words.len()).any(|at| words[at].label.is_some() || grammar::is_access(words, at)) {
        return Vec::new();
    }
    let doubtful = scores(words).filter(|&(at, score)| {
        let is_account =
            at + 1 < words.len() && (at + 1..words.len().min(at + 3)).any(|next| overlaps(found, &words[next].span));
        score.context > 0
            && !shape::is_technical(words[at].text)
            && score.shape + score.context >= CANDIDATE
            && !is_account
            && !overlaps(found, &words[at].span)
            && crate::is_distinctive(words[at].text)
    });
    doubtful
        .map(|(at, score)| Finding {
            confidence: Confidence::Candidate,
            rule: "candidate".into(),
            ..finding(text, words[at].span.clone(), score)
        })
        .collect()
}

/// The credentials that a line or two of a tool's output give away in so many words.
pub fn read_sentence(text: &str, stretch: Range<usize>) -> Vec<Finding> {
    let is_command =
        text[stretch.clone()].split(' ').take(2).any(|word| word.ends_with('$') || word == "+" || word == "==>");
    // In a statement of a program, only a literal can be a value.
    let is_code =
        text[stretch.clone()].lines().any(|line| line.trim_end().ends_with([';', '{']) || line.contains(" fn "));
    let words = tokens::split(text, stretch);
    let may_be_value =
        |word: &Word| (word.is_quoted || !is_code || !word.text.contains(['(', '"'])) && !word.text.contains("</");
    let found = (0..words.len())
        .filter(|&at| may_be_value(&words[at]))
        .filter_map(|at| Some((at, role_in_output(&words, at, is_command)?)));
    found
        .map(|(at, role)| finding(text, words[at].span.clone(), Score { shape: 0, context: TIGHT_LABEL, role }))
        .collect()
}

/// Output is full of ids, so a word in it needs a label. The less the word's shape says, the closer that must be.
fn role_in_output(words: &[Word], at: usize, is_command: bool) -> Option<Role> {
    let word = &words[at];
    if word.text.len() < 8 || !(word.shape.is_opaque() || word.shape.is_made_up()) || word.label.is_some() {
        return None;
    }
    let (points, lead) = (shape_points(word), Lead::of(words, at));
    let looks_typed = match word.shape {
        Shape::Scrambled | Shape::Decorated | Shape::Phrase => points >= 4,
        Shape::Chosen => points >= 3 && word.is_quoted,
        _ => false,
    };
    let may_be_typed =
        looks_typed || (points > 0 && word.shape == Shape::Chosen) || (word.shape == Shape::Random && points >= 5);
    let is_described = lead.describing(words).is_some();
    if may_be_typed && !is_described && follows_account(words, at, looks_typed) {
        return Some(Role::Password);
    }
    // `setValue("…", forHeader: "X-API-Key")`
    let named_after = || {
        words[at + 1..].iter().take(2).find_map(|next| {
            next.label.filter(|label| next.is_quoted && label.strength >= Strength::Secret && !next.text.contains('.'))
        })
    };
    let Some(bond) = Bond::of(words, at, lead).filter(|bond| bond.at < at) else {
        let is_argument = word.is_quoted && word.gap.open && word.text.len() >= 32 && word.shape.is_opaque();
        // Few ids are long runs of letters and digits, so any label near such a word will do.
        let is_near_label = || {
            words[..at].iter().any(|word| {
                word.label.is_some_and(|label| label.strength >= Strength::Token)
                    || (!word.shape.is_opaque()
                        && Class::within(word.text).is(Class::HINT | Class::SESSION_COOKIE)
                        && !word.gap.link)
            })
        };
        let is_token = points > FOUND
            && word.shape == Shape::Random
            && word.text.len() >= 30
            && !word.gap.link
            && lead.head.is_none_or(|head| !is_described || words[head].is(Class::SESSION_COOKIE))
            && is_near_label();
        return is_token
            .then_some(Role::Token)
            .or_else(|| named_after().filter(|_| is_argument).map(|label| label.role));
    };
    let Label { strength, role } = bond.label;
    // A listing's row: a name, its type, its value.
    let is_row = words[bond.at].gap.lines > 0
        && words::split(words[bond.at].text).count() > 1
        && at == bond.at + 2
        && grammar::ends_line(words, at)
        && word.span.start > words[at - 1].span.end + 1;
    let is_stated = if word.gap.lines > 0 {
        is_command
            || (bond.is_tight
                && (lead.has_colon
                    || (at <= 2
                        && bond.at + 1 == at
                        && strength >= Strength::Secret
                        && words[bond.at].is(Class::LABEL))))
    } else {
        (bond.is_tight && (lead.is_linked || (bond.at + 1 == at && word.gap.open))) || is_row
    };
    let is_id = word.shape == Shape::Serial && (word.text.len() < 20 || is_described);
    let fits = strength >= Strength::Token && bond.label.admits(word.shape, word.text.len());
    let is_found = if is_stated && fits {
        !is_id && (word.shape.is_opaque() || points > 0)
    } else if is_described {
        looks_typed && role == Role::Password
    } else {
        (looks_typed && strength > Strength::Hint)
            || (fits
                && ((may_be_typed && role == Role::Password && !words[bond.at].is(Class::PASSWORD_OR_OTHER))
                    || points > FOUND))
    };
    is_found.then_some(role)
}

/// `"maria", "…"`, `maria:…` or `maria / …` in a line about logging in.
fn follows_account(words: &[Word], at: usize, looks_typed: bool) -> bool {
    let Some((before, word)) = at.checked_sub(1).map(|before| (&words[before], &words[at])) else { return false };
    let is_joined = word.gap.link
        && word.span.start == before.span.end + 1
        && at >= 2
        && (words[at - 1].gap.link || words[at - 1].gap.open);
    let is_listed = word.is_quoted
        && !word.gap.link
        && word.gap.lines == 0
        && (before.is_quoted || before.text.len() <= 4 && !before.text.contains(char::is_lowercase));
    let is_sure = || grammar::paired_account(words, at).is_some_and(|(_, is_sure)| is_sure);
    let is_about_login = || {
        let concerns = Class::LOGIN | Class::ACCESS | Class::SCHEME | Class::PASSWORD;
        words[at.saturating_sub(8)..at]
            .iter()
            .any(|word| !word.shape.is_opaque() && (word.is(concerns) || Class::within(word.text).is(concerns)))
    };
    (is_joined || is_listed || word.gap.slash || (looks_typed && is_sure()))
        && !before.shape.is_opaque()
        && is_about_login()
}

pub fn overlaps(found: &[Finding], span: &Range<usize>) -> bool {
    found
        .get(found.partition_point(|finding| finding.span.end <= span.start))
        .is_some_and(|finding| finding.span.start < span.end)
}

fn finding(text: &str, span: Range<usize>, score: Score) -> Finding {
    let (rule, confidence) = match score.role {
        _ if score.context < ACCESS => ("unexplained-random", Confidence::Unexplained),
        Role::Password => ("prose-password", Confidence::Likely),
        _ => ("prose-token", Confidence::Likely),
    };
    Finding { confidence, ..Value::new(text, span, Form::Bare).finding(rule, score.role, role_name(score.role)) }
}

fn scores<'w>(words: &'w [Word]) -> impl Iterator<Item = (usize, Score)> + 'w {
    let mentions_label = words.iter().any(|word| word.label.is_some());
    let mut last: Option<(usize, Score)> = None;
    (0..words.len()).filter_map(move |at| {
        let word = &words[at];
        let mut score = if word.shape.is_opaque() || word.shape.is_made_up() {
            weigh(words, at, mentions_label)?
        } else {
            plain_password(words, at)?
        };
        // What is said of the first item of a list holds for the rest.
        if let Some((previous, first)) = last.filter(|&(previous, _)| is_next_item(words, previous, at)) {
            score = Score {
                context: first.context,
                role: first.role,
                shape: score.shape.max(shape_points(&words[previous])),
            };
        }
        last = Some((at, score));
        Some((at, score))
    })
}

fn is_next_item(words: &[Word], previous: usize, at: usize) -> bool {
    let (first, second) = (&words[previous], &words[at]);
    first.shape == second.shape
        && first.shape.is_opaque()
        && first.text.len().abs_diff(second.text.len()) * 3 <= first.text.len()
        && words[previous + 1..at].iter().all(|between| between.is(Class::AND))
}

/// How unlike anything but a credential a word looks.
fn shape_points(word: &Word) -> i32 {
    let text = word.text;
    let has = |kind: fn(&u8) -> bool| text.as_bytes().iter().any(kind);
    let is_mixed = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    let is_varied = is_mixed && has(u8::is_ascii_digit);
    let is_solid = !text
        .rsplit_once('_')
        .filter(|(head, _)| !head.contains(char::is_uppercase))
        .map_or(text, |(_, tail)| tail)
        .contains(['-', '_', '+', '/', '=']);
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_human = shape::is_word_and_number(text) && !shape::is_technical(text);
    match (word.shape, text.len()) {
        (Shape::Scrambled, 9..) if is_varied => 6,
        (Shape::Scrambled, _) => 3,
        (Shape::Random, 200..) => 3,
        (Shape::Random, 28..) if is_mixed && is_solid => 7,
        (Shape::Random, 28..) if is_mixed => 5,
        (Shape::Random, 28..) => 4,
        (Shape::Random, 12..) if is_varied && is_solid => 5,
        (Shape::Random, 12..) if is_mixed => 3,
        (Shape::Random, _) => 1,
        (Shape::Decorated, 8..) if is_human || (is_varied && !shape::is_technical(text)) => 4,
        (Shape::Decorated, 8..) => 1,
        (Shape::Phrase, _) if digits == 1 && text.matches('-').count() >= 3 => 4,
        (Shape::Phrase, _) => 1,
        (Shape::Chosen, 8..) if is_human && digits >= 3 => {
            1 + i32::from(is_mixed) + i32::from(is_mixed && text.contains('_'))
        }
        (Shape::Chosen, 12..) if is_varied && randomness(text) > -4 => 4,
        (Shape::Serial, 20..) => 0,
        _ => -1,
    }
}

fn weigh(words: &[Word], at: usize, mentions_label: bool) -> Option<Score> {
    let word = &words[at];
    if word.text.len() < 6 || word.label.is_some() {
        return None;
    }
    let (shape, lead) = (shape_points(word), Lead::of(words, at));
    let bond = Bond::of(words, at, lead);
    let looks_typed = word.shape.is_made_up() || word.shape == Shape::Scrambled;
    let is_short = looks_typed || word.text.len() < 24;
    let role = match bond {
        Some(bond) if bond.label == Label::PASSWORD => Role::Password,
        Some(bond) if bond.label.role == Role::Token && !words[bond.at].is(Class::ACCESS) => Role::Token,
        _ if is_short => Role::Password,
        _ => Role::Token,
    };
    if bond.is_some_and(|bond| bond.is_tight && admits(words, bond, at, lead)) {
        return Some(Score { shape, context: TIGHT_LABEL, role });
    }

    let is_given = lead.is_linked || lead.is_offered;
    let has_access = grammar::speaks_of_access(words, at);
    let is_account = (at + 1..words.len().min(at + 3)).any(|next| {
        shape_points(&words[next]) > 0 && grammar::paired_account(words, next).is_some_and(|(account, _)| account == at)
    });
    let account = grammar::paired_account(words, at).filter(|_| word.shape != Shape::Serial);
    let reasons = [
        bond.filter(|bond| !bond.is_tight || word.shape != Shape::Serial).map(|bond| {
            LOOSE_LABEL
                + i32::from(is_given || (looks_typed && bond.label == Label::PASSWORD))
                + i32::from(
                    is_given
                        && (lead.refers_back
                            || (lead.has_colon && word.shape == Shape::Serial && word.text.len() >= 32)),
                )
        }),
        account.map(|(_, is_sure)| if is_sure { ACCOUNT } else { ACCESS }),
        service_points(words, at, lead),
        has_access.then_some(if lead.is_offered && word.shape != Shape::Serial { ACCOUNT } else { ACCESS }),
        (looks_typed
            && words[at.saturating_sub(4)..words.len().min(at + 4)]
                .iter()
                .any(|near| near.is(Class::LOGIN | Class::ACCOUNT)))
        .then_some(HINT),
        (lead.is_offered
            || mentions_label
            || (word.gap.lines > 0 || lead.is_linked)
                && grammar::ends_line(words, at)
                && word.shape == Shape::Decorated)
            .then_some(HINT),
    ];
    let reason = reasons.into_iter().flatten().max().unwrap_or(0);

    let is_named_otherwise = lead.describing(words).filter(|_| account.is_none_or(|(_, is_sure)| !is_sure));
    let doubt = if is_account && !word.shape.is_opaque() {
        DESCRIBED
    } else if is_named_otherwise.is_some() || grammar::is_identified_after(words, at) {
        // No id looks like a typed password, and a setting says less than an id does.
        let is_id = is_named_otherwise.is_none_or(|head| head.is(Class::IDENTIFIER | Class::LOGIN));
        match () {
            () if looks_typed && shape >= 4 => -HINT,
            () if is_id && bond.is_none() => DESCRIBED - reason,
            () if is_id => DESCRIBED + HINT,
            () if lead.is_linked => -SERVICE,
            () => -HINT,
        }
    } else if reason < ACCESS && word.shape == Shape::Random {
        -unexplained_doubt(words, at, lead) - i32::from(mentions_label && !lead.is_offered)
    } else {
        0
    };
    Some(Score { shape, context: reason + doubt, role })
}

/// A random word is less suspect in a sentence about ids, or right after a noun that may be its kind.
fn unexplained_doubt(words: &[Word], at: usize, lead: Lead) -> i32 {
    let after = (at + 1..words.len().min(at + 8)).take_while(|&next| words[next].gap.lines == 0);
    let nearby = lead
        .head
        .into_iter()
        .flat_map(|head| grammar::sentence_before(words, head + 1))
        .chain(grammar::sentence_before(words, at))
        .chain(after);
    let is_about_ids = nearby.into_iter().any(|near| words[near].is(Class::IDENTIFIER));
    let follows_noun = lead.head.is_some_and(|head| {
        words[head].class == Class::NONE
            && !lead.is_offered
            && words[at].text.len() < 28
            && head > 0
            && words[head].gap.lines == 0
    });
    i32::from(is_about_ids) + i32::from(follows_noun)
}

fn admits(words: &[Word], bond: Bond, at: usize, lead: Lead) -> bool {
    let word = &words[at];
    // "pass" and "pin" are verbs too.
    let may_be_verb = words[bond.at].is(Class::PASSWORD_OR_OTHER) && !words[bond.at].is(Class::KEY) && !lead.has_colon;
    let is_adjacent = bond.at + 1 == at || lead.head == Some(bond.at);
    match word.shape {
        Shape::Serial if may_be_verb || (word.text.len() < 20 && !(is_adjacent && bond.label == Label::PASSWORD)) => {
            false
        }
        Shape::Chosen | Shape::Decorated if shape_points(word) < 0 => {
            is_adjacent
                && bond.label == Label::PASSWORD
                && (lead.is_linked || word.is_quoted)
                && Value::new(word.text, 0..word.text.len(), Form::Bare).fits(bond.label)
        }
        Shape::Phrase if shape_points(word) < 4 => bond.label.role == Role::Password,
        shape => bond.label.admits(shape, word.text.len()),
    }
}

/// "datadog: X", or X under the heading "Shipfast API".
fn service_points(words: &[Word], at: usize, lead: Lead) -> Option<i32> {
    let head = lead.head?;
    let is_api = words[head].text.eq_ignore_ascii_case("api") && lead.is_linked;
    if !is_api {
        naming::known_service(words, head)?;
    }
    match words[at].shape {
        Shape::Serial if words[at].text.len() < 32 || words[head].is(Class::SHOWS_IDS | Class::EVERYDAY) => None,
        Shape::Serial => Some(FOUND),
        Shape::Random if words[at].text.len() < 28 && !lead.is_linked => Some(HINT),
        _ => Some(SERVICE),
    }
}

/// A word or a number that a password label is given in so many words.
fn plain_password(words: &[Word], at: usize) -> Option<Score> {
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
    (is_stated && (is_pin || fits) && !is_predicate).then_some(Score {
        shape: -1,
        context: TIGHT_LABEL,
        role: Role::Password,
    })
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
        .then(|| finding(text, span, Score { shape: 0, context: TIGHT_LABEL, role: Role::Password }))
}
