//! The command line, on an ordinary project and on very large inputs.

use serde_json::json;
use testkit::client::Client;
use testkit::{World, fake, require_program};

use crate::meter::{Job, heading, race, row};
use crate::scene::{project, sized, source_code, texts};

const COMMANDS: &[&str] = &[
    "config",
    "rules",
    "rules check",
    "log",
    "report",
    "env show .env",
    "secret list",
    "secret show acme/live",
    "run --secret KEY=acme/live -- /usr/bin/true",
    "redact",
    "redact --prompt",
    "scan .",
    "scan --staged",
    "check .",
    "doctor",
    "audit-transcripts",
    "discover .",
    "tidy",
    "maintain",
    "global-settings",
    "completions bash",
    "env set .env PORT=3000",
];

fn job(world: &World, command: &str, input: &str) -> Job {
    Job::keyfence(world, &command.split(' ').collect::<Vec<_>>(), input)
}

pub fn each() {
    let (worlds, code) = ([project(10), project(10_000)], sized(&source_code(), 1000));
    heading("Commands", &["Command", "ms, 10 secrets", "ms, 10,000 secrets"]);
    let server = Client::new(project(10), None);
    worlds.iter().for_each(|world| add_brokered_record(world, &server.sink()));
    worlds.iter().for_each(|world| _ = world.start_session());
    let request = format!("request --secret acme/live {}", server.sink());
    for command in COMMANDS.iter().copied().chain([request.as_str()]) {
        let jobs = worlds.each_ref().map(|world| job(world, command, &code));
        row(
            &format!("`{}`", command.replace(&server.sink(), "URL")),
            &race(5, jobs.each_ref()).map(|cost| cost.wall_ms),
        );
    }
}

/// Only a person at a terminal can add one, so `script` stands in for them.
fn add_brokered_record(world: &World, url: &str) {
    let host = url.split('/').nth(2).expect("a URL has a host");
    let terms = format!("--field token --op run --op request --command /usr/bin/true --target {host}");
    let add = format!("'{}' secret add acme/live {terms}", world.engine.display());
    world.sh(&format!("(sleep 3; echo {}) | script -qec \"{add}\" /dev/null", fake("base62")));
}

fn report(title: &str, job: &Job) {
    let [cost] = race(3, [job]);
    row(title, &[cost.cpu_ms, cost.wall_ms, job.peak_mb()]);
}

pub fn at_scale() {
    heading("Large inputs", &["Job", "CPU ms", "Wall ms", "Peak MB"]);
    [5_000, 50_000].into_iter().for_each(repository);
    [20, 200].into_iter().for_each(transcripts);
    let world = project(10);
    for megabytes in [20, 200] {
        report(
            &format!("`redact`, {megabytes} MB"),
            &job(&world, "redact", &sized(&source_code(), megabytes * 1_000_000)),
        );
    }
    for number in 0..100 {
        world.write(format!("all/app{number}/.env"), format!("GITHUB_TOKEN={}\n", fake("github")));
        (0..200).for_each(|package| _ = world.write(format!("all/app{number}/node_modules/p{package}/index.js"), ""));
    }
    report("`discover`, 100 projects with node_modules", &job(&world, "discover all", ""));
}

fn repository(files: usize) {
    let (world, texts) = (project(10), texts());
    for number in 0..files {
        let text = &texts[number % texts.len()].1;
        let rest = &text[text.floor_char_boundary(number * 2003 % (text.len() - 2000))..];
        world.write(
            format!("src/{}/f{number}.js", number / 100),
            format!("{}\n// {number}\n", &rest[..rest.floor_char_boundary(2000)]),
        );
    }
    world.commit("Add the files");
    let (title, peer) = (format!("{},000 files of 2 KB", files / 1000), require_program("kingfisher"));
    report(&format!("`scan`, {title}"), &job(&world, "scan src --json", ""));
    let arguments = ["--no-update-check", "-q", "scan", "src", "--no-validate", "--git-history", "none", "-f", "jsonl"];
    report(&format!("kingfisher, {title}"), &Job::new(&world, peer, &arguments, ""));
    report(&format!("`check`, {title}"), &job(&world, "check src --json", ""));

    world.write("src/new.js", "export {}\n");
    let commit = json!({"tool_name": "Bash", "tool_input": {"command": "git add -A && git commit -m new"}});
    for (what, name, fields) in
        [("a session starts", "SessionStart", json!({})), ("a commit is judged", "PreToolUse", commit)]
    {
        report(&format!("{what}, {title}"), &job(&world, "hook", &world.event(name, fields).to_string()));
    }
}

fn transcripts(megabytes: usize) {
    let (world, texts) = (project(10), texts());
    let line = |(_, text): &(String, String)| {
        let content = [json!({"type": "tool_result", "content": sized(text, 16_000)})];
        json!({"type": "user", "timestamp": "2027-01-04T10:00:00Z", "message": {"role": "user", "content": content}})
            .to_string()
            + "\n"
    };
    let rows: String = texts.iter().map(line).collect();
    for _ in 0..megabytes / 10 {
        world.write(
            world.home.join(format!(".claude/projects/shop/{}.jsonl", fake("~uuid"))),
            rows.repeat(10_000_000 / rows.len()),
        );
    }
    report(&format!("`audit-transcripts`, {megabytes} MB"), &job(&world, "audit-transcripts", ""));
}
