//! What a value looks like, whatever stands around it.

use super::words::{self, Class};
use super::{code, placeholder, randomness, reference};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Stands in for a value: `your_key_here`, `****`, `changeme`, a marker.
    Placeholder,
    /// Says where a value is or how to compute it: a variable, path, URL, address, pattern or expression.
    Reference,
    /// Says itself that it is a digest or a public key: `sha256:…`, `$2b$…`, `AAAAB3…`.
    Digest,
    /// Holds spaces.
    Text,
    Number,
    /// `sunshine`
    Word,
    /// `accessToken`, `db-credentials-v2`
    Identifier,
    /// `amber-kayak-otter-tulip7`
    Phrase,
    /// `harbor2024`
    Chosen,
    /// `Harbor@2024`
    Decorated,
    /// Hex, a UUID or another form that ids take as often as secrets do.
    Serial,
    /// Random letters and digits, or base64.
    Random,
    /// Random, with symbols.
    Scrambled,
}

/// The margin, in bits, from which a value counts as random.
const RANDOM_MARGIN: i32 = 4;
/// Enough of a value to judge it by.
const SAMPLE: usize = 512;

impl Shape {
    pub fn of(value: &str) -> Self {
        let value = value.strip_prefix("base64:").unwrap_or(value);
        let value = &value[..value.floor_char_boundary(SAMPLE)];
        if code::is_fragment(value) {
            return Self::Reference;
        }
        if is_noise(value) && !is_number(value) {
            return Self::Scrambled;
        }
        if placeholder::is_blank(value) {
            return Self::Placeholder;
        }
        if value.contains(|character: char| character.is_whitespace() || words::is_unspaced(character)) {
            return if is_spaced_phrase(value) { Self::Phrase } else { Self::Text };
        }
        if is_digest(value) {
            return Self::Digest;
        }
        if reference::is_reference(value) {
            return Self::Reference;
        }
        let shape = Self::of_literal(value);
        if placeholder::is_placeholder(value, shape) { Self::Placeholder } else { shape }
    }

    fn of_literal(value: &str) -> Self {
        if is_number(value) {
            return Self::Number;
        }
        if is_serial(value) {
            return Self::Serial;
        }
        if is_phrase(value) {
            return Self::Phrase;
        }
        let has_symbol =
            value.trim_end_matches('=').bytes().any(is_symbol) || (value.len() < 20 && value.contains('+'));
        if is_word_and_number(value) {
            return if has_symbol { Self::Decorated } else { Self::Chosen };
        }
        if value.len() < 16 && value.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return Self::Word;
        }
        if is_compound_name(value) {
            return Self::Identifier;
        }
        if is_random(value) || (value.len() >= 12 && placeholder::decode_base64(value).is_some()) {
            return if has_symbol { Self::Scrambled } else { Self::Random };
        }
        let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
        let separators = value.bytes().filter(|byte| b"-_./".contains(byte)).count();
        match (has_symbol, has_digit) {
            (true, _) if has_digit || value.contains(['!', '@', '#', '$', '%', '&', '*', '^']) => Self::Decorated,
            (false, true) if separators == 0 || randomness::margin(value) > -RANDOM_MARGIN => Self::Chosen,
            (false, false) if separators == 0 && words::split(value).count() == 1 => Self::Word,
            _ => Self::Identifier,
        }
    }

    /// Whether nothing but a credential or an id looks like this.
    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Serial | Self::Random | Self::Scrambled)
    }

    /// Whether this is how the passwords that people make up look, short of a plain word.
    pub fn is_made_up(self) -> bool {
        matches!(self, Self::Phrase | Self::Chosen | Self::Decorated)
    }
}

/// Punctuation that neither joins words nor belongs to base64.
fn is_symbol(byte: u8) -> bool {
    byte.is_ascii_punctuation() && !b"-_./+".contains(&byte)
}

