//! What a session waits for: the module's round trips, and a whole tool call in the real client.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use serde_json::json;
use testkit::client::{Client, bash};
use testkit::{World, fake};

use crate::meter::{heading, median, row};
use crate::scene::{plugin, project, sized, source_code};

pub fn module() {
    let (worlds, code) = ([project(10), project(10_000)], source_code());
    let (small, large) = (sized(&code, 1000), sized(&code, 100_000));
    let requests: [(&str, &str, usize, &dyn Fn() -> String); 4] = [
        ("a prompt", "prompt.submit", 101, &|| "the login test fails, please fix it".into()),
        ("a prompt with a new key", "prompt.submit", 5, &|| format!("the key is {}", fake("stripe"))),
        ("a row of 1 KB", "session.append", 101, &|| small.clone()),
        ("a row of 100 KB", "session.append", 31, &|| large.clone()),
    ];
    heading("The module's round trip to the engine", &["Request", "ms, 10 secrets", "ms, 10,000 secrets"]);
    for (title, event, rounds, text) in requests {
        row(title, &worlds.each_ref().map(|world| round_trip(world, event, rounds, text)));
    }
}

fn round_trip(world: &World, event: &str, rounds: usize, text: &dyn Fn() -> String) -> f64 {
    let mut server = world.command(&world.engine);
    let mut server =
        server.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the engine starts");
    let (mut requests, answers) = server.stdin.take().zip(server.stdout.take()).expect("its pipes");
    let mut answers = BufReader::new(answers).lines();
    let typical = median((0..rounds).map(|_| {
        let input = match event {
            "session.append" => json!({"door": "tool-result", "message": {"content": [{"type": "text", "text": text()}]}}),
            _ => json!({"text": text()}),
        };
        let request = json!({"event": event, "session": world.session, "cwd": world.project, "isInteractive": true, "input": input});
        let (request, start) = (request.to_string() + "\n", Instant::now());
        requests.write_all(request.as_bytes()).expect("the request is sent");
        assert!(answers.next().is_some_and(|answer| answer.is_ok_and(|answer| !answer.contains("\"error\":"))));
        start.elapsed().as_secs_f64() * 1e3
    }));
    drop(requests);
    server.wait().expect("the engine ends");
    typical
}

/// A call's time is the difference between a long session and a short one, which leaves out the client's start.
pub fn client() {
    const CALLS: usize = 40;
    let session_ms = |client: &Client, calls: usize| {
        let start = Instant::now();
        assert_eq!(client.chat("go", (0..calls).map(|_| bash("echo done"))).failures(), vec![false; calls]);
        start.elapsed().as_secs_f64() * 1e3
    };
    let clients = [None, Some(plugin())].map(|plugin| Client::new(project(10), plugin));
    let call_ms = |client: &Client| (session_ms(client, CALLS + 1) - session_ms(client, 1)) / CALLS as f64;
    let runs: Vec<_> = (0..5).map(|_| clients.each_ref().map(call_ms)).collect();
    let [without, with] = [0, 1].map(|side| median(runs.iter().map(|run| run[side])));
    heading("In Claude Code", &["Call", "ms without keyfence", "ms with it", "Added"]);
    row("Bash", &[without, with, with - without]);
}
