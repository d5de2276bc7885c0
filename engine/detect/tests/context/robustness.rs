//! Any text gives findings that can be masked.

use detect::{Detector, Outline, Source};

#[test]
fn spliced_and_garbled_text_gives_ordered_findings_on_character_boundaries() {
    const MARKS: [&str; 24] = [
        "\"", "'", "\\", "`", "=", ":", "\n", "\r\n", "\t", " ", "|", "│", ",", "(", ")", "{", "[", "<", "</", ">",
        "@", "é", "密", "😀",
    ];
    let lines = concat!(include_str!("corpus/prompts.jsonl"), include_str!("corpus/outputs.jsonl")).lines();
    let templates: Vec<serde_json::Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    let (mut rng, detector) = (fastrand::Rng::with_seed(1), Detector::default());
    let rounds = std::env::var("KEYFENCE_FUZZ_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut text = testkit::expand(templates[rng.usize(..templates.len())]["text"].as_str().unwrap(), seed).text;
        for _ in 0..rng.usize(1..6) {
            let at = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.ceil_char_boundary(at + [0, 0, 1, 9, 9999][rng.usize(..5)]);
            text.replace_range(at..end, &MARKS[rng.usize(..MARKS.len())].repeat([0, 1, 1, 1, 2, 450][rng.usize(..6)]));
        }
        let check = || {
            for source in [Source::Output, Source::Prompt] {
                let found = detector.scan(&text, source);
                assert!(
                    found.iter().all(|finding| text.get(finding.span.clone()).is_some_and(|value| !value.is_empty()))
                );
                assert!(found.is_sorted_by(|earlier, later| earlier.span.end <= later.span.start));
            }
            let fields =
                detector.message(&text, "shop").credentials.into_iter().flat_map(|credential| credential.fields);
            for field in fields {
                assert!(text.get(field.span.clone()).is_some());
                assert!(
                    field.name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
                );
                assert!(!Outline::of(&text, &[(field.span, "c")], &[]).text.contains(char::is_numeric));
            }
            detector.entry("DB_PASSWORD", &text);
            detect::is_harmless("NAME", &text);
        };
        assert!(std::panic::catch_unwind(check).is_ok(), "{text:?}");
    }
}

#[test]
fn a_value_that_opens_with_an_escaped_quote_and_closes_with_a_plain_one_ends_on_a_character() {
    assert!(crate::values("password:\\\"| é\"(,", detect::Source::Output).iter().all(|value| value.ends_with('é')));
}