/// A draw from the whole keyboard. Its symbols can spell anything, so its letters decide: they change kind at every
/// other step, which those of code, patterns and placeholders do not.
pub fn is_noise(value: &str) -> bool {
    let bytes = value.as_bytes();
    if !(10..=128).contains(&bytes.len())
        || bytes.iter().filter(|&&byte| is_symbol(byte) && !b":=".contains(&byte)).count() < 2
    {
        return false;
    }
    let kind = |byte: u8| u8::from(byte.is_ascii_uppercase()) + 2 * u8::from(byte.is_ascii_digit());
    let neighbours = bytes.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    let (pairs, changes) = neighbours
        .fold((0, 0), |(pairs, changes), pair| (pairs + 1, changes + usize::from(kind(pair[0]) != kind(pair[1]))));
    let is_word = |word: &&str| {
        word.len() >= 3 && (Class::of(word).is(Class::TRADE) || (word.len() > 3 && randomness::margin(word) < -2))
    };
    changes >= 2
        && bytes.split(|byte| !byte.is_ascii_alphanumeric()).all(|run| run.len() < 20)
        && !value.starts_with("ENC[")
        && !is_digest(value)
        && changes * 5 >= pairs * 2
        && bytes.iter().all(u8::is_ascii_graphic)
        && [u8::is_ascii_uppercase, u8::is_ascii_lowercase].iter().all(|kind| bytes.iter().any(kind))
        && !["://", "****", "...", "\",\"", "\":\"", "a-z", "A-Z", "(?:"].iter().any(|sign| value.contains(sign))
        && words::split(value).filter(is_word).map(str::len).sum::<usize>() * 4 < bytes.len()
        && randomness::margin(value) >= 0
}

pub fn is_random(value: &str) -> bool {
    if value.len() < 6 {
        return false;
    }
    // Words around a random part, as in `acme_live_…`, must not outweigh it.
    let has_random_part = || {
        value.split(['-', '_', '.', ':']).any(|part| {
            (16..value.len()).contains(&part.len())
                && (is_hex(part) || randomness::margin(part) >= 3 * RANDOM_MARGIN)
                && part.len() * 2 > value.len()
        })
    };
    // Names with acronyms in them come closest to random letters.
    let needed = if value.bytes().all(|byte| byte.is_ascii_alphabetic()) { 2 * RANDOM_MARGIN } else { RANDOM_MARGIN };
    randomness::margin(value) >= needed || has_random_part()
}

/// A number, version, date, address or amount with its unit.
fn is_number(value: &str) -> bool {
    let literal = value.trim_matches(['(', ')', '-']).trim_end_matches(['U', 'L', 'u', 'l']);
    let hex = literal.strip_prefix("0x").and_then(|number| number.split('_').next());
    if hex.is_some_and(|hex| hex.len() <= 8 && hex.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return true;
    }
    let digits = value.trim_start_matches(['-', '+', '^', '~', 'v', '>', '<', '=']);
    let digits = digits.trim_end_matches(|character: char| character.is_ascii_alphabetic() || character == '%');
    let is_long = digits.len() >= 24 && digits.contains('-');
    let mut parts =
        digits.trim_start_matches(|character: char| character.is_ascii_digit() || character == ':').split('.');
    let is_version = digits.starts_with(|first: char| first.is_ascii_digit())
        && digits.len() < 32
        && parts.next() == Some("")
        && parts.next().is_some_and(|minor| minor.starts_with(|first: char| first.is_ascii_digit()));
    is_version
        || !is_long
            && value.len() - digits.len() <= 3
            && digits.starts_with(|character: char| character.is_ascii_digit())
            && digits.bytes().all(|byte| byte.is_ascii_digit() || b".,:-_/T+".contains(&byte))
}

fn is_hex(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_hexdigit()) && value.bytes().any(|byte| byte.is_ascii_digit())
}

