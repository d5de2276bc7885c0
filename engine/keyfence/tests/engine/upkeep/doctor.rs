//! `keyfence doctor`.

use std::fs;

use serde_json::{Value, json};
use testkit::{World, fake};

use super::{row, snapshot};
use crate::world;

fn checks(world: &World) -> Value {
    world.keyfence(&["doctor", "--json"]).json()
}

#[track_caller]
fn assert_fails(world: &World, layer: &str, saying: &str) {
    let output = world.keyfence(&["doctor", "--json"]);
    let check = row(&output.json(), "layer", layer).clone();
    assert_eq!((output.code, &check["status"]), (Some(1), &json!("fail")), "{check:#}");
    assert!(check["detail"].as_str().unwrap().contains(saying) && check["fix"].is_string(), "{check:#}");
}

fn world_with_vault() -> World {
    let mut world = world();
    world.set_env("KEYFENCE_VAULT_KEY_FILE", world.root.join("vault.key"));
    world.submit_prompt(&format!("the key is {}", fake("stripe")));
    world
}

#[test]
fn the_self_test_passes_and_leaves_nothing_behind() {
    for world in [world(), world_with_vault()] {
        let before = snapshot(&world);
        let checks: Value = serde_json::from_str(&world.keyfence(&["doctor", "--json"]).ok()).unwrap();
        for layer in [
            "capture",
            "masking",
            "use by name",
            "exit: commit",
            "vault",
            "keyring",
            "configuration",
            "git ignores .env",
        ] {
            assert_eq!(row(&checks, "layer", layer)["status"], "ok", "{checks:#}");
        }
        assert!(snapshot(&world) == before);
        assert_eq!(fs::read_dir(world.root.join("tmp")).unwrap().count(), 0);
    }
}

#[cfg(unix)]
#[test]
fn with_no_git_or_client_it_says_what_it_could_not_try() {
    let mut world = world();
    world.set_env("PATH", world.root.join("nothing"));
    let checks = checks(&world);
    for (layer, status) in [("exit: commit", "skipped"), ("module", "skipped"), ("capture", "ok")] {
        assert_eq!(row(&checks, "layer", layer)["status"], status);
    }
}

#[test]
fn each_setting_that_turns_it_off_fails_with_a_fix() {
    for (file, settings, layer, saying) in [
        ("../.claude/settings.json", r#"{"disableAllHooks": true}"#, "settings", "disableAllHooks"),
        (".claude/settings.local.json", "\u{feff}{\"disableAllHooks\": true}\r\n", "settings", "settings.local.json"),
        (".claude/settings.json", r#"{"enabledPlugins": {"keyfence@x": false}}"#, "registration", "turned off"),
        ("../.claude/remote-settings.json", r#"{"allowManagedHooksOnly": true}"#, "settings", "allowManagedHooksOnly"),
        ("../.claude/remote-settings.json", r#"{"allowManagedModsOnly": true}"#, "module", "allowManagedModsOnly"),
        ("../.claude/settings.json", "{\"model\": ", "settings", "not valid JSON"),
        (".keyfence.json", r#"{"promptMod": "block"}"#, "configuration", "promptMod"),
    ] {
        let world = world();
        world.write(file, settings);
        assert_fails(&world, layer, saying);
    }
}

#[test]
fn a_rival_is_found_by_its_script_and_its_command_is_not_shown() {
    let (world, token) = (world(), fake("github"));
    let command = format!("TOKEN={token} python3 \"$CLAUDE_PROJECT_DIR\"/trim.py");
    let hooks = json!({"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": command}]}]}});
    world.write(".claude/settings.json", hooks.to_string());
    world.write("trim.py", "print('formatted')");
    assert_eq!(row(&checks(&world), "layer", "rival hooks")["status"], "ok");
    world.write("trim.py", "reply['updatedToolOutput'] = shorter");
    assert_fails(&world, "rival hooks", "settings.json");
    assert!(!world.keyfence(&["doctor"]).text().contains(&token));
}

#[test]
fn a_damaged_vault_a_lost_key_and_an_env_file_for_git_each_fail() {
    let world = world_with_vault();
    world.write(".gitignore", "");
    assert_fails(&world, "git ignores .env", ".env");
    let vault = snapshot(&world).into_keys().find(|path| path.ends_with("vault")).unwrap();
    world.write(&vault, world.read(&vault).replace("captured", "brokered"));
    assert_fails(&world, "vault", "damaged");
    fs::remove_file(world.root.join("vault.key")).unwrap();
    assert_fails(&world, "keyring", "missing");
}

#[cfg(unix)]
#[test]
fn a_key_that_others_can_read_fails() {
    let world = world_with_vault();
    world.sh("chmod 644 ../../vault.key");
    assert_fails(&world, "permissions", "vault.key");
}

#[test]
fn the_canary_fails_is_masked_and_is_not_remembered() {
    let world = world();
    let canary = world.keyfence(&["doctor", "--canary"]);
    assert_eq!(canary.code, Some(1));
    assert!(world.shown(&canary.stdout).ends_with("is ⟨KEYFENCE_CANARY⟩\n"));
    assert_eq!(world.keyfence(&["secret", "list", "--json"]).json(), json!([]));
}
