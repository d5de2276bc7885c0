//! Works out what a sentence says about one of its words: which noun it belongs to, and whether that is a label.

use super::tokens::Word;
use crate::context::is_email;
use crate::context::label::Label;
use crate::context::shape::Shape;
use crate::context::words::{Class, is_unspaced};

/// How many words back a label is looked for.
const REACH: usize = 14;

/// What leads up to a value: in "the password is now X", the head "password" and a link.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lead {
    pub head: Option<usize>,
    /// By a verb, a colon, or a line of its own.
    pub is_linked: bool,
    pub has_colon: bool,
    /// As a means: "try X", "with X".
    pub is_offered: bool,
    /// Across a comma or a full stop, by a word such as "it" or "this one".
    pub refers_back: bool,
}

impl Lead {
    pub fn of(words: &[Word], at: usize) -> Self {
        let mut lead = Self::default();
        let has_own_line = ends_line(words, at);
        for next in (at.saturating_sub(7) + 1..=at).rev() {
            let (gap, word) = (words[next].gap, &words[next - 1]);
            lead.has_colon |= gap.link;
            lead.is_linked |= gap.link || (gap.lines > 0 && has_own_line);
            if gap.ends_clause() && next < at {
                lead.refers_back = true;
            }
            if gap.ends_sentence() && !lead.is_linked && !lead.is_offered {
                break;
            }
            if word.label.is_some() || !word.is(Class::MEANS | Class::LINK | Class::GLUE) {
                lead.head = Some(next - 1);
                break;
            }
            lead.is_offered |= word.is(Class::MEANS);
            lead.is_linked |= word.is(Class::LINK) && !(word.is(Class::GLUE | Class::OF) && word.text.len() == 1);
        }
        lead
    }

    /// The head, if it says that the value is an id, an account or a setting.
    pub fn describing<'w>(self, words: &'w [Word<'w>]) -> Option<&'w Word<'w>> {
        let head = &words[self.head?];
        let describes = head.is(Class::IDENTIFIER | Class::LOGIN)
            || (head.is(Class::ABOUT) && !head.is(Class::SERVICE_NOUN | Class::NEUTRAL | Class::HAPPENED | Class::OF));
        (describes && head.label.is_none() && !self.is_offered).then_some(head)
    }
}

pub fn ends_line(words: &[Word], at: usize) -> bool {
    words.get(at + 1).is_none_or(|next| next.gap.lines > 0)
}

pub fn ends_clause(words: &[Word], at: usize) -> bool {
    words.get(at + 1).is_none_or(|next| next.gap.ends_clause() || next.gap.open || next.is(Class::AND))
}

/// The indexes of the words before `at` in its sentence, nearest first.
pub fn sentence_before(words: &[Word], at: usize) -> impl Iterator<Item = usize> {
    (at.saturating_sub(REACH)..at).rev().take_while(move |&before| !words[before + 1].gap.ends_sentence())
}

/// A label, and whether the sentence gives it the value in so many words.
#[derive(Clone, Copy, Debug)]
pub struct Bond {
    pub at: usize,
    pub label: Label,
    pub is_tight: bool,
}

impl Bond {
    pub fn of(words: &[Word], at: usize, lead: Lead) -> Option<Self> {
        let before = Self::before(words, at, lead);
        let is_free = before
            .is_none_or(|bond| !bond.is_tight || (words[bond.at].is(Class::PASSWORD_OR_OTHER) && !lead.is_linked))
            && lead.describing(words).is_none();
        is_free.then(|| Self::after(words, at)).flatten().or(before)
    }