fn is_serial(value: &str) -> bool {
    let bare = value.strip_prefix("0x").unwrap_or(value);
    let all = |kind: fn(u8) -> bool| value.bytes().all(|byte| byte.is_ascii_digit() || kind(byte));
    let is_grouped_hex = || bare.bytes().all(|byte| byte.is_ascii_hexdigit() || b"-:".contains(&byte));
    let is_ulid = || value.len() == 26 && value.starts_with("01") && all(|byte| byte.is_ascii_uppercase());
    let is_cuid = || value.len() == 25 && value.starts_with('c') && all(|byte| byte.is_ascii_lowercase());
    let is_content_id = || value.len() == 46 && value.starts_with("Qm");
    let is_object_id = || {
        value.split_once(['_', '-']).is_some_and(|(head, rest)| {
            Class::of(head).is(Class::IDENTIFIER_PREFIX | Class::IDENTIFIER)
                && rest.len() >= 8
                && !rest.contains(['!', '@', '#', '%', '^', '&', '*', '?', '='])
        })
    };
    let is_stamped =
        || value.rsplit_once('-').is_some_and(|(name, stamp)| stamp.len() >= 32 && is_hex(stamp) && name.len() > 3);
    // Kubernetes ends a pod's name with two groups that have no vowels.
    let is_pod = || {
        let mut groups = value.rsplit('-').map(|group| {
            group
                .bytes()
                .all(|byte| byte.is_ascii_digit() || (byte.is_ascii_lowercase() && !b"aeiou".contains(&byte)))
                .then_some(group.len())
        });
        groups.next() == Some(Some(5)) && matches!(groups.next(), Some(Some(8..=10)))
    };
    is_pod()
        || is_stamped()
        || (bare.len() >= 7 && is_hex(bare) && !is_word_and_number(bare))
        || (bare.len() >= 19 && is_grouped_hex())
        || ((is_ulid() || is_cuid() || is_content_id() || is_object_id()) && is_random(value))
}

