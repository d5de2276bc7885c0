//! `keyfence global-settings`, and the list that its rules come from.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};
use testkit::{World, fake};

use super::{as_saved, snapshot};
use crate::world;

const CONFIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../config");

fn settings_file(world: &World) -> PathBuf {
    world.home.join(".claude/settings.json")
}

fn applied(world: &World, more: &[&str]) -> Value {
    world.keyfence(&[&["global-settings", "--apply"], more].concat()).ok();
    serde_json::from_str(&vault::TextFile::read(&settings_file(world)).unwrap().text).unwrap()
}

fn denies(settings: &Value, rule: &str) -> bool {
    settings["permissions"]["deny"].as_array().unwrap().contains(&rule.into())
}

/// `KEYFENCE_WRITE_DENY_RULES=1` makes this test write the file.
#[test]
fn the_deny_rules_are_what_the_credential_paths_give() {
    let list: Value = toml::from_str(&fs::read_to_string(format!("{CONFIG}/credential-paths.toml")).unwrap()).unwrap();
    let words = |value: &Value| serde_json::from_value::<Vec<String>>(value.clone()).unwrap();
    let [folders, files, kept, commands] =
        ["harmless_folders", "files", "kept_files", "commands"].map(|key| words(&list["deny_rules"][key]));
    let mut all = [words(&list["home_files"]), files, kept.clone()].concat();
    all.sort();
    for file in &all {
        let path = Path::new("/home/me").join(file.replace('*', "any"));
        assert!(policy::stores::find(&path).is_some(), "the guard does not know {file}");
    }
    let (harmless, strict): (Vec<_>, _) =
        all.into_iter().partition(|file| kept.contains(file) || folders.iter().any(|folder| file.starts_with(folder)));
    let group = |files: &[String], commands: &[String]| {
        let reads = files.iter().map(|file| format!("Read(~/{file})"));
        let deny: Vec<_> = reads.chain(commands.iter().map(|command| format!("Bash({command}:*)"))).collect();
        // The sandbox takes a folder in place of a pattern.
        let mut paths: Vec<_> = files.iter().map(|file| file.split("/*").next().unwrap()).collect();
        paths.retain(|path| *path != ".ssh");
        paths.dedup();
        let files: Vec<_> = paths.iter().map(|path| json!({"path": format!("~/{path}"), "mode": "deny"})).collect();
        json!({"permissions": {"deny": deny}, "sandbox": {"credentials": {"files": files}}})
    };
    let mut derived = group(&harmless, &commands);
    derived["strict"] = group(&strict, &[]);
    let file = format!("{CONFIG}/deny-rules.json");
    if env::var_os("KEYFENCE_WRITE_DENY_RULES").is_some() {
        fs::write(&file, format!("{derived:#}\n")).unwrap();
    }
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap(), derived);
}

#[test]
fn the_plan_is_a_diff_that_changes_nothing_and_shows_no_setting() {
    let (world, token) = (world(), fake("github"));
    world.write(settings_file(&world), json!({"env": {"GH_TOKEN": token}}).to_string());
    let before = snapshot(&world);
    let plan = world.keyfence(&["global-settings"]).ok();
    assert!(plan.contains("+ \"Read(~/.aws/credentials)\"") && !plan.contains(&token));
    assert!(snapshot(&world) == before);
}

#[test]
fn it_only_inserts_keeps_a_backup_and_is_idempotent_however_the_file_was_saved() {
    let texts = [
        "{\n\t\"z\": 1.50,\n\t\"permissions\": {\n\t\t\"deny\": [\n\t\t\t\"Read(./x)\"\n\t\t]\n\t},\n\t\"a\": \"\\u00e9\"\n}\n",
        r#"{"permissions":{"deny":["Read(~/.netrc)" ],"allow":[]},"sandbox":{ }}"#,
        "{\n}",
        "",
    ];
    for bytes in texts.into_iter().flat_map(as_saved) {
        let world = world();
        let file = world.write(settings_file(&world), &bytes);
        let settings = applied(&world, &[]);
        assert!(denies(&settings, "Read(~/.ssh/id_ed25519)") && denies(&settings, "Read(~/.netrc)"));
        let (after, files) = (fs::read(&file).unwrap(), snapshot(&world));
        let mut rest = after.iter();
        assert!(bytes.iter().all(|byte| rest.any(|other| other == byte)), "something was removed or moved");
        assert!(files.iter().any(|(path, copy)| path.extension() == Some("bak".as_ref()) && *copy == bytes));
        applied(&world, &[]);
        assert!(snapshot(&world) == files);
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_refused() {
    for text in ["{\"a\": 1,}", "// mine\n{}", "[]", r#"{"permissions": {"deny": "all"}}"#, r#"{"sandbox": true}"#] {
        let world = world();
        let file = world.write(settings_file(&world), text);
        let output = world.keyfence(&["global-settings", "--apply"]);
        assert_eq!((output.code, world.read(file)), (Some(2), text.into()));
        assert!(output.stderr.contains("settings.json"), "{}", output.stderr);
    }
}

#[test]
fn what_would_break_a_tool_in_the_sandbox_is_opt_in_and_the_users_own_mode_stays() {
    let (world, own) = (world(), json!({"path": "~/.npmrc", "mode": "mask"}));
    world.write(
        settings_file(&world),
        json!({"sandbox": {"enabled": true, "credentials": {"files": [own]}}}).to_string(),
    );
    assert!(!applied(&world, &[]).to_string().contains(".kube"));
    let strict = applied(&world, &["--strict"]);
    let files = strict["sandbox"]["credentials"]["files"].to_string();
    assert!(denies(&strict, "Read(~/.kube/config)") && files.contains(".kube") && files.matches(".npmrc").count() == 1);
}
