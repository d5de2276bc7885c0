//! `keyfence maintain`, and its schedule under stand-ins for the schedulers.

use detect::{Confidence, Role, Secret};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use testkit::{World, fake};
use vault::{Field, Kind, Origin, Record};

use super::{records, said, transcript, with_store};
use crate::world;

fn record(alias: &str, role: Role, value: &str) -> Record {
    let field = Field::new(role, Some("labelled-token".into()), Confidence::Likely, Secret::new(value));
    Record {
        fields: vec![field],
        provisional: alias.starts_with("kf/"),
        ..Record::new(alias, Kind::Captured, Origin::Prompt)
    }
}

fn world_with(all: Vec<Record>) -> World {
    let world = world();
    with_store(&world, |store| store.update(|records| *records = all).unwrap());
    world
}

fn maintain(world: &World, more: &[&str]) -> Vec<String> {
    let rows: Vec<Value> =
        serde_json::from_str(&world.keyfence(&[&["maintain", "--json"], more].concat()).ok()).unwrap();
    rows.iter().map(|row| format!("{} {}", row["action"], row["name"]).replace('"', "")).collect()
}

fn aliases(world: &World) -> Vec<String> {
    records(world).into_iter().filter(|record| record.kind != Kind::Allowed).map(|record| record.alias).collect()
}

#[test]
fn a_duplicate_is_merged_only_into_a_more_specific_record() {
    let (one, other) = (fake("base62"), fake("pw_alnum"));
    let world = world_with(vec![
        Record { exposed: true, ..record("kf/1a2b", Role::Token, &one) },
        record("acme/shop", Role::Token, &one),
        record("grafana/shop", Role::Password, &other),
        record("jira/shop", Role::Password, &other),
    ]);
    let expected = ["merge kf/1a2b", "duplicate jira/shop", "rotate acme/shop"];
    assert_eq!((maintain(&world, &[]), aliases(&world).len()), (expected.map(String::from).into(), 4));
    assert_eq!(maintain(&world, &["--apply"]), expected);
    assert_eq!(aliases(&world), ["acme/shop", "grafana/shop", "jira/shop"]);
}

#[test]
fn a_plain_word_stored_as_a_key_goes_for_good_but_no_password_or_record_with_a_policy() {
    let world = world_with(vec![
        record("false/shop", Role::Token, "configuration"),
        record("weak/shop", Role::Password, "sunshine"),
        record("same-word/shop", Role::Token, "sunshine"),
        Record { kind: Kind::Brokered, ..record("brokered/shop", Role::Token, "elephant") },
    ]);
    assert_eq!(maintain(&world, &["--apply"])[0], "remove false/shop");
    assert_eq!(aliases(&world), ["weak/shop", "same-word/shop", "brokered/shop"]);
    assert!(
        records(&world)
            .iter()
            .any(|record| record.kind == Kind::Allowed && record.holds(&Secret::new("configuration")))
    );
}

#[test]
fn a_record_is_listed_as_unused_after_ninety_days() {
    let aged = |alias, days: i64| {
        let created = Timestamp::now() - SignedDuration::from_hours(24 * days);
        Record { created, ..record(alias, Role::Token, &fake("base62")) }
    };
    let world = world_with(vec![aged("old/shop", 91), aged("new/shop", 89), aged("used/shop", 200)]);
    with_store(&world, |store| store.mark_used(["used/shop".into()]).unwrap());
    assert_eq!(maintain(&world, &["--apply"]), ["unused old/shop"]);
}

#[test]
fn it_tidies_and_discovers_in_a_project_that_it_is_not_run_from() {
    let (world, password) = (world(), fake("pw_alnum"));
    let blog = world.with_project("blog");
    blog.write(".env", format!("PASSWORD={password}\n"));
    transcript(&blog, "one", &[said(&format!("the grafana password is {password}"))]);
    let rows = maintain(&world, &[]);
    assert_eq!(maintain(&world, &["--apply"]), rows);
    assert_eq!(rows, ["rename PASSWORD", "add grafana/blog", "rotate grafana/blog"]);
    assert_eq!(blog.read(".env"), format!("GRAFANA_PASSWORD={password}\n"));
    assert_eq!(maintain(&world, &["--apply"]), rows[2..]);
}

#[cfg(unix)]
#[test]
fn each_scheduler_gets_a_daily_job_that_can_be_undone() {
    for (program, file, odd_path, starts, stops) in [
        (
            "systemctl",
            ".config/systemd/user/keyfence-maintain.service",
            r#"a \"b\" & 5%%"#,
            "enable --now",
            "disable --now",
        ),
        ("launchctl", "Library/LaunchAgents/keyfence-maintain.plist", r#"a "b" &amp; 5%"#, "load -w", "unload"),
        ("schtasks", "keyfence-maintain.cmd", "& 5%%", "/SC DAILY", "/Delete"),
    ] {
        let mut world = world();
        let file = if program == "schtasks" { crate::data_folder(&world) } else { world.home.clone() }.join(file);
        world.write_script(world.root.join("bin").join(program), r#"echo "$*" >>"$HOME/calls""#);
        world.set_env("PATH", world.root.join("bin"));
        world.set_env("KEYFENCE_PLUGIN_ROOT", r#"/a "b" & 5%"#);
        let calls = world.home.join("calls");
        assert!(world.keyfence(&["maintain", "--install"]).ok().contains(starts) && !file.exists() && !calls.exists());
        world.keyfence(&["maintain", "--install", "--apply"]).ok();
        let job = world.read(&file);
        assert!(job.contains(odd_path) && job.contains("--apply") && world.read(&calls).contains(starts), "{job}");
        world.write(&calls, "");
        world.keyfence(&["maintain", "--uninstall", "--apply"]).ok();
        assert!(!file.exists() && world.read(&calls).contains(stops));
    }
}
