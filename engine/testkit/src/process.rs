//! Runs a program to its end, under a deadline.

use std::env;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Far past what anything takes on a busy machine, so that only a hang meets it.
pub(crate) const DEADLINE: Duration = Duration::from_secs(180);

/// What a program left behind.
#[derive(Debug, Clone)]
pub struct Output {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The standard output of a program that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "the program failed:\n{}", self.text());
        self.stdout
    }

    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.text()))
    }
}

/// Runs `command` with this input. Its streams are nameless files, which a child that it leaves running cannot hold up.
#[track_caller]
pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().expect("a temporary file"));
    stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).expect("the input is written");
    let share = |file: &File| file.try_clone().expect("a second handle");
    command.stdin(stdin).stdout(share(&stdout)).stderr(share(&stderr));
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    let status = poll(|| child.try_wait().expect("the child's state"));
    if status.is_none() {
        child.kill().and_then(|()| child.wait()).expect("the child ends");
    }
    let output = Output { code: status.and_then(|status| status.code()), stdout: read(stdout), stderr: read(stderr) };
    assert!(status.is_some(), "{:?} never ended:\n{}", command.get_program(), output.text());
    output
}

/// Where a program that a test needs is. A test fails without it, and is never skipped.
#[track_caller]
pub fn require_program(name: &str) -> PathBuf {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|folder| folder.join(&file)).find(|program| program.is_file());
    found.unwrap_or_else(|| panic!("this test needs {name} on PATH; scripts/test says how to install it"))
}

/// Asks until there is an answer, or the deadline has passed.
pub fn poll<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < DEADLINE {
        if let Some(answer) = ask() {
            return Some(answer);
        }
        sleep((start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(200)));
    }
    None
}

fn read(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("the output is read");
    String::from_utf8_lossy(&bytes).into_owned()
}
