//! `keyfence rules`, and the user's own rule files.

use testkit::{World, fake};

use crate::world;

const ACME: &str = "[acme]\nacme-key = { env = 'ACME_KEY', pattern = 'acme-[0-9a-f]{32}' }\n";

fn with_rule_file(content: impl AsRef<[u8]>) -> World {
    let world = world();
    world.write(world.home.join(".config/keyfence/rules/acme.toml"), content);
    world
}

#[test]
fn a_users_rule_is_listed_checked_and_used() {
    let world = with_rule_file(format!("\u{feff}{}", ACME.replace('\n', "\r\n")));
    let rules = world.keyfence(&["rules", "--json"]).json();
    let has = |id: &str| rules.as_array().unwrap().iter().any(|rule| rule["id"] == id);
    assert!(has("acme-key") && has("stripe-secret-key"));
    assert!(world.keyfence(&["rules", "check"]).ok().contains("rules pass"));
    assert!(world.keyfence_with_input(&["scan", "-"], format!("acme-{}", fake("hex32"))).stdout.contains("acme-key"));
}

#[test]
fn a_rule_that_misses_its_example_fails_the_check() {
    let checked =
        with_rule_file(ACME.replace(" }", ", examples = ['acme-1'] }")).keyfence(&["rules", "check", "--json"]);
    assert_eq!((checked.code, checked.json()[0]["rule"].as_str()), (Some(1), Some("acme-key")));
}

#[test]
fn a_scan_is_refused_while_a_rule_file_is_faulty() {
    let scanned = with_rule_file("[acme]\nacme-key = {").keyfence(&["scan"]);
    assert_eq!(scanned.code, Some(2));
    assert!(scanned.stderr.contains("acme.toml: line 2"), "{}", scanned.stderr);
}
