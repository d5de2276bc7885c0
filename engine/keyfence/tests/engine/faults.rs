//! When something breaks, nothing stored is lost, nothing leaks, and the user is told.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;
use testkit::{Decision, World, fake, finish};

use crate::module::{lent, request, typed};
use crate::{data_folder, world};

fn world_with_a_captured_password() -> (World, String) {
    let (world, password) = (world(), fake("pw_alnum"));
    world.configure(&json!({"capture": {"target": "vault"}}));
    typed(&world, &format!("DB_PASSWORD={password}"));
    (world, password)
}

#[test]
fn fifty_hooks_at_once_each_keep_their_value_under_a_name_of_its_own() {
    let (world, keys) = (world(), ["github"; 50].map(fake));
    let markers: Vec<_> = thread::scope(|scope| {
        let mask = |number: usize| {
            if number.is_multiple_of(2) { world.shown(&keys[number]) } else { typed(&world, &keys[number]).sent }
        };
        let hooks: Vec<_> = (0..keys.len()).map(|number| scope.spawn(move || mask(number))).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    assert_eq!(markers.iter().collect::<BTreeSet<_>>().len(), keys.len(), "{markers:?}");
    assert_eq!(world.shown(&keys.join(" ")), markers.join(" "));
    assert_eq!(world.read(".env").lines().count(), keys.len() / 2);
}

#[test]
fn a_kill_at_any_moment_of_a_capture_loses_nothing() {
    let (world, password) = world_with_a_captured_password();
    world.configure(&json!({}));
    world.write(".env", "PORT=3000\n");
    for moment in 0..60 {
        let mut server =
            world.command(&world.engine).arg("serve").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let prompts: String =
            (0..5).map(|_| request(&world, "prompt.submit", json!({"text": fake("github")}))).collect();
        server.stdin.as_mut().unwrap().write_all(prompts.as_bytes()).unwrap();
        thread::sleep(Duration::from_micros(1100 * moment));
        server.kill().and_then(|()| server.wait()).unwrap();
        let env = world.read(".env");
        assert!(env.starts_with("PORT=3000\n") && env.ends_with('\n'));
        assert_eq!(world.sh("git grep --untracked -l GITHUB_TOKEN || true"), "");
    }
    world.sh(r#"rm -r "$XDG_RUNTIME_DIR"/keyfence"#);
    assert_eq!(lent(&world, "DB_PASSWORD"), password);
}

#[test]
fn when_nothing_can_be_written_output_is_masked_and_a_pasted_key_is_handed_back() {
    let (world, password) = world_with_a_captured_password();
    let key = fake("github");
    // A limit on file sizes stands in for a full disk.
    let mut full = world.clone();
    full.engine = world.write_script(
        world.root.join("full"),
        &format!("(trap '' XFSZ; ulimit -f 0; exec '{}' \"$@\") | cat", world.engine.display()),
    );
    assert_eq!(full.shown(&format!("{key} {password}")), "⟨GITHUB_TOKEN⟩ ⟨DB_PASSWORD⟩");
    let prompt = typed(&full, &key);
    assert!(prompt.sent.is_empty() && prompt.told.contains("cannot be saved"), "{}", prompt.told);
    assert_eq!(typed(&full, "hello").sent, "hello");
    assert_eq!(lent(&world, "DB_PASSWORD"), password);
}

#[test]
fn work_goes_on_masked_with_no_usable_home_runtime_or_working_folder() {
    let breakages: [fn(&mut World); 3] = [
        |world| world.set_env("HOME", "/dev/null/home"),
        |world| _ = world.write(world.root.join("run/keyfence"), "in the way"),
        |world| {
            world.engine = world.write_script(
                world.root.join("lost"),
                &format!("mkdir gone; cd gone; rmdir ../gone; exec '{}' \"$@\"", world.engine.display()),
            )
        },
    ];
    for breakage in breakages {
        let (mut world, password) = (world(), fake("pw_alnum"));
        world.write(".env", format!("DB_PASSWORD={password}\n"));
        breakage(&mut world);
        assert_eq!(world.shown(&format!("{} {password}", fake("github"))), "⟨GITHUB_TOKEN⟩ ⟨DB_PASSWORD⟩");
        assert_eq!(
            (world.judge("ls").decision, world.submit_prompt("hello").decision),
            (Decision::Pass, Decision::Pass)
        );
    }
}

#[test]
fn ruined_state_files_are_built_again() {
    let (world, password) = world_with_a_captured_password();
    for ruin in [": >", "echo junk >", "truncate -s 100"] {
        lent(&world, "DB_PASSWORD");
        let data = data_folder(&world);
        world.sh(&format!(
            r#"for file in $(find "$XDG_RUNTIME_DIR" '{}' -type f ! -name 'vault*'); do {ruin} "$file"; done"#,
            data.display()
        ));
        assert_eq!(world.shown(&password), "⟨DB_PASSWORD⟩", "{ruin}");
    }
}

#[test]
fn with_a_ruined_vault_work_goes_on_and_the_way_to_recover_works() {
    let (world, password) = world_with_a_captured_password();
    let (vault, key) = (data_folder(&world).join("vault"), fake("github"));
    fs::write(&vault, "ruined").unwrap();
    assert!(world.start_session().message().contains("Move it aside"));
    assert_eq!(typed(&world, &key).sent, "⟨GITHUB_TOKEN⟩");
    assert_eq!((lent(&world, "GITHUB_TOKEN"), world.shown(&password)), (key.clone(), "⟨DB_PASSWORD⟩".into()));
    assert_eq!(world.read(&vault), "ruined");

    fs::rename(&vault, world.root.join("aside")).unwrap();
    typed(&world, &fake("stripe"));
    assert_eq!([lent(&world, "DB_PASSWORD"), lent(&world, "GITHUB_TOKEN")], [password, key]);
}

#[test]
fn an_env_file_that_is_a_pipe_does_not_hang_a_hook() {
    let world = world();
    world.sh("mkfifo .env");
    assert_eq!(typed(&world, &fake("github")).sent, "⟨GITHUB_TOKEN⟩");
}

#[test]
fn an_event_that_cannot_be_read_lets_nothing_through() {
    let (world, key) = (world(), fake("github"));
    let cut = |name: &str| format!(r#"{{"hook_event_name":"{name}","tool_name":"Bash","x":"{key}"#);
    for input in [String::new(), key.clone(), format!("[\"{key}\"]"), cut("PreToolUse"), cut("UserPromptSubmit")] {
        let answer = world.fire_raw(&input);
        assert!(answer.decision == Decision::Deny && answer.reason().starts_with("[keyfence]"), "{input}");
        assert!(!answer.output.text().contains(&key));
    }
    let withheld = world.fire_raw(cut("PostToolUse"));
    assert!(withheld.field("updatedToolOutput")["stdout"].as_str().unwrap().contains("withheld"));
}

#[test]
fn an_event_past_the_limit_is_refused_within_a_memory_cap() {
    let world = world();
    let huge = format!(
        r#"{{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":{{"stdout":"{}"}}}}"#,
        "x".repeat(65 << 20)
    );
    let mut hook = world.command("sh");
    hook.args(["-c", r#"ulimit -d 300000; exec "$0" hook"#]).arg(&world.engine);
    assert!(finish(&mut hook, huge).ok().contains("larger than 64 MiB"));
}

#[test]
fn the_server_answers_the_next_request_after_a_bad_one() {
    let world = world();
    let input = format!("not json\n{}", request(&world, "prompt.attachment", json!({"text": fake("github")})));
    let answers = world.keyfence_with_input(&["serve"], input).ok();
    assert!(
        answers.lines().next().unwrap().contains("\"error\"") && answers.ends_with("⟨GITHUB_TOKEN⟩\"},\"say\":[]}\n")
    );
}
