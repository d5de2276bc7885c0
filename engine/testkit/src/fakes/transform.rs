//! The encodings and checksums that a pattern or a template's slot can ask for by name.

use base64::prelude::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

const BASE62: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BASE36: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";
const URL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const XML_ENTITIES: [(&str, &str); 5] =
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#x27;")];

/// Applies one step, `name` or `name:argument`.
pub fn apply(step: &str, value: &[u8]) -> Vec<u8> {
    let (name, argument) = step.split_once(':').unwrap_or((step, ""));
    let number = || argument.parse::<usize>().expect("the transform takes a number");
    let text = || str::from_utf8(value).expect("the transform takes text");
    match name {
        "base64" => BASE64_STANDARD.encode(value).into(),
        "base64url" => BASE64_URL_SAFE_NO_PAD.encode(value).into(),
        "basic" => BASE64_STANDARD.encode(format!("{argument}:{}", text())).into(),
        "hex" => hex::encode(value).into(),
        "urlencode" => percent_encode(value, URL_RESERVED).to_string().into(),
        "xml" => XML_ENTITIES.iter().fold(text().to_owned(), |text, (raw, entity)| text.replace(raw, entity)).into(),
        "json" => {
            let quoted = serde_json::Value::from(text()).to_string();
            quoted[1..quoted.len() - 1].into()
        }
        // What grep leaves after the part that it coloured.
        "highlight" => [&value[..number()], b"\x1b[m\x1b[K", &value[number()..]].concat(),
        "indent" => apply(&format!("lead:{}", " ".repeat(number())), value),
        "lead" => text().replace('\n', &format!("\n{argument}")).into(),
        "wrap64" => value.chunks(64).collect::<Vec<_>>().join(&b'\n'),
        "wrap70" => value.chunks(70).collect::<Vec<_>>().join(&b'\n'),
        "crc62" => with_checksum(value, BASE62, 6),
        "crc36" => with_checksum(value, BASE36, 7),
        "ssh" => [&(value.len() as u32).to_be_bytes(), value].concat(),
        "der" => match (value.len() as u16).to_be_bytes() {
            [0, low @ ..128] => [&[low], value].concat(),
            [0, low] => [&[0x81, low], value].concat(),
            [high, low] => [&[0x82, high, low], value].concat(),
        },
        _ => panic!("there is no transform {name}"),
    }
}

fn with_checksum(value: &[u8], alphabet: &[u8], width: u32) -> Vec<u8> {
    let (sum, base) = (u64::from(crc32fast::hash(value)), alphabet.len() as u64);
    let digits = (0..width).rev().map(|place| alphabet[(sum / base.pow(place) % base) as usize]);
    value.iter().copied().chain(digits).collect()
}
