//! `keyfence audit-transcripts`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use testkit::{World, expand, fake};

use super::{as_saved, printed, records, row, said, snapshot, transcript};
use crate::world;

#[track_caller]
fn audit(world: &World, more: &[&str], code: i32) -> Value {
    let output = world.keyfence(&[&["audit-transcripts", "--json"], more].concat());
    assert_eq!(output.code, Some(code), "{}", output.text());
    output.json()
}

fn scrub(world: &World, code: i32) -> Value {
    audit(world, &["--scrub", "--apply"], code)
}

fn rows_of(world: &World, file: &PathBuf) -> Vec<Value> {
    world.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_exit_code_says_clean_doubtful_confident_or_error() {
    let world = world();
    assert_eq!(audit(&world, &[], 0), json!([]));
    transcript(&world, "one", &[printed(&format!("commit {}\nid: {}", fake("~sha"), fake("~uuid")))]);
    audit(&world, &[], 0);
    transcript(&world, "two", &[printed(&format!("db_password: {}", fake("pw_alnum")))]);
    assert_eq!(audit(&world, &[], 2)[0]["confidence"], "doubtful");
    transcript(&world, "three", &[printed(&fake("github"))]);
    assert_eq!(audit(&world, &[], 1)[0]["confidence"], "confident");
    assert_eq!(world.keyfence(&["audit-transcripts", "--apply"]).code, Some(3));
}

#[test]
fn a_secret_is_reported_once_with_its_files_dates_and_whether_the_model_saw_it() {
    let (world, token, unseen) = (world(), fake("github"), fake("stripe"));
    let dated = |day: &str, mut row: Value| {
        row["timestamp"] = format!("2026-03-{day}T10:00:00.000Z").into();
        row
    };
    let edit = json!({"type": "user", "toolUseResult": {"originalFile": format!("a\n{unseen}\n")}});
    transcript(&world, "one", &[dated("05", printed(&format!("a\n{token}\t{token}"))), edit]);
    transcript(&world, "two", &[dated("01", said(&format!("use {token}")))]);
    let before = snapshot(&world);
    let (leaks, text) = (audit(&world, &["--scrub"], 1), world.keyfence(&["audit-transcripts"]).text());
    let leak = row(&leaks, "name", "GITHUB_TOKEN");
    assert_eq!((&leak["count"], leak["files"].as_array().unwrap().len()), (&json!(3), 2));
    assert_eq!([&leak["first"], &leak["last"]], ["2026-03-01T10:00:00Z", "2026-03-05T10:00:00Z"]);
    assert_eq!([&leak["model_saw"], &row(&leaks, "name", "STRIPE_SECRET_KEY")["model_saw"]], [true, false]);
    assert!(text.contains("https://github.com/") && text.contains("Revoke first") && text.contains("revokes nothing"));
    assert!(!format!("{leaks}{text}").contains(&token[4..12]));
    assert!(before.iter().all(|(path, bytes)| fs::read(path).unwrap() == *bytes));
}

#[cfg(target_os = "linux")]
#[test]
fn every_place_is_searched_and_all_but_the_file_history_are_scrubbed() {
    let (world, token) = (world(), fake("github"));
    let tasks = format!("../tmp/claude-{}/p/s/tasks/1.output", world.sh("id -u").trim());
    let files = [
        ".claude/projects/p/s/subagents/agent-1.jsonl",
        ".claude/projects/p/s/tool-results/1.txt",
        ".claude/history.jsonl",
        ".claude/paste-cache/1.txt",
        ".claude/session-env/s/1.sh",
        ".claude/shell-snapshots/1.sh",
        ".claude/debug/s.txt",
        ".cache/claude-cli-nodejs/p/mcp-logs-x/1.jsonl",
        ".claude/file-history/s/1@v1",
        &tasks,
    ];
    files.iter().for_each(|file| _ = world.write(world.home.join(file), json!({"display": token}).to_string()));
    let settings = json!({"env": {"GH_TOKEN": token}, "permissions": {"allow": [format!("Bash(T={token} ./go)")]}});
    world.write(".claude/settings.local.json", format!("{settings:#}"));
    assert_eq!(scrub(&world, 1)[0]["count"], files.len() + 1);
    assert_eq!(world.files_holding(&token), [world.home.join(".claude/file-history/s/1@v1")]);
    let settings: Value = serde_json::from_str(&world.read(".claude/settings.local.json")).unwrap();
    assert_eq!(
        [&settings["env"]["GH_TOKEN"], &settings["permissions"]["allow"][0]],
        [&token, "Bash(T=⟨GITHUB_TOKEN⟩ ./go)"]
    );
}

#[test]
fn a_scrub_changes_only_the_value_however_it_is_spelt_and_keeps_it_in_the_vault() {
    let (world, token, password, key) = (world(), fake("github"), fake("pw_alnum") + "\"\\é", fake("pem_rsa"));
    let rows = |token: &str, password: &str, key: &str| {
        let call = json!({"type": "assistant", "message": {"content": [{"input": {"password": password, token: 1}}]}});
        [call, printed(&format!("😀\n{token}\n{key}\nend")), printed(&format!("it was {password} then"))]
    };
    let file = transcript(&world, "one", &rows(&token, &password, key.trim()));
    let text = world.read(&file).replace(r"\nghp_", r"\n\u0067hp\u005f") + "{\"cut\":\"\\ud83d " + &token;
    let modified = world.write(&file, text).metadata().unwrap().modified().unwrap();
    scrub(&world, 1);
    let text = world.read(&file);
    let (whole, cut) = text.rsplit_once('\n').unwrap();
    let whole: Vec<Value> = whole.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (row, expected) in whole.iter().zip(rows("⟨GITHUB_TOKEN⟩", "⟨PASSWORD⟩", "⟨PRIVATE_KEY⟩")) {
        assert_eq!(row["message"], expected["message"]);
    }
    assert_eq!((cut, file.metadata().unwrap().modified().unwrap()), ("{\"cut\":\"\\ud83d ⟨GITHUB_TOKEN⟩", modified));
    assert_eq!(world.shown(&format!("{token} {password}")), "⟨GITHUB_TOKEN⟩ ⟨PASSWORD⟩");
    assert!(records(&world).iter().all(|record| record.exposed && !record.transient));
    assert_eq!((world.files_holding(&token).len(), audit(&world, &[], 0)), (0, json!([])));
}

#[test]
fn a_value_is_found_wherever_a_very_long_line_is_cut() {
    let (world, token) = (world(), fake("github"));
    let text = (0..40).map(|number| format!("{} {token}\n", "word\t".repeat(13_000 + number))).collect::<String>();
    let file = transcript(&world, "one", &[printed(&text), said("thanks")]);
    assert_eq!(scrub(&world, 1)[0]["count"], 40);
    assert!(rows_of(&world, &file)[0]["message"] == printed(&text.replace(&token, "⟨GITHUB_TOKEN⟩"))["message"]);
}

#[test]
fn a_known_value_needs_no_label_and_its_record_is_marked_as_exposed() {
    let (world, pasted, elsewhere) = (world(), fake("pw_alnum"), fake("base62"));
    world.submit_prompt(&format!("SHOP_PASSWORD={pasted}"));
    let blog = world.with_project("blog");
    blog.write(".env", format!("BLOG_SECRET={elsewhere}\n"));
    transcript(&blog, "one", &[printed(&format!("{pasted} and {elsewhere}"))]);
    let leaks = audit(&world, &[], 1);
    assert_eq!(row(&leaks, "name", "SHOP_PASSWORD")["alias"], records(&world)[0].alias);
    assert_eq!(row(&leaks, "name", "BLOG_SECRET")["confidence"], "confident");
    scrub(&world, 1);
    assert!(matches!(&records(&world)[..], [only] if only.exposed));
}

#[test]
fn a_password_in_a_typed_sentence_is_found() {
    let (world, password) = (world(), fake("pw_human"));
    transcript(&world, "one", &[said(&format!("log in to the portal as ana with {password} please"))]);
    scrub(&world, 2);
    assert_eq!(world.files_holding(&password), [""; 0].map(PathBuf::from));
}

#[test]
fn a_match_within_a_blob_is_no_hit() {
    let world = world();
    for kind in ["aws_key_id", "github", "stripe", "google_api_key"] {
        let blob = expand(&format!("{{{{~png}}}}aB3/{{{{{kind}}}}}+Zq9{{{{~woff}}}}"), 1).text.replace(['=', '\n'], "");
        transcript(&world, kind, &[printed(&blob), json!({"source": {"type": "base64", "data": blob}})]);
    }
    audit(&world, &[], 0);
}

#[test]
fn a_token_that_never_expires_comes_first() {
    let world = world();
    // {"exp":1600000000}, {"exp":4102444800} and {"sub":"someone"}
    let claims = ["eyJleHAiOjE2MDAwMDAwMDB9", "eyJleHAiOjQxMDI0NDQ4MDB9", "eyJzdWIiOiJzb21lb25lIn0"];
    let tokens = claims.map(|claims| printed(&format!("eyJhbGciOiJIUzI1NiJ9.{claims}.{}", fake("base62"))));
    transcript(&world, "one", &tokens);
    let expiries: Vec<_> =
        audit(&world, &[], 1).as_array().unwrap().iter().map(|leak| leak["expires"].clone()).collect();
    assert_eq!(expiries, ["never", "2100-01-01T00:00:00Z", "2020-09-13T12:26:40Z"]);
}

#[test]
fn its_own_and_an_excluded_session_are_skipped_and_a_running_one_is_not_rewritten() {
    let (mut world, token) = (world(), fake("github"));
    let [own, excluded, running, closed] =
        ["own", "excluded", "running", "closed"].map(|name| transcript(&world, name, &[said(&token)]));
    let history = ["own", "running", "closed"].map(|name| json!({"display": token, "sessionId": name}).to_string());
    let history = world.write(world.home.join(".claude/history.jsonl"), history.join("\n"));
    world.write(
        world.home.join(".claude/sessions/1.json"),
        json!({"pid": std::process::id(), "sessionId": "running"}).to_string(),
    );
    world.set_env("CLAUDE_CODE_SESSION_ID", "own");
    assert_eq!(audit(&world, &["--exclude", "excluded", "--scrub", "--apply"], 1)[0]["count"], 4);
    assert_eq!(
        [own, excluded, running, closed].map(|file| world.read(file).contains(&token)),
        [true, true, true, false]
    );
    assert_eq!(
        rows_of(&world, &history).iter().map(|row| row["display"] == token).collect::<Vec<_>>(),
        [true, true, false]
    );
}

#[test]
fn saved_permissions_are_scrubbed_in_the_encoding_that_they_came_in() {
    let settings = |token: &str| format!("{:#}\n", json!({"permissions": {"allow": [format!("Bash(./go {token})")]}}));
    let token = fake("github");
    for (before, after) in as_saved(&settings(&token)).into_iter().zip(as_saved(&settings("⟨GITHUB_TOKEN⟩"))) {
        let world = world();
        let file = world.write(".claude/settings.local.json", before);
        scrub(&world, 1);
        assert!(fs::read(file).unwrap() == after);
    }
}

#[test]
fn nothing_is_scrubbed_if_the_value_cannot_be_kept() {
    let (world, token) = (world(), fake("github"));
    world.write(crate::data_folder(&world).join("vault"), "damaged");
    let file = transcript(&world, "one", &[said(&token)]);
    assert_eq!(world.keyfence(&["audit-transcripts", "--scrub", "--apply"]).code, Some(3));
    assert!(world.read(file).contains(&token));
}

#[test]
fn the_ids_that_tie_a_session_together_are_never_scrubbed() {
    let (world, id) = (world(), fake("uuid"));
    let mut rows = [printed(&format!("api_token: {id}")), said("thanks")];
    (rows[0]["uuid"], rows[1]["parentUuid"]) = (json!(id), json!(id));
    let file = transcript(&world, "one", &rows);
    assert_eq!(scrub(&world, 2)[0]["count"], 1);
    assert_eq!(world.read(file).matches(&id).count(), 2);
}

#[test]
fn a_value_is_found_in_every_batch_of_rows() {
    let (world, token) = (world(), fake("github"));
    let rows = |token: &str| vec![printed(&format!("{token} {}{token}", "word ".repeat(6_000))); 30];
    let file = transcript(&world, "one", &rows(&token));
    assert_eq!(scrub(&world, 1)[0]["count"], 60);
    assert!(
        rows_of(&world, &file).iter().zip(rows("⟨GITHUB_TOKEN⟩")).all(|(row, own)| row["message"] == own["message"])
    );
}
