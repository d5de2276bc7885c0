//! Stands in for the hooks module: sends `keyfence serve` its events.

use serde_json::{Value, json};
use testkit::{World, finish};

pub fn request(world: &World, event: &str, input: Value) -> String {
    let (session, cwd) = (&world.session, &world.project);
    json!({"event": event, "session": session, "cwd": cwd, "isInteractive": true, "input": input}).to_string() + "\n"
}

pub fn ask(world: &World, event: &str, input: Value) -> Value {
    let mut server = world.command(&world.engine);
    finish(server.arg("serve").env("CLAUDE_PROJECT_DIR", &world.project), request(world, event, input)).json()
}

/// What becomes of a prompt that the user types.
pub struct Typed {
    /// What the model gets. Empty if the prompt is refused.
    pub sent: String,
    /// All that the user is told.
    pub told: String,
    pub context: String,
}

pub fn typed(world: &World, prompt: &str) -> Typed {
    let answer = ask(world, "prompt.submit", json!({"text": prompt, "origin": {"kind": "composer"}}));
    let is_stopped = answer.get("refusal").or(answer.get("error")).is_some();
    Typed {
        sent: if is_stopped { "" } else { answer["changes"]["text"].as_str().unwrap_or(prompt) }.into(),
        told: format!("{} {} {}", answer["say"], answer["refusal"], answer["error"]),
        context: answer["changes"]["context"].to_string(),
    }
}

/// Runs a harmless command as the client would: judged first, then after the session's env file.
#[track_caller]
pub fn run_granted(world: &World, command: &str) -> String {
    world.start_session();
    let answer = world.judge(command);
    assert_eq!(answer.decision, testkit::Decision::Pass, "{}", answer.reason());
    run_in_shell(world, command)
}

pub fn run_in_shell(world: &World, command: &str) -> String {
    let set_up = format!("KEYFENCE_MODULE=1 CLAUDE_PID=1; . '{}'", world.env_file().display());
    world.sh(&format!("{set_up} && eval '{}' < /dev/null", command.replace('\'', r#"'"'"'"#)))
}

/// The value that the agent's shell gets for a name.
#[track_caller]
pub fn lent(world: &World, name: &str) -> String {
    let job = world.write_script(world.root.join("job"), r#"printf %s "$VALUE""#);
    run_granted(world, &format!(r#"VALUE="${name}" {}"#, job.display()))
}
