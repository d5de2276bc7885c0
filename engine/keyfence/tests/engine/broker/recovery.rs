//! A damaged vault, an old one, and a backup.

use std::fs;

use sha2::{Digest, Sha256};
use testkit::fake;

use super::*;
use crate::{data_folder, world};

/// Written once, from docs/vault-format.md alone. It must open for ever, so it is never written again.
const FORMAT_1: &str = include_str!("format-1.vault");

#[test]
fn a_vault_of_format_1_opens() {
    let mut world = world();
    world.remove_env("KEYFENCE_VAULT_KEY_FILE");
    world.write(data_folder(&world).join("vault"), FORMAT_1);
    world.write(data_folder(&world).join("vault.key"), "this sentence opens the frozen vault of the tests\n");
    let value = |label: &str| hex::encode(Sha256::digest(label));
    assert_eq!(world.shown(&value("first")), "⟨ACME_LIVE_TOKEN_V1⟩");
    let record = shown_record(&world, "acme/live");
    assert_eq!([&record["hosts"][0], &record["policy"]["operations"][1]], ["api.example.com", "request"]);
    assert_eq!([lent(&world, "acme/live"), lent(&world, "shop/admin")], [value("second"), value("third")]);
}

#[test]
fn tampering_is_reported_and_nothing_is_lent_or_overwritten() {
    let mut world = world();
    let (file, key) = (data_folder(&world).join("vault"), world.root.join("vault.key"));
    world.set_env("KEYFENCE_VAULT_KEY_FILE", &key);
    add_for_script(&world, "touch ran");
    add(&world, "acme/test", &[]);
    let (whole, own_key) = (world.read(&file), world.read(&key));
    let sealed: Vec<_> = whole.split(r#""value":""#).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    let swapped = whole.replace(sealed[0], "@").replace(sealed[1], sealed[0]).replace('@', sealed[1]);
    for (vault, key_text, report) in [
        (whole.replace(sealed[0], &sealed[0].to_lowercase()), &own_key, "altered"),
        (whole.replace(r#"["run"]"#, r#"["run","request"]"#), &own_key, "altered"),
        (swapped, &own_key, "altered"),
        (whole[..whole.len() - 40].to_owned(), &own_key, "truncated"),
        (String::new(), &own_key, "damaged"),
        (whole.replace(r#""format":1"#, r#""format":2"#), &own_key, "newer"),
        (whole.clone(), &fake("hex64"), "not this vault's key"),
    ] {
        world.write(&file, &vault);
        world.write(&key, key_text);
        let refused = run(&world, &["./job"]);
        assert_refused(&refused, "vault-closed");
        assert!(refused.stderr.contains(report), "{refused:?}");
        assert_fails(&typed(&world, &["secret", "add", "acme/more"], &[]), report);
        assert_eq!([&world.read(&file), &world.read(&key)], [&vault, key_text]);
    }
    assert!(!world.path("ran").exists());
}

#[test]
fn a_backup_brings_every_version_and_policy_to_a_new_machine() {
    let (laptop, new_laptop, passphrase) = (world(), world(), fake("pw_phrase"));
    let (old, new) = (add(&laptop, "acme/live", &["--op", "request", "--target", "api.example.com"]), new_value());
    typed(&laptop, &["secret", "rotate", "acme/live"], &[&new]).ok();
    let file = laptop.root.join("vault.age");
    let with_file =
        |world, command, answers: &[&str]| typed(world, &["secret", command, file.to_str().unwrap()], answers);
    assert_fails(&with_file(&laptop, "export", &[&passphrase, "another one"]), "differ");
    let exported = with_file(&laptop, "export", &[&passphrase, &passphrase]);
    assert_fails(&with_file(&laptop, "export", &[]), "exists");
    let bytes = fs::read(&file).unwrap();
    assert!(bytes.starts_with(b"age-encryption.org/v1\n-> scrypt "));
    [&new, &passphrase].iter().for_each(|value| assert_kept(&laptop, value, &[&exported]));

    let own = add(&new_laptop, "acme/live", &[]);
    assert_fails(&with_file(&new_laptop, "import", &["not the passphrase"]), "passphrase is wrong");
    assert!(with_file(&new_laptop, "import", &[&passphrase]).ok().contains("Added 1 record;"));
    assert!(with_file(&new_laptop, "import", &[&passphrase]).ok().contains("Added 0 records;"));
    assert_eq!(shown_record(&new_laptop, "acme/live-2")["policy"]["operations"][0], "request");
    assert_eq!([lent(&new_laptop, "acme/live"), lent(&new_laptop, "acme/live-2")], [own, new]);
    assert!(!new_laptop.shown(&old).contains(&old));

    fs::write(&file, &bytes[..bytes.len() - 9]).unwrap();
    assert_fails(&with_file(&new_laptop, "import", &[&passphrase]), "cut short");
    fs::write(&file, "notes").unwrap();
    assert_fails(&with_file(&new_laptop, "import", &[]), "no age file");
}
