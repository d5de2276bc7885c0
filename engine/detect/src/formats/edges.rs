//! Whether a token can start at a place, or the place is inside a word or a blob.

use matcher::Step;

/// A prefix this long does not occur by chance.
const UNMISTAKABLE: usize = 7;
const BLOB: usize = 24;

pub fn may_start(text: &[u8], at: usize, steps: &[Step]) -> bool {
    let before = &text[..at];
    let Some(&previous) = before.last() else { return true };
    let prefix_len = steps.iter().take(UNMISTAKABLE).take_while(|step| step.set.is_literal() && step.max == 1).count();
    let prefix = text.get(at..at + prefix_len).unwrap_or_default();
    if prefix_len >= UNMISTAKABLE || ends_in_escape(before) {
        return true;
    }
    if previous.is_ascii_alphanumeric() {
        return prefix_len > 3 && prefix.contains(&b'_') && !ends_in_blob(before);
    }
    // As in `cache-key-…`: the prefix is one more word of a longer name.
    let continues_name = prefix_len <= 4
        && prefix.last() == Some(&b'-')
        && matches!(before, [.., word, b'-'] if word.is_ascii_alphanumeric());
    !continues_name && !ends_in_blob(before)
}

/// Whether the last letters and digits only spell a separator (`\n`, `%3D`, `\u0022`), a colour or a short option.
fn ends_in_escape(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] | [.., b'\\', b'x', _, _] => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        [.., b' ', b'-', option] => option.is_ascii_alphabetic(),
        [code @ .., b'm' | b'K'] => {
            code.iter().rev().take(16).find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'[')
        }
        _ => false,
    }
}

/// Whether base64 runs up to here, perhaps from the line before. A path or a name changes case less often.
fn ends_in_blob(before: &[u8]) -> bool {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/_-".contains(byte);
    // A line of a diff, or of a list, starts with a sign.
    if !matches!(before, [.., earlier, last] if is_digit(earlier) && is_digit(last)) {
        return false;
    }
    // Programs and tables have long runs of zeros, which are all capitals in base64.
    if before.last_chunk::<{ 2 * BLOB }>().is_some_and(|run| {
        run.iter().all(is_digit)
            && run.iter().filter(|byte| byte.is_ascii_uppercase()).count() > BLOB
            && !run.contains(&b'_')
            && !run.contains(&b'-')
    }) {
        return true;
    }
    let reach = &before[before.len().saturating_sub(BLOB + 2)..];
    let tail: Vec<u8> = reach.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
    let count = |test: fn(&u8) -> bool| tail.iter().filter(|byte| test(byte)).count();
    tail.iter().all(is_digit)
        && count(u8::is_ascii_uppercase) >= 3
        && count(u8::is_ascii_lowercase) >= 3
        && count(u8::is_ascii_alphanumeric) >= BLOB - 3
        && tail.chunk_by(|left, right| left.is_ascii_lowercase() == right.is_ascii_lowercase()).count() >= 6
}
