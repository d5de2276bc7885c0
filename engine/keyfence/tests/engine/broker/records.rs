//! `keyfence secret`: adding, listing and retiring records.

use testkit::{Decision, fake};

use super::*;
use crate::world;

#[test]
fn a_typed_value_is_not_echoed_and_is_masked_from_then_on() {
    let (world, value) = (world(), new_value());
    assert_eq!(world.shown(&value), value);
    let added = typed(&world, &["secret", "add", "acme/live", "--field", "token"], &[&value]);
    assert!(added.stdout.contains("Nothing may use it") && added.stdout.contains("owner-only file"), "{added:?}");
    assert_eq!(world.with_project("other").shown(&value), "⟨ACME_LIVE_TOKEN⟩");
    let views = [&["secret", "list"][..], &["secret", "list", "--json"], &["secret", "show", "acme/live"], &["log"]];
    let views = views.map(|args| world.keyfence(args));
    assert!(views.iter().all(|view| view.stdout.contains("acme/live")), "{views:?}");
    assert_kept(&world, &value, &views.iter().chain([&added]).collect::<Vec<_>>());
}

#[test]
fn a_value_in_an_argument_or_a_pipe_is_refused_and_not_repeated() {
    let (world, value) = (world(), new_value());
    let (pair, option) = (format!("token={value}"), format!("--value={value}"));
    for rest in [&["acme/live", &value][..], &["acme/live", "--field", &pair], &["acme/live", &option], &[&value]] {
        let refused = typed(&world, &[&["secret", "add"], rest].concat(), &[]);
        assert_eq!(refused.code, Some(2));
        assert_kept(&world, &value, &[&refused]);
    }
    assert_fails(&world.keyfence_with_input(&["secret", "add", "acme/live"], &value), "terminal");
    assert_eq!(world.keyfence(&["secret", "list", "--json"]).ok().trim(), "[]");
}

#[test]
fn nothing_changes_without_a_terminal() {
    let world = world();
    add(&world, "acme/live", &[]);
    let before = shown_record(&world, "acme/live");
    for line in [
        "secret rotate acme/live",
        "secret revoke acme/live",
        "secret rename acme/live acme/old",
        "secret remove acme/live --yes",
        "secret policy acme/live --op run",
        "secret export backup.age",
        "secret import backup.age",
        "bitwarden link acme/live",
        "presence off",
    ] {
        assert_fails(&world.keyfence_with_input(&line.split(' ').collect::<Vec<_>>(), "y\ny\n"), "terminal");
    }
    assert_eq!(shown_record(&world, "acme/live"), before);
}

#[test]
fn several_lines_arrive_whole_however_the_terminal_sends_them() {
    let (world, key, lines) = (world(), fake("pem_rsa"), format!("{}\n\n{}", new_value(), new_value()));
    let (key, long) = (key.trim(), new_value().repeat(200));
    let cases = [
        (key, key.replace('\n', "\r"), None),
        (key, key.replace('\n', "\r\n"), None),
        (&lines, format!("\x1b[200~{}\r\x1b[201~", lines.replace('\n', "\r")), None),
        (&lines, lines.clone(), None),
        (&lines, format!("{lines}\r\x04"), Some("--multiline")),
        (&long, long.clone(), None),
    ];
    for (at, (value, keys, option)) in cases.into_iter().enumerate() {
        let alias = format!("acme/n{at}");
        let args: Vec<_> = ["secret", "add", &alias, "--field", "private_key"].into_iter().chain(option).collect();
        let screen = typed(&world, &args, &[&keys]).ok();
        assert!(!value.lines().any(|line| line.len() > 30 && screen.contains(line)));
        assert_eq!(lent(&world, &alias), value, "case {at}");
    }
}

#[test]
fn any_printable_password_arrives_whole_and_backspace_works() {
    let (world, password) = (world(), format!(" {} é€", ('!'..='~').collect::<String>()));
    let args = ["secret", "add", "acme/admin", "--field", "login", "--field", "password"];
    typed(&world, &args, &["adx\x7fa", &password]).ok();
    assert_eq!([lent(&world, "acme/admin:login"), lent(&world, "acme/admin")], ["ada", &password]);
}

#[test]
fn an_empty_or_cancelled_entry_and_a_taken_alias_save_nothing() {
    let world = world();
    assert_fails(&typed(&world, &["secret", "add", "acme/live"], &[""]), "no token");
    assert_fails(&typed(&world, &["secret", "add", "acme/live"], &["half\x03"]), "cancelled");
    let value = add(&world, "acme/live", &[]);
    assert_fails(&typed(&world, &["secret", "add", "acme/live"], &[]), "secret rotate");
    assert_eq!(lent(&world, "acme/live"), value);
}

