//! Each skill, typed by the user and followed by the model; and the commands that depend on the real client.

use std::fs;

use testkit::client::{Client, Run, bash};
use testkit::{fake, finish};

use crate::{PLUGIN, Shop};

/// The commands of a skill, as the model is given them.
fn commands(skill: &str) -> Vec<String> {
    let text = fs::read_to_string(PLUGIN.join(format!("skills/{skill}/SKILL.md"))).unwrap();
    let lines = text.lines().map(str::trim).filter(|line| line.starts_with("\"${CLAUDE_PLUGIN_ROOT}"));
    lines
        .map(|line| line.replace("${CLAUDE_PLUGIN_ROOT}", &PLUGIN.to_string_lossy()).replace(" $ARGUMENTS", ""))
        .collect()
}

/// The user has allowed nothing, so the skill's own permissions must do for its plan, and must not for more.
fn plan(client: &mut Client, skill: &str) -> Run {
    let (allowed, commands) = (std::mem::take(&mut client.allowed), commands(skill));
    let unasked = (skill != "doctor").then(|| format!("{} --apply", commands[0]));
    let run = client.chat(&format!("/keyfence:{skill}"), commands.iter().chain(&unasked).map(bash));
    assert!(unasked.is_none() || run.results[1].text.contains("approval"), "{:#?}", run.results);
    assert!(run.requests[0].to_string().contains(&commands[0].replace('"', "\\\"")), "the skill was not expanded");
    client.allowed = allowed;
    run
}

fn agree(client: &Client, skill: &str) -> Run {
    client.chat("yes, go ahead", [bash(format!("{} --apply", commands(skill)[0]))])
}

#[test]
fn doctor_proves_the_module_and_the_canary_comes_back_masked() {
    let run = plan(&mut Shop::new().client, "doctor");
    let [checks, canary] = &run.results[..] else { panic!("{:#?}", run.results) };
    assert!(!checks.is_error && checks.text.contains("ok    module"), "{}", checks.text);
    assert!(canary.is_error && canary.text.contains("is ⟨KEYFENCE_CANARY⟩"), "{}", canary.text);
}

#[test]
fn doctor_fails_in_a_session_whose_hooks_are_off_and_the_canary_shows() {
    let mut shop = Shop::new();
    shop.client.settings = serde_json::json!({"disableAllHooks": true});
    let run = plan(&mut shop.client, "doctor");
    assert!(run.results[0].text.contains("FAIL  registration") && run.results[1].text.contains("is kfcanary_"));
}

#[test]
fn what_the_client_wrote_is_audited_scrubbed_and_resumed() {
    let mut shop = Shop::without_keyfence();
    let (key, long) = (fake("stripe"), shop.job("seq 20000; cut -d= -f2 .env"));
    let old = shop.client.chat(&format!("invoices, please: {key}"), [bash("cat app.py .env"), bash(long)]);
    assert!(old.model_saw(&shop.token));

    shop.client.plugin = Some(PLUGIN.clone());
    let report = plan(&mut shop.client, "audit-transcripts").results.remove(0).text;
    assert!(
        ["GITHUB_TOKEN", "STRIPE_SECRET_KEY", "DB_PASSWORD", "Found 3 secrets"]
            .iter()
            .all(|part| report.contains(part)),
        "{report}"
    );
    agree(&shop.client, "audit-transcripts");
    [&key, &shop.token, &shop.password].into_iter().for_each(|secret| shop.assert_not_on_disk(secret));

    shop.client.args = vec!["--resume".into(), old.session()];
    let resumed = shop.client.chat("go on", [shop.post("STRIPE_SECRET_KEY")]);
    resumed.assert_masked(&key, "invoices, please: ⟨STRIPE_SECRET_KEY⟩");
    resumed.assert_masked(&shop.password, "DB_PASSWORD=⟨DB_PASSWORD⟩");
    assert_eq!(resumed.sink, [key]);
}

#[test]
fn a_session_that_is_open_is_scrubbed_only_once_it_has_closed() {
    let (shop, key) = (Shop::without_keyfence(), fake("stripe"));
    let (world, scrub) = (&shop.client.world, ["audit-transcripts", "--scrub", "--apply"]);
    let terminal = shop.client.terminal([bash("echo finished-$((6 * 7))")]);
    terminal.submit(&format!("the key is {key}"));
    terminal.wait_until_model_saw("finished-42");
    terminal.wait_for("done");
    let holders = world.files_holding(&key);
    assert!(world.keyfence(&scrub).stdout.contains("its session is running"));
    assert!(holders.iter().all(|file| world.read(file).contains(&key)));
    terminal.close();
    assert_eq!(world.keyfence(&scrub).code, Some(1));
    shop.assert_not_on_disk(&key);
}

