//! Brace expansion: `a{b,c}` and `{1..3}`.

use crate::{Part, Word};

/// Later words of a longer expansion only repeat the shape of the earlier ones.
const MOST_WORDS: usize = 256;
/// A word with more unquoted text is data, such as JSON, and is left as it is.
const LONGEST_WORD: usize = 1024;

#[derive(Clone, Copy)]
enum Atom<'a> {
    Plain(char),
    Other(&'a Part),
}

/// The words that `word` stands for, or `None` if it has no braces to expand.
pub(crate) fn expand(word: &Word) -> Option<Vec<Word>> {
    let plain = || {
        word.0.iter().filter_map(|part| if let Part::Text { text, quoted: false } = part { Some(text) } else { None })
    };
    if !plain().any(|text| text.contains('{')) || word.0.len() + plain().map(String::len).sum::<usize>() > LONGEST_WORD
    {
        return None;
    }
    let atoms = word.0.iter().flat_map(|part| match part {
        Part::Text { text, quoted: false } => text.chars().map(Atom::Plain).collect(),
        other => vec![Atom::Other(other)],
    });
    let (mut words, mut pending) = (Vec::new(), vec![atoms.collect::<Vec<_>>()]);
    while let Some(atoms) = pending.pop().filter(|_| words.len() < MOST_WORDS) {
        match (0..atoms.len()).find_map(|open| Some((open, group(&atoms[open..])?))) {
            Some((open, (choices, length))) => {
                pending.extend(
                    choices.iter().rev().map(|choice| [&atoms[..open], choice, &atoms[open + length..]].concat()),
                );
            }
            None => words.push(joined(&atoms)),
        }
    }
    Some(words)
}

/// The choices of the group that `atoms` starts with, and its length.
fn group<'a>(atoms: &[Atom<'a>]) -> Option<(Vec<Vec<Atom<'a>>>, usize)> {
    let [Atom::Plain('{'), ..] = atoms else { return None };
    let (mut choices, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, atom) in atoms.iter().enumerate().skip(1) {
        match atom {
            Atom::Plain('{') => depth += 1,
            Atom::Plain('}') if depth > 0 => depth -= 1,
            Atom::Plain('}') if choices.is_empty() => return Some((range(&atoms[1..at])?, at + 1)),
            Atom::Plain(c @ (',' | '}')) if depth == 0 => {
                choices.push(atoms[start..at].to_vec());
                start = at + 1;
                if *c == '}' {
                    return Some((choices, start));
                }
            }
            _ => {}
        }
    }
    None
}

fn range<'a>(atoms: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let text: String =
        atoms.iter().map(|atom| if let Atom::Plain(c) = atom { Some(*c) } else { None }).collect::<Option<_>>()?;
    let (from, to) = text.split_once("..")?;
    let letter = |end: &str| end.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|c| c as i32);
    let letters = letter(from).zip(letter(to));
    let (from, to) = letters.or_else(|| from.parse().ok().zip(to.parse().ok()))?;
    let steps = std::iter::successors(Some(from), |at| (*at != to).then(|| at + if from < to { 1 } else { -1 }));
    let spelled = |at: i32| if letters.is_some() { char::from(at as u8).to_string() } else { at.to_string() };
    Some(steps.take(MOST_WORDS).map(|at| spelled(at).chars().map(Atom::Plain).collect()).collect())
}

fn joined(atoms: &[Atom]) -> Word {
    let mut word = Word::default();
    for atom in atoms {
        match atom {
            Atom::Plain(c) => word.push(c.encode_utf8(&mut [0; 4]), false),
            Atom::Other(part) => word.0.push((*part).clone()),
        }
    }
    word
}
