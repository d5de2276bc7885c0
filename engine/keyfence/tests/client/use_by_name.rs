//! `$NAME` in the agent's shell is the real value, and the shell behaves as it does without keyfence.

use serde_json::json;
use testkit::client::{Turn, bash, subagent, together};
use testkit::{fake, require_program};

use crate::Shop;

/// Pastes a new Stripe key, plays the turns, and asserts that the sink got the key `times` times and the model never.
#[track_caller]
pub fn assert_key_works(shop: &Shop, times: usize, turns: impl IntoIterator<Item = Turn>) {
    let key = fake("stripe");
    let run = shop.client.chat(&format!("list my invoices, the key is {key}"), turns);
    assert_eq!(run.sink, vec![key.clone(); times], "{:#?}\n{}", run.results, run.shown);
    run.assert_masked(&key, "received ⟨STRIPE_SECRET_KEY⟩");
    shop.assert_not_on_disk(&key);
}

#[test]
fn a_pasted_key_works_in_bash_and_in_zsh() {
    for shell in ["bash", "zsh"] {
        let mut shop = Shop::new();
        shop.client.world.set_env("SHELL", require_program(shell));
        let in_this_shell = bash(format!(
            r#"test -n "${}_VERSION" && curl -sS {} -d "$STRIPE_SECRET_KEY""#,
            shell.to_uppercase(),
            shop.client.sink()
        ));
        assert_key_works(&shop, 1, [in_this_shell]);
    }
}

#[test]
fn parallel_calls_each_get_the_key() {
    let shop = Shop::new();
    let post = || shop.post("STRIPE_SECRET_KEY");
    let agents = ["first errand", "second errand"].map(|task| subagent(task, [post()]));
    assert_key_works(&shop, 5, [together([post(), post(), post()]), together(agents)]);
}

#[test]
fn a_background_command_gets_the_key() {
    let shop = Shop::new();
    let command = format!(r#"curl -sS -o /dev/null {} -d "$STRIPE_SECRET_KEY"; touch sent"#, shop.client.sink());
    let background = testkit::client::tool("Bash", json!({"command": command, "run_in_background": true}));
    let wait = bash(shop.job("until [ -e sent ]; do sleep 0.1; done"));
    assert_key_works(&shop, 2, [background, wait, shop.post("STRIPE_SECRET_KEY")]);
}

#[test]
fn only_the_command_that_names_a_key_gets_it() {
    let shop = Shop::new();
    let look = shop.job(r#"echo "${STRIPE_SECRET_KEY:+set}" >>seen"#);
    let turns = [shop.post("STRIPE_SECRET_KEY"), bash(&look), bash(format!("{look} # $STRIPE_SECRET_KEY"))];
    let passed_on = bash(format!(r#"STRIPE_SECRET_KEY="$STRIPE_SECRET_KEY" {look}"#));
    assert_key_works(&shop, 1, turns.into_iter().chain([passed_on]));
    assert_eq!(shop.client.world.read("seen"), "\n\nset\n");
}

#[test]
fn a_key_works_after_a_resume_and_in_a_new_session() {
    let mut shop = Shop::new();
    let key = fake("stripe");
    let first = shop.client.chat(&format!("the key is {key}"), []);
    for args in [vec!["--resume".to_owned(), first.session()], vec![]] {
        shop.client.args = args;
        let run = shop.client.chat("use it", [shop.post("STRIPE_SECRET_KEY")]);
        assert_eq!(run.sink, [key.as_str()], "{:#?}", run.results);
        run.assert_masked(&key, "received ⟨STRIPE_SECRET_KEY⟩");
    }
}

#[test]
fn a_key_works_inside_the_sandbox() {
    let mut shop = Shop::new();
    shop.client.settings =
        json!({"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}});
    let key = fake("stripe");
    // The sandbox has a network of its own, so a checksum stands in for the sink.
    let sum = shop.job(r#"touch ~/escaped; printf %s "$KEY" | cksum"#);
    let run = shop.client.chat(&format!("the key is {key}"), [bash(format!(r#"KEY="$STRIPE_SECRET_KEY" {sum}"#))]);
    let world = &shop.client.world;
    run.assert_masked(&key, world.sh(&format!("printf %s {key} | cksum")).trim());
    assert!(!world.home.join("escaped").exists());
}

#[test]
fn a_password_of_every_printable_character_arrives_whole() {
    let password = format!("{}{} é{}", fake("pw_alnum"), ('!'..='~').collect::<String>(), fake("pw_alnum"));
    for shell in ["bash", "zsh"] {
        let mut shop = Shop::new();
        shop.client.world.set_env("SHELL", require_program(shell));
        let run =
            shop.client.chat(&format!("log in with this:\nADMIN_PASSWORD={password}\n"), [shop.post("ADMIN_PASSWORD")]);
        assert_eq!(run.sink, [password.as_str()], "{shell}: {:#?}", run.results);
        run.assert_masked(&password, "received ⟨ADMIN_PASSWORD⟩");
    }
}

#[test]
fn two_projects_hold_different_keys_under_one_name() {
    let mut shop = Shop::new();
    let projects =
        [shop.client.world.clone(), shop.client.world.with_project("blog")].map(|world| (world, fake("stripe")));
    for (world, key) in &projects {
        shop.client.world = world.clone();
        shop.client.chat(&format!("the key is {key}"), []);
    }
    for (world, key) in &projects {
        shop.client.world = world.clone();
        assert_eq!(shop.client.chat("use it", [shop.post("STRIPE_SECRET_KEY")]).sink, [key.as_str()]);
    }
}

#[test]
fn the_agent_can_run_keyfence_to_see_and_change_the_env_file() {
    let shop = Shop::new();
    let run = shop.client.chat("go", [bash("keyfence env set .env PORT=8080"), bash("keyfence env show .env")]);
    run.assert_masked(&shop.password, "⟨DB_PASSWORD⟩");
    assert_eq!(shop.client.world.read(".env"), format!("PORT=8080\nDB_PASSWORD={}\n", shop.password));
}

#[test]
fn the_directory_and_the_exit_code_are_kept() {
    let first = bash(r#"mkdir sub && cd sub && [ -n "$DB_PASSWORD" ]"#);
    let run = Shop::new().client.chat("go", [first, bash("pwd"), bash("exit 7")]);
    assert_eq!(run.failures(), [false, false, true]);
    assert!(run.results[1].text.trim().ends_with("/sub"));
    assert_eq!(run.results[2].text.trim(), "Exit code 7");
}

#[test]
fn the_users_permission_rules_still_decide() {
    let mut shop = Shop::new();
    shop.client.allowed = vec!["Bash(touch:*)"];
    let run = shop.client.chat("go", [bash("git status --short"), bash("touch made"), shop.post("DB_PASSWORD")]);
    assert_eq!(run.failures(), [false, false, true]);

    shop.client.allowed = vec!["Bash"];
    shop.client.settings = json!({"permissions": {"deny": ["Bash(curl:*)"]}});
    assert_eq!(shop.client.chat("go", [shop.post("DB_PASSWORD")]).failures(), [true]);
}
