//! Has the user confirm with the platform's own check: polkit, Touch ID or Windows Hello.

#[cfg_attr(target_os = "linux", path = "polkit.rs")]
#[cfg_attr(target_os = "macos", path = "touch_id.rs")]
#[cfg_attr(windows, path = "hello.rs")]
mod platform;

use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, bail};

use super::environment::Pinned;

/// Shorter than the time that an agent's shell gives a command.
const PATIENCE: Duration = Duration::from_secs(90);

/// `reason` completes "keyfence wants to …". `pinned` is the user's own environment, since the caller's could lead to
/// a stand-in for the system. Anything but a clear yes is an error.
pub fn confirm(reason: &str, pinned: &Pinned) -> Result<()> {
    eprintln!("keyfence: waiting for the user to confirm: {reason}");
    let (sender, receiver) = mpsc::channel();
    let (reason, pinned) = (reason.to_owned(), pinned.clone());
    std::thread::spawn(move || sender.send(platform::ask(&reason, &pinned)));
    match receiver.recv_timeout(PATIENCE) {
        Ok(Ok(true)) => Ok(()),
        Ok(Ok(false)) | Err(_) => bail!("the user did not confirm. Ask them before trying again"),
        Ok(Err(cause)) => bail!(
            "the user must confirm, and {} is unavailable ({cause}). They can work in their desktop session, or run \
             `keyfence presence off` on a terminal",
            platform::NAME
        ),
    }
}
