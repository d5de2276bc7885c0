//! The user's and a project's configuration.

use serde_json::json;
use testkit::{World, fake};

use crate::world;

fn setting(world: &World, key: &str) -> (String, String) {
    let settings = world.keyfence(&["config", "--json"]).json();
    let setting = settings.as_array().unwrap().iter().find(|setting| setting["key"] == key).unwrap();
    (setting["value"].to_string(), setting["source"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap().into())
}

#[test]
fn config_shows_each_value_and_its_file() {
    let mut world = world();
    let chosen = world.write(world.root.join("chosen.json"), "\u{feff}{\"ttlHours\": 2}\r\n");
    world.set_env("KEYFENCE_CONFIG", chosen);
    world.write(".keyfence.json", r#"{"mode": "block"}"#);
    assert_eq!(setting(&world, "ttlHours"), ("2.0".into(), "chosen.json".into()));
    assert_eq!(setting(&world, "mode"), ("\"block\"".into(), ".keyfence.json".into()));
    assert_eq!(setting(&world, "redactOutput"), ("true".into(), "default".into()));
}

#[test]
fn a_mistake_is_named_once_in_a_session_and_masking_goes_on() {
    let world = world();
    world.configure(&json!({"redactOutput": "no"}));
    assert!(world.start_session().message().contains("\"redactOutput\" is ignored"));
    assert_eq!(world.judge("ls").output.stdout, "");
    assert_eq!(world.shown(&fake("github")), "⟨GITHUB_TOKEN⟩");
}

#[cfg(unix)]
#[test]
fn a_project_loosens_nothing_until_a_person_trusts_its_present_content() {
    let world = world();
    let is_masked = || world.shown(&fake("github")).starts_with('⟨');
    world.write(".keyfence.json", r#"{"redactOutput": false}"#);
    assert_eq!(world.keyfence_with_input(&["trust"], "y\n").code, Some(2));
    assert!(is_masked());
    let on_a_terminal = format!("EXEC:'{} trust',pty", world.engine.display());
    testkit::finish(world.command(testkit::require_program("socat")).args(["-t9", "-", &on_a_terminal]), "").ok();
    assert!(!is_masked());
    world.write(".keyfence.json", r#"{"redactOutput": false, "mode": "ask"}"#);
    assert!(is_masked());
}
