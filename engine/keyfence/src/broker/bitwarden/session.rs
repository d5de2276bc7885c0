//! Bitwarden's session key and, if the user wants presence to stand in for it, the master password.
//!
//! Both live in the OS keyring. Which `bw` gets them is in a file, and each is stored with that file's digest, so that
//! editing the file cannot send them to another program.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use detect::Secret;
use sha2::{Digest, Sha256};
use vault::{Places, Writer, keyring};

use super::client::{Client, LOCKED};
use crate::broker::presence;

const SESSION: &str = "bitwarden-session";
const PASSWORD: &str = "bitwarden-password";
const PATIENCE: Duration = Duration::from_secs(10);

/// The client of the present session.
pub fn open(places: &Places) -> Result<Client> {
    let (client, session) = recall(places, SESSION)?.context(LOCKED)?;
    Ok(client.with_session(session))
}

/// `unauthenticated`, `locked` or `unlocked`.
pub fn status(places: &Places) -> Result<&'static str> {
    match recall(places, SESSION)? {
        Some((client, session)) => client.with_session(session).status(),
        None => Client::find()?.status(),
    }
}

/// With `remembers`, presence alone unlocks from now on.
pub fn unlock(places: &Places, client: &Client, password: &Secret, remembers: bool) -> Result<()> {
    if remembers {
        presence::confirm("unlock Bitwarden", &client.pinned)?;
    }
    let had_password = recall(places, PASSWORD)?.is_some();
    let session = client.unlock(password)?;
    Writer::update_json(&file(places), |stored| *stored = Some(client.clone()))?;
    keep(client, SESSION, &session)?;
    if remembers || had_password { keep(client, PASSWORD, password) } else { Ok(()) }
}

/// Unlocks with the remembered password. Returns whether there is one.
pub fn unlock_by_presence(places: &Places) -> Result<bool> {
    let Some((client, password)) = recall(places, PASSWORD)? else { return Ok(false) };
    presence::confirm("unlock Bitwarden", &client.pinned)?;
    keep(&client, SESSION, &client.unlock(&password)?)?;
    Ok(true)
}

pub fn lock(places: &Places) -> Result<()> {
    let Some((client, _)) = recall(places, SESSION)? else { return forget(SESSION) };
    forget(SESSION)?;
    client.lock().context("keyfence has forgotten its session, but `bw lock` failed")
}

pub fn forget_password() -> Result<()> {
    forget(PASSWORD)
}

fn forget(account: &str) -> Result<()> {
    match keyring::delete(account, PATIENCE) {
        Err(vault::Error::KeyringAbsent) => Ok(()),
        deleted => Ok(deleted?),
    }
}

fn keep(client: &Client, account: &str, value: &Secret) -> Result<()> {
    Ok(keyring::set(account, &Secret::new(digest(client)? + value.expose()), PATIENCE)?)
}

fn recall(places: &Places, account: &str) -> Result<Option<(Client, Secret)>> {
    let stored = keyring::get(account, PATIENCE).context("Bitwarden's session is kept in the OS keyring")?;
    let Some((stored, client)) = stored.zip(Writer::read_json::<Option<Client>>(&file(places))) else {
        return Ok(None);
    };
    Ok(stored.expose().strip_prefix(&digest(&client)?).map(|value| (client, Secret::new(value))))
}

fn digest(client: &Client) -> Result<String> {
    Ok(hex::encode(Sha256::digest(serde_json::to_vec(client)?)))
}

fn file(places: &Places) -> PathBuf {
    places.data.join("bitwarden.json")
}
