//! Finds the stretches of a text that spell other text: in base64, in hex, or with percent and backslash escapes.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::View;

/// Letters and digits are looked for in aligned blocks of this size; two in a row are worth a closer look.
const BLOCK: usize = 8;
/// How many bytes are classified at once.
const GROUP: usize = 128;
/// A line of an encoded block that is at least this long may go on in the next line.
const WRAPPED_LINE: usize = 60;
/// Fewer decoded bytes of text in a row are chance.
const SHORTEST_TEXT: usize = 12;
/// A word with escapes that is shorter holds no credential.
const SHORTEST_ESCAPED: usize = 12;

// What a character can be. The first, second or third of four base64 digits holds the top bit of a byte, as does the
// high one of two hex digits, and in ASCII that bit is clear.
const BASE64: u8 = 1;
const FIRST: u8 = 2;
const SECOND: u8 = 4;
const THIRD: u8 = 8;
const HEX: u8 = 16;
const HEX_HIGH: u8 = 32;

static TRAITS: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_";
    let (mut traits, mut value) = ([0; 256], 0);
    while value < alphabet.len() {
        let digit = alphabet[value];
        traits[digit as usize] = BASE64
            | if value & 32 == 0 { FIRST } else { 0 }
            | if value & 8 == 0 { SECOND } else { 0 }
            | if value & 2 == 0 { THIRD } else { 0 }
            | if digit.is_ascii_hexdigit() { HEX } else { 0 }
            | if matches!(digit, b'0' | b'2'..=b'7') { HEX_HIGH } else { 0 };
        value += 1;
    }
    traits
};

/// Text that was spelled in an encoding.
pub struct Decoded {
    text: String,
    /// Where the encoded stretch starts.
    start: usize,
    /// The stretch without its line breaks or escapes, if it had any.
    view: Option<View>,
    /// The characters of the stretch or its view that were decoded.
    digits: Range<usize>,
    /// How many bits each of those carries.
    bits: usize,
}

impl Decoded {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The characters that spell a stretch of the decoded text.
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        // A line end and padding after an encoded value are part of what was encoded.
        let to_the_end = self.bits < 8 && self.text[span.end..].trim_end().is_empty();
        let end = if to_the_end { self.digits.end } else { self.digits.start + (span.end * 8).div_ceil(self.bits) };
        let digits = self.digits.start + span.start * 8 / self.bits..end;
        let span = self.view.as_ref().map_or(digits.clone(), |view| view.original(digits));
        self.start + span.start..self.start + span.end
    }
}

/// Calls `each` with every encoded stretch of `text`, decoded.
pub fn decode_all(text: &str, mut each: impl FnMut(&Decoded)) {
    let mut decoded_to = 0;
    for_each_long_word(text.as_bytes(), |probe| {
        if probe >= decoded_to
            && let Some((bits, phase)) = text.as_bytes()[probe..].first_chunk().and_then(encoding)
        {
            let decoded = decode_digits(text, probe + phase, bits);
            decoded_to = decoded.original(0..decoded.text.len()).end;
            each(&decoded);
        }
    });
    let mut done = 0;
    for at in memchr::memchr2_iter(b'%', b'\\', text.as_bytes()) {
        if at >= done && escape(&text.as_bytes()[at..]).is_some_and(|(_, letter)| letter.is_ascii()) {
            let in_word = |byte: &&u8| byte.is_ascii_graphic();
            let start = at - text.as_bytes()[done..at].iter().rev().take_while(in_word).count();
            done = at + text.as_bytes()[at..].iter().take_while(in_word).count();
            if done - start >= SHORTEST_ESCAPED
                && let Some(decoded) = unescape(text, start..done)
            {
                each(&decoded);
            }
        }
    }
}

/// Whether a line could be a full line of a block of base64 or hex, and so go on in the next.
pub fn may_be_wrapped(line: &[u8]) -> bool {
    let (lead, digits) = trailing_digits(line);
    // A digest after a word is common, and starts no block. Neither does a path.
    let capitals = digits.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    digits.len() >= WRAPPED_LINE
        && !digits.ends_with(b"=")
        && (capitals * 8 >= digits.len() || lead.trim_ascii().is_empty() && digits.iter().all(u8::is_ascii_hexdigit))
}

