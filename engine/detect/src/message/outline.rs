//! A message as a third party may see it: its plain words, with ids and shapes where values stood.

use std::ops::Range;

use super::grammar::{self, Bond, Lead};
use super::tokens::{self, Word};
use crate::context::shape::Shape;
use crate::context::words::Class;

/// What stands for any word that is kept back.
const HIDDEN: &str = "[hidden]";
/// How many words to either side of a value are shown.
const REACH: usize = 40;
const LONGEST_SHAPE: usize = 64;
const LONGEST_WORD: usize = 32;

#[derive(Debug)]
pub struct Outline {
    pub text: String,
    /// The words of `text` that could be a service's name, in lower case.
    pub names: Vec<String>,
}

impl Outline {
    /// `marked` are the values to show as `[id]`, and `secrets` those not to show at all. Both are in order.
    pub fn of(text: &str, marked: &[(Range<usize>, &str)], secrets: &[Range<usize>]) -> Self {
        let words = tokens::split(text, 0..text.len());
        let word_at = |span: &Range<usize>| words.partition_point(|word| word.span.end <= span.start);
        let centres: Vec<_> = marked.iter().map(|(span, _)| word_at(span)).collect();
        let mut outline = Self { text: String::new(), names: Vec::new() };
        let mut end = None;
        for (at, word) in words.iter().enumerate() {
            if centres.iter().all(|centre| centre.abs_diff(at) > REACH) {
                end = None;
                continue;
            }
            outline.text.extend(
                end.map_or(" ", |end| &text[end..word.span.start]).chars().filter(|&mark| is_punctuation(mark)).take(8),
            );
            end = Some(word.span.end);
            let touches = |span: &Range<usize>| span.start < word.span.end && word.span.start < span.end;
            let is_secret =
                secrets.get(secrets.partition_point(|span| span.end <= word.span.start)).is_some_and(touches);
            if let Some((_, id)) = marked.iter().find(|(span, _)| touches(span)) {
                outline.text.extend(["[", id, "]"]);
            } else if is_secret || !is_harmless(text, &words, at) {
                outline.text.push_str(HIDDEN);
            } else {
                outline.text.push_str(word.text);
                let name = word.text.to_lowercase();
                let may_name =
                    (word.class == Class::NONE || word.is(Class::SERVICE)) && name.len() > 2 && name.is_ascii();
                if may_name && !outline.names.contains(&name) {
                    outline.names.push(name);
                }
            }
        }
        outline.text = outline.text.trim().into();
        outline
    }

    /// A value's letters as `a` and `A`, its digits as `9`, and all else as `#`.
    pub fn shape(value: &str) -> String {
        let kind = |character: char| match character {
            _ if character.is_uppercase() => 'A',
            _ if character.is_alphabetic() => 'a',
            _ if character.is_numeric() => '9',
            _ => '#',
        };
        value.chars().take(LONGEST_SHAPE).map(kind).collect()
    }
}

/// Other symbols between words could be the ends of a password.
fn is_punctuation(mark: char) -> bool {
    " \n.,:;?/=-()|，。：、".contains(mark)
}

/// Whether a word is plain language: no digit is in it or joined to it, and it is not where a password would be.
fn is_harmless(text: &str, words: &[Word], at: usize) -> bool {
    let word = &words[at];
    let is_plain = word.text.chars().all(|letter| letter.is_alphabetic() || "'’".contains(letter));
    if !is_plain || word.text.len() > LONGEST_WORD * word.text.chars().next().map_or(1, char::len_utf8) {
        return false;
    }
    if word.class != Class::NONE {
        return word.is(Class::LABEL | Class::LOGIN) || !is_joined_to_digit(text, &word.span);
    }
    let lead = Lead::of(words, at);
    let is_given = lead.is_linked
        || lead.is_offered
        || lead.head.is_some_and(|head| words[head].label.is_some() && head + 1 == at);
    let may_be_password = (is_given && Bond::of(words, at, lead).is_some())
        || grammar::paired_account(words, at).is_some()
        || Bond::of(words, at, lead).is_some_and(|bond| bond.at > at);
    let is_word = !word.text.is_ascii()
        || (matches!(word.shape, Shape::Word | Shape::Identifier | Shape::Placeholder) && !word.is_quoted);
    is_word && !(may_be_password && word.text.is_ascii()) && !is_joined_to_digit(text, &word.span)
}

fn is_joined_to_digit(text: &str, span: &Range<usize>) -> bool {
    let has_digit = |run: &mut dyn Iterator<Item = u8>| {
        run.take(LONGEST_SHAPE).take_while(u8::is_ascii_graphic).any(|byte| byte.is_ascii_digit())
    };
    text[span.clone()].is_ascii()
        && (has_digit(&mut text[..span.start].bytes().rev()) || has_digit(&mut text[span.end..].bytes()))
}
