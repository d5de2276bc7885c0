//! Splits prose into words, keeping a password's symbols inside its word and the sentence's punctuation outside.

use std::ops::Range;

use crate::context::label::{Label, Strength, is_other_kind};
use crate::context::shape::{self, Shape};
use crate::context::words::{self, Class};
use crate::context::{is_cut_short, is_email, line, randomness};

/// The punctuation before a word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gap {
    /// `:`, `=`, an arrow, a dash or a table's bar.
    pub link: bool,
    pub slash: bool,
    pub comma: bool,
    /// The end of a sentence.
    pub stop: bool,
    /// An opening bracket.
    pub open: bool,
    pub lines: u8,
}

impl Gap {
    fn absorb(&mut self, punctuation: &str) {
        if punctuation.starts_with("....") {
            self.link = true;
            return;
        }
        for mark in punctuation.chars() {
            match mark {
                '\n' => self.lines = self.lines.saturating_add(1),
                '-' if self.lines > 0 => {}
                ':' | '=' | '-' | '|' | '：' | '＝' | '→' | '⇒' | '←' | '—' | '–' | '👉' => {
                    self.link = true
                }
                '/' | '／' => self.slash = true,
                ',' | ';' | '，' | '、' | '；' => self.comma = true,
                '.' | '?' | '!' | '。' | '？' | '！' => self.stop = true,
                '(' | '（' | '[' | '<' => self.open = true,
                _ => {}
            }
        }
    }

    pub fn ends_clause(self) -> bool {
        self.comma || self.ends_sentence()
    }

    pub fn ends_sentence(self) -> bool {
        self.stop || self.lines > 0
    }

    pub fn is_plain(self) -> bool {
        !(self.link || self.slash || self.open || self.ends_clause())
    }
}

#[derive(Clone, Debug)]
pub struct Word<'t> {
    pub text: &'t str,
    pub span: Range<usize>,
    pub gap: Gap,
    pub is_quoted: bool,
    /// For a compound name, that of its last word.
    pub class: Class,
    pub label: Option<Label>,
    pub shape: Shape,
}

impl Word<'_> {
    pub fn is(&self, class: Class) -> bool {
        self.class.is(class)
    }

    /// Whether it is written as a shell variable is.
    pub fn is_variable(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_uppercase())
            && self.text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    }
}

const PAIRS: [(char, char); 8] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('*', '*'), ('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')];

struct Splitter<'t> {
    text: &'t str,
    words: Vec<Word<'t>>,
    gap: Gap,
}

