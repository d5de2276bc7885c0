//! The command hooks, launcher included, beside `redacted` and a process that does nothing.

use serde_json::{Value, json};
use testkit::{World, fake, require_program};

use crate::meter::{Job, heading, race, row};
use crate::scene::{printed, project, sized, source_code, texts};

fn hook(world: &World, name: &str, fields: &Value) -> Job {
    Job::keyfence(world, &["hook"], &world.event(name, fields.clone()).to_string())
}

fn peer(world: &World, output: &str) -> Job {
    Job::new(world, require_program("redacted"), &["scrub"], &world.event("PostToolUse", printed(output)).to_string())
}

pub fn events() {
    let (few, many, code) = (project(10), project(10_000), sized(&source_code(), 1000));
    let call = |tool: &str, input: Value| json!({"tool_name": tool, "tool_input": input});
    let command = |command: &str| call("Bash", json!({"command": command}));
    let edit = json!({"file_path": "src/app.js", "old_string": "a", "new_string": code});
    let events = [
        ("a session starts", "SessionStart", json!({"source": "startup"})),
        (
            "a prompt",
            "UserPromptSubmit",
            json!({"prompt": "the login test fails when the token has expired, please fix it"}),
        ),
        ("a command", "PreToolUse", command("git diff --stat && npm test -- --watch=false 2>&1 | tail -20")),
        ("a command that uses a secret", "PreToolUse", command(r#"curl localhost:3000 -u "app:$SERVICE1_PASSWORD""#)),
        (
            "a PowerShell command",
            "PreToolUse",
            call("PowerShell", json!({"command": "Get-ChildItem src | Sort-Object Length"})),
        ),
        ("a Read", "PreToolUse", call("Read", json!({"file_path": "README.md"}))),
        ("an Edit", "PreToolUse", call("Edit", edit)),
        ("an MCP call", "PreToolUse", call("mcp__issues__search", json!({"query": "login"}))),
        ("1 KB of output", "PostToolUse", printed(&code)),
        ("1 KB of output with a known secret", "PostToolUse", printed(&format!("{code} {}", fake("github")))),
        ("a failed command", "PostToolUseFailure", json!({"tool_name": "Bash", "tool_input": {}, "error": code})),
        ("a batch of calls ends", "PostToolBatch", json!({"tool_calls": []})),
        ("settings change", "ConfigChange", json!({"source": "project_settings"})),
        ("a turn ends", "Stop", json!({})),
        ("a session ends", "SessionEnd", json!({})),
    ];
    heading("Hooks", &["Event", "CPU ms, 10 secrets", "CPU ms, 10,000 secrets", "Peak MB, 10 secrets"]);
    for (title, name, fields) in events {
        let jobs = [hook(&few, name, &fields), hook(&many, name, &fields)];
        let [with_few, with_many] = race(31, jobs.each_ref());
        row(title, &[with_few.cpu_ms, with_many.cpu_ms, jobs[0].peak_mb()]);
    }
    let others = [("redacted, on 1 KB of output", peer(&few, &code)), ("`true`", Job::new(&few, "true", &[], ""))];
    for (title, job) in others {
        let [cost] = race(31, [&job]);
        row(title, &[cost.cpu_ms, cost.cpu_ms, job.peak_mb()]);
    }
}

pub fn output() {
    let (few, many) = (project(10), project(10_000));
    heading("Tool output", &["Text", "CPU ms", "with 10,000 secrets", "redacted", "Share", "Peak MB"]);
    for (kind, text) in texts() {
        for (label, size, rounds) in
            [("1 KB", 1000, 21), ("200 KB", 200_000, 11), ("2 MB", 2_000_000, 5), ("20 MB", 20_000_000, 3)]
        {
            let output = sized(&text, size);
            let jobs = [
                hook(&few, "PostToolUse", &printed(&output)),
                hook(&many, "PostToolUse", &printed(&output)),
                peer(&few, &output),
            ];
            let [ours, with_many, theirs] = race(rounds, jobs.each_ref()).map(|cost| cost.cpu_ms);
            row(&format!("{kind}, {label}"), &[ours, with_many, theirs, ours / theirs, jobs[0].peak_mb()]);
        }
    }
}
