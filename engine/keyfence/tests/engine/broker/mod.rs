//! The vault's records, and the broker that lends them.

#[cfg(target_os = "linux")]
mod bitwarden;
#[cfg(target_os = "linux")]
mod bus;
#[cfg(target_os = "linux")]
mod fill;
#[cfg(target_os = "linux")]
mod keyring;
mod policy;
#[cfg(target_os = "linux")]
mod presence;
mod records;
mod recovery;
mod request;
mod run;
mod server;
pub mod terminal;

use std::process::Child;

use serde_json::Value;
use testkit::{Output, World, fake};

use terminal::typed;

/// In no provider's format, so that only the vault can tell that it is secret.
fn new_value() -> String {
    fake("base62")
}

/// Adds a record with one token, and returns the token.
#[track_caller]
fn add(world: &World, alias: &str, terms: &[&str]) -> String {
    let value = new_value();
    typed(world, &[&["secret", "add", alias, "--field", "token"], terms].concat(), &[&value]).ok();
    value
}

/// Lets a script with this body have `acme/live`.
#[track_caller]
fn add_for_script(world: &World, script: &str) -> String {
    world.write_script("job", script);
    add(world, "acme/live", &["--op", "run", "--command", "./job"])
}

#[track_caller]
fn run(world: &World, command: &[&str]) -> Output {
    world.keyfence(&[&["run", "--secret", "KEY=acme/live", "--"], command].concat())
}

/// What a program gets for `[NAME=]ALIAS[:FIELD]`, after a person has allowed it.
#[track_caller]
fn lent(world: &World, field: &str) -> String {
    let alias = field.split(':').next().unwrap();
    world.write_script("keep", r#"printf %s "$KEY" >kept"#);
    typed(world, &["secret", "policy", alias, "--op", "run", "--command", "./keep"], &[]).ok();
    world.keyfence(&["run", "--secret", &format!("KEY={field}"), "--", "./keep"]).ok();
    world.sh("cat kept; rm kept")
}

#[track_caller]
fn assert_refused(output: &Output, rule: &str) {
    assert!(output.code == Some(126) && output.stderr.contains(&format!("[keyfence] {rule}: ")), "{output:?}");
}

#[track_caller]
fn assert_fails(output: &Output, reason: &str) {
    assert!(output.code == Some(2) && output.text().contains(reason), "{output:?}");
}

/// No file outside the project holds the value: not the vault, the log, the fingerprints or a temporary file.
#[track_caller]
fn assert_kept(world: &World, value: &str, outputs: &[&Output]) {
    assert_eq!(world.files_holding(value), [""; 0].map(std::path::PathBuf::from));
    assert!(outputs.iter().all(|output| !output.text().contains(value)), "{outputs:?}");
}

#[track_caller]
fn shown_record(world: &World, alias: &str) -> Value {
    world.keyfence(&["secret", "show", alias, "--json"]).json()
}

/// A program that is ended with its test.
struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
