//! Recognises what stands in for a credential: blanks, masks, instructions and default passwords.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::shape::Shape;
use super::words::{self, Class};

/// Whether the value is missing, masked or cut short.
pub fn is_blank(value: &str) -> bool {
    let is_bracketed = matches!(
        (value.as_bytes().first(), value.as_bytes().last()),
        (Some(b'<'), Some(b'>')) | (Some(b'['), Some(b']')) | (Some(b'{'), Some(b'}')) | (Some(b'('), Some(b')'))
    );
    is_bracketed
        || !value.contains(char::is_alphanumeric)
        || (!value.is_ascii() && value.contains(['⟨', '⟩', '…', '•', '●', '█']))
        || value.as_bytes().windows(3).any(|three| three == b"..." || three == b"***")
}

/// Whether a value that would otherwise have this shape is only an example or a default.
pub fn is_placeholder(value: &str, shape: Shape) -> bool {
    if Class::of(value).is(Class::DEFAULT) || is_patterned(value) {
        return true;
    }
    if shape.is_opaque() {
        let lower = value.to_ascii_lowercase();
        return ["example", "1234567890", "abcdefgh"].iter().any(|mark| lower.contains(mark))
            || value.starts_with("deadbeef")
            || is_unsigned_token(value)
            || is_mostly_instructions(value)
            || encodes_a_default(value);
    }
    // A short word turns up by chance among a password's symbols.
    let shortest = if matches!(shape, Shape::Decorated | Shape::Chosen) { 4 } else { 2 };
    let is_generated = shape == Shape::Decorated && value.len() >= 40;
    (!is_generated && words::split(value).any(|word| word.len() >= shortest && Class::of(word).is(Class::PLACEHOLDER)))
        || is_filler(value, shape)
}

/// Repeats and counting: `xxxxxxxx`, `0000-0000`, `abcdef123456`, an alphabet.
fn is_patterned(value: &str) -> bool {
    let bytes = value.as_bytes();
    let follows = |pair: &[u8]| pair[1].wrapping_sub(pair[0]) <= 1 || pair == b"90";
    let steps = bytes.windows(2).filter(|pair| follows(pair)).count();
    let interleaved = bytes.windows(3).filter(|three| three[2].wrapping_sub(three[0]) <= 1).count();
    (bytes.len() >= 4 && steps * 5 >= bytes.len() * 3)
        || (bytes.len() >= 12 && interleaved * 4 >= bytes.len() * 3)
        || bytes.windows(5).any(|five| five.eq_ignore_ascii_case(b"xxxxx"))
}

/// The start of a JSON Web Token, cut off before the signature that would make it one.
fn is_unsigned_token(value: &str) -> bool {
    ["eyJhbGci", "eyJ0eXAi"].iter().any(|header| value.starts_with(header))
        && value.len() < 64
        && value.matches('.').count() < 2
}

/// A stop word inside a random string means nothing unless such words explain most of it.
fn is_mostly_instructions(value: &str) -> bool {
    let explains =
        |word: &&str| word.len() >= 3 && Class::of(word).is(Class::PLACEHOLDER | Class::FILLER | Class::LABEL);
    words::split(value).filter(explains).map(str::len).sum::<usize>() * 2 > value.len()
}

/// Kubernetes manifests hold their example passwords in base64.
fn encodes_a_default(value: &str) -> bool {
    let is_example = |decoded: &str| match Shape::of(decoded) {
        Shape::Text => {
            Class::within(decoded).is(Class::PASSWORD | Class::PLACEHOLDER) && !decoded.contains(char::is_numeric)
        }
        shape => shape == Shape::Placeholder,
    };
    value.len() <= 48 && decode_base64(value).is_some_and(|decoded| is_example(&decoded))
}

/// The printable text that `value` encodes, if it does.
pub fn decode_base64(value: &str) -> Option<String> {
    let decoded = String::from_utf8(STANDARD.decode(value).ok()?).ok()?;
    let line = decoded.trim_end_matches('\n');
    (line.len() >= 4 && line.bytes().all(|byte| (b' '..=b'~').contains(&byte))).then(|| line.to_owned())
}

/// `mysecretpassword`, `db_password`, `admin123`. A year or a symbol makes it somebody's choice.
fn is_filler(value: &str, shape: Shape) -> bool {
    let counts = |number: &str| number.len() <= 1 || "1234567890".starts_with(number);
    (shape != Shape::Decorated
        || !value.contains(char::is_numeric) && value.matches(|mark: char| mark.is_ascii_punctuation()).count() == 1)
        && shape != Shape::Number
        && value.split(|character: char| !character.is_ascii_digit()).all(counts)
        && words::split(value).all(is_made_of_filler)
}

pub fn is_made_of_filler(word: &str) -> bool {
    const LONGEST: usize = 40;
    let filler = Class::FILLER | Class::PLACEHOLDER | Class::DEFAULT | Class::LABEL;
    if !word.is_ascii() || word.len() > LONGEST {
        return Class::of(word).is(filler);
    }
    // Bit n is set when the first n letters are filler words.
    let mut reached = 1u64;
    for start in 0..word.len() {
        if reached >> start & 1 == 1 {
            let ends = (start + 2..=word.len()).filter(|&end| Class::of(&word[start..end]).is(filler));
            reached = ends.fold(reached, |reached, end| reached | 1 << end);
        }
    }
    word.len() == 1 || reached >> word.len() & 1 == 1
}
