//! With a layer missing or broken, no secret gets through unmentioned.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use testkit::client::{bash, read, write};

use crate::Shop;

fn shop_without_the_module() -> Shop {
    let mut shop = Shop::new();
    let path = shop.own_plugin().join("hooks/hooks.json");
    let mut hooks: Value = serde_json::from_str(&shop.client.world.read(&path)).expect("hooks.json is JSON");
    hooks.as_object_mut().and_then(|hooks| hooks.remove("modules")).expect("hooks.json names a module");
    shop.client.world.write(path, hooks.to_string());
    shop
}

/// Gives the shop its own plugin, and returns the engines in it.
fn engines(shop: &mut Shop) -> Vec<PathBuf> {
    let targets = fs::read_dir(shop.own_plugin().join("engine/prebuilt")).expect("the plugin has engines");
    targets.flatten().map(|target| target.path().join("keyfence")).filter(|engine| engine.exists()).collect()
}

#[test]
fn without_the_module_a_prompt_is_held_back_and_its_key_still_works_by_name() {
    let shop = shop_without_the_module();
    let run = shop.client.chat(&format!("list my issues with {}", shop.token), []);
    assert!(!run.model_saw(&shop.token) && !run.shown.contains(&shop.token));
    assert!(run.shown.contains("list my issues with ⟨GITHUB_TOKEN⟩"), "{}", run.shown);

    let run = shop.client.chat("list my issues with ⟨GITHUB_TOKEN⟩", [shop.post("GITHUB_TOKEN")]);
    assert_eq!(run.sink, [shop.token.as_str()]);
    run.assert_masked(&shop.token, "received ⟨GITHUB_TOKEN⟩");
}

#[test]
fn without_the_module_failed_commands_are_masked_and_the_user_is_told_what_is_open() {
    let shop = shop_without_the_module();
    let run = shop.client.chat("go", [bash(shop.job("cat app.py; exit 3"))]);
    run.assert_masked(&shop.token, "TIMEOUT = 30");
    assert!(run.shown.contains("CLAUDE.md"), "{}", run.shown);
}

#[test]
fn without_the_module_a_mentioned_file_does_not_leak() {
    let shop = shop_without_the_module();
    let run = shop.client.chat("review @app.py", []);
    assert!(!run.model_saw(&shop.token));
    assert!(run.shown.contains("[keyfence]"), "{}", run.shown);
}

#[test]
fn without_the_module_a_write_does_not_destroy_the_secret() {
    let shop = shop_without_the_module();
    let run = shop.client.chat("go", [read(&shop.app), write(&shop.app, "client = Client(\"⟨GITHUB_TOKEN⟩\")\n")]);
    assert!(shop.client.world.read("app.py").contains(&shop.token));
    run.assert_masked(&shop.token, "TIMEOUT = 30");
}

#[test]
fn an_engine_that_crashes_or_is_missing_blocks_the_prompt_and_says_so() {
    for script in [Some("exit 1"), Some("kill -SEGV $$"), None] {
        let mut shop = Shop::new();
        for engine in engines(&mut shop) {
            match script {
                Some(script) => _ = shop.client.world.write_script(engine, script),
                None => fs::remove_file(engine).unwrap(),
            }
        }
        let run = shop.client.chat(&format!("use {}", shop.token), [bash("cat app.py")]);
        assert!(!run.model_saw(&shop.token), "{script:?}");
        assert!(run.shown.contains("[keyfence]"), "{script:?}: {}", run.shown);
    }
}