#[test]
fn discover_tidy_and_global_settings_show_a_plan_and_apply_it_when_told() {
    let (mut shop, password) = (Shop::without_keyfence(), fake("pw_alnum"));
    shop.client.chat(&format!("the grafana password is {password}"), []);
    shop.client.world.write(".env", format!("SENHA={password}\n"));
    shop.client.plugin = Some(PLUGIN.clone());
    for (skill, shown) in [
        ("tidy", "rename to GRAFANA_PASSWORD"),
        ("discover", "a transcript holds it"),
        ("global-settings", "Read(~/.aws/credentials)"),
    ] {
        let (planned, applied) = (plan(&mut shop.client, skill), agree(&shop.client, skill));
        planned.assert_masked(&password, shown);
        assert_eq!(applied.failures(), [false], "{:#?}", applied.results);
    }
    let world = &shop.client.world;
    assert_eq!(world.read(".env"), format!("GRAFANA_PASSWORD={password}\n"));
    assert!(world.keyfence(&["secret", "list"]).ok().contains("GRAFANA_PASSWORD"));

    // The client itself now enforces the rules.
    let store = world.write(world.home.join(".aws/credentials"), "kept from the model");
    shop.client.plugin = None;
    assert!(!shop.client.chat("read it", [testkit::client::read(&store)]).model_saw("kept from the model"));
}

#[cfg(target_os = "linux")]
#[test]
fn in_the_sandbox_the_default_rules_leave_tools_their_logins_and_the_plans_work() {
    let shop = Shop::new();
    let world = &shop.client.world;
    world.write(world.home.join(".claude/settings.json"), r#"{"sandbox": {"enabled": true}}"#);
    [".kube/config", ".zsh_history"].into_iter().for_each(|file| _ = world.write(world.home.join(file), "text"));
    let job =
        shop.job(r#"for file in .kube/config .zsh_history; do grep -qs text ~/$file && echo "read $file"; done; :"#);
    for (more, readable) in [(None, true), (Some("--strict"), false)] {
        world.keyfence(&["global-settings", "--apply"].into_iter().chain(more).collect::<Vec<_>>()).ok();
        let seen = shop.client.chat("go", [bash(format!("{job}; echo ran"))]).results.remove(0).text;
        assert!(seen.ends_with("ran") && !seen.contains("history") && seen.contains("kube") == readable, "{seen}");
    }
    let plans = ["doctor", "audit-transcripts", "discover", "tidy"].map(|skill| bash(&commands(skill)[0]));
    let run = shop.client.chat("go", plans);
    assert_eq!(run.failures(), [false; 4], "{:#?}", run.results);
}

#[test]
fn install_registers_the_plugin_and_the_command_and_uninstall_keeps_the_vault() {
    for scope in ["user", "project"] {
        let mut shop = Shop::new();
        let launcher = shop.own_plugin().join("scripts/keyfence");
        shop.client.plugin = None;
        shop.client.world.set_env("CLAUDE_CODE_EXECPATH", std::env::var_os("KEYFENCE_TEST_CLIENT").unwrap());
        // No other client, and no scheduler of this machine's, can be reached.
        shop.client.world.set_env("PATH", "/usr/bin:/bin");
        let (world, key) = (&shop.client.world, fake("stripe"));
        let profile = world.write(world.home.join(".profile"), "umask 022\n");
        let keyfence = |args: &[&str]| finish(world.command(&launcher).args(args), "").ok();
        (0..2).for_each(|_| _ = keyfence(&["install", "--scope", scope]));
        assert!(world.sh(". ~/.profile; keyfence doctor").contains("ok    registration"));
        shop.client.chat(&format!("the key is {key}"), []).assert_masked(&key, "⟨STRIPE_SECRET_KEY⟩");

        (0..2).for_each(|_| _ = keyfence(&["uninstall"]));
        assert!(!shop.client.claude(&["plugin", "list"]).ok().contains("keyfence@"));
        assert!(world.read(profile) == "umask 022\n" && !world.home.join(".local/bin/keyfence").is_symlink());
        assert!(keyfence(&["secret", "list"]).contains("STRIPE_SECRET_KEY"));
    }
}