    /// "the PASSWORD for the staging database is X"
    fn before(words: &[Word], value: usize, lead: Lead) -> Option<Self> {
        let head = lead.head?;
        let mut earlier = [head].into_iter().chain(sentence_before(words, head));
        let at = earlier.find(|&at| words[at].label.is_some() || (is_secret_like(&words[at]) && !lead.refers_back))?;
        let (label, between) = (words[at].label?, &words[at + 1..=head]);
        if is_only_spoken_of(words, at, between) {
            return None;
        }
        let harmless = Class::GLUE
            | Class::LINK
            | Class::SERVICE
            | Class::ENVIRONMENT
            | Class::NEUTRAL
            | Class::QUALIFIER
            | Class::HAPPENED;
        let is_plain = between
            .iter()
            .all(|word| (word.is(harmless) || word.text.len() <= 2) && !word.is(Class::IDENTIFIER | Class::LOGIN));
        let opens_phrase = between
            .iter()
            .find(|word| !word.is(Class::HAPPENED | Class::LINK | Class::QUALIFIER) || word.is(Class::OF))
            .is_some_and(|word| word.is(Class::OF | Class::GLUE | Class::MEANS | Class::AS) || word.gap.open);
        let opens_phrase = opens_phrase || between.first().is_some_and(|word| word.text == "to");
        let is_broken = between
            .iter()
            .any(|word| word.gap.comma || word.gap.link || (word.is(Class::AND) && !word.is(Class::GLUE)));
        let is_described = lead.describing(words).is_some();
        if is_described && (is_broken || !opens_phrase) {
            return None;
        }
        let is_given = lead.is_linked || lead.is_offered;
        let is_tight = if is_plain && !between.iter().any(|word| word.gap.link) {
            is_given || (!lead.refers_back && !words[value].gap.comma)
        } else if opens_phrase {
            let is_old_value = words[head].text == "from" && words.get(value + 1).is_some_and(|next| next.text == "to");
            // "token de acesso X", but not "the password for maria2024" or "the key from X".
            let follows_noun = words[value].shape.is_opaque()
                && between.len() <= 3
                && !is_described
                && !words[head].is(Class::OF)
                && words[value].gap.is_plain()
                && head + 1 == value;
            (lead.is_linked || is_old_value || follows_noun) && !is_broken
        } else {
            (lead.is_linked && between.len() <= 2 && !is_broken && !lead.has_colon && words[value].gap.lines == 0)
                || lead.has_colon
                    && !is_broken
                    && (words[value].shape != Shape::Serial || words[head].text.starts_with(is_unspaced))
        };
        Some(Self { at, label, is_tight })
    }

    /// "X is the API KEY", "use X as the PASSWORD", "X (TOKEN)"
    fn after(words: &[Word], value: usize) -> Option<Self> {
        let at = predicate(words, value).find(|&at| words[at].label.is_some() || words[at].is(Class::IDENTIFIER))?;
        let next = words.get(at + 1).filter(|next| !next.gap.ends_clause());
        let has_own_value = next.is_some_and(|next| {
            next.gap.link
                || (words[value + 1].gap.link && !next.is(Class::OF | Class::AND))
                || (next.is(Class::LINK | Class::ABOUT) && !next.is(Class::OF) && next.text.is_ascii())
                || is_secret_like(next)
        });
        Some(Self { at, label: words[at].label.filter(|_| !has_own_value)?, is_tight: true })
    }
}

/// The words that say what the value at `at` is, if the sentence goes on to do so.
fn predicate(words: &[Word], at: usize) -> impl Iterator<Item = usize> {
    let opens = |word: &Word| word.is(Class::LINK | Class::AS) || word.gap.link || word.gap.open;
    let is_said = words[at + 1..]
        .iter()
        .take(2)
        .enumerate()
        .any(|(nth, word)| opens(word) && (nth == 0 || words[at + 1].is(Class::GLUE)));
    (at + 1..words.len().min(at + 7)).take_while(move |&next| {
        let word = &words[next];
        is_said
            && word.gap.lines == 0
            && (next == at + 1 || !word.gap.ends_clause())
            && !is_secret_like(word)
            && (!word.is(Class::AND) || word.is(Class::GLUE))
    })
}

