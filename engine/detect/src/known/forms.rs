//! The spellings in which a program may print a value.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

/// A line of a private key that is shorter than this says too little to be matched alone.
const MIN_LINE: usize = 16;

/// Punctuation that each common URL encoder leaves as it is.
const URL_SAFE: &[&str] = &["-_.~", "-_.~/", "-_.~!*'()", "-_.*", "-_.", "-_.~!*'();/?:@&=+$,#"];

/// Replacements that escape text for JSON, markup, SQL or a shell.
const ESCAPES: &[&[(char, &str)]] = &[
    JSON,
    &[('\\', r"\\"), ('"', r#"\""#), ('\n', r"\n"), ('/', r"\/")],
    &[('\\', r"\\"), ('"', r#"\""#), ('\n', r"\n"), ('&', r"\u0026"), ('<', r"\u003c"), ('>', r"\u003e")],
    &[('\\', r"\\"), ('\'', r"\'"), ('\n', r"\n")],
    &[('\\', r"\\"), ('"', r#"\""#), ('$', r"\$"), ('`', r"\`")],
    &[('\'', r"'\''")],
    &[('\'', r#"'"'"'"#)],
    &[('\'', "''")],
    &[('"', r#""""#)],
    &[('$', "$$")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#x27;")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#039;")],
    &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&#34;"), ('\'', "&#39;")],
];
const JSON: &[(char, &str)] = &[('\\', r"\\"), ('"', r#"\""#), ('\n', r"\n"), ('\r', r"\r"), ('\t', r"\t")];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Spelling {
    pub text: String,
    pub is_base64: bool,
}

pub fn spellings(value: &str) -> Vec<Spelling> {
    let mut plain = vec![value.to_owned(), hex::encode(value), hex::encode_upper(value)];
    if !value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        plain.extend(ESCAPES.iter().map(|table| escape(value, table)));
        plain.extend([escape(&escape(value, JSON), JSON), ascii_json(value), shell_word(value)]);
        plain.extend(URL_SAFE.iter().flat_map(|safe| percent_encodings(value, safe)));
    }
    if value.contains('\n') {
        let is_body = |line: &&str| line.len() >= MIN_LINE && !line.contains(' ');
        plain.extend(value.lines().map(str::trim).filter(is_body).map(str::to_owned));
    }
    let mut all: Vec<_> = plain.into_iter().map(|text| Spelling { text, is_base64: false }).collect();
    all.extend(base64_cores(value).map(|text| Spelling { text, is_base64: true }));
    all.sort_unstable();
    all.dedup();
    all
}

/// At each alignment, the characters that depend on the value alone.
fn base64_cores(value: &str) -> impl Iterator<Item = String> {
    (0..3_usize).flat_map(move |offset| {
        let bytes = [&[0; 2][..offset], value.as_bytes()].concat();
        let core = (offset * 8).div_ceil(6)..bytes.len() * 8 / 6;
        [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|alphabet| alphabet.encode(&bytes)[core.clone()].to_owned())
    })
}

fn escape(value: &str, table: &[(char, &str)]) -> String {
    respell(value, |character| table.iter().find(|(from, _)| *from == character).map(|(_, to)| (*to).to_owned()))
}

fn ascii_json(value: &str) -> String {
    respell(&escape(value, JSON), |character| {
        let units = |character: char| character.encode_utf16(&mut [0; 2]).to_vec();
        (!character.is_ascii()).then(|| units(character).iter().map(|unit| format!("\\u{unit:04x}")).collect())
    })
}

/// As `printf %q` writes it.
fn shell_word(value: &str) -> String {
    respell(value, |character| " !\"$&'()*,;<>?[\\]^`{|}".contains(character).then(|| format!("\\{character}")))
}

fn percent_encodings(value: &str, safe: &str) -> [String; 3] {
    let encode = |digits: fn(u8) -> String| {
        respell(value, |character| {
            let is_safe = character.is_ascii_alphanumeric() || safe.contains(character);
            (!is_safe).then(|| character.to_string().bytes().map(digits).collect())
        })
    };
    let upper = encode(|byte| format!("%{byte:02X}"));
    [upper.replace("%20", "+"), upper, encode(|byte| format!("%{byte:02x}"))]
}

fn respell(value: &str, replace: impl Fn(char) -> Option<String>) -> String {
    let mut result = String::with_capacity(value.len());
    for character in value.chars() {
        match replace(character) {
            Some(replacement) => result += &replacement,
            None => result.push(character),
        }
    }
    result
}
