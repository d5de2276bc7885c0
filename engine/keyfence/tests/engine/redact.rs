//! `keyfence redact`, as a filter.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use testkit::fake;

use crate::world;

#[test]
fn each_line_comes_out_before_the_next_goes_in() {
    let (world, password) = (world(), fake("pw_alnum"));
    let mut command = world.command(&world.engine);
    let mut child = command.arg("redact").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let mut exchange = |line: &[u8]| {
        input.write_all(line).unwrap();
        let mut answer = Vec::new();
        output.read_until(b'\n', &mut answer).unwrap();
        answer
    };
    assert_eq!(exchange(format!("DB_PASSWORD={password}\n").as_bytes()), "DB_PASSWORD=⟨DB_PASSWORD⟩\n".as_bytes());
    for _ in 0..300 {
        let not_utf8 = [&b"caf\xE9 \0 ".repeat(20)[..], b"\r\n"].concat();
        assert_eq!(exchange(&not_utf8), not_utf8);
    }
    // Its label has long left the text that is scanned.
    assert_eq!(exchange(format!("trying {password}\n").as_bytes()), "trying ⟨DB_PASSWORD⟩\n".as_bytes());
    assert_eq!(exchange(format!("{}\n", fake("pem_rsa")).as_bytes()), "⟨PRIVATE_KEY⟩\n".as_bytes());
    drop(input);
    assert_eq!(output.read(&mut [0]).unwrap(), 0);
    assert!(child.wait().unwrap().success());
}

#[test]
fn utf_16_is_read_by_its_mark_and_written_as_utf_8() {
    let input: Vec<_> = format!("\u{feff}é {}", fake("github")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(world().keyfence_with_input(&["redact"], input).ok().trim_start_matches('\u{feff}'), "é ⟨GITHUB_TOKEN⟩");
}
