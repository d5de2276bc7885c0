//! Tokens inside base64, hex and escapes, and at the edges of other text.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use fastrand::Rng;
use testkit::{expand, fake};

use crate::{masked, scan};

#[track_caller]
fn assert_holds(text: &str, token: &str) {
    assert!(scan(text).iter().any(|found| found.value(text).expose() == token), "{text}");
}

#[test]
fn a_token_is_found_at_any_offset_of_any_encoding() {
    for kind in ["github", "aws_key_id", "slack_bot", "sendgrid"] {
        let token = expand(&format!("{{{{{kind}}}}}"), 1).text;
        for (inside, outside) in (0..4).flat_map(|inside| (0..8).map(move |outside| (inside, outside))) {
            let plain = format!("{}{token}", " ".repeat(inside));
            let once = STANDARD.encode(&plain);
            for encoded in [
                STANDARD.encode(&once),
                once,
                URL_SAFE_NO_PAD.encode(&plain),
                hex::encode(&plain),
                hex::encode_upper(&plain),
            ] {
                assert_holds(&format!("{}{encoded}\n", " ".repeat(outside)), &token);
            }
        }
    }
}

#[test]
fn a_token_is_found_across_the_lines_of_wrapped_base64() {
    let token = fake("github");
    for lead in 0..60 {
        let encoded =
            STANDARD.encode(format!("{}\nuse {token}\nand more\n", "a line. ".repeat(16).split_at(60 + lead).0));
        let lines: Vec<_> = encoded.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()).collect();
        assert_holds(&lines.join("\n    "), &token);
    }
}

#[test]
fn a_token_is_found_behind_escapes_and_colour() {
    for template in
        ["next={{slack_webhook|urlencode}}&a=1", "{{github|highlight:9}}", "log\\n{{github}}\\n", "a%20{{github}}"]
    {
        let filled = expand(template, 1).text;
        let kind = if template.contains("slack") { "{{slack_webhook}}" } else { "{{github}}" };
        assert_holds(&filled, &expand(kind, 1).text);
    }
}

#[test]
fn random_base64_holds_no_token() {
    let mut rng = Rng::with_seed(1);
    let bytes: Vec<u8> = (0..1 << 20).map(|_| rng.u8(..)).collect();
    for encoded in [STANDARD.encode(&bytes), URL_SAFE_NO_PAD.encode(&bytes), hex::encode(&bytes)] {
        let wrapped = encoded.as_bytes().chunks(64).collect::<Vec<_>>().join(&b'\n');
        let found = [scan(&encoded), scan(str::from_utf8(&wrapped).unwrap())].concat();
        assert!(found.is_empty(), "{found:?}");
    }
}

#[test]
fn a_placeholder_with_a_real_prefix_is_left_alone() {
    for (prefix, rest) in [
        ("ghp_", "x".repeat(36)),
        ("ghp_", ('a'..='z').chain('0'..='9').collect()),
        ("AKIA", "IOSFODNN7EXAMPLE".into()),
        ("sk-proj-", "replace-this-with-your-own-key".into()),
        ("glpat-", "YOUR_ACCESS_TOKEN_GOES_HERE".into()),
        ("xoxb-", format!("{0}-{0}-{0}", "0".repeat(12))),
    ] {
        let text = format!("use {prefix}{rest} here");
        assert_eq!(masked(&text), text);
    }
}

#[test]
fn no_mix_of_fragments_makes_a_scan_panic_or_overlap() {
    let mut rng = Rng::with_seed(2);
    let whole = ["pem_ec", "jwt", "github", "slack_webhook", "base64", "hex64"].map(fake).join("\n");
    let odd =
        ["é", "語", "\x1b[1m", "%2F", "\\/", "\\n", "\n", "=", "\"", "aws key ", "Private-Lines:", "-----", "%C3"];
    for _ in 0..3000 {
        let mut text = String::new();
        for _ in 0..rng.usize(1..8) {
            let start = rng.usize(..whole.len());
            text += &whole[start..rng.usize(start..=whole.len())];
            text += odd[rng.usize(..odd.len())];
        }
        let found = scan(&text);
        assert!(
            found.iter().all(|found| text.get(found.span.clone()).is_some_and(|value| !value.is_empty())),
            "{text:?}"
        );
        assert!(found.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start), "{text:?}");
    }
}
