//! The vault's key in a real Secret Service: unlocked, locked, frozen and absent.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};
use testkit::{Decision, fake};

use super::bus::Keyring;
use super::*;
use crate::{data_folder, world};

fn aliases(world: &World) -> Vec<Value> {
    let records = world.keyfence(&["secret", "list", "--json"]).json();
    records.as_array().unwrap().iter().map(|record| record["alias"].clone()).collect()
}

/// As after a restart.
fn forget_fingerprints(world: &World) {
    fs::remove_dir_all(world.root.join("run/keyfence")).unwrap();
}

#[test]
fn an_unlocked_keyring_holds_the_key_and_no_file_does() {
    let mut world = world();
    let _keyring = Keyring::unlocked(&mut world);
    let value = add(&world, "acme/live", &[]);
    assert!(world.keyfence(&["secret", "show", "acme/live"]).ok().contains("Secret Service"));
    assert!(!data_folder(&world).join("vault.key").exists());
    forget_fingerprints(&world);
    assert_eq!(world.shown(&value), "⟨ACME_LIVE_TOKEN⟩");
    assert_eq!(lent(&world, "acme/live"), value);
}

#[test]
fn with_no_keyring_the_key_is_in_an_owner_only_file() {
    let world = world();
    add(&world, "acme/live", &[]);
    assert!(world.keyfence(&["secret", "show", "acme/live"]).ok().contains("owner-only file"));
    assert_eq!(data_folder(&world).join("vault.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

/// Closes the keyring in one way, and opens it again. `finish` would fail a hook that hangs.
fn work_goes_on_while(close: impl FnOnce(&mut Keyring), state: &str) {
    let mut world = world();
    let mut keyring = Keyring::unlocked(&mut world);
    world.configure(&serde_json::json!({"capture": {"target": "vault"}}));
    let (value, pasted) = (add_for_script(&world, "touch ran"), fake("stripe"));
    let vault = world.read(data_folder(&world).join("vault"));
    close(&mut keyring);
    assert_eq!(world.shown(&value), "⟨ACME_LIVE_TOKEN⟩");

    forget_fingerprints(&world);
    assert!(world.start_session().message().contains(state));
    assert_eq!(world.judge("ls").decision, Decision::Pass);
    let refused = run(&world, &["./job"]);
    assert_refused(&refused, "vault-closed");
    assert!(refused.stderr.contains(state) && !world.path("ran").exists());
    let prompt = world.submit_prompt(&format!("the key is {pasted}"));
    assert!(prompt.reason().contains("⟨STRIPE_SECRET_KEY⟩"), "{prompt:?}");
    assert_kept(&world, &pasted, &[&prompt.output]);
    assert_eq!(aliases(&world), ["acme/live", "stripe/shop"]);
    assert_eq!(world.read(data_folder(&world).join("vault")), vault);

    keyring.unlock(&world);
    assert_eq!([lent(&world, "acme/live"), lent(&world, "stripe/shop")], [value, pasted]);
    assert!(["spare", "spare.key", "vault.key"].iter().all(|name| !data_folder(&world).join(name).exists()));
}

#[test]
fn a_paste_while_the_keyring_is_locked_is_masked_kept_and_taken_in_later() {
    work_goes_on_while(|keyring| keyring.lock(), "locked");
}

#[test]
fn a_keyring_that_never_answers_hangs_nothing() {
    let freeze = |daemon: &Daemon| kill_process(Pid::from_child(&daemon.0), Signal::STOP).unwrap();
    work_goes_on_while(|keyring| freeze(keyring.daemon.as_ref().unwrap()), "does not answer");
}

#[test]
fn a_keyring_that_has_gone_is_never_replaced_by_a_new_key() {
    work_goes_on_while(Keyring::stop, "cannot be reached");
}
