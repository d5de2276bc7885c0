//! Whether a string is better explained as words that a person put together, or as a draw from its own alphabet.
//!
//! Both explanations are priced in tenths of a bit, and the cheaper one wins.

/// See `scripts/letter-costs`.
static LETTER_COSTS: &[u8] = include_bytes!("../../../../config/words/letter-costs.tbl");
const LETTERS: usize = 27;
const ROW_HEAD: usize = ".. ".len();
const ROW: usize = LETTER_COSTS.len() / (LETTERS * LETTERS);

const NEW_WORD: i32 = 30;
const ACRONYM_LETTER: i32 = 52;
const ACRONYM: i32 = 40;
const DIGIT: i32 = 33;
const NEW_NUMBER: i32 = 40;
const SEPARATOR: i32 = 15;
const SYMBOL: i32 = 75;

/// By how many bits chance explains `value` better than words do. Negative for words.
pub fn margin(value: &str) -> i32 {
    (as_words(value.as_bytes()) - as_chance(value.as_bytes())) / 10
}

fn as_chance(value: &[u8]) -> i32 {
    let has = |kind: fn(&u8) -> bool| value.iter().any(kind);
    let cases = u8::from(has(u8::is_ascii_lowercase)) + u8::from(has(u8::is_ascii_uppercase));
    let each = match (cases, has(u8::is_ascii_digit)) {
        _ if has(|byte| byte.is_ascii_punctuation() && !b"-_./+=".contains(byte)) => 63,
        (0, _) => DIGIT,
        (1, false) => 47,
        (1, true) => 52,
        (_, false) => 57,
        (_, true) => 60,
    };
    each.saturating_mul(value.len() as i32)
}

fn as_words(mut rest: &[u8]) -> i32 {
    let run = |bytes: &[u8], kind: fn(&u8) -> bool| bytes.iter().take_while(|byte| kind(byte)).count();
    let mut total = 0i32;
    let mut joined = false;
    while let Some(&first) = rest.first() {
        let (length, cost) = if first.is_ascii_alphabetic() {
            let capitals = run(rest, u8::is_ascii_uppercase);
            let small = run(&rest[capitals..], u8::is_ascii_lowercase);
            let length = if capitals > 1 { capitals - usize::from(small > 0) } else { capitals + small };
            (length, word(&rest[..length]) + if joined { NEW_WORD } else { 0 })
        } else if first.is_ascii_digit() {
            let length = run(rest, u8::is_ascii_digit);
            (length, DIGIT.saturating_mul(length as i32) + NEW_NUMBER)
        } else {
            (1, if b"-_./ ".contains(&first) || !first.is_ascii() { SEPARATOR } else { SYMBOL })
        };
        joined = first.is_ascii_alphanumeric();
        total = total.saturating_add(cost);
        rest = &rest[length..];
    }
    total
}

/// The cost of a run of letters as a word, or as an acronym if that is less.
fn word(letters: &[u8]) -> i32 {
    let indexes = letters.iter().map(|letter| usize::from(letter & 0x1f)).chain([0]);
    let (mut context, mut cost) = (0, 0i32);
    for next in indexes {
        let digit = LETTER_COSTS[context * ROW + ROW_HEAD + next];
        cost = cost.saturating_add(10 * i32::from(if digit > b'9' { digit - b'a' + 10 } else { digit - b'0' }));
        context = context % LETTERS * LETTERS + next;
    }
    cost.min(ACRONYM_LETTER.saturating_mul(letters.len() as i32).saturating_add(ACRONYM))
}