#[test]
fn a_rotation_lends_the_new_value_and_still_masks_the_old() {
    let world = world();
    let (old, new) = (add(&world, "acme/live", &[]), new_value());
    typed(&world, &["secret", "rotate", "acme/live"], &[&new]).ok();
    assert_fails(&typed(&world, &["secret", "rotate", "acme/live"], &[&old]), "not new");
    assert_eq!(lent(&world, "acme/live"), new);
    assert_eq!(world.shown(&format!("{old} {new}")), "⟨ACME_LIVE_TOKEN_V1⟩ ⟨ACME_LIVE_TOKEN⟩");
}

#[test]
fn rotating_a_captured_record_updates_its_env_file() {
    let (world, old, new) = (world(), fake("stripe"), fake("stripe"));
    world.write(".env", "# shop\r\nPORT=1\r\n");
    world.submit_prompt(&format!("the key is {old}"));
    typed(&world, &["secret", "rotate", "stripe/shop"], &[&new]).ok();
    assert_eq!(world.read(".env"), format!("# shop\r\nPORT=1\r\nSTRIPE_SECRET_KEY={new}\r\n"));
    typed(&world, &["secret", "policy", "stripe/shop", "--target", "https://pay.example.com:8443"], &[]).ok();
    assert!(shown_record(&world, "stripe/shop")["hosts"].as_array().unwrap().contains(&"pay.example.com".into()));
}

#[test]
fn a_revoked_record_is_masked_and_of_no_use() {
    let world = world();
    let value = add_for_script(&world, "touch ran");
    typed(&world, &["secret", "revoke", "acme/live"], &[]).ok();
    assert_refused(&run(&world, &["./job"]), "revoked");
    assert!(!world.path("ran").exists() && !world.shown(&value).contains(&value));
    assert!(world.keyfence(&["secret", "list"]).ok().contains("revoked"));
}

#[test]
fn a_renamed_record_keeps_its_value_and_policy_and_a_removed_one_is_gone() {
    let world = world();
    let value = add_for_script(&world, r#"echo "$KEY""#);
    add(&world, "acme/test", &[]);
    assert_fails(&typed(&world, &["secret", "rename", "acme/live", "acme/test"], &[]), "already has");
    typed(&world, &["secret", "rename", "acme/live", "acme/old"], &[]).ok();
    assert_refused(&run(&world, &["./job"]), "unknown-record");
    assert_eq!(world.keyfence(&["run", "--secret", "KEY=acme/old", "./job"]).ok(), "⟨ACME_OLD_TOKEN⟩\n");

    assert_fails(&typed(&world, &["secret", "remove", "acme/old"], &[""]), "was kept");
    assert_eq!(lent(&world, "acme/old"), value);
    typed(&world, &["secret", "remove", "acme/old"], &["y"]).ok();
    assert_eq!(world.keyfence(&["secret", "list", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn the_list_tells_where_a_record_lives_and_when_it_was_used() {
    let world = world();
    add_for_script(&world, "true");
    world.submit_prompt(&format!("the key is {}", fake("stripe")));
    run(&world, &["./job"]).ok();
    let table = world.keyfence(&["secret", "list"]).ok();
    let rows: Vec<_> = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[0], "ALIAS KIND FIELDS NAME KEPT IN AGE LAST USE EXPOSED");
    assert!(rows[1].starts_with("acme/live brokered token ACME_LIVE_TOKEN vault ") && rows[1].ends_with("m ago no"));
    assert!(rows[2].starts_with("stripe/shop captured token STRIPE_SECRET_KEY vault, ~/shop/.env "), "{table}");
    assert!(rows[2].ends_with("never no"));
}

#[test]
fn the_agents_shell_gets_no_brokered_value_but_may_call_the_broker() {
    let world = world();
    add_for_script(&world, "true");
    world.start_session();
    let skill = world.read(format!("{}/skills/vault/SKILL.md", crate::REPOSITORY));
    let taught = skill.lines().filter(|line| line.starts_with("keyfence ") && !line.contains("secret add"));
    assert_eq!(taught.clone().count(), 6);
    for command in taught {
        let answer = world.judge(command);
        assert_eq!(answer.decision, Decision::Pass, "{command}: {}", answer.reason());
    }
    for command in [r#"./job "$ACME_LIVE_TOKEN""#, "keyfence secret policy acme/live --op request", "bw list items"] {
        assert!([Decision::Deny, Decision::Ask].contains(&world.judge(command).decision), "{command}");
    }
}
