//! A person at a real pseudo-terminal.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::sync::mpsc;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, tcgetattr};
use testkit::{Output, World};

use super::Daemon;

const QUESTIONS: [&str; 2] = ["(hidden", "[y/N]"];

/// Runs the engine, and types each answer and Enter once its question has appeared. The output is the whole screen.
#[track_caller]
pub fn typed(world: &World, args: &[&str], answers: &[&str]) -> Output {
    // Other tests' children must not inherit either end, or the screen would never close.
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let mut keys = File::from(rustix::pty::openpt(OpenptFlags::from_bits_retain(flags.bits() as _)).unwrap());
    grantpt(&keys).and_then(|()| unlockpt(&keys)).unwrap();
    let name = ptsname(&keys, []).unwrap();
    let device = File::from(rustix::fs::open(OsStr::from_bytes(name.as_bytes()), flags, Mode::empty()).unwrap());
    let end = || device.try_clone().unwrap();
    let mut engine =
        Daemon(world.command(&world.engine).args(args).stdin(end()).stdout(end()).stderr(end()).spawn().unwrap());
    drop(device);

    let ((sender, receiver), mut display) = (mpsc::channel(), keys.try_clone().unwrap());
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = display.read(&mut buffer) {
            _ = sender.send(buffer[..length].to_vec());
        }
    });
    let (mut screen, mut answered) = (String::new(), 0);
    loop {
        match receiver.recv_timeout(Duration::from_secs(180)) {
            Ok(bytes) => screen += &String::from_utf8_lossy(&bytes),
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("the engine waits for ever:\n{screen}"),
        }
        if QUESTIONS.iter().map(|sign| screen.matches(sign).count()).sum::<usize>() > answered {
            let answer = answers.get(answered).unwrap_or_else(|| panic!("an unexpected question:\n{screen}"));
            keys.write_all(format!("{answer}\r").as_bytes()).unwrap();
            answered += 1;
        }
    }
    let code = engine.0.wait().unwrap().code();
    assert!(tcgetattr(&keys).unwrap().local_modes.contains(LocalModes::ECHO), "the terminal was left without echo");
    Output { code, stdout: screen.replace("\r\n", "\n"), stderr: String::new() }
}
