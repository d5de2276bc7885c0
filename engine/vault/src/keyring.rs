//! The OS keyring, behind a deadline, since a locked one can wait for ever on a dialog.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use detect::Secret;
use keyring_core::{CredentialStore, Entry};

use crate::{Error, Result};

const SERVICE: &str = "keyfence";

/// What the system calls it.
pub const NAME: &str = if cfg!(target_os = "macos") {
    "the macOS Keychain"
} else if cfg!(windows) {
    "Windows Credential Manager"
} else {
    "the Secret Service keyring"
};

pub fn get(account: &str, patience: Duration) -> Result<Option<Secret>> {
    with_entry(account, patience, |entry| unless_missing(entry.get_password().map(Secret::new)))
}

pub fn set(account: &str, value: &Secret, patience: Duration) -> Result<()> {
    let value = value.clone();
    with_entry(account, patience, move |entry| entry.set_password(value.expose()))
}

pub fn delete(account: &str, patience: Duration) -> Result<()> {
    with_entry(account, patience, |entry| unless_missing(entry.delete_credential()).map(drop))
}

fn unless_missing<T>(result: keyring_core::Result<T>) -> keyring_core::Result<Option<T>> {
    match result {
        Err(keyring_core::Error::NoEntry) => Ok(None),
        other => other.map(Some),
    }
}

/// The thread is left behind at the deadline, and ends with the process.
fn with_entry<T: Send + 'static>(
    account: &str,
    patience: Duration,
    job: impl FnOnce(&Entry) -> keyring_core::Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    let account = account.to_owned();
    std::thread::spawn(move || {
        let entry = store().and_then(|store| store.build(SERVICE, &account, modifiers().as_ref()));
        let entry = entry.map_err(|_| Error::KeyringAbsent);
        _ = sender.send(entry.and_then(|entry| job(&entry).map_err(|_| Error::KeyringLocked)));
    });
    receiver.recv_timeout(patience).unwrap_or(Err(Error::KeyringLocked))
}

/// Without this, Windows would let the key roam to the user's other machines.
fn modifiers() -> Option<std::collections::HashMap<&'static str, &'static str>> {
    cfg!(windows).then(|| [("persistence", "Local")].into())
}

fn store() -> keyring_core::Result<Arc<CredentialStore>> {
    #[cfg(target_os = "linux")]
    return Ok(zbus_secret_service_keyring_store::Store::new()?);
    #[cfg(target_os = "macos")]
    return Ok(apple_native_keyring_store::keychain::Store::new()?);
    #[cfg(windows)]
    return Ok(windows_native_keyring_store::Store::new()?);
    #[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
    Err(keyring_core::Error::NoDefaultStore)
}