/// One or two pronounceable words, then a number, with a symbol or two anywhere: `Harbor@2024`.
pub fn is_word_and_number(value: &str) -> bool {
    let core = value.trim_matches(|character: char| character.is_ascii_punctuation());
    let stem = core.trim_end_matches(|character: char| character.is_ascii_digit());
    let letters = stem.strip_suffix(|character: char| character.is_ascii_punctuation()).unwrap_or(stem);
    stem.len() < core.len()
        && core.len() - stem.len() <= 8
        && letters.len() >= 4
        && letters.chars().all(char::is_alphabetic)
        && words::split(letters).all(|word| word.len() >= 3 && randomness::margin(word) < 2 * RANDOM_MARGIN)
        && !letters.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether words, and not chance, are what the value's digits and symbols stand between.
fn is_compound_name(value: &str) -> bool {
    let is_lower_case = |part: &str| part.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    (value.contains(['=', ':', '+']) && value.split(['=', ':', '+']).all(is_lower_case))
        || is_snake_case(value.trim_end_matches([',', ';']))
        || is_mostly_technical(value)
        || is_type_name(value.trim_end_matches('*'))
}

/// Short parts of unequal length in one case, each with one number at most: `bn_mul4x_mont`, `tls-cert-2024`.
fn is_snake_case(value: &str) -> bool {
    let parts = || value.split(['_', '-', '.', '+']);
    let is_part = |part: &str| {
        let changes = part.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        let most_changes = if part.len() <= 6 && value.contains('_') { 3 } else { 2 };
        part.len() <= 12 && part.bytes().all(|byte| byte.is_ascii_alphanumeric()) && changes.count() <= most_changes
    };
    let is_one_case = !value.contains(char::is_uppercase) || !value.contains(char::is_lowercase);
    let is_titled = || {
        words::split(value).any(|word| word.len() >= 4)
            && !value.contains(['+', '_'])
            && parts().count() >= 3
            && parts().all(|part| {
                words::split(part).count() <= 2
                    && !part.trim_start_matches(|first: char| !first.is_lowercase()).contains(char::is_uppercase)
            })
    };
    (is_one_case || is_titled()) && parts().all(is_part) && parts().map(str::len).min() != parts().map(str::len).max()
}

/// Words in camel case with a version inside: `DjangoOAuth1App`. A person puts a password's number at its end.
fn is_type_name(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_word = |word: &str| {
        word.len() >= 2 && word.ends_with(char::is_lowercase) && (word.len() == 2 || randomness::margin(word) < 0)
    };
    digits == 1
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && value.split_once(char::is_numeric).is_some_and(|(head, rest)| {
            let judged = if head.len() == 1 && rest.len() >= 8 { rest } else { value };
            rest.len() >= 3
                && rest.starts_with(char::is_uppercase)
                && words::split(rest).all(is_word)
                && randomness::margin(judged) < 0
        })
}

/// Three or more unrelated words, as a passphrase generator joins them. Names of things use the words of the trade.
fn is_phrase(value: &str) -> bool {
    let Some(separator) = value.chars().find(|character| "-.+".contains(*character)) else { return false };
    let parts = || value.split(separator).map(|part| part.trim_matches(|character: char| !character.is_alphabetic()));
    let words = || parts().filter(|part| !part.is_empty());
    let count = words().count();
    count >= 3
        && words().all(|word| word.len() >= 3 && word.chars().skip(1).all(char::is_lowercase) && !is_random(word))
        && words().filter(|word| Class::of(word).is(Class::TRADE | Class::SERVICE)).count() * 3 < count
}

/// Four or more unlisted words in lower case: a passphrase, a wallet's seed, or a Google app password.
fn is_spaced_phrase(value: &str) -> bool {
    let is_word = |word: &str| word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let count = value.split(' ').count();
    let listed = || value.split(' ').filter(|word| Class::of(word) != Class::NONE).count();
    count >= 4 && value.split(' ').all(is_word) && listed() * 5 < count
}

/// `required|string|min:12`
fn is_mostly_technical(value: &str) -> bool {
    let technical = words::split(value).filter(|word| word.len() >= 3 && Class::of(word).is(Class::TRADE));
    let (count, letters) = technical.fold((0, 0), |(count, letters), word| (count + 1, letters + word.len()));
    count >= 3 && letters * 2 > value.len()
}

/// Whether a value looks so much like a password that a hint is enough: generated, or a word with a number and a symbol.
pub fn is_telling(value: &str) -> bool {
    let is_varied = [char::is_uppercase, char::is_lowercase, char::is_numeric].iter().all(|kind| value.contains(kind));
    is_varied
        && match Shape::of(value) {
            Shape::Scrambled => value.len() >= 9,
            Shape::Random => value.len() >= 12,
            Shape::Decorated | Shape::Chosen => {
                !value.bytes().all(|byte| byte.is_ascii_alphanumeric())
                    && is_word_and_number(value)
                    && !is_technical(value)
            }
            _ => false,
        }
}

/// Whether a value holds a word of the trade, as `Uint8Array` and `newPassword2` do.
pub fn is_technical(value: &str) -> bool {
    Class::of(value).is(Class::TRADE)
        || words::split(value).any(|word| word.len() >= 3 && Class::of(word).is(Class::TRADE))
}

pub fn is_digest(value: &str) -> bool {
    let is_crypt = value.starts_with('$')
        && value[1..]
            .split_once('$')
            .is_some_and(|(id, rest)| id.len() <= 13 && rest.len() >= 24 && rest.contains('$'));
    let names_algorithm = value
        .split_once([':', '-', '$', '='])
        .is_some_and(|(head, rest)| rest.len() >= 16 && Class::of(head).is(Class::DIGEST));
    let is_public = value.len() >= 20
        && [4, 6].iter().any(|&end| value.get(..end).is_some_and(|head| Class::of(head).is(Class::PUBLIC_HEAD)));
    let is_wallet = value.len() == 42 && value.strip_prefix("0x").is_some_and(is_hex);
    let is_phpass = value.len() == 34 && (value.starts_with("$P$") || value.starts_with("$H$"));
    // A row of a Python package's list of files.
    let is_record = value.contains(",sha256=");
    is_phpass || is_record || is_crypt || names_algorithm || is_public || is_wallet
}
