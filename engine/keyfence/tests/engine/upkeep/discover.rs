//! `keyfence discover`.

use std::fs;

use serde_json::{Value, json};
use testkit::{World, expand, fake};

use super::{as_saved, printed, records, row, snapshot, transcript};
use crate::world;

fn discover(world: &World, more: &[&str]) -> Value {
    serde_json::from_str(&world.keyfence(&[&["discover", "--json"], more].concat()).ok()).unwrap()
}

fn names(rows: &Value) -> Vec<&str> {
    let mut names: Vec<_> = rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

#[test]
fn each_kind_of_source_is_read_and_none_is_changed() {
    let world = world();
    let files = expand(
        r#"shop/.env: DB_PASSWORD={{pw_alnum}}\nPORT=3000\nDATABASE_URL=postgres://app:{{pw_alnum#2}}@db.example.com/shop\n
shop/.env: STRIPE_KEY={{~stripe_publishable}}\nAPI_KEY=your-key-here\nANON={{~supabase_anon}}\n
shop/.env.example: EXAMPLE_TOKEN={{gitlab}}
shop/node_modules/x/.env: THEIR_TOKEN={{gitlab#2}}
code/blog/api/.env.local: MAILER={{sendgrid}}
.zshrc: export NPM_TOKEN={{npm}}; ls\nexport OTHER_TOKEN="$(pass show other)"\nexport ACME_SECRET='{{base62}}'
.config/fish/config.fish: set -gx FISH_SECRET {{base62#5}}
shop/.mcp.json: {"mcpServers": {"a": {"env": {"A_TOKEN": "{{base62#2}}", "B_TOKEN": "${B}"}, "args": ["--api-key", "{{base62#3}}"]}}}
.claude/.claude.json: {"userID": "{{hex64}}", "projects": {"/x": {"mcpServers": {"b": {"headers": {"Authorization": "Bearer {{linear}}"}}}}}}
shop/.claude/settings.local.json: {"permissions": {"allow": ["Bash(DEPLOY_KEY={{base62#4}} ./deploy.sh:*)"]}}"#,
        7,
    );
    for (file, text) in files.text.lines().filter_map(|line| line.split_once(": ")) {
        let before = fs::read_to_string(world.home.join(file)).unwrap_or_default();
        world.write(world.home.join(file), before + &text.replace(r"\n", "\n"));
    }
    let before = snapshot(&world);
    let plan = discover(&world, &[]);
    let expected =
        "ACME_SECRET API_KEY A_TOKEN DATABASE_URL DB_PASSWORD DEPLOY_KEY FISH_SECRET LINEAR_API_KEY MAILER NPM_TOKEN";
    assert_eq!((names(&plan).join(" "), records(&world).len()), (expected.into(), 0));
    let shown = world.keyfence(&["discover", "--apply"]).ok();
    assert!(files.secrets().all(|secret| !format!("{plan}{shown}").contains(secret)));
    assert!(before.iter().all(|(path, bytes)| fs::read(path).unwrap() == *bytes));
    assert_eq!(records(&world).len(), 10);
    assert!(discover(&world, &[]).as_array().unwrap().iter().all(|row| row["action"] == "none"));
}

#[test]
fn one_value_is_one_record_and_a_new_value_never_overwrites_it() {
    let (world, old, new) = (world(), fake("base62"), fake("base62"));
    let files = [world.clone(), world.with_project("blog")].map(|one| one.write(".env", format!("ACME_TOKEN={old}\n")));
    assert_eq!(discover(&world, &["--apply"])[0]["places"], json!([files[1], files[0]]));
    world.write(".env", format!("ACME_TOKEN={new}\n"));
    discover(&world, &["--apply"]);
    let records = records(&world);
    assert_eq!(records.iter().map(|record| &record.places[..]).collect::<Vec<_>>(), [&files[1..], &files[..1]]);
    assert_eq!(
        records.iter().map(|record| record.fields[0].current().unwrap().expose()).collect::<Vec<_>>(),
        [&old, &new]
    );
    assert!(world.shown(&format!("{new} {old}")).starts_with("⟨ACME_TOKEN⟩ ⟨ACME_TOKEN_"));
}

#[test]
fn what_git_tracks_or_a_transcript_holds_is_flagged() {
    let (world, [tracked, leaked, safe]) = (world(), [(); 3].map(|()| fake("base62")));
    world.write(".env.production", format!("A_TOKEN={tracked}\n"));
    world.write(".env", format!("B_TOKEN={leaked}\nC_TOKEN={safe}\n"));
    world.commit("Add the settings");
    transcript(&world, "one", &[printed(&format!("line\n{leaked}"))]);
    let rows = discover(&world, &[".", "--apply"]);
    let reasons = ["A_TOKEN", "B_TOKEN", "C_TOKEN"].map(|name| row(&rows, "name", name)["rotate"].clone());
    assert_eq!(reasons, [json!(["git tracks it"]), json!(["a transcript holds it"]), json!([])]);
    assert_eq!(records(&world).iter().filter(|record| record.exposed).count(), 2);
}

#[test]
fn a_file_gives_the_same_value_however_it_was_saved() {
    let value = fake("base62");
    let env = as_saved(&format!("export ACME_TOKEN = \"{value}\" # mine\n")).map(|bytes| (".env", bytes));
    let servers = format!("{{\n// mine\n\"servers\": {{\"a\": {{\"env\": {{\"ACME_TOKEN\": \"{value}\",}}}}}}}}\n");
    for (file, bytes) in env.into_iter().chain(as_saved(&servers).map(|bytes| (".vscode/mcp.json", bytes))) {
        let world = world();
        world.write(file, bytes);
        assert_eq!(names(&discover(&world, &["--apply"])), ["ACME_TOKEN"]);
        assert_eq!(records(&world)[0].fields[0].current().unwrap().expose(), value);
    }
}

#[test]
fn a_broken_file_is_named_and_a_missing_path_is_an_error() {
    let world = world();
    world.write(".mcp.json", "{\"mcpServers\": ");
    assert!(world.keyfence(&["discover"]).stderr.contains(".mcp.json is not valid JSON"));
    assert_eq!(world.keyfence(&["discover", "nowhere"]).code, Some(2));
}