/// Whether a line could be the short last one of such a block, perhaps behind a line number.
pub fn may_end_block(line: &[u8]) -> bool {
    let (lead, digits) = trailing_digits(line);
    !lead.iter().any(u8::is_ascii_alphabetic) && digits.len() >= 4 && digits.len() % 4 == 0
}

fn trailing_digits(line: &[u8]) -> (&[u8], &[u8]) {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    line.split_at(line.iter().rposition(|byte| !is_digit(byte)).map_or(0, |last| last + 1))
}

/// Calls `each` wherever two blocks in a row hold only letters and digits.
fn for_each_long_word(text: &[u8], mut each: impl FnMut(usize)) {
    let (groups, rest) = text.as_chunks::<GROUP>();
    let mut last = [0; GROUP];
    last[..rest.len()].copy_from_slice(rest);
    let mut solid = 0;
    for (index, group) in groups.iter().chain([&last]).enumerate() {
        // Bit 0 is the last block of the group before.
        solid = solid >> (GROUP / BLOCK) | solid_blocks(group) << 1;
        let mut pairs = solid & solid >> 1;
        while pairs != 0 {
            each(index * GROUP + pairs.trailing_zeros() as usize * BLOCK - BLOCK);
            pairs &= pairs - 1;
        }
    }
}

/// A bit for each block of letters and digits. Without a branch, it compiles to vector instructions.
fn solid_blocks(group: &[u8; GROUP]) -> u32 {
    let mut others = [0; GROUP];
    for (other, byte) in others.iter_mut().zip(group) {
        *other = u8::from(((byte | 0x20).wrapping_sub(b'a') >= 26) & (byte.wrapping_sub(b'0') >= 10));
    }
    // Left to itself, the compiler merges the two loops into one that takes a byte at a time.
    let (blocks, _) = std::hint::black_box(&others).as_chunks::<BLOCK>();
    blocks.iter().rev().fold(0, |solid, block| solid << 1 | u32::from(*block == [0; BLOCK]))
}

/// The bits for each character, and where a group starts, if the sample decodes to text.
fn encoding(sample: &[u8; 2 * BLOCK]) -> Option<(usize, usize)> {
    let spells_text = |bits, phase: usize| {
        let mut bytes = [0; 9];
        let digits = &sample[phase..phase + 12];
        let len = match bits {
            4 => hex::decode_to_slice(digits, &mut bytes[..6]).map(|()| 6).ok(),
            _ => STANDARD_NO_PAD.decode_slice(digits, &mut bytes).ok(),
        };
        len.is_some_and(|len| bytes[..len].iter().all(|&byte| is_text(byte)))
    };
    let traits = u128::from_le_bytes(sample.map(|byte| TRAITS[usize::from(byte)]));
    let may_spell_ascii = |bits, phase: usize| {
        let group = if bits == 4 { [HEX_HIGH, HEX, HEX_HIGH, HEX] } else { [FIRST, SECOND, THIRD, 0] };
        let wanted = (u128::from(u32::from_le_bytes(group)) * 0x1_0000_0001_0000_0001) << (8 * phase);
        traits & wanted == wanted
    };
    let readings = [(4, 0), (4, 1), (6, 0), (6, 1), (6, 2), (6, 3)];
    readings.into_iter().find(|&(bits, phase)| may_spell_ascii(bits, phase) && spells_text(bits, phase))
}

fn is_text(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte) | (byte == b'\n') | (byte == b'\r') | (byte == b'\t')
}

/// Decodes the base64 or hex around `group`, the start of a group of digits.
fn decode_digits(text: &str, group: usize, bits: usize) -> Decoded {
    let bytes = text.as_bytes();
    let alphabet = if bits == 4 { HEX } else { BASE64 };
    let is_digit = |byte: &&u8| TRAITS[usize::from(**byte)] & alphabet != 0;
    let group_len = if bits == 4 { 2 } else { 4 };
    let start = group - bytes[..group].iter().rev().take_while(is_digit).count() / group_len * group_len;
    let (mut line, mut breaks) = (start, Vec::new());
    let mut end = loop {
        let end = line + bytes[line..].iter().take_while(is_digit).count();
        match line_break(&bytes[end..]) {
            Some(len)
                if end - line >= WRAPPED_LINE
                    && (end - line) % group_len == 0
                    && continues(&bytes[end + len..], is_digit) =>
            {
                breaks.push((end - start..end - start + len, None));
                line = end + len;
            }
            _ => break end,
        }
    };
    end += bytes[end..].iter().take(if bits == 6 { 2 } else { 0 }).take_while(|&&byte| byte == b'=').count();
    let view = View::new(&text[start..end], breaks.into_iter());
    let digits = view.as_ref().map_or(&text[start..end], View::text);
    let text = only_text(to_bytes(digits, bits));
    Decoded { text, start, digits: 0..digits.len(), view, bits }
}

