//! Bitwarden: a stand-in for its CLI, and the real one logged out. The session goes to a real Secret Service.

use serde_json::json;
use testkit::{fake, require_program};

use super::bus::Keyring;
use super::presence::{Polkit, User};
use super::*;
use crate::{data_folder, world};

/// The stand-in is inside the project, where its plain files do not count as leaks.
struct Account {
    world: World,
    password: String,
    _keyring: Keyring,
}

impl Account {
    fn new() -> Self {
        let (mut world, password) = (world(), fake("pw_strong"));
        let keyring = Keyring::unlocked(&mut world);
        world.write_script("bin/bw", include_str!("fake-bw.sh"));
        world.write("bin/bitwarden/password", &password);
        world.set_env("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
        world.set_env("BW_RESPONSE", "true");
        Self { world, password, _keyring: keyring }
    }

    fn unlocked() -> Self {
        let account = Self::new();
        account.unlock(&[]).ok();
        account
    }

    fn unlock(&self, options: &[&str]) -> Output {
        typed(&self.world, &[&["bitwarden", "unlock"], options].concat(), &[&self.password])
    }

    fn state(&self, name: &str) -> String {
        self.world.read(format!("bin/bitwarden/{name}"))
    }

    /// Puts a new password in the item, and returns it.
    fn write_item(&self, id: &str) -> String {
        let password = new_value();
        let item = json!({"id": id, "folderId": "work", "login": {"username": "ada", "password": password}});
        self.world.write(format!("bin/bitwarden/{id}"), item.to_string());
        password
    }

    /// Links `acme/live` to a new item. Returns the item's id and password.
    fn link(&self) -> (String, String) {
        let id = fake("~uuid");
        let password = self.write_item(&id);
        typed(&self.world, &["bitwarden", "link", "acme/live", "--item", &id], &[]).ok();
        (id, password)
    }
}

#[test]
fn a_linked_value_follows_its_item_and_hooks_mask_it_without_calling_bw() {
    let account = Account::unlocked();
    let (world, (id, first)) = (&account.world, account.link());
    let second = account.write_item(&id);
    assert_eq!(lent(world, "acme/live"), second);
    let third = account.write_item(&id);
    world.keyfence(&["bitwarden", "sync"]).ok();

    let calls = account.state("calls");
    world.start_session();
    let masked = world.shown(&format!("{first} {second} {third}"));
    assert_eq!(masked, "⟨ACME_LIVE_PASSWORD_V1⟩ ⟨ACME_LIVE_PASSWORD_V2⟩ ⟨ACME_LIVE_PASSWORD⟩");
    assert_eq!(account.state("calls"), calls);
    for value in [first, second, third, account.state("session"), account.password.clone()] {
        assert!(!calls.contains(&value));
        assert_kept(world, &value, &[]);
    }
}

#[test]
fn a_record_can_be_created_and_rotated_in_bitwarden() {
    let account = Account::unlocked();
    let world = &account.world;
    let (first, second) = (add(world, "acme/new", &["--bitwarden"]), new_value());
    let id = shown_record(world, "acme/new")["bitwarden"].as_str().unwrap().to_owned();
    assert!(account.state(&id).contains(&first) && !account.state("calls").contains(&first));
    typed(world, &["secret", "rotate", "acme/new"], &[&second]).ok();
    assert!(!account.state(&id).contains(&first));
    assert_eq!(lent(world, "acme/new"), second);

    let (id, _) = account.link();
    typed(world, &["secret", "rotate", "acme/live"], &[&first]).ok();
    let item: Value = serde_json::from_str(&account.state(&id)).unwrap();
    assert_eq!([&item["login"]["password"], &item["folderId"]], [&first, "work"]);
}

#[test]
fn a_lock_stops_use_but_not_masking_and_the_program_never_gets_the_session() {
    let account = Account::unlocked();
    let (world, (_, password)) = (&account.world, account.link());
    typed(world, &["secret", "policy", "acme/live", "--op", "run", "--command", "printenv"], &[]).ok();
    assert!(!run(world, &["printenv"]).ok().contains("BW_"));
    assert_eq!(world.keyfence(&["bitwarden", "status"]).ok(), "unlocked\n");
    world.keyfence(&["bitwarden", "lock"]).ok();
    assert_eq!(world.keyfence(&["bitwarden", "status"]).ok(), "locked\n");
    assert_refused(&run(world, &["printenv"]), "bitwarden");
    assert_eq!(world.shown(&password), "⟨ACME_LIVE_PASSWORD⟩");
    assert_fails(&world.keyfence_with_input(&["bitwarden", "unlock"], &account.password), "terminal");
    typed(world, &["bitwarden", "unlink", "acme/live"], &[]).ok();
    run(world, &["printenv"]).ok();
}

#[test]
fn the_session_goes_only_to_the_bw_that_the_person_chose() {
    let account = Account::unlocked();
    let (mut world, (_, password)) = (account.world.clone(), account.link());
    world.write_script("other/bw", &format!("touch '{}'", world.path("called").display()));
    world.set_env("PATH", format!("{}:/usr/bin:/bin", world.path("other").display()));
    assert_eq!(lent(&world, "acme/live"), password);
    let file = data_folder(&world).join("bitwarden.json");
    world.write(&file, world.read(&file).replace("bin/bw", "other/bw"));
    assert_refused(&run(&world, &["./keep"]), "bitwarden");
    assert!(!world.path("called").exists());
}

#[test]
fn a_wrong_password_a_silent_unlock_and_a_search_are_errors() {
    let account = Account::unlocked();
    let link = |item: &str| typed(&account.world, &["bitwarden", "link", "acme/live", "--item", item], &[]);
    assert_fails(&link("acme"), "by its id");
    assert_fails(&link(&fake("~uuid")), "no such item");
    assert_fails(&typed(&account.world, &["bitwarden", "unlock"], &["a guess"]), "password is wrong");
    account.world.write("bin/bitwarden/mute", "");
    assert_fails(&account.unlock(&[]), "gave no session");
}

#[test]
fn presence_unlocks_until_it_is_turned_off() {
    let mut account = Account::new();
    let polkit = Polkit::start(&mut account.world, "system-bus");
    let world = &account.world;
    account.unlock(&["--presence"]).ok();
    world.keyfence(&["bitwarden", "lock"]).ok();
    polkit.set(User::Dismisses);
    assert_fails(&world.keyfence(&["bitwarden", "unlock"]), "did not confirm");
    polkit.set(User::Agrees);
    world.keyfence(&["bitwarden", "unlock"]).ok();
    assert_eq!(world.keyfence(&["bitwarden", "status"]).ok(), "unlocked\n");
    assert_kept(world, &account.password, &[]);
    typed(world, &["presence", "off"], &[]).ok();
    assert_fails(&world.keyfence(&["bitwarden", "unlock"]), "terminal");
    assert_eq!(polkit.dialogs(), 3);
}

#[test]
fn the_real_cli_is_understood_to_be_logged_out() {
    let mut world = world();
    let _keyring = Keyring::unlocked(&mut world);
    let folders = ["bw", "node"].map(|name| require_program(name).with_file_name(""));
    world.set_env("PATH", std::env::join_paths(folders).unwrap());
    assert_eq!(world.keyfence(&["bitwarden", "status"]).ok(), "unauthenticated\n");
    assert_fails(&typed(&world, &["bitwarden", "unlock"], &[]), "bw login");
}

#[test]
fn the_malicious_release_is_never_run() {
    let account = Account::new();
    let world = &account.world;
    world.write("package.json", json!({"name": "@bitwarden/cli", "version": "2026.4.0"}).to_string());
    assert_fails(&typed(world, &["bitwarden", "unlock"], &[]), "malicious");
    let checks = world.keyfence(&["doctor", "--json"]).json();
    assert!(checks.as_array().unwrap().iter().any(|check| check["layer"] == "bitwarden" && check["status"] == "fail"));
    assert!(!world.path("bin/bitwarden/calls").exists());
}
