//! Stands between a program and its caller: output is masked, and input, signals and the exit code pass through.

use std::io::{self, PipeReader, Read, Write};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::loan::Loan;
use crate::streaming;

/// After this much silence an unfinished line may be a question that waits for its answer.
const SILENCE: Duration = Duration::from_millis(150);
/// How many silences a process that the program left behind may keep its output open.
const LINGER: u32 = 6;

pub fn supervise(mut command: Command, loan: &Loan) -> io::Result<u8> {
    let (output, output_end) = io::pipe()?;
    // With `2>&1`, one pipe keeps the order of the lines.
    let (errors, errors_end) = match system::shares_one_output() {
        true => (None, output_end.try_clone()?),
        false => io::pipe().map(|(errors, end)| (Some(errors), end))?,
    };
    let signals = system::Signals::hold()?;
    let mut child = command.stdout(output_end).stderr(errors_end).spawn()?;
    // It holds the writing ends, and the values.
    drop(command);
    let forwarding = signals.forward_to(&child);
    let has_exited = &AtomicBool::new(false);
    let (status, relayed) = thread::scope(|scope| {
        let output = scope.spawn(|| relay(output, io::stdout(), loan, has_exited));
        let errors = errors.map(|errors| scope.spawn(|| relay(errors, io::stderr(), loan, has_exited)));
        let status = child.wait();
        drop(forwarding);
        has_exited.store(true, Ordering::Relaxed);
        let ends = [output].into_iter().chain(errors).map(|relay| relay.join());
        (status, ends.map(|end| end.unwrap_or_else(|_| Err(io::Error::other("masking failed")))).collect::<Vec<_>>())
    });
    // A reader that has left is the program's to notice, as it would without keyfence.
    let lost = relayed.into_iter().filter_map(Result::err).find(|error| error.kind() != io::ErrorKind::BrokenPipe);
    lost.map_or_else(|| status.map(exit_code), Err)
}

fn relay(input: PipeReader, mut output: impl Write, loan: &Loan, has_exited: &AtomicBool) -> io::Result<()> {
    let (chunks, mut stream, mut silences) = (chunks_of(input), loan.stream(), 0);
    loop {
        let chunk = chunks.recv_timeout(SILENCE);
        silences = if chunk.is_err() && has_exited.load(Ordering::Relaxed) { silences + 1 } else { 0 };
        let has_ended = silences > LINGER || chunk == Err(RecvTimeoutError::Disconnected);
        match chunk {
            Ok(bytes) => stream.push(&bytes),
            Err(_) if has_ended => stream.end(),
            Err(_) if loan.may_cut_at_spaces() => stream.pause(),
            Err(_) => {}
        }
        if let Some(piece) = stream.release(|text| loan.find(text)) {
            streaming::write_masked(&piece, &mut output)?;
        }
        if has_ended {
            return Ok(());
        }
    }
}

/// The pipe is closed once the receiver is dropped, so the program learns that nobody reads.
fn chunks_of(mut input: PipeReader) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(4);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match input.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if sender.send(buffer[..length].to_vec()).is_ok() => {}
                _ => return,
            }
        }
    });
    receiver
}

fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        _ = signal_hook::low_level::emulate_default_handler(signal);
        return 128 + signal as u8;
    }
    // Windows has wider codes.
    let code = status.code().unwrap_or(1);
    u8::try_from(code).unwrap_or_else(|_| std::process::exit(code))
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::process::Child;

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;
    use signal_hook::low_level::emulate_default_handler;

    pub struct Signals(SignalsInfo<WithOrigin>);

    /// While it lives, signals go to the program.
    pub struct Forwarding(#[expect(dead_code, reason = "held for its drop")] std::sync::Arc<()>);

    impl Signals {
        /// Signals wait from now on, so that none ends keyfence and leaves the program running.
        pub fn hold() -> io::Result<Self> {
            SignalsInfo::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]).map(Self)
        }

        pub fn forward_to(mut self, child: &Child) -> Forwarding {
            let (pid, running) = (Pid::from_child(child), std::sync::Arc::new(()));
            let watch = std::sync::Arc::downgrade(&running);
            std::thread::spawn(move || {
                for origin in &mut self.0 {
                    // A terminal sends its keys' signals to the program too.
                    let has_it = origin.process.is_none() && [SIGINT, SIGQUIT].contains(&origin.signal);
                    match Signal::from_named_raw(origin.signal) {
                        _ if has_it => {}
                        Some(signal) if watch.strong_count() > 0 => _ = kill_process(pid, signal),
                        _ => _ = emulate_default_handler(origin.signal),
                    }
                }
            });
            Forwarding(running)
        }
    }

    pub fn shares_one_output() -> bool {
        let identity = |status: rustix::fs::Stat| (status.st_dev, status.st_ino);
        let [output, errors] = [rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())];
        output.is_ok() && output.map(identity) == errors.map(identity)
    }
}

/// A console sends Ctrl-C to every program that is attached to it.
#[cfg(not(unix))]
mod system {
    pub struct Signals;

    impl Signals {
        pub fn hold() -> std::io::Result<Self> {
            Ok(Self)
        }

        pub fn forward_to(self, _child: &std::process::Child) -> Box<Self> {
            Box::new(self)
        }
    }

    pub fn shares_one_output() -> bool {
        false
    }
}
