//! Calls Bitwarden's `bw`. Values travel by its input and its environment, never its arguments.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use detect::Secret;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vault::Writer;

use super::Item;
use crate::broker::environment::{self, BITWARDEN_SESSION, Pinned};
use crate::broker::program::Resolved;

const PATIENCE: Duration = Duration::from_secs(60);
pub const MALICIOUS: &str = "`bw` is version 2026.4.0 from npm, which was malicious";
const PASSWORD_VARIABLE: &str = "KEYFENCE_BITWARDEN_PASSWORD";
pub const LOCKED: &str = "Bitwarden is locked. The user can run `keyfence bitwarden unlock`";

/// What `bw` says, and what keyfence says instead: its own words could quote a value.
const FAULTS: &[(&str, &str)] = &[
    ("not logged in", "Bitwarden is logged out. The user can run `bw login`, then `keyfence bitwarden unlock`"),
    ("locked", LOCKED),
    ("not found", "Bitwarden has no such item. `keyfence bitwarden sync` fetches new ones"),
    ("master password", "Bitwarden's master password is wrong"),
    ("decryption", "Bitwarden's master password is wrong"),
    ("out of date", "the item has changed elsewhere. Run `keyfence bitwarden sync`, and try again"),
];

/// The `bw` that a person chose, and the environment that they had.
#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    program: PathBuf,
    pub(super) pinned: Pinned,
    #[serde(skip)]
    session: Option<Secret>,
}

impl Client {
    /// The one on this terminal's PATH.
    pub fn find() -> Result<Self> {
        let found = Resolved::of("bw".as_ref()).context("Bitwarden's `bw` is not on PATH. Install its CLI")?;
        ensure!(!is_malicious(&found), "{MALICIOUS}. `keyfence doctor` says what to do");
        Ok(Self { program: found.called, pinned: environment::pin(), session: None })
    }

    pub(super) fn with_session(self, session: Secret) -> Self {
        Self { session: Some(session), ..self }
    }

    /// `unauthenticated`, `locked` or `unlocked`.
    pub fn status(&self) -> Result<&'static str> {
        let answer = self.json(&["status"], "")?;
        let known = ["unauthenticated", "locked", "unlocked"];
        known.into_iter().find(|status| answer["status"] == *status).context("`bw status` gave no status")
    }

    pub fn require_login(&self) -> Result<()> {
        ensure!(self.status()? != "unauthenticated", FAULTS[0].1);
        Ok(())
    }

    pub(super) fn unlock(&self, password: &Secret) -> Result<Secret> {
        let printed = self.call(&["unlock", "--raw", "--passwordenv", PASSWORD_VARIABLE], "", Some(password))?;
        // It has been known to succeed and print nothing.
        printed.expose().split_whitespace().last().map(Secret::new).context("`bw unlock` gave no session")
    }

    pub(super) fn lock(&self) -> Result<()> {
        self.call(&["lock"], "", None).map(drop)
    }

    pub fn sync(&self) -> Result<()> {
        self.call(&["sync"], "", None).map(drop)
    }

    pub fn get(&self, id: &str) -> Result<Item> {
        // For anything else `bw` searches, and may find another item.
        let is_id = id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && hex::decode(id.replace('-', "")).is_ok();
        ensure!(is_id, "a Bitwarden item is named by its id, as in 01234567-89ab-cdef-0123-456789abcdef");
        let item = self.json(&["get", "item", id], "")?;
        ensure!(item["id"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(id)), "`bw` gave another item");
        ensure!(item["deletedDate"].is_null(), "the item is in Bitwarden's trash");
        Ok(Item(item))
    }

    /// Returns the item's id.
    pub fn save(&self, Item(item): &Item) -> Result<String> {
        let encoded = Secret::new(STANDARD.encode(item.to_string()));
        let arguments = item["id"].as_str().map_or(vec!["create", "item"], |id| vec!["edit", "item", id]);
        let saved = self.json(&arguments, encoded.expose())?;
        saved["id"].as_str().map(String::from).context("`bw` did not say which item it saved")
    }

    fn json(&self, arguments: &[&str], input: &str) -> Result<Value> {
        let answer = serde_json::from_str(self.call(arguments, input, None)?.expose());
        answer.ok().filter(Value::is_object).with_context(|| format!("`bw {}` gave no answer", arguments[0]))
    }

    fn call(&self, arguments: &[&str], input: &str, password: Option<&Secret>) -> Result<Secret> {
        let mut command = Command::new(&self.program);
        command.args(arguments).arg("--nointeraction");
        command.env_clear().envs(environment::for_program(&self.pinned, |_| false));
        command.envs(self.session.iter().map(|session| (BITWARDEN_SESSION, session.expose())));
        command.envs(password.map(|password| (PASSWORD_VARIABLE, password.expose())));
        // A launcher of Node versions would read the caller's folder.
        command.current_dir(self.program.parent().unwrap_or(&self.program));
        let output = output_of(command, input).with_context(|| self.program.display().to_string())?;
        if output.status.success() {
            return Ok(Secret::new(String::from_utf8_lossy(&output.stdout)));
        }
        let message = String::from_utf8_lossy(&output.stderr).to_lowercase();
        Err(match FAULTS.iter().find(|(sign, _)| message.contains(sign)) {
            Some((_, fault)) => anyhow!(*fault),
            None => anyhow!("`bw {}` failed. `bw status` and `bw sync` on a terminal may tell why", arguments[0]),
        })
    }
}

/// The version is read from npm's manifest, since asking the program would run it.
pub fn is_malicious(bw: &Resolved) -> bool {
    let beside_shim = bw.called.with_file_name("node_modules/@bitwarden/cli");
    let folders = bw.path.ancestors().skip(1).take(2).chain([beside_shim.as_path()]);
    let mut manifests = folders.map(|folder| Writer::read_json::<Value>(&folder.join("package.json")));
    manifests.any(|manifest| manifest["name"] == "@bitwarden/cli" && manifest["version"] == "2026.4.0")
}

fn output_of(mut command: Command, input: &str) -> Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (stdin, input) = (child.stdin.take(), Secret::new(input));
    // One that fails early reads nothing, and its answer says why.
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(input.expose().as_bytes())));
    let (stdout, stderr) = (read_aside(child.stdout.take()), read_aside(child.stderr.take()));
    let printed = stdout.recv_timeout(PATIENCE).and_then(|stdout| Ok((stdout, stderr.recv_timeout(PATIENCE)?)));
    let printed = printed.inspect_err(|_| _ = child.kill());
    let status = child.wait()?;
    let (stdout, stderr) = printed.context("it did not answer within a minute")?;
    Ok(Output { status, stdout, stderr })
}

fn read_aside(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
        sender.send(bytes)
    });
    receiver
}
