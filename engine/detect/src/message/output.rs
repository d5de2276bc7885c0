//! Reads a line or two of a tool's output as prose. Output is full of ids, so a word in it needs a label or an account,
//! and the less its shape says, the closer that must be.

use std::ops::Range;

use super::grammar::{self, Bond, Lead};
use super::score::{self, LONG_TOKEN, SHORT_TOKEN, TYPED, shape_points};
use super::tokens::{self, Word};
use crate::context::code;
use crate::context::label::Strength;
use crate::context::shape::Shape;
use crate::context::words::{self, Class};
use crate::{Finding, Role};

pub fn read_sentence(text: &str, stretch: Range<usize>) -> Vec<Finding> {
    let lines = &text[stretch.clone()];
    let is_command = lines.split(' ').take(2).any(|word| word.ends_with('$') || word == "+" || word == "==>");
    // In a statement of a program, only a literal can be a value.
    let is_code = lines.lines().any(|line| line.trim_end().ends_with([';', '{']) || line.contains(" fn "));
    let may_be_value = |word: &Word| {
        word.text.trim_matches(['\\', '"']).len() >= 8
            && word.label.is_none()
            && (word.shape.is_opaque() || word.shape.is_made_up())
            && (word.is_quoted || !is_code || !word.text.contains(['(', '"', '$']))
            && !code::reads_as_code(word.text, word.shape)
            && !code::has_directive(word.text)
            && !is_mention(word.text)
            // An error's code.
            && (word.shape != Shape::Chosen || word.text.contains(char::is_lowercase))
            && !["</", "\\r\\n", ")(", ";\\n"].iter().any(|sign| word.text.contains(sign))
    };
    let words = tokens::split(text, stretch);
    let suspects = words.iter().enumerate().filter(|(_, word)| may_be_value(word)).map(|(at, word)| {
        let lead = Lead::of(&words, at);
        Suspect {
            words: &words,
            at,
            word,
            lead,
            points: shape_points(word),
            is_described: lead.describing(&words).is_some(),
        }
    });
    suspects
        .filter_map(|suspect| Some(score::stated(text, suspect.word.span.clone(), suspect.role(is_command)?)))
        .collect()
}

/// `@maria2024`, as release notes thank her.
fn is_mention(word: &str) -> bool {
    word.strip_prefix('@').is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'))
}

struct Suspect<'w> {
    words: &'w [Word<'w>],
    at: usize,
    word: &'w Word<'w>,
    lead: Lead,
    points: i32,
    /// The word before it says that it is an id, an account or a setting.
    is_described: bool,
}