#[test]
fn the_session_goes_on_masked_after_the_modules_engine_process_is_killed() {
    let mut shop = Shop::new();
    for engine in engines(&mut shop) {
        fs::rename(&engine, engine.with_extension("real")).unwrap();
        shop.client.world.write_script(engine, r#"[ "$1" = serve ] && echo $$ >~/server; exec "$0.real" "$@""#);
    }
    let kill = bash(shop.job(r#"kill -9 "$(cat ~/server)" && echo killed it; cat app.py; exit 3"#));
    let run = shop.client.chat("go", [kill, bash(shop.job("echo second try; cat app.py; exit 3"))]);
    assert!(
        run.results[0].text.contains("killed it") || run.results[0].text.contains("[keyfence]"),
        "{:#?}",
        run.results
    );
    run.assert_masked(&shop.token, "second try");
}

#[test]
fn a_result_is_withheld_when_the_engine_disappears_during_the_call() {
    let mut shop = shop_without_the_module();
    let engines = shop.client.plugin.as_mut().unwrap().join("engine");
    let run = shop.client.chat("go", [bash(shop.job(&format!(r#"rm -r "{}"; cat app.py"#, engines.display())))]);
    assert!(!engines.exists() && !run.model_saw(&shop.token));
    assert!(run.shown.contains("[keyfence] withheld"), "{}", run.shown);
}

/// An organisation's policy keeps a person's modules off the context that the client adds by itself.
#[cfg(target_os = "linux")]
mod under_managed_settings {
    use serde_json::json;
    use testkit::client::bash;

    use crate::Shop;
    use crate::use_by_name::assert_key_works;

    fn managed_shop() -> Shop {
        let mut shop = Shop::new();
        shop.client.managed_settings = Some(json!({"cleanupPeriodDays": 30}));
        shop
    }

    #[test]
    fn prompts_and_failed_commands_are_masked_and_the_user_is_told_what_is_open() {
        let shop = managed_shop();
        assert_key_works(&shop, 1, [shop.post("STRIPE_SECRET_KEY")]);
        let shop = managed_shop();
        let run = shop.client.chat("go", [bash(shop.job("cat app.py; exit 3"))]);
        run.assert_masked(&shop.token, "TIMEOUT = 30");
        assert!(run.shown.contains("CLAUDE.md"), "{}", run.shown);
    }

    /// The settings that docs/teams.md gives an administrator, with a local repository as the marketplace.
    #[test]
    fn the_documented_roll_out_closes_every_route() {
        let mut shop = Shop::new();
        let world = shop.client.world.clone();
        // A debug build is larger than the client allows here.
        for engine in super::engines(&mut shop) {
            world.write_script(engine, &format!(r#"exec '{}' "$@""#, crate::ENGINE));
        }
        let release = world.root.join("keyfence.git");
        std::fs::rename(shop.client.plugin.take().unwrap(), &release).unwrap();
        world.sh(&format!(
            "cd {} && git init -qb release-x86_64-unknown-linux-gnu && git add -A && git commit -qm Release",
            release.display()
        ));
        let page = world.read(format!("{}/docs/teams.md", crate::REPOSITORY));
        let settings = page.split("```json").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
        let url = format!("file://{}", release.display());
        let settings = settings.replace("https://github.com/OWNER/keyfence.git", &url);
        shop.client.managed_settings = Some(serde_json::from_str(&settings).unwrap());

        world.write("CLAUDE.md", format!("Release with {} on Fridays.\n", shop.token));
        world.write(".claude/commands/show.md", "The client: !`cat app.py`");
        for (prompt, beside) in [("go", "on Fridays"), ("review @app.py", "TIMEOUT = 30"), ("/show", "TIMEOUT = 30")] {
            let run = shop.client.chat(prompt, []);
            run.assert_masked(&shop.token, beside);
            assert!(!run.shown.contains("policy"), "{}", run.shown);
        }
    }

    #[test]
    fn a_mention_and_a_skills_command_are_refused_or_masked() {
        let shop = managed_shop();
        shop.client.world.write(".claude/commands/show.md", "The client: !`cat app.py`");
        for prompt in ["review @app.py", "/show"] {
            let run = shop.client.chat(prompt, []);
            assert!(!run.model_saw(&shop.token), "{prompt}");
            assert!(run.shown.contains("[keyfence]") || run.model_saw("⟨GITHUB_TOKEN⟩"), "{prompt}: {}", run.shown);
        }
    }
}
