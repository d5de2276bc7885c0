//! Scores each word of a message: points for its shape, and points for what the sentence says about it.

use std::ops::Range;

use super::grammar::{self, Bond, Lead};
use super::tokens::{self, Word};
use super::{naming, plain};
use crate::context::label::{Label, role_name};
use crate::context::shape::{self, Shape};
use crate::context::words::Class;
use crate::context::{Form, Value, randomness};
use crate::{Confidence, Finding, Role};

/// From this score on a word is a credential, and from the next one a candidate.
const FOUND: i32 = 5;
const CANDIDATE: i32 = 1;

/// What the most telling shapes are worth: `Harbor@2024`, and a dozen or some thirty random letters and digits.
pub const TYPED: i32 = 4;
pub const SHORT_TOKEN: i32 = 5;
pub const LONG_TOKEN: i32 = 7;

/// What a sentence's reasons are worth. The strongest counts.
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
    found.chain((0..words.len()).filter_map(|at| plain::password(text, &words, at))).collect()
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

pub fn overlaps(found: &[Finding], span: &Range<usize>) -> bool {
    found
        .get(found.partition_point(|finding| finding.span.end <= span.start))
        .is_some_and(|finding| finding.span.start < span.end)
}

/// A credential that the text gives in so many words.
pub fn stated(text: &str, span: Range<usize>, role: Role) -> Finding {
    finding(text, span, Score { shape: 0, context: TIGHT_LABEL, role })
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
    let is_suspect = |word: &Word| {
        (word.shape.is_opaque() || word.shape.is_made_up()) && word.text.len() >= 6 && word.label.is_none()
    };
    let mut last: Option<(usize, Score)> = None;
    (0..words.len()).filter(move |&at| is_suspect(&words[at])).map(move |at| {
        let lead = Lead::of(words, at);
        let mut score = Weighing {
            words,
            at,
            word: &words[at],
            lead,
            bond: Bond::of(words, at, lead).filter(|bond| may_hold(bond.label, &words[at])),
            mentions_label,
        }
        .score();
        // What is said of the first item of a list holds for the rest.
        if let Some((previous, first)) = last.filter(|&(previous, _)| is_next_item(words, previous, at)) {
            score = Score { shape: score.shape.max(shape_points(&words[previous])), ..first };
        }
        last = Some((at, score));
        (at, score)
    })
}

/// Where a key or a token is spoken of, `Office2021` is a product and 40 hex capitals are an OpenPGP fingerprint.
fn may_hold(label: Label, word: &Word) -> bool {
    let is_product = word.shape == Shape::Chosen && word.text.starts_with(char::is_uppercase) && shape_points(word) < 3;
    let is_fingerprint =
        word.shape == Shape::Serial && word.text.len() == 40 && !word.text.contains(char::is_lowercase);
    label.role == Role::Password || !(is_product || is_fingerprint)
}

fn is_next_item(words: &[Word], previous: usize, at: usize) -> bool {
    let (first, second) = (&words[previous], &words[at]);
    first.shape == second.shape
        && first.shape.is_opaque()
        && first.text.len().abs_diff(second.text.len()) * 3 <= first.text.len()
        && words[previous + 1..at].iter().all(|between| between.is(Class::AND))
}

/// How unlike anything but a credential a word looks.
pub fn shape_points(word: &Word) -> i32 {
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
        (Shape::Random, 28..) if is_mixed && is_solid => LONG_TOKEN,
        (Shape::Random, 28..) if is_mixed => 5,
        (Shape::Random, 28..) => 4,
        (Shape::Random, 12..) if is_varied && is_solid => SHORT_TOKEN,
        (Shape::Random, 12..) if is_mixed => 3,
        (Shape::Random, _) => 1,
        (Shape::Decorated, 8..)
            if is_human || (is_varied && !shape::is_technical(text) && !text.contains(['[', '/', '('])) =>
        {
            TYPED
        }
        (Shape::Decorated, 8..) if digits > 0 || is_mixed => 1,
        (Shape::Phrase, _) if digits == 1 && text.matches('-').count() >= 3 => TYPED,
        (Shape::Phrase, _) => 1,
        (Shape::Chosen, 8..) if is_human && digits >= 3 => {
            1 + i32::from(is_mixed) + i32::from(is_mixed && text.contains('_'))
        }
        (Shape::Chosen, 12..) if is_varied && randomness(text) > -4 => TYPED,
        (Shape::Serial, 20..) => 0,
        _ => -1,
    }
}