impl Suspect<'_> {
    fn role(&self, is_command: bool) -> Option<Role> {
        if self.may_be_password() && !self.is_described && self.follows_account() {
            return Some(Role::Password);
        }
        match Bond::of(self.words, self.at, self.lead).filter(|bond| bond.at < self.at) {
            Some(bond) => self.is_vouched_for(bond, is_command).then_some(bond.label.role),
            None => self.is_token_near_label().then_some(Role::Token).or_else(|| self.role_of_next_argument()),
        }
    }

    /// No id looks like this.
    fn looks_typed(&self) -> bool {
        match self.word.shape {
            Shape::Scrambled | Shape::Decorated | Shape::Phrase => self.points >= TYPED,
            Shape::Chosen => self.word.is_quoted && self.points + 1 >= TYPED,
            _ => false,
        }
    }

    fn may_be_password(&self) -> bool {
        match self.word.shape {
            Shape::Chosen => self.points > 0,
            Shape::Random => self.points >= SHORT_TOKEN,
            _ => self.looks_typed(),
        }
    }

    fn is_vouched_for(&self, bond: Bond, is_command: bool) -> bool {
        let (word, label) = (self.word, bond.label);
        let fits = label.strength >= Strength::Token && label.admits(word.shape, word.text.len());
        if fits && self.is_stated(bond, is_command) {
            let is_id = word.shape == Shape::Serial && (word.text.len() < 20 || self.is_described);
            return !is_id && (word.shape.is_opaque() || self.points > 0);
        }
        if self.is_described {
            return self.looks_typed() && label.role == Role::Password;
        }
        let is_password = label.role == Role::Password && !self.words[bond.at].is(Class::PASSWORD_OR_OTHER);
        (self.looks_typed() && label.strength > Strength::Hint)
            || (fits && (self.points > SHORT_TOKEN || (is_password && self.may_be_password())))
    }

    /// Whether the text gives the word to the label in so many words.
    fn is_stated(&self, bond: Bond, is_command: bool) -> bool {
        let (word, label) = (self.word, &self.words[bond.at]);
        let is_next = bond.at + 1 == self.at;
        if word.gap.lines > 0 {
            let is_title = is_next && self.at <= 2 && label.is(Class::LABEL) && bond.label.strength >= Strength::Secret;
            return is_command || (bond.is_tight && (self.lead.has_colon || is_title));
        }
        // A listing's row: a name, its type, a wide gap, its value.
        let is_row = label.gap.lines > 0
            && words::split(label.text).count() > 1
            && bond.at + 2 == self.at
            && word.span.start > self.words[self.at - 1].span.end + 1
            && grammar::ends_line(self.words, self.at);
        is_row || (bond.is_tight && (self.lead.is_linked || (is_next && word.gap.open)))
    }

    /// Few ids are long runs of letters and digits, so any label near one will do, unless it has a name of its own.
    fn is_token_near_label(&self) -> bool {
        let is_cookie = self.lead.head.is_some_and(|head| self.words[head].is(Class::SESSION_COOKIE));
        let is_label = |word: &Word| {
            let hints = || {
                !word.shape.is_opaque()
                    && !word.gap.link
                    && Class::within(word.text).is(Class::HINT | Class::SESSION_COOKIE)
            };
            word.label.is_some_and(|label| label.strength >= Strength::Token) || hints()
        };
        self.points >= LONG_TOKEN
            && self.word.text.len() >= 30
            && !self.word.gap.link
            && (!self.is_described || is_cookie)
            && self.words[..self.at].iter().any(is_label)
    }

    /// `setValue("…", forHeader: "X-API-Key")`
    fn role_of_next_argument(&self) -> Option<Role> {
        let word = self.word;
        let is_argument = word.is_quoted && word.gap.open && word.text.len() >= 32 && word.shape.is_opaque();
        let names = self.words[self.at + 1..]
            .iter()
            .take(2)
            .filter(|next| is_argument && next.is_quoted && !next.text.contains('.'));
        names.filter_map(|name| name.label).find(|label| label.strength >= Strength::Secret).map(|label| label.role)
    }

    /// `"maria", "…"`, `maria:…` or `maria / …` in a line about logging in.
    fn follows_account(&self) -> bool {
        let (word, earlier) = (self.word, &self.words[self.at.saturating_sub(8)..self.at]);
        let Some(account) = earlier.last().filter(|account| !account.shape.is_opaque()) else { return false };
        let is_joined =
            word.gap.link && word.span.start == account.span.end + 1 && (account.gap.link || account.gap.open);
        // `p256`, `p384`: two items of one list.
        let stem = |text: &'_ str| text.trim_end_matches(char::is_numeric).to_owned();
        if account.text.len() == word.text.len() && stem(account.text) == stem(word.text) {
            return false;
        }
        let is_keyword = account.text.len() <= 4 && !account.text.contains(char::is_lowercase);
        let is_listed = word.is_quoted && !word.gap.link && word.gap.lines == 0 && (account.is_quoted || is_keyword);
        let is_sure =
            || self.looks_typed() && grammar::paired_account(self.words, self.at).is_some_and(|(_, is_sure)| is_sure);
        let concerns = Class::LOGIN | Class::ACCESS | Class::SCHEME | Class::PASSWORD;
        let is_about_login =
            |word: &Word| !word.shape.is_opaque() && (word.class | Class::within(word.text)).is(concerns);
        (is_joined || is_listed || word.gap.slash || is_sure()) && earlier.iter().any(is_about_login)
    }
}