/// The words of a stretch of `text`.
pub fn split(text: &str, stretch: Range<usize>) -> Vec<Word<'_>> {
    let mut splitter = Splitter { text, words: Vec::new(), gap: Gap { lines: 2, ..Gap::default() } };
    let mut rest = &text[stretch];
    while let Some(first) = rest.chars().next() {
        let length = if words::is_unspaced(first) {
            let length = unspaced_length(rest);
            splitter.push(&rest[..length], false);
            length
        } else if let Some(length) = armour_length(rest) {
            splitter.push(&rest[..length], false);
            length
        } else if is_in_chunk(first) {
            let length = rest.find(|character| !is_in_chunk(character)).unwrap_or(rest.len());
            splitter.chunk(&rest[..length]);
            length
        } else {
            splitter.gap.absorb(&rest[..first.len_utf8()]);
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    let mut words = splitter.words;
    for at in 0..words.len() {
        words[at].label = label(&words, at);
    }
    words
}

fn is_in_chunk(character: char) -> bool {
    character.is_ascii_graphic()
        || (character.is_alphanumeric() && !words::is_unspaced(character))
        || "€£§⟨⟩…•’".contains(character)
}

/// A certificate or key is one word, so that none of its lines is taken for a token.
fn armour_length(rest: &str) -> Option<usize> {
    let body = rest.strip_prefix("-----BEGIN ")?.split_once("-----")?.1;
    let in_body = |character: char| {
        character.is_ascii_alphanumeric() || character.is_ascii_whitespace() || "+/=\\".contains(character)
    };
    let after = body.trim_start_matches(in_body);
    after.starts_with("-----END").then_some(rest.len() - after.len())
}

/// In Chinese and Japanese, the longest listed word, or else all that comes before the next one.
fn unspaced_length(rest: &str) -> usize {
    const LONGEST: usize = 8;
    let listed = |rest: &str| {
        let letters = rest.char_indices().take(LONGEST).take_while(|&(_, letter)| words::is_unspaced(letter));
        letters.map(|(at, letter)| at + letter.len_utf8()).filter(|&end| Class::of(&rest[..end]) != Class::NONE).last()
    };
    listed(rest).unwrap_or_else(|| {
        let next =
            rest.char_indices().find(|&(at, letter)| !words::is_unspaced(letter) || listed(&rest[at..]).is_some());
        next.map_or(rest.len(), |(at, _)| at)
    })
}

impl<'t> Splitter<'t> {
    /// Text without spaces: a word, or a few that are joined as in `user:password`.
    fn chunk(&mut self, mut chunk: &'t str) {
        for _ in 0..4 {
            let Some((head, tail)) = self.joined(chunk) else { break };
            self.peeled(head);
            self.gap.absorb(&chunk[head.len()..chunk.len() - tail.len()]);
            chunk = tail;
        }
        self.peeled(chunk);
    }

    fn joined(&self, chunk: &'t str) -> Option<(&'t str, &'t str)> {
        // A line end that is escaped, as in a string of source code.
        if let Some(at) =
            chunk.find("\\r").or_else(|| chunk.find("\\n")).filter(|&at| at >= 8 && !chunk[..at].contains(['$', ';']))
        {
            return Some((&chunk[..at], &chunk[at + 2..]));
        }
        // A literal in a call: `ref('…')`.
        if let Some(at) = chunk
            .find("(\"")
            .or_else(|| chunk.find("('"))
            .filter(|&at| at > 2 && !chunk[..at].contains(['"', '\'', '!', '@', '#']))
        {
            return Some(chunk.split_at(at));
        }
        let at = chunk.char_indices().skip(1).find(|(_, mark)| ":=/>".contains(*mark))?.0;
        let (head, tail) = (&chunk[..at], &chunk[at + 1..]);
        let head = if chunk[at..].starts_with('>') { head.strip_suffix('-')? } else { head };
        let tail = tail.strip_prefix('-').filter(|_| head.starts_with("${")).unwrap_or(tail);
        let name = head.trim_matches(|mark: char| "\"'`*([{$/".contains(mark)).trim_start_matches("--");
        if name.is_empty()
            || !tail.contains(char::is_alphanumeric)
            || tail.starts_with(['/', ':', '\\'])
            || shape::is_digest(chunk)
        {
            return None;
        }
        let is_name = name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter)) && name.len() < 48;
        let is_known = is_email(name)
            || head == "$env"
            || (is_name
                && name.len() > 1
                && (Class::of(name).is(Class::LOGIN | Class::ACCOUNT | Class::IDENTIFIER | Class::LABEL)));
        let follows_label = self
            .words
            .iter()
            .rev()
            .take(2)
            .find(|word| !word.is(Class::LINK))
            .is_some_and(|word| word.is(Class::PASSWORD))
            && !self.gap.ends_clause();
        let is_word = is_name
            && !Class::of(name).is(Class::LOCATOR)
            && name.len() >= 3
            && !follows_label
            && matches!(Shape::of(name), Shape::Word | Shape::Identifier | Shape::Placeholder | Shape::Chosen)
            && randomness(name) < 2;
        let splits = if chunk[at..].starts_with('/') {
            let shape = Shape::of(tail.trim_end_matches(['.', ',', ')', '`', '"']));
            (is_known || (is_word && name.starts_with(char::is_lowercase)))
                && !tail.contains('/')
                && (shape.is_made_up()
                    || shape == Shape::Scrambled
                    || Class::of(tail.trim_end_matches(':')).is(Class::LABEL)
                    || (is_known && shape == Shape::Random && !Class::of(name).is(Class::IDENTIFIER)))
        } else {
            is_known
                || is_word
                || (is_name
                    && (Label::of(name).is_some() || (name.contains('.') && chunk[at..].starts_with('=')))
                    && !shape::is_random(name))
        };
        splits.then_some((head, tail))
    }

    /// Takes the quotes, brackets and punctuation off a word. A bracket or quote that has no partner is the word's own.
    fn peeled(&mut self, chunk: &'t str) {
        let is_list_number =
            self.gap.lines > 0 && chunk.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
        if is_list_number || chunk.starts_with("```") && chunk[3..].bytes().all(|byte| byte.is_ascii_lowercase()) {
            return;
        }
        if !chunk.contains(char::is_alphanumeric) {
            return self.gap.absorb(chunk);
        }
        let span = line::span_of(self.text, chunk);
        let before = || &self.text[line::start(self.text, span.start)..span.start];
        let after = || &self.text[span.end..line::end(self.text, span.end)];
        let (mut core, mut is_quoted) = (chunk, false);
        for _ in 0..8 {
            let (Some(first), Some(last)) = (core.chars().next(), core.chars().next_back()) else { break };
            if first.is_alphanumeric() && last.is_alphanumeric() {
                break;
            }
            let (without_first, without_last) = (&core[first.len_utf8()..], &core[..core.len() - last.len_utf8()]);
            let opens = PAIRS.iter().find(|pair| pair.0 == first);
            let closes = PAIRS.iter().find(|pair| pair.1 == last);
            let is_exclaimed = last == '!'
                && (without_last.chars().all(char::is_alphabetic)
                    || without_last.len() >= 24
                    || without_last.ends_with(['"', '`', ')']) && opens.is_some());
            if opens.is_some() && opens == closes && core.len() > 2 {
                core = &core[1..core.len() - 1];
                is_quoted |= "\"'`".contains(first);
            } else if is_quoted {
                break;
            } else if (".,;:?".contains(last) && !is_cut_short(core))
                || is_exclaimed
                || closes.is_some_and(|pair| !without_last.contains(pair.0) && last != '*' && before().contains(pair.0))
            {
                core = without_last;
            } else if opens.is_some_and(|pair| {
                !without_first.trim_end_matches(pair.1).contains(pair.1)
                    && (after().contains(pair.1) || first == '*' && core.starts_with("**"))
            }) {
                core = without_first;
            } else if let Some(rest) = core.strip_suffix("**").filter(|rest| !rest.ends_with('*')) {
                core = rest;
            } else {
                break;
            }
        }
        // "the key's X"
        if let Some(label) =
            core.strip_suffix("'s").or(core.strip_suffix("’s")).filter(|word| Class::of(word).is(Class::LABEL))
        {
            core = label;
        }
        let inner = line::span_of(chunk, core);
        self.gap.absorb(&chunk[..inner.start]);
        self.push(core, is_quoted);
        self.gap.absorb(&chunk[inner.end..]);
    }

    fn push(&mut self, text: &'t str, is_quoted: bool) {
        let is_plain =
            text.len() < 16 && text.chars().skip(1).all(char::is_lowercase) && text.starts_with(char::is_alphabetic);
        let shape = if is_plain || text.len() < 4 { Shape::Word } else { Shape::of(text) };
        let (span, gap) = (line::span_of(self.text, text), std::mem::take(&mut self.gap));
        self.words.push(Word { text, span, gap, is_quoted, class: class(text, shape), label: None, shape });
    }
}

