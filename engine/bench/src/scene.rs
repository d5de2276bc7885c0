//! The projects and texts that are measured.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};
use testkit::{World, fake};

fn folder(variable: &str) -> PathBuf {
    env::var_os(variable).expect("scripts/bench sets this").into()
}

pub fn plugin() -> PathBuf {
    folder("KEYFENCE_PLUGIN")
}

/// A project in a running session, with ten secrets in its env file and the rest in the vault.
pub fn project(secrets: usize) -> World {
    let mut world = World::new(plugin().join("scripts/keyfence"));
    world.set_env("CLAUDE_PROJECT_DIR", world.project.clone());
    let lines = |numbers: std::ops::Range<usize>| -> String {
        numbers.map(|number| format!("SERVICE{number}_PASSWORD={}\n", fake("base62"))).collect()
    };
    world.write(".env", lines(0..10));
    world.shown(&lines(10..secrets));
    world.start_session();
    world
}

/// Each kind of text, by name.
pub fn texts() -> Vec<(String, String)> {
    let files = fs::read_dir(folder("KEYFENCE_BENCH_TEXTS")).expect("the texts").flatten();
    let named = |file: fs::DirEntry| {
        (file.file_name().to_string_lossy().into(), fs::read_to_string(file.path()).expect("a text"))
    };
    let mut texts: Vec<_> = files.map(named).collect();
    texts.sort();
    texts
}

pub fn source_code() -> String {
    fs::read_to_string(folder("KEYFENCE_BENCH_TEXTS").join("source code")).expect("a text")
}

/// `size` bytes of `text`, from its middle on, and repeated if need be.
pub fn sized(text: &str, size: usize) -> String {
    let whole = [&text[text.floor_char_boundary(text.len() / 2)..], &text.repeat(size / text.len() + 1)].concat();
    whole[..whole.floor_char_boundary(size)].into()
}

pub fn printed(stdout: &str) -> Value {
    let response = json!({"stdout": stdout, "stderr": "", "interrupted": false, "isImage": false});
    json!({"tool_name": "Bash", "tool_input": {"command": "./job"}, "tool_response": response})
}