/// One character for each byte, which keeps positions simple. Line ends stand for all but the longer runs of text.
fn only_text(mut bytes: Vec<u8>) -> String {
    let mut run = 0;
    for at in 0..bytes.len() {
        // Without a branch on each byte, since among random bytes there is no guessing it.
        run = (run + 1) * usize::from(is_text(bytes[at]));
        bytes[at] = (bytes[at] & 0x7F) | u8::from(run < SHORTEST_TEXT) << 7;
        if run == SHORTEST_TEXT {
            bytes[at + 1 - run..at].iter_mut().for_each(|byte| *byte &= 0x7F);
        }
    }
    bytes.iter_mut().for_each(|byte| *byte = if byte.is_ascii() { *byte } else { b'\n' });
    String::from_utf8(bytes).unwrap_or_default()
}

/// The length of a line end, real or escaped, with the next line's indentation.
fn line_break(rest: &[u8]) -> Option<usize> {
    let len = [&b"\n"[..], b"\r\n", b"\\n", b"\\r\\n"].iter().find(|end| rest.starts_with(end))?.len();
    Some(len + rest[len..].iter().take_while(|&&byte| byte == b' ').count())
}

/// Whether a line holds digits and nothing else, unlike the next `name: value`.
fn continues(line: &[u8], is_digit: impl Fn(&&u8) -> bool) -> bool {
    let len = line.iter().take_while(is_digit).count();
    let after = line[len..].iter().take(3).find(|&&byte| byte != b'=');
    len > 0 && after.is_none_or(|byte| b"\r\n\\\"'".contains(byte))
}

fn to_bytes(digits: &str, bits: usize) -> Vec<u8> {
    if bits == 4 {
        return hex::decode(&digits[..digits.len() & !1]).unwrap_or_default();
    }
    // Zeros fill the last group, so that a stretch that was cut anywhere still decodes.
    let to_standard = |digit| match digit {
        b'-' => b'+',
        b'_' => b'/',
        _ => digit,
    };
    let mut standard: Vec<u8> = digits.trim_end_matches('=').bytes().map(to_standard).collect();
    let len = standard.len() * 6 / 8;
    standard.extend(std::iter::repeat_n(b'A', standard.len().wrapping_neg() % 4));
    let mut bytes = STANDARD_NO_PAD.decode(standard).unwrap_or_default();
    bytes.truncate(len);
    bytes
}

fn unescape(text: &str, stretch: Range<usize>) -> Option<Decoded> {
    let (start, stretch) = (stretch.start, &text[stretch]);
    let escapes = memchr::memchr2_iter(b'%', b'\\', stretch.as_bytes())
        .filter_map(|at| escape(&stretch.as_bytes()[at..]).map(|(len, letter)| (at..at + len, Some(letter))))
        .filter(|(_, letter)| letter.is_some_and(|letter| letter.is_ascii()));
    let view = View::new(stretch, escapes)?;
    Some(Decoded { text: view.text().into(), start, digits: 0..view.text().len(), view: Some(view), bits: 8 })
}

/// The length and the meaning of the escape at the start of `rest`, of those that can hide part of a token.
fn escape(rest: &[u8]) -> Option<(usize, char)> {
    let (len, high, low) = match *rest {
        [b'\\', b'/', ..] => return Some((2, '/')),
        [b'%', high, low, ..] => (3, high, low),
        [b'\\', b'u', b'0', b'0', high, low, ..] => (6, high, low),
        _ => return None,
    };
    Some((len, char::from_u32(char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?)?))
}