fn class(text: &str, shape: Shape) -> Class {
    let text = text.trim_start_matches(['/', '-']);
    // French drops a vowel: `l'utilisateur`.
    let word = text
        .split_once(['\'', '’'])
        .filter(|(head, tail)| head.len() == 1 && tail.len() > 2)
        .map_or(text, |(_, tail)| tail);
    let listed = Class::of(word);
    if listed != Class::NONE {
        return listed;
    }
    let last = match shape {
        Shape::Identifier | Shape::Placeholder => words::split(word).last().unwrap_or(word),
        Shape::Word => word,
        _ => return Class::NONE,
    };
    let singular = last.strip_suffix('s').filter(|singular| singular.len() > 2).map_or(Class::NONE, Class::of);
    (Class::of(last) | singular).only(Class::IDENTIFIER | Class::LOGIN | Class::ABOUT)
}

/// The label that a word is, read with its neighbours.
fn label(words: &[Word], at: usize) -> Option<Label> {
    let word = &words[at];
    let previous = at.checked_sub(1).map(|at| &words[at]).filter(|_| word.gap.is_plain());
    let following = || words[at + 1..].iter().take(2).take_while(|next| next.gap.is_plain());
    if at >= 2 && Class::of_joined(&[words[at - 2].text, words[at - 1].text, word.text]).is(Class::PASSWORD) {
        return Some(Label::PASSWORD);
    }
    // "u: maria p: …"
    if at >= 2
        && words[at - 2].text.eq_ignore_ascii_case("u")
        && word.text.eq_ignore_ascii_case("p")
        && words[at - 1].gap.link
    {
        return Some(Label::PASSWORD);
    }
    if previous.is_some_and(|previous| Class::of_joined(&[previous.text, word.text]).is(Class::PASSWORD)) {
        return Some(Label::PASSWORD);
    }
    if word.gap.slash && at > 0 && words[at - 1].is(Class::NOT_LIVE) {
        return None;
    }
    if word.is(Class::CODE) && previous.into_iter().chain(following()).any(|next| next.is(Class::UNLOCKS)) {
        return Some(Label::PASSWORD);
    }
    if !word.is(Class::LABEL) {
        let is_name = matches!(word.shape, Shape::Word | Shape::Identifier | Shape::Placeholder | Shape::Reference)
            && word.text.len() > 5
            && word.text.len() < 80;
        let mut parts = word.text.trim_end_matches(".txt").rsplit('/');
        let name =
            parts.next().filter(|_| !parts.next().is_some_and(|folder| Class::of(folder).is(Class::NOT_LIVE)))?;
        return is_name
            .then(|| Label::of(name))?
            .filter(|label| label.strength > Strength::Hint && !word.text.contains(['(', '⟨']));
    }
    // "is" and "no" are words of their own in a sentence, unlike in `is_secret`, and so is "wrong password".
    let before = previous.map_or(Class::NONE, |previous| {
        previous.class.only(Class::QUALIFIER | Class::PUBLIC | Class::OTHER_KEY | Class::OTHER_TOKEN)
    });
    if is_other_kind(word.class, before) {
        return None;
    }
    let mut label = Label::of_word(word.class, "", before, false)?;
    let described = following().find(|next| !next.is(Class::OF));
    if described.is_some_and(|next| {
        is_other_kind(word.class, next.class)
            && (!next.text.is_ascii()
                || next.is(Class::PUBLIC)
                || !word.text.eq_ignore_ascii_case("key")
                    && next.span.start == word.span.end + 1
                    && !next.is(Class::IDENTIFIER))
    }) {
        return None;
    }
    if word.is(Class::KEY)
        && (before.is(Class::QUALIFIER) || described.is_some_and(|next| next.text.eq_ignore_ascii_case("api")))
    {
        label = Label::token(Strength::Secret);
    }
    // A quoted "key" is a field of some data. In a sentence it is what people call a credential.
    Some(if word.is_quoted { label } else { label.at_least(Strength::Key) })
}
