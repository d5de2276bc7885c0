//! What a policy refuses, and the ways round it that must not work.

use std::os::unix::fs::symlink;

use testkit::require_program;

use super::*;
use crate::world;

fn allow(world: &World, terms: &[&str]) -> Output {
    typed(world, &[&["secret", "policy", "acme/live"], terms].concat(), &[])
}

#[test]
fn the_default_is_deny_and_a_refusal_is_logged() {
    let world = world();
    world.write_script("job", "touch ran");
    let value = add(&world, "acme/live", &[]);
    assert_refused(&run(&world, &["./job"]), "operation-not-allowed");
    allow(&world, &["--op", "run"]).ok();
    assert_refused(&run(&world, &["./job"]), "program-not-allowed");
    assert!(!world.path("ran").exists());
    allow(&world, &["--command", "./job"]).ok();
    run(&world, &["./job"]).ok();
    let refused = run(&world, &["./job", &format!("https://{value}.example.com/{value}")]);
    allow(&world, &["--remove", "--command", "./job"]).ok();
    assert_refused(&run(&world, &["./job"]), "program-not-allowed");

    let log = world.keyfence(&["log", "--json"]);
    assert_eq!(log.json().as_array().unwrap().iter().filter(|line| line["event"] == "denied").count(), 4);
    assert_kept(&world, &value, &[&log, &refused]);
    assert_kept(&world, &value.to_lowercase(), &[&log, &refused]);
}

#[test]
fn a_shell_or_a_wrapper_is_neither_allowed_nor_lent_to_under_any_name() {
    let world = world();
    add_for_script(&world, "true");
    symlink(require_program("bash"), world.path("deploy")).unwrap();
    for (command, rule) in [("sh", "shell"), ("./deploy", "shell"), ("xargs", "wrapper"), ("nohup", "wrapper")] {
        assert_fails(&allow(&world, &["--command", command]), "gets no secret");
        assert_refused(&run(&world, &[command, "./job"]), rule);
    }
    allow(&world, &["--command", "env"]).ok();
    assert!(run(&world, &["env"]).ok().contains("KEY=⟨ACME_LIVE_TOKEN⟩"));
    assert_refused(&run(&world, &["env", "./job"]), "program-not-allowed");
}

#[test]
fn an_interpreter_runs_its_named_script_and_nothing_else() {
    let world = world();
    let script = r#"print "$ENV{KEY} @ARGV";"#;
    for name in ["deploy.pl", "other.pl", "sub/deploy.pl"] {
        world.write(name, script);
    }
    add(&world, "acme/live", &["--op", "run", "--command", "perl deploy.pl"]);
    assert_fails(&allow(&world, &["--command", "perl"]), "script");
    assert_eq!(run(&world, &["perl", "./deploy.pl", "-e"]).ok(), "⟨ACME_LIVE_TOKEN⟩ -e");
    for inline in [&["perl", "-e", script][..], &["perl"], &["perl", "-"], &["perl", "-Mstrict", "deploy.pl"]] {
        assert_refused(&run(&world, inline), "inline-code");
    }
    assert_refused(&run(&world, &["perl", "other.pl"]), "program-not-allowed");
    let mut below = world.clone();
    below.project.push("sub");
    assert_refused(&run(&below, &["perl", "deploy.pl"]), "program-not-allowed");
}

#[test]
fn an_edited_script_must_be_allowed_again() {
    let world = world();
    add_for_script(&world, "echo one");
    world.write_script("job", "echo two");
    assert_refused(&run(&world, &["./job"]), "program-changed");
    allow(&world, &["--command", "./job"]).ok();
    assert_eq!(run(&world, &["./job"]).ok(), "two\n");
}

#[test]
fn path_and_links_lead_only_to_the_file_that_was_allowed() {
    let mut world = world();
    symlink(require_program("printenv"), world.path("tool")).unwrap();
    add(&world, "acme/live", &["--op", "run", "--command", "./tool"]);
    run(&world, &["printenv", "KEY"]).ok();
    let stand_in = world.write_script("bin/printenv", "true");
    world.sh(&format!("ln -sf '{}' tool", stand_in.display()));
    assert_refused(&run(&world, &["./tool"]), "program-not-allowed");
    world.set_env("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
    assert_refused(&run(&world, &["printenv"]), "program-not-allowed");
}

#[test]
fn the_callers_environment_cannot_steer_the_program() {
    let mut world = world();
    add(&world, "acme/live", &["--op", "run", "--command", "printenv", "--pass", "API_BASE"]);
    let steering =
        ["LD_LIBRARY_PATH", "NODE_OPTIONS", "BASH_ENV", "https_proxy", "SSL_CERT_FILE", "BW_SESSION", "GH_HOST"];
    steering.iter().for_each(|name| world.set_env(name, "planted"));
    world.set_env("UNHEARD_OF", "./planted");
    world.set_env("PATH", "/planted:/usr/bin:/bin");
    world.set_env("REGION", "eu-west-1");
    world.set_env("API_BASE", "https://eu.example.com");
    let seen = run(&world, &["printenv"]).ok();
    assert!(!seen.contains("planted") && seen.contains("PATH=/usr/local/bin:"), "{seen}");
    assert!(seen.contains("REGION=eu-west-1") && seen.contains("API_BASE=https://eu.example.com"), "{seen}");
    assert_refused(&world.keyfence(&["run", "--secret", "https_proxy=acme/live", "printenv"]), "steering-name");
}

#[test]
fn a_project_is_the_real_working_folder() {
    let world = world();
    add(&world, "acme/live", &["--op", "run", "--command", "true", "--project", "."]);
    let (mut inside, mut outside) = (world.with_project("shop/api"), world.with_project("shop-two"));
    run(&inside, &["true"]).ok();
    ["CLAUDE_PROJECT_DIR", "KEYFENCE_PROJECT_DIR", "PWD"].iter().for_each(|name| outside.set_env(name, &world.project));
    assert_refused(&run(&outside, &["true"]), "project-not-allowed");
    symlink(&outside.project, world.path("link")).unwrap();
    inside.project = world.path("link");
    assert_refused(&run(&inside, &["true"]), "project-not-allowed");
    assert_fails(&allow(&world, &["--remove", "--project", "."]), "everywhere");
}

#[test]
fn arguments_keep_to_the_policys_hosts_and_first_words() {
    let world = world();
    world.write_script("job", "true");
    add(&world, "acme/live", &["--op", "run", "--command", "./job up", "--target", "api.example.com"]);
    run(&world, &["./job", "up", "https://api.example.com/v1", "see https://docs.example.com"]).ok();
    assert_refused(&run(&world, &["./job", "down"]), "program-not-allowed");
    assert_refused(&run(&world, &["./job", "up", "--url=https://example.com"]), "host-not-allowed");
    assert_refused(&run(&world, &["./job", "up", "--host", "example.com"]), "host-not-allowed");
    assert_refused(&run(&world, &["./job", "up", "http://api.example.com"]), "plain-http");
    assert_refused(&run(&world, &["./job", "up", r"https://api.example.com\@example.com"]), "unclear-host");
}

#[test]
fn a_faulty_change_leaves_the_whole_policy_as_it_was() {
    let world = world();
    add_for_script(&world, "true");
    let before = shown_record(&world, "acme/live");
    assert_fails(&allow(&world, &["--clear", "--op", "request", "--command", "no-such-program"]), "no program");
    assert_eq!(shown_record(&world, "acme/live"), before);
}
