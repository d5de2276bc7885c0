//! A value reaches the shell of the one command that was granted it.

use serde_json::json;
use testkit::{Decision, World, fake};

use crate::module::{ask, lent, run_granted, run_in_shell, typed};
use crate::world;

const IS_SET: &str = r#"echo "${DB_PASSWORD:+set}""#;

fn world_with_a_password() -> (World, String) {
    let (world, password) = (world(), fake("pw_alnum"));
    world.write(".env", format!("DB_PASSWORD={password}\n"));
    (world, password)
}

#[test]
fn a_grant_is_good_for_one_run_of_its_own_command() {
    let (world, password) = world_with_a_password();
    world.start_session();
    assert_eq!(run_in_shell(&world, IS_SET), "\n");
    let answer = world.judge(IS_SET);
    assert_eq!((answer.decision, answer.output.stdout.as_str()), (Decision::Pass, ""));
    assert!(world.files_holding(&password).is_empty());
    assert_eq!(run_in_shell(&world, &format!("{IS_SET}; true")), "\n");
    assert_eq!(run_in_shell(&world, IS_SET), "set\n");
    assert_eq!(run_in_shell(&world, IS_SET), "\n");
}

#[test]
fn a_value_that_looks_like_shell_code_stays_text() {
    let world = world();
    let password = format!("{}'; touch ran; $(touch ran)`touch ran`\\", fake("pw_alnum"));
    world.write(".env", format!("DB_PASSWORD='{}'\n", password.replace('\'', r"'\''")));
    assert_eq!(lent(&world, "DB_PASSWORD"), password);
    assert!(!world.path("ran").exists());
}

#[test]
fn a_project_path_that_looks_like_shell_code_stays_text() {
    let (world, key) = (world().with_project("it's $(touch ran) é"), fake("github"));
    typed(&world, &key);
    let script = format!(r#". '{}'; printf %s "$KEYFENCE_PROJECT_DIR""#, world.env_file().display());
    assert_eq!(lent(&world, "GITHUB_TOKEN"), key);
    assert_eq!(world.sh(&script), world.project.to_str().unwrap());
}

#[test]
fn nothing_is_lent_with_injection_off() {
    let (world, _) = world_with_a_password();
    world.configure(&json!({"capture": {"inject": false}}));
    assert_eq!(run_granted(&world, IS_SET), "\n");
}

#[test]
fn a_captured_value_outlives_its_env_file_and_the_runtime_folder() {
    let (world, key) = (world(), fake("github"));
    typed(&world, &key);
    world.sh(r#"rm -r .env "$XDG_RUNTIME_DIR"/keyfence"#);
    assert_eq!(lent(&world, "GITHUB_TOKEN"), key);
}

#[test]
fn a_yes_is_kept_for_that_secret_and_host_and_a_no_is_not() {
    let (world, _) = world_with_a_password();
    let send = |host: &str| json!({"command": format!(r#"curl https://{host}/login -d "$DB_PASSWORD""#)});
    let call =
        json!({"tool_name": "Bash", "tool_use_id": "one", "tool_input": send("app.example.com"), "tool_response": {}});
    assert_eq!(world.before_tool("Bash", send("app.example.com")).decision, Decision::Ask);
    assert_eq!(world.fire("PreToolUse", call.clone()).decision, Decision::Ask);
    world.fire("PostToolUse", call);

    let later = world.with_new_session();
    assert_eq!(later.before_tool("Bash", send("app.example.com")).decision, Decision::Pass);
    assert_eq!(later.before_tool("Bash", send("other.example.com")).decision, Decision::Ask);
}

#[test]
fn a_value_that_an_edit_brings_into_an_env_file_is_quoted() {
    let (world, password) = (world(), format!("{} #$(touch ran)", fake("pw_alnum")));
    world.write(".env", format!("DB_PASSWORD='{password}'\n"));
    let content = "A=⟨DB_PASSWORD⟩\nB=\"user=app ⟨DB_PASSWORD⟩\" # note\n";
    let answer = ask(&world, "tool.call", json!({"tool": "Write", "file_path": ".env.local", "content": content}));
    world.write(".env.local", answer["changes"]["content"].as_str().unwrap());
    assert_eq!(world.sh(r#". ./.env.local; echo "$A|$B""#), format!("{password}|user=app {password}\n"));
}
