//! `keyfence run`: what the program gets, and what comes back.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{ChildStdout, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use testkit::fake;

use super::*;
use crate::world;

const MARKER: &str = "⟨ACME_LIVE_TOKEN⟩";

fn start(world: &World) -> (Daemon, BufReader<ChildStdout>) {
    let mut command = world.command(&world.engine);
    command.args(["run", "--secret", "KEY=acme/live", "--", "./job"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let output = BufReader::new(child.stdout.take().unwrap());
    (Daemon(child), output)
}

fn line(output: &mut impl BufRead) -> String {
    output.lines().next().unwrap().unwrap()
}

#[test]
fn both_streams_are_masked_and_input_and_exit_code_pass_through() {
    let world = world();
    let value =
        add_for_script(&world, r#"cat; echo "$KEY"; printf %s "$KEY" | base64; printf 'bad %s' "$KEY" >&2; exit 7"#);
    let ran = world.keyfence_with_input(&["run", "--secret", "KEY=acme/live", "--", "./job"], "input\n");
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(7), &*format!("bad {MARKER}")));
    assert!(ran.stdout.starts_with(&format!("input\n{MARKER}\n{MARKER}")), "{ran:?}");
    assert_kept(&world, &value, &[&ran]);
    let last = world.keyfence(&["log", "--json"]).json().as_array().unwrap().last().unwrap().clone();
    assert_eq!([&last["event"], &last["rule"], &last["names"][0]], ["used", "run", "acme/live"]);
}

#[test]
fn a_value_is_masked_wherever_a_pause_cuts_it() {
    let world = world();
    let script = r#"for n in 1 9 20; do printf 'a %s' "$(echo "$KEY" | cut -c-$n)"; sleep 0.4; echo "$KEY" | cut -c$((n+1))-; done"#;
    add_for_script(&world, script);
    assert_eq!(run(&world, &["./job"]).ok(), format!("a {MARKER}\n").repeat(3));
}

#[test]
fn short_spaced_and_many_lined_values_are_masked_when_they_trickle() {
    for value in ["4071", "tidy otter grapple", "one\ntwo\nthree"] {
        let world = world();
        world.write_script("job", r#"printf %s "$KEY" | od -An -v -to1 | xargs -n3 | while read -r a b c; do printf "\\$a${b:+\\$b}${c:+\\$c}"; sleep 0.2; done"#);
        let args = ["secret", "add", "acme/live", "--op", "run", "--command", "./job"];
        typed(&world, &args, &[&format!("\x1b[200~{value}\x1b[201~")]).ok();
        assert_eq!(run(&world, &["./job"]).ok(), MARKER);
    }
}

#[test]
fn a_question_with_no_line_end_is_shown_before_its_answer() {
    let world = world();
    add_for_script(&world, r#"printf 'Deploy? '; read -r answer; echo "$answer""#);
    let (mut engine, mut output) = start(&world);
    let mut question = [0; 8];
    output.read_exact(&mut question).unwrap();
    engine.0.stdin.take().unwrap().write_all(b"yes\n").unwrap();
    assert_eq!((&question, line(&mut output).as_str()), (b"Deploy? ", "yes"));
}

#[test]
fn other_bytes_pass_unchanged_and_in_order() {
    let world = world();
    let mut rng = fastrand::Rng::with_seed(5);
    world.write("noise", (0..300_000).map(|_| rng.u8(..)).collect::<Vec<_>>());
    add_for_script(&world, "cat noise; echo 1 >&2; echo 2; echo 3 >&2");
    let engine = world.engine.display();
    world.sh(&format!("./job >plain 2>&1; '{engine}' run --secret acme/live -- ./job >lent 2>&1; cmp plain lent"));
}

#[test]
fn a_signal_reaches_the_program_and_its_own_death_is_passed_on() {
    let world = world();
    add_for_script(&world, r#"trap 'echo "bye $KEY"; exit 3' INT; echo ready; while :; do sleep 0.1; done"#);
    for (signal, code, death) in [(Signal::INT, Some(3), None), (Signal::TERM, None, Some(Signal::TERM.as_raw()))] {
        let (mut engine, mut output) = start(&world);
        assert_eq!(line(&mut output), "ready");
        kill_process(Pid::from_child(&engine.0), signal).unwrap();
        let status = engine.0.wait().unwrap();
        assert_eq!((status.code(), status.signal()), (code, death));
        assert!(code.is_none() || line(&mut output) == format!("bye {MARKER}"));
    }
}

#[test]
fn neither_a_reader_that_leaves_nor_a_process_left_behind_holds_it_up() {
    let world = world();
    add_for_script(&world, r#"[ "$1" ] && exec yes; (while [ -e job ]; do sleep 0.2; done) & echo started"#);
    assert_eq!(run(&world, &["./job"]).ok(), "started\n");
    assert_eq!(
        world.sh(&format!("'{}' run --secret acme/live -- ./job many | head -1", world.engine.display())),
        "y\n"
    );
}

#[test]
fn the_value_is_in_no_command_line_and_no_file_while_the_program_runs() {
    let world = world();
    let value = add_for_script(&world, "echo $$; read -r _");
    let (engine, mut output) = start(&world);
    let lines = world.sh(&format!("ps -ww -o args= -p {},{}", engine.0.id(), line(&mut output)));
    assert!(lines.lines().count() == 2 && !lines.contains(&value), "{lines}");
    assert_kept(&world, &value, &[]);
}

#[test]
fn an_alias_alone_gives_every_field_under_its_name() {
    let world = world();
    world.write_script("job", r#"echo "$ACME_ADMIN_LOGIN $ACME_ADMIN_PASSWORD $ACME_KEY""#);
    let terms = ["--op", "run", "--command", "./job"];
    typed(
        &world,
        &[&["secret", "add", "acme/admin", "--field", "login,password"], &terms[..]].concat(),
        &["ada", &new_value()],
    )
    .ok();
    add(&world, "acme/api", &[&terms[..], &["--env", "ACME_KEY"]].concat());
    let ran = world.keyfence(&["run", "--secret", "acme/admin", "--secret", "acme/api", "--", "./job"]);
    assert_eq!(ran.ok(), "ada ⟨ACME_ADMIN_PASSWORD⟩ ⟨ACME_KEY⟩\n");
}

#[test]
fn a_new_secret_in_the_output_is_masked_and_kept() {
    let (world, token) = (world(), fake("github"));
    add_for_script(&world, "cat");
    let ran = world.keyfence_with_input(&["run", "--secret", "acme/live", "./job"], &token);
    assert_eq!(ran.ok(), "⟨GITHUB_TOKEN⟩");
    assert_eq!(lent(&world, "github/shop"), token);
}
