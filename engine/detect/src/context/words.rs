//! Looks words up in the lists under `config/words`, and splits names into words.

use std::ops::BitOr;

include!("word_hash.rs");
include!(concat!(env!("OUT_DIR"), "/words.rs"));

/// A word's offset in `TEXT`, its length, the length of the meaning that follows it, and its classes.
type Slot = (u32, u8, u8, u64);

/// The lists that a word is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Class(u64);

impl Class {
    pub const NONE: Self = Self(0);
    /// Any word that names a credential.
    pub const LABEL: Self =
        Self(Self::PASSWORD.0 | Self::PASSWORD_OR_OTHER.0 | Self::SECRET.0 | Self::TOKEN.0 | Self::KEY.0);

    /// The words of programming and operations, which names of things are made of and passwords seldom are.
    pub const TRADE: Self = Self(
        Self::LABEL.0
            | Self::ABOUT.0
            | Self::QUALIFIER.0
            | Self::TECHNICAL.0
            | Self::ENVIRONMENT.0
            | Self::COMMON.0
            | Self::IDENTIFIER.0,
    );

    pub fn of(word: &str) -> Self {
        Self::of_joined(&[word])
    }

    /// The classes of the word that `parts` make together.
    pub fn of_joined(parts: &[&str]) -> Self {
        find(parts).map_or(Self::NONE, |slot| Self(slot.3))
    }

    /// The classes of all the words of a name.
    pub fn within(name: &str) -> Self {
        split(name).fold(Self::NONE, |classes, word| classes | Self::of(word))
    }

    pub fn only(self, these: Self) -> Self {
        Self(self.0 & these.0)
    }

    /// Whether the word is in any of these lists.
    pub fn is(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }
}

impl BitOr for Class {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What the word that `parts` make stands for (`word=meaning`), or the word itself in lower case, if it is in `class`.
pub fn meaning(parts: &[&str], class: Class) -> Option<&'static str> {
    let &(start, length, meaning, _) = find(parts).filter(|slot| Class(slot.3).is(class))?;
    let (word, rest) = TEXT[start as usize..].split_at(length.into());
    Some(if meaning == 0 { word } else { &rest[..meaning.into()] })
}

fn find(parts: &[&str]) -> Option<&'static Slot> {
    let mut buffer = [0; LONGEST_WORD];
    let mut length = 0;
    for part in parts {
        if part.is_ascii() {
            buffer.get_mut(length..length + part.len())?.copy_from_slice(part.as_bytes());
            length += part.len();
        } else {
            for letter in part.chars().flat_map(char::to_lowercase) {
                let letter = if letter == '’' { '\'' } else { letter };
                length += letter.encode_utf8(buffer.get_mut(length..length + letter.len_utf8())?).len();
            }
        }
    }
    buffer.make_ascii_lowercase();
    let word = &buffer[..length];
    (word_hash(&buffer)..)
        .map(|index| &SLOTS[index % SLOTS.len()])
        .take_while(|slot| slot.1 != 0)
        .find(|slot| usize::from(slot.1) == length && TEXT.as_bytes()[slot.0 as usize..].starts_with(word))
}

/// The words of a name in any style, without digits and separators: `AWSSecret_key2` gives `AWS`, `Secret`, `key`.
pub fn split(name: &str) -> impl Iterator<Item = &str> {
    let bytes = name.as_bytes();
    let is_lower = |byte: &u8| byte.is_ascii_lowercase() || !byte.is_ascii();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|byte| byte.is_ascii_uppercase() || is_lower(byte))?;
        let capitals = bytes[start..].iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        at = start + capitals;
        // An accented capital does not end a word in capitals.
        while at > start && name[at..].starts_with(|letter: char| !letter.is_ascii() && letter.is_uppercase()) {
            at += name[at..].find(|letter: char| !letter.is_uppercase()).unwrap_or(name.len() - at);
        }
        if capitals > 1 && at == start + capitals && bytes.get(at).is_some_and(u8::is_ascii_lowercase) {
            at -= 1;
        } else {
            at += bytes[at..].iter().take_while(|byte| is_lower(byte)).count();
        }
        Some(&name[start..at])
    })
}

/// Whether a character is of a script that is written without spaces.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_in_every_style() {
        let words = |name| split(name).collect::<Vec<_>>();
        assert_eq!(words("AWSSecret_key2"), ["AWS", "Secret", "key"]);
        assert_eq!(words("--db.contraseña"), ["db", "contraseña"]);
        assert_eq!(words("CONTRASEÑA"), ["CONTRASEÑA"]);
    }

    #[test]
    fn a_word_is_found_in_any_case() {
        assert!(Class::of("CONTRASEÑA").is(Class::PASSWORD));
        assert_eq!(meaning(&["PostgreSQL", ":"], Class::URL_SCHEME), Some("DATABASE"));
        assert_eq!(Class::of(&"password".repeat(9)), Class::NONE);
    }
}
