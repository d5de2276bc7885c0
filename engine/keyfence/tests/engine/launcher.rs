//! `scripts/keyfence`: finding an engine, building one, and refusing without one. Engines and cargo are stand-ins.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::json;
use testkit::{Decision, World, fake, finish, require_program};

use crate::REPOSITORY;

const TARGETS: [&str; 4] =
    ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "x86_64-apple-darwin", "aarch64-apple-darwin"];

/// Counts its runs, and builds an engine that prints the plugin's `main.rs`.
const CARGO: &str = r#"echo "$PWD" >>"$HOME/builds"
[ -e keyfence/src/broken.rs ] && exit 101
for target; do :; done
mkdir -p "$target/release" && sleep 1
printf '#!/bin/sh\necho %s\n' "$(cat keyfence/src/main.rs)" >"$target/release/keyfence"
chmod +x "$target/release/keyfence""#;

/// A copy of the plugin with no engine. The world's engine is its launcher.
struct Plugin {
    world: World,
    root: PathBuf,
}

impl Plugin {
    fn new() -> Plugin {
        let mut world = crate::world();
        let root = world.root.join("my plugins/chave ü 鍵");
        fs::create_dir_all(&root).unwrap();
        finish(world.command("cp").current_dir(REPOSITORY).args(["-R", "scripts", ".claude-plugin"]).arg(&root), "")
            .ok();
        world.engine = root.join("scripts/keyfence");
        world.write(root.join("engine/Cargo.toml"), "");
        world.write(root.join("engine/keyfence/src/main.rs"), "1");
        Plugin { world, root }
    }

    fn with_engines() -> Plugin {
        let plugin = Plugin::new();
        for target in TARGETS {
            let script = format!(r#"echo {target} "$KEYFENCE_PLUGIN_ROOT" "$@""#);
            plugin.world.write_script(plugin.root.join(format!("engine/prebuilt/{target}/keyfence")), &script);
        }
        plugin
    }

    fn with_cargo() -> Plugin {
        let mut plugin = Plugin::new();
        let cargo = plugin.world.write_script(plugin.world.root.join("bin/cargo"), CARGO);
        plugin.world.set_env("PATH", cargo.parent().unwrap());
        plugin
    }

    /// What the stand-in for this machine's engine prints when it is given `args`.
    fn expected(&self, args: &str) -> String {
        let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
        format!("{}-{system} {} {args}\n", std::env::consts::ARCH, self.root.display())
    }

    fn builds(&self) -> Vec<PathBuf> {
        self.world.read(self.world.home.join("builds")).lines().map(PathBuf::from).collect()
    }
}

#[test]
fn the_engine_starts_under_every_shell_with_no_path() {
    let plugin = Plugin::with_engines();
    for shell in ["sh", "bash"].map(require_program) {
        let mut command = plugin.world.command(shell);
        command.env("PATH", "/nowhere").arg(&plugin.world.engine).args(["a  b", "*"]);
        assert_eq!(finish(&mut command, "").ok(), plugin.expected("a  b *"));
    }
}

#[test]
fn the_engine_is_found_through_links_and_relative_paths() {
    let Plugin { world, root } = &Plugin::with_engines();
    symlink(&world.engine, world.home.join("first")).unwrap();
    symlink("../first", world.path("second")).unwrap();
    let root = root.display();
    for script in
        ["./second", &format!("cd '{root}' && scripts/keyfence"), &format!("cd '{root}/scripts' && sh keyfence")]
    {
        assert!(world.sh(script).ends_with(&format!(" {root}\n")), "{script}");
    }
}

#[test]
fn an_engine_that_lost_its_mode_in_unpacking_still_starts() {
    let plugin = Plugin::with_engines();
    plugin.world.sh(&format!("chmod -x '{}'/engine/prebuilt/*/keyfence", plugin.root.display()));
    assert_eq!(plugin.world.keyfence(&["log"]).ok(), plugin.expected("log"));
}

#[test]
fn bash_picks_the_engine_of_macos_and_of_windows() {
    let plugin = Plugin::with_engines();
    plugin
        .world
        .write_script(plugin.root.join("engine/prebuilt/x86_64-pc-windows/keyfence.exe"), "echo x86_64-pc-windows");
    for (system, machine, target) in [
        ("darwin24", "arm64", "aarch64-apple-darwin"),
        ("darwin22", "x86_64", "x86_64-apple-darwin"),
        ("msys", "x86_64", "x86_64-pc-windows"),
        ("linux-musl", "aarch64", "aarch64-unknown-linux-gnu"),
    ] {
        let mut bash = plugin.world.command(require_program("bash"));
        bash.env("OSTYPE", system).env("HOSTTYPE", machine).current_dir(&plugin.root).arg("scripts/keyfence");
        assert!(finish(&mut bash, "").ok().starts_with(target), "{system} on {machine}");
    }
}

#[test]
fn sessions_that_start_together_share_one_build_outside_the_plugin() {
    let plugin = Plugin::with_cargo();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(plugin.world.start_session().reply, 1));
        }
    });
    assert_eq!(plugin.world.keyfence(&["log"]).ok(), "1\n");
    assert_eq!(plugin.builds(), [plugin.root.join("engine")]);
    assert_eq!(fs::read_dir(plugin.root.join("engine")).unwrap().count(), 2);
}

