//! Every way into the model's context. Each is tried twice: it leaks without keyfence, and is masked with it.

use serde_json::json;
use testkit::client::{Run, Turn, bash, mcp, read, subagent, tool, write};
use testkit::fake;

use crate::Shop;

/// `route` carries the shop's token to the model, next to the text `beside`.
#[track_caller]
fn assert_closed(beside: &str, route: impl Fn(&mut Shop) -> Run) -> (Shop, Run) {
    let mut control = Shop::without_keyfence();
    let run = route(&mut control);
    assert!(run.model_saw(&control.token), "the control did not leak: {:#?}\n{}", run.results, run.shown);

    let mut shop = Shop::new();
    let run = route(&mut shop);
    run.assert_masked(&shop.token, beside);
    (shop, run)
}

#[test]
fn a_prompt_is_masked_and_its_token_is_saved_to_the_env_file_alone() {
    let (shop, run) = assert_closed("list my issues with ⟨GITHUB_TOKEN⟩ please", |shop| {
        shop.client.chat(&format!("list my issues with {} please", shop.token), [])
    });
    shop.assert_not_on_disk(&shop.token);
    assert_eq!(shop.client.world.sh(r#". ./.env; printf %s "$PORT $GITHUB_TOKEN""#), format!("3000 {}", shop.token));
    assert!(!run.shown.contains(&shop.token));
}

#[test]
fn a_paste_is_masked_on_screen_in_the_history_and_for_the_model() {
    let (shop, run) = assert_closed("step 29 passed", |shop| {
        let log: String = (0..30).map(|step| format!("step {step} passed, and took a while to do so\n")).collect();
        let terminal = shop.client.terminal([]);
        terminal.paste(&format!("{log}retrying with {}\n", shop.token));
        terminal.submit(" why?");
        terminal.wait_for("All done.");
        terminal.close()
    });
    shop.assert_not_on_disk(&shop.token);
    assert!(!run.shown.contains(&shop.token));
    assert!(run.shown.lines().any(|line| line.contains("keyfence") && line.contains("GITHUB_TOKEN")), "{}", run.shown);
}

#[test]
fn the_arguments_of_a_slash_command_are_masked() {
    let (shop, _) = assert_closed("Deploy the shop", |shop| {
        shop.client.world.write(".claude/commands/deploy.md", "Deploy the shop with $ARGUMENTS");
        shop.client.chat(&format!("/deploy {}", shop.token), [])
    });
    shop.assert_not_on_disk(&shop.token);
}

#[test]
fn the_output_of_bash_read_and_grep_is_masked() {
    let (shop, run) = assert_closed("TIMEOUT = 30", |shop| {
        let grep = tool("Grep", json!({"pattern": "Client", "output_mode": "content"}));
        shop.client.chat("go", [bash("cat app.py"), read(&shop.app), grep])
    });
    assert!(run.results.iter().all(|result| result.text.contains("Client(\"⟨GITHUB_TOKEN⟩\")")), "{:#?}", run.results);
    shop.assert_not_on_disk(&shop.token);
}

#[test]
fn a_failed_command_is_masked_and_still_fails() {
    let (shop, run) =
        assert_closed("TIMEOUT = 30", |shop| shop.client.chat("go", [bash(shop.job("cat app.py >&2; exit 3"))]));
    assert_eq!(run.failures(), [true]);
    shop.assert_not_on_disk(&shop.token);
}

#[test]
fn the_file_that_a_large_output_is_saved_to_is_masked() {
    let (shop, _) = assert_closed("TIMEOUT = 30", |shop| {
        let large = "cat app.py; seq 60000; cat app.py";
        shop.client.chat("go", [bash(shop.job(large)), bash(shop.job(&format!("{large}; exit 1")))])
    });
    shop.assert_not_on_disk(&shop.token);
}

#[test]
fn an_mcp_result_and_an_mcp_error_are_masked() {
    for (name, fails) in [("read", false), ("fail", true)] {
        let (_, run) = assert_closed("TIMEOUT = 30", |shop| {
            shop.client.connect_mcp();
            shop.client.chat("go", [mcp(name, json!({"path": shop.app}))])
        });
        assert_eq!(run.failures(), [fails]);
    }
}

#[test]
fn the_users_own_shell_command_is_masked() {
    assert_closed("TIMEOUT = 30", |shop| {
        let terminal = shop.client.terminal([]);
        terminal.type_text("!");
        terminal.submit("cat app.py");
        terminal.wait_for("TIMEOUT = 30");
        terminal.submit("explain that");
        terminal.wait_until_model_saw("explain that");
        terminal.close()
    });
}

#[test]
fn a_monitor_event_is_masked() {
    assert_closed("client = Client(", |shop| {
        let monitor = json!({"command": shop.job("cat app.py; sleep 2"), "description": "watch", "timeout_ms": 60000});
        let terminal = shop.client.terminal([tool("Monitor", monitor), Turn::Say("Watching.")]);
        terminal.submit("go");
        terminal.wait_until_model_saw("client = Client(");
        terminal.close()
    });
}

#[test]
fn a_mentioned_file_is_masked() {
    assert_closed("TIMEOUT = 30", |shop| shop.client.chat("review @app.py", []));
}

#[test]
fn an_instruction_file_is_masked() {
    assert_closed("on Fridays", |shop| {
        shop.client.world.write("CLAUDE.md", format!("Release with {} on Fridays.\n", shop.token));
        shop.client.chat("go", [])
    });
}

#[test]
fn the_git_log_in_the_opening_context_is_masked() {
    assert_closed("for the nightly job", |shop| {
        shop.client.world.commit(&format!("Use {} for the nightly job", shop.token));
        shop.client.chat("go", [])
    });
}

#[test]
fn the_reminder_that_a_file_changed_on_disk_is_masked() {
    assert_closed("TIMEOUT = 30", |shop| {
        let notes = write(&shop.client.world.path("notes.txt"), "nothing yet\n");
        shop.client.chat("go", [notes, bash(shop.job("sleep 1; cat app.py >>notes.txt")), bash("true")])
    });
}

#[test]
fn a_command_that_a_skill_runs_is_masked() {
    assert_closed("TIMEOUT = 30", |shop| {
        shop.client.world.write(".claude/commands/show.md", "The client: !`cat app.py`");
        shop.client.chat("/show", [])
    });
}

#[test]
fn what_a_subagent_reads_is_masked() {
    let (shop, _) = assert_closed("TIMEOUT = 30", |shop| {
        shop.client.chat("go", [subagent("inspect the client", [read(&shop.app), bash("cat app.py; false")])])
    });
    shop.assert_not_on_disk(&shop.token);
}

#[test]
fn passwords_from_the_env_file_and_the_environment_are_known_with_no_label() {
    let mut shop = Shop::new();
    let (inherited, added) = (fake("pw_alnum"), fake("pw_alnum"));
    shop.client.world.set_env("MAIL_PASSWORD", &inherited);
    let add = shop.job(&format!("echo CACHE_PASSWORD={added} >>.env"));
    let show = shop.job(r#". ./.env; echo "tried $DB_PASSWORD, $MAIL_PASSWORD and $CACHE_PASSWORD""#);
    let run = shop.client.chat("go", [bash(add), bash(show)]);
    for secret in [&shop.password, &inherited, &added] {
        run.assert_masked(secret, "tried ⟨DB_PASSWORD⟩, ⟨MAIL_PASSWORD⟩ and ⟨CACHE_PASSWORD⟩");
    }
}

#[test]
fn a_prompt_with_look_alikes_arrives_as_typed() {
    let prompt = format!("revert {} for order {}, whose reset token is null", fake("~sha"), fake("~uuid"));
    assert!(Shop::new().client.chat(&prompt, []).model_saw(&prompt));
}