/// "X is the order ID", "the X COMMIT"
pub fn is_identified_after(words: &[Word], at: usize) -> bool {
    let noun = predicate(words, at)
        .take_while(|&next| !words[next].is(Class::OF))
        .find(|&next| words[next].is(Class::IDENTIFIER));
    let adjacent = words[at + 1..]
        .iter()
        .take(3)
        .take_while(|next| next.gap.is_plain())
        .find(|next| next.text.is_ascii() || !next.is(Class::GLUE));
    noun.is_some()
        || adjacent.is_some_and(|next| {
            next.is(Class::IDENTIFIER) && (!next.text.is_ascii() || (at > 0 && words[at - 1].is(Class::GLUE)))
        })
}

/// "token ID", "password RESET link", "the FINGERPRINT of the key"
fn is_only_spoken_of(words: &[Word], at: usize, between: &[Word]) -> bool {
    let is_compound = between.first().is_some_and(|next| {
        next.gap.is_plain()
            && next.is(Class::ABOUT | Class::IDENTIFIER)
            && !next.is(Class::HAPPENED | Class::NEUTRAL | Class::OF | Class::LINK)
    });
    let mut before = sentence_before(words, at)
        .skip_while(|&at| words[at].is(Class::GLUE | Class::QUALIFIER | Class::SERVICE) && !words[at].is(Class::OF));
    let is_owner = before.next().is_some_and(|of| words[of].is(Class::OF))
        && before.next().is_some_and(|noun| words[noun].is(Class::ABOUT) && words[noun].is(Class::IDENTIFIER));
    is_compound || is_owner
}

/// Whether a word is a value of its own, so that a label before it is spoken for.
pub fn is_secret_like(word: &Word) -> bool {
    word.text.starts_with('⟨') || word.text.len() >= 10 && (word.shape.is_opaque() || word.shape == Shape::Decorated)
}

/// Whether the sentence speaks of getting in before `at`.
pub fn speaks_of_access(words: &[Word], at: usize) -> bool {
    let line_above = if words[at].gap.lines > 0 { at.saturating_sub(1) } else { at };
    sentence_before(words, at).chain(sentence_before(words, line_above)).any(|before| is_access(words, before))
}

pub fn is_access(words: &[Word], at: usize) -> bool {
    let is_phrasal = || {
        words[at + 1..].iter().take(2).any(|next| Class::of_joined(&[words[at].text, "-", next.text]).is(Class::ACCESS))
    };
    words[at].is(Class::ACCESS) || is_phrasal()
}

/// The account in "maria / X" or "log in with maria and X", and whether it is surely one.
pub fn paired_account(words: &[Word], at: usize) -> Option<(usize, bool)> {
    let before = at.checked_sub(1)?;
    let is_worded = words[before].is(Class::AND | Class::MEANS) && words[at].gap.is_plain();
    let account = if is_worded { before.checked_sub(1)? } else { before };
    let (word, gap) = (&words[account], words[account + 1].gap);
    if gap.stop || gap.lines > 1 || word.label.is_some() || word.text.len() < 2 {
        return None;
    }
    if is_email(word.text) || (word.is(Class::ACCOUNT) && (!word.is(Class::IDENTIFIER) || gap.slash || gap.link)) {
        return Some((account, true));
    }
    if word.is(Class::GLUE | Class::LINK | Class::OF | Class::MEANS | Class::ACCESS | Class::LOGIN)
        || word.shape.is_opaque()
    {
        return None;
    }
    let lead = Lead::of(words, account);
    let is_introduced = lead.head.is_some_and(|head| {
        words[head].is(Class::LOGIN)
            || (word.is_quoted && words[head].is(Class::ACCESS))
            || words[head].label.is_some() && (gap.slash || is_worded && lead.is_linked)
    }) || (speaks_of_access(words, account)
        && (gap.slash || gap.link || lead.is_offered || lead.is_linked));
    (is_introduced || gap.slash || (is_worded && lead.is_offered)).then_some((account, is_introduced))
}