#[test]
fn an_update_in_place_never_runs_the_old_engine() {
    let Plugin { world, root } = &Plugin::with_cargo();
    assert_eq!(world.start_session().reply, 1);

    let source = world.write(root.join("engine/keyfence/src/main.rs"), "2");
    assert_eq!(world.judge("ls").decision, Decision::Deny);
    assert_eq!(world.start_session().reply, 2);

    // An archive's files carry old dates.
    world.write(&source, "3");
    File::open(&source).unwrap().set_modified(SystemTime::now() - Duration::from_secs(9999)).unwrap();
    world.write(root.join(".claude-plugin/plugin.json"), "{\n  \"version\": \"99.0.0\",\n}\n");
    assert_eq!(world.start_session().reply, 3);
}

#[test]
fn a_failed_build_is_reported_and_tried_again_only_by_the_next_session() {
    let plugin = Plugin::with_cargo();
    let broken = plugin.world.write(plugin.root.join("engine/keyfence/src/broken.rs"), "");
    assert!(plugin.world.start_session().message().contains("build.log"));
    assert_eq!(plugin.world.judge("ls").decision, Decision::Deny);
    assert_eq!(plugin.builds().len(), 1);

    fs::remove_file(broken).unwrap();
    assert_eq!(plugin.world.start_session().reply, 1);
}

#[test]
fn with_no_engine_nothing_gets_through_and_the_user_is_told_what_to_do() {
    let Plugin { world, root } = &Plugin::new();
    fs::remove_dir_all(root.join("engine")).unwrap();
    let token = fake("github");
    assert!(world.start_session().message().contains("Install Rust"));

    let prompt = world.submit_prompt(&format!(r#"use {token} "hook_event_name":"Stop""#));
    assert_eq!((prompt.decision, prompt.field("suppressOriginalPrompt")), (Decision::Deny, &json!(true)));
    assert!(prompt.reason().starts_with("[keyfence]"));
    assert_eq!(world.before_tool("mcp__a__b", json!({"hook_event_name": "Stop"})).decision, Decision::Deny);
    assert_eq!(world.fire_raw("not JSON").decision, Decision::Deny);
    assert_eq!(world.fire("Stop", json!({})).decision, Decision::Pass);
    assert_eq!(world.keyfence(&["serve"]).code, Some(2));
}

#[test]
fn with_no_engine_a_result_is_replaced_by_one_of_the_same_shape() {
    let Plugin { world, root } = &Plugin::new();
    fs::remove_dir_all(root.join("engine")).unwrap();
    let text = format!("\"{0}\\\\\": {{[\n{0}\\", fake("github"));
    let shape = |text: &str| json!([{"type": "text", "file": {"content": text, "lines": [1, null, ""]}}, text]);
    let answer = world.after_tool("Read", json!({"tool_response": "x"}), shape(&text));
    let replaced = answer.field("updatedToolOutput");
    let notice = replaced[1].as_str().unwrap();
    assert!(notice.starts_with("[keyfence] withheld"));
    assert_eq!(replaced, &shape(notice));
}