/// One word in its sentence.
struct Weighing<'w> {
    words: &'w [Word<'w>],
    at: usize,
    word: &'w Word<'w>,
    lead: Lead,
    bond: Option<Bond>,
    /// Whether the message has a label anywhere.
    mentions_label: bool,
}

impl Weighing<'_> {
    fn score(&self) -> Score {
        let is_stated = self.bond.is_some_and(|bond| bond.is_tight && admits(self.words, bond, self.at, self.lead));
        let context = if is_stated {
            TIGHT_LABEL
        } else {
            let account = grammar::paired_account(self.words, self.at).filter(|_| self.word.shape != Shape::Serial);
            let reason = self.reason(account.map(|(_, is_sure)| is_sure));
            reason + self.doubt(reason, account.is_some_and(|(_, is_sure)| is_sure))
        };
        Score { shape: shape_points(self.word), context, role: self.role() }
    }

    fn looks_typed(&self) -> bool {
        self.word.shape.is_made_up() || self.word.shape == Shape::Scrambled
    }

    fn role(&self) -> Role {
        match self.bond {
            Some(bond) if bond.label == Label::PASSWORD => Role::Password,
            Some(bond) if bond.label.role == Role::Token && !self.words[bond.at].is(Class::ACCESS) => Role::Token,
            _ if self.looks_typed() || self.word.text.len() < 24 => Role::Password,
            _ => Role::Token,
        }
    }

    /// The strongest reason to take the word for a credential. `account` says whether one before it is surely that.
    fn reason(&self, account: Option<bool>) -> i32 {
        let Self { words, at, word, lead, .. } = *self;
        let is_serial = word.shape == Shape::Serial;
        let label = self.bond.filter(|bond| !bond.is_tight || !is_serial).map(|bond| {
            let is_given = lead.is_linked || lead.is_offered;
            let suits = self.looks_typed() && bond.label == Label::PASSWORD;
            let is_pointed_at = lead.refers_back || (lead.has_colon && is_serial && word.text.len() >= 32);
            LOOSE_LABEL + i32::from(is_given || suits) + i32::from(is_given && is_pointed_at)
        });
        let access = grammar::speaks_of_access(words, at).then_some(if lead.is_offered && !is_serial {
            ACCOUNT
        } else {
            ACCESS
        });
        let near = &words[at.saturating_sub(4)..words.len().min(at + 4)];
        let is_near_login = self.looks_typed() && near.iter().any(|near| near.is(Class::LOGIN | Class::ACCOUNT));
        let is_set_apart =
            word.shape == Shape::Decorated && (word.gap.lines > 0 || lead.is_linked) && grammar::ends_line(words, at);
        let hint = (lead.is_offered || self.mentions_label || is_near_login || is_set_apart).then_some(HINT);
        let account = account.map(|is_sure| if is_sure { ACCOUNT } else { ACCESS });
        [label, account, service_points(words, at, lead), access, hint].into_iter().flatten().max().unwrap_or(0)
    }

    /// What speaks against it, as a number of zero or less.
    fn doubt(&self, reason: i32, follows_account: bool) -> i32 {
        let Self { words, at, word, lead, .. } = *self;
        let is_account_of = |next: usize| {
            shape_points(&words[next]) > 0
                && grammar::paired_account(words, next).is_some_and(|(account, _)| account == at)
        };
        if !word.shape.is_opaque() && (at + 1..words.len().min(at + 3)).any(is_account_of) {
            return DESCRIBED;
        }
        let noun = lead.describing(words).filter(|_| !follows_account);
        if noun.is_none() && !grammar::is_identified_after(words, at) {
            let is_unexplained = reason < ACCESS && word.shape == Shape::Random;
            return if is_unexplained {
                -unexplained_doubt(words, at, lead) - i32::from(self.mentions_label && !lead.is_offered)
            } else {
                0
            };
        }
        // No id looks like a typed password, and a setting's name says less than "id" does.
        let is_id = noun.is_none_or(|noun| noun.is(Class::IDENTIFIER | Class::LOGIN));
        match (is_id, self.bond) {
            _ if self.looks_typed() && shape_points(word) >= TYPED => -HINT,
            (true, None) => DESCRIBED - reason,
            (true, Some(_)) => DESCRIBED + HINT,
            (false, _) if lead.is_linked => -LOOSE_LABEL,
            (false, _) => -HINT,
        }
    }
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
        Shape::Phrase if shape_points(word) < TYPED => bond.label.role == Role::Password,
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
