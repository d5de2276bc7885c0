//! Private keys, in the shapes in which tools show them.

use testkit::{expand, fake};

use crate::{masked, scan};

const KINDS: [&str; 4] = ["pem_rsa", "pem_openssh", "pem_pkcs8", "pem_ec"];

fn each_line(key: &str, show: impl Fn(usize, &str) -> String) -> String {
    key.lines().zip(1..).map(|(line, number)| show(number, line)).collect()
}

#[track_caller]
fn assert_no_line_is_left(key: &str, shown: &str) {
    let left = masked(&format!("before\n{shown}\nand after"));
    let mut body = key.lines().filter(|line| !line.starts_with('-')).flat_map(|line| line.as_bytes().chunks_exact(8));
    assert!(!body.any(|part| left.contains(str::from_utf8(part).unwrap())), "{left}");
    assert!(left.starts_with("before\n") && left.ends_with("\nand after"), "{left}");
}

#[test]
fn a_key_is_masked_whole_and_read_back_as_its_file_has_it() {
    for key in KINDS.map(fake) {
        for shown in [
            key.clone(),
            key.replace('\n', "\r\n"),
            key.replace('\n', "\r"),
            key.replace('\n', " "),
            key.replace('\n', "\\n"),
            key.replace('\n', "\\\\n"),
            key.replace('\n', "\\r\\n").replace('/', "\\/"),
            each_line(&key, |_, line| format!("      {line}\n")),
            each_line(&key, |number, line| format!("{number:6}\t{line}\n")),
            each_line(&key, |number, line| format!("{number:6}→{line}\n")),
            each_line(&key, |number, line| format!("deploy/keys/id.pem:{number}:{line}\n")),
            each_line(&key, |_, line| format!("+{line}\n")),
            each_line(&key, |_, line| format!("# {line}\n")),
            each_line(&key, |_, line| format!("    \"{line}\\n\" +\n")),
            each_line(&key, |_, line| format!("\x1b[32m{line}\x1b[m\n")),
        ] {
            assert_no_line_is_left(&key, &shown);
            let values: Vec<_> = scan(&shown).iter().map(|found| found.value(&shown).expose().to_owned()).collect();
            assert_eq!(values, [key.as_str()], "{shown}");
        }
    }
}

#[test]
fn a_key_that_is_cut_off_or_has_no_armour_is_masked() {
    for key in KINDS.map(fake) {
        let lines: Vec<_> = key.lines().collect();
        let body = &lines[1..lines.len() - 1];
        for shown in [
            lines[..3].join("\n"),
            lines[2..].join("\n"),
            lines[..lines.len() - 1].join("\n"),
            body.concat(),
            body.join("\n"),
            lines.concat(),
        ] {
            assert_no_line_is_left(&key, &shown);
        }
    }
}

#[test]
fn a_key_inside_another_encoding_is_masked() {
    for transform in ["base64", "urlencode", "hex", "json|base64"] {
        let text = expand(&format!("data {{{{pem_rsa|{transform}}}}} end"), 1).text;
        assert_eq!(masked(&text), "data <rsa-private-key> end", "{transform}");
    }
}

#[test]
fn a_key_with_headers_or_of_any_length_is_read_to_its_end() {
    let body = fake("pem_rsa").lines().skip(1).take(20).map(|line| format!("{line}\n")).collect::<String>();
    for (label, headers, rule) in [
        ("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2C3D\n\n", "<rsa-private-key>"),
        ("PGP PRIVATE KEY BLOCK", "Comment: for releases\n\n", "<pgp-private-key>"),
    ] {
        let key = format!("-----BEGIN {label}-----\n{headers}{}=AbC1\n-----END {label}-----", body.repeat(200));
        assert_eq!(masked(&key), rule);
    }
}

#[test]
fn only_the_private_lines_of_a_putty_file_are_masked() {
    let key = fake("pem_rsa");
    let [_, public, private, more] = key.lines().take(4).collect::<Vec<_>>()[..] else { panic!() };
    let file =
        |private: &str| format!("Public-Lines: 1\n{}\nPrivate-Lines: 2\n{private}\nPrivate-MAC: 00\n", &public[20..]);
    assert_eq!(masked(&file(&format!("{private}\n{more}"))), file("<putty-private-key>"));
}

#[test]
fn armour_without_a_key_is_left_alone() {
    let (begin, end) = ("-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----");
    for text in [
        format!("{begin}\n...\n{end}"),
        format!("{begin}\nYOUR_PRIVATE_KEY_GOES_HERE_ON_MANY_LINES\n{end}"),
        format!("if (pem.startsWith('{begin}')) return parsePkcs8PrivateKeyFromPemEncodedString(pem);"),
        format!("{begin}\n{}\n{end}", "X".repeat(64)),
        format!("{}\n{}", fake("~certificate"), fake("~pem_public")),
    ] {
        assert_eq!(masked(&text), text);
    }
}
