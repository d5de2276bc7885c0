use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;
use crate::Secret;

fn random(rng: &mut fastrand::Rng, length: usize) -> String {
    (0..length).map(|_| rng.alphanumeric()).collect()
}

fn build(key: &Key, values: &[&str]) -> Vec<u8> {
    let mut builder = Builder::new(key);
    values.iter().for_each(|value| builder.search_for(&Secret::new(*value)));
    let note = |id| Note { names: vec![format!("NAME_{id}")], data: format!("note {id}").into() };
    builder.finish(b"header", &(0..values.len()).map(note).collect::<Vec<_>>())
}

fn found<'t>(values: &[&str], text: &'t str) -> Vec<&'t str> {
    let key = Key::new(&[1; 32]);
    let bytes = build(&key, values);
    Index::parse(&key, &bytes).unwrap().find(text).into_iter().map(|hit| &text[hit.span]).collect()
}

#[test]
fn a_value_of_any_length_is_found_at_any_offset() {
    let mut rng = fastrand::Rng::with_seed(1);
    for length in MIN_LENGTH..70 {
        let value = random(&mut rng, length);
        for offset in 0..9 {
            let text = format!("{}{value}{}", "é".repeat(offset / 2) + &"x".repeat(offset % 2), ".".repeat(offset % 3));
            assert_eq!(found(&[&value], &text), [&value]);
        }
        assert!(found(&[&value], &format!("#{}", &value[1..])).is_empty());
    }
}

#[test]
fn values_of_mixed_lengths_are_all_found() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..200 {
        let values = [(); 3].map(|()| rng.usize(MIN_LENGTH..20)).map(|length| random(&mut rng, length));
        let values = values.each_ref().map(String::as_str);
        assert_eq!(found(&values, &values.map(|value| " ".repeat(rng.usize(1..12)) + value).concat()), values);
    }
}

#[test]
fn base64_is_found_at_any_alignment_and_across_wrapped_lines() {
    let mut rng = fastrand::Rng::with_seed(2);
    let value = random(&mut rng, 107);
    for offset in 0..60 {
        let encoded = STANDARD.encode(format!("{}{value}", "p".repeat(offset)));
        let lines: Vec<_> = encoded.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()).collect();
        let text = lines.join("\r\n  ");
        let hits = found(&[&value], &text);
        assert_eq!(hits.len(), 1, "offset {offset}");
        assert!(hits[0].len() >= value.len() * 4 / 3);
    }
}

#[test]
fn escaped_spellings_are_found() {
    let body = random(&mut fastrand::Rng::with_seed(3), 8);
    let value = format!("{body}\"&'/ é");
    let endings = [r#"\"&'/ é"#, r#"\\\"&'/ é"#, r#"\"&'/ \u00e9"#, "&quot;&amp;&#x27;/ é", "%22%26%27%2F%20%C3%A9"];
    for text in endings.map(|ending| format!("{body}{ending}")).into_iter().chain([hex::encode(&value)]) {
        assert_eq!(found(&[&value], &format!("<{text}>")), [&text]);
    }
}

#[test]
fn a_single_line_of_a_private_key_is_found() {
    let mut rng = fastrand::Rng::with_seed(4);
    let lines = [random(&mut rng, 64), random(&mut rng, 64)];
    let key = format!("-----BEGIN A KEY-----\n{}\n{}\n-----END A KEY-----", lines[0], lines[1]);
    assert_eq!(found(&[&key], &format!("-----BEGIN A KEY-----\n3: {}\n", lines[1])), [&lines[1]]);
}

#[test]
fn an_index_holds_no_value_and_can_be_copied_in_part() {
    let mut rng = fastrand::Rng::with_seed(5);
    let (first, second) = (random(&mut rng, 30), random(&mut rng, 10));
    let key = Key::new(&[2; 32]);
    let bytes = build(&key, &[&first, &second]);
    assert!(!first.as_bytes().windows(6).any(|part| bytes.windows(6).any(|window| window == part)));
    let index = Index::parse(&key, &bytes).unwrap();
    assert_eq!((index.id_named("NAME_1"), index.note(1)), (Some(1), Some(&b"note 1"[..])));

    let mut builder = Builder::new(&key);
    assert_eq!(builder.absorb(&index, |id| id == 1), [(1, 0)]);
    let bytes = builder.finish(b"", &[Note { names: vec![], data: vec![] }]);
    let copy = Index::parse(&key, &bytes).unwrap();
    assert_eq!(copy.find(&format!("{second} {first}")), [Hit { span: 0..10, id: 0 }]);
    assert_eq!(copy.id_of(&Secret::new(second)), Some(0));
}

#[test]
fn a_truncated_index_is_refused() {
    let key = Key::new(&[3; 32]);
    let bytes = build(&key, &[&random(&mut fastrand::Rng::with_seed(6), 20)]);
    assert!((0..bytes.len()).all(|length| Index::parse(&key, &bytes[..length]).is_none()));
}
