//! `keyfence scan`.

use testkit::{World, fake};

use crate::world;

/// `path:line:column` of each finding.
fn places(world: &World, args: &[&str]) -> Vec<String> {
    let scanned = world.keyfence(&[&["scan", "--json"], args].concat());
    let place =
        |row: &serde_json::Value| format!("{}:{}:{}", row["path"].as_str().unwrap(), row["line"], row["column"]);
    let places: Vec<_> = scanned.json().as_array().unwrap().iter().map(place).collect();
    assert_eq!(scanned.code, Some(i32::from(!places.is_empty())), "{}", scanned.stderr);
    places
}

#[test]
fn a_finding_has_a_place_a_rule_and_a_shape_but_no_part_of_the_value() {
    let (world, token) = (world(), fake("github"));
    world.write("src/a b.py", format!("import os\nné = \"{token}\"\n"));
    let text = world.keyfence(&["scan"]);
    assert_eq!(
        text.stdout,
        "src/a b.py:2:7: github-personal-token: GITHUB_TOKEN, 40 characters (a-z A-Z 0-9 symbols)\n"
    );
    let sarif = world.keyfence(&["scan", "--sarif"]);
    let location = &sarif.json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&location["artifactLocation"]["uri"], &location["region"]["startLine"]),
        (&"src/a%20b.py".into(), &2.into())
    );
    for output in [text, sarif, world.keyfence(&["scan", "--json"])] {
        assert_eq!(output.code, Some(1));
        assert!(!output.text().contains(&token[4..10]) && !output.text().contains(&token[34..]));
    }
}

#[test]
fn hidden_files_are_scanned_and_ignored_ones_only_when_named() {
    let world = world();
    world.write(".gitignore", "built/\n");
    for path in [".github/ci.yml", "built/app.js", ".git/notes"] {
        world.write(path, fake("github"));
    }
    assert_eq!(places(&world, &["."]), [".github/ci.yml:1:1"]);
    assert_eq!(places(&world, &["built/app.js"]), ["built/app.js:1:1"]);
}

#[test]
fn a_file_gives_the_same_finding_however_it_was_saved() {
    let (world, text) = (world(), format!("é\r\né {}\r\n", fake("stripe")));
    let marked = format!("\u{feff}{text}");
    let latin: Vec<u8> = text.chars().map(|character| character as u8).collect();
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    let binary = [b"\0\xFF", text.as_bytes()].concat();
    for content in [marked.clone().into_bytes(), latin, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), binary] {
        world.write("file", content);
        assert_eq!(places(&world, &[]), ["file:2:3"]);
    }
}

#[test]
fn places_stay_right_far_into_a_large_input() {
    let input = format!("{}{} {}", "a line\n".repeat(400_000), ". ".repeat(1_200_000), fake("github"));
    let row = &world().keyfence_with_input(&["scan", "-", "--json"], input).json()[0];
    assert_eq!((&row["line"], &row["column"]), (&400_001.into(), &2_400_002.into()));
}

#[test]
fn a_missing_file_is_an_error_and_the_others_are_still_scanned() {
    let world = world();
    world.write("there", fake("github"));
    let scanned = world.keyfence(&["scan", "gone", "there"]);
    assert_eq!(scanned.code, Some(2));
    assert!(scanned.stderr.contains("gone: ") && scanned.stdout.starts_with("there:1:1"), "{}", scanned.text());
}

#[test]
fn staged_means_the_values_that_the_index_adds() {
    let (world, old) = (world(), format!("{}\n{}", fake("stripe"), "more\n".repeat(50)));
    world.write("old.txt", &old);
    world.commit("An old mistake");
    world.git(&["mv", "old.txt", "moved é.txt"]);
    assert_eq!(places(&world, &["--staged"]), [""; 0]);

    world.write("moved é.txt", format!("{old}{}\n", fake("github")));
    world.write("new/key.pem", fake("pem_ec"));
    world.git(&["add", "-A"]);
    world.write("new/key.pem", "gone from the working tree only");
    world.write("unstaged", fake("npm"));
    assert_eq!(places(&world, &["--staged"]), ["moved é.txt:52:1", "new/key.pem:1:1"]);
    assert_eq!(places(&world, &["--staged", "new"]), ["new/key.pem:1:1"]);
}

#[cfg(unix)]
#[test]
fn as_a_pre_commit_hook_it_stops_a_commit() {
    let world = world();
    world.write_script(".git/hooks/pre-commit", &format!("exec '{}' scan --staged", world.engine.display()));
    world.write("app.js", "clean");
    world.commit("Clean");
    world.write("app.js", fake("github"));
    let refused = testkit::finish(world.command("git").args(["commit", "-am", "Leak"]), "");
    assert!(refused.code == Some(1) && refused.stderr.contains("app.js:1:1"), "{}", refused.text());
}

#[test]
fn comments_and_the_allowlist_quiet_a_scan() {
    let (world, [first, second, third]) = (world(), ["github", "npm", "stripe"].map(fake));
    world.write("a.py", format!("'{first}' # keyfence: ignore\n# keyfence: ignore-next-line\n'{second}'\n'{third}'\n"));
    world.write("fixtures/key.txt", first);
    world.configure(&serde_json::json!({ "allowlist": { "paths": ["fixtures"] } }));
    world.git(&["add", "-A"]);
    for args in [&[][..], &["--staged"], &["fixtures/key.txt", "a.py"]] {
        assert_eq!(places(&world, args), ["a.py:4:2"]);
    }
    assert_eq!(places(&world, &["fixtures/../a.py"]).len(), 1);
}
