//! A stream is masked as its whole text would be, however it arrives.

use detect::Stream;
use detect::marker::Named;
use fastrand::Rng;
use testkit::{expand, fake};

use crate::{masked, scan};

fn release(stream: &mut Stream) -> String {
    let Some(piece) = stream.release(scan) else { return String::new() };
    let start = piece.fresh.start;
    let changes =
        piece.found.iter().map(|found| (found.span.start - start..found.span.end - start, format!("<{}>", found.rule)));
    detect::marker::splice(&piece.text[piece.fresh], changes)
}

fn streamed(mut stream: Stream, text: &str, mut chunk_len: impl FnMut() -> usize) -> String {
    let (mut rest, mut output) = (text.as_bytes(), String::new());
    while !rest.is_empty() {
        stream.push(rest.split_off(..chunk_len().min(rest.len())).unwrap());
        output += &release(&mut stream);
    }
    stream.end();
    output + &release(&mut stream)
}

#[test]
fn the_size_of_the_chunks_makes_no_difference() {
    let mut rng = Rng::with_seed(1);
    let headless = fake("pem_rsa").lines().skip(3).collect::<Vec<_>>().join("\n");
    let wrapped = expand("{{openai|base64}}", 1).text.as_bytes().chunks(76).collect::<Vec<_>>().join(&b'\n');
    let parts = [
        "plain é 語 text",
        "use {{github}} now\r",
        "{{pem_rsa}}",
        "  key: |\n    {{pem_openssh|indent:4}}",
        "{\"k\": \"{{pem_pkcs8|json}}\"}",
        "{{~certificate}}",
        "\x1b[1m{{stripe|highlight:20}}",
        "DB_PASSWORD={{pw_strong}}",
        "- name: API_TOKEN\n  value: {{hex40}}",
        &headless,
        str::from_utf8(&wrapped).unwrap(),
    ];
    for seed in 0..30 {
        let template: Vec<_> = (0..8).map(|_| parts[rng.usize(..parts.len())]).collect();
        let text = expand(&template.join("\nand then, on a new line\n"), seed).text;
        for most in [1, 40, 5000] {
            assert_eq!(streamed(Stream::by_line(), &text, || rng.usize(1..=most)), masked(&text));
        }
    }
}

#[test]
fn a_line_is_released_when_it_ends_and_a_key_when_it_does() {
    let mut stream = Stream::by_line();
    let mut send = |text: &str| {
        stream.push(text.as_bytes());
        release(&mut stream)
    };
    let (key, digest) = (fake("pem_ec"), format!("digest sha256:{}\n", fake("~sha256")));
    assert_eq!(send("one\ntw"), "one\n");
    assert_eq!(send("o 50%\r"), "two 50%\r");
    assert_eq!(send(&digest), digest);
    assert_eq!(send(&key[..120]), "");
    assert_eq!(send(&format!("{}\n", &key[120..])), "<ec-private-key>\n");
}

#[test]
fn a_known_value_of_several_lines_arrives_in_one_piece() {
    let value = "first\r\n\r\nsecond\r\nthird";
    let (mut stream, mut pieces) = (Stream::by_line(), Vec::new());
    stream.keep_together(value);
    for byte in format!("a\nsay {value}!\nb\n").bytes() {
        stream.push(&[byte]);
        pieces.extend(stream.release(|_| Vec::<Named>::new()).map(|piece| piece.text[piece.fresh].to_owned()));
    }
    assert_eq!(pieces, ["a\n", &format!("say {value}!\n"), "b\n"]);
}

#[test]
fn an_endless_line_is_cut_between_its_tokens() {
    let part = format!("{} {} ", fake("pem_rsa").replace('\n', "\\n"), "é".repeat(400));
    let text = part.repeat(1000);
    let mut stream = Stream::in_bulk();
    stream.push(text.as_bytes());
    assert!(!release(&mut stream).is_empty());
    assert!(streamed(Stream::in_bulk(), &text, || 60_001) == masked(&part).repeat(1000));
}
