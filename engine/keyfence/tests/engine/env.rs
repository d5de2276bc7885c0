//! `keyfence env`: an env file can be seen and changed, and its secrets can be neither read nor lost.

use serde_json::json;
use testkit::fake;

use crate::world;

#[test]
fn show_prints_harmless_values_and_markers_however_the_file_was_saved() {
    let (world, password) = (world(), fake("pw_alnum"));
    let clean = format!("PORT=3000\nDB_PASSWORD={password}\nEMPTY=\n");
    let windows = format!("\u{feff}# note\r\nexport PORT = \"3000\"\r\nDB_PASSWORD='{password}' # new\r\nEMPTY=");
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [clean.into_bytes(), windows.into_bytes(), utf16] {
        world.write(".env", bytes);
        assert_eq!(world.keyfence(&["env", "show", ".env"]).ok(), "PORT=3000\nDB_PASSWORD=⟨DB_PASSWORD⟩\nEMPTY=\n");
    }
}

#[test]
fn show_is_no_way_to_read_another_file() {
    let (world, key) = (world(), fake("pem_rsa"));
    let outside = world.write(world.home.join("notes"), format!("A={}\nPIN=4821\n{key}", fake("base62")));
    assert!(
        world
            .keyfence(&["env", "show", outside.to_str().unwrap()])
            .ok()
            .lines()
            .all(|line| line.ends_with("=(hidden)") || line.starts_with("(hidden)"))
    );
    let credentials = world.write(world.home.join(".aws/credentials"), "region=x");
    assert_eq!(world.keyfence(&["env", "show", credentials.to_str().unwrap()]).code, Some(2));
}

#[test]
fn show_heeds_the_users_read_rules() {
    let world = world();
    world.write("config/.env", "PORT=1\n");
    let whole = format!("Read(/{}/**)", world.project.display());
    let rules = [
        ("Read(.env)", 2),
        ("Read(./config/.env)", 2),
        ("Read(/config/**)", 2),
        ("Read(~/shop/**/.env*)", 2),
        ("Read(*.pem)", 0),
    ];
    for (rule, code) in rules.into_iter().chain(cfg!(unix).then_some((whole.as_str(), 2))) {
        world.write(".claude/settings.json", json!({"permissions": {"deny": [rule]}}).to_string());
        assert_eq!(world.keyfence(&["env", "show", "config/.env"]).code, Some(code), "{rule}");
    }
}

#[test]
fn set_takes_harmless_text_and_markers() {
    let (world, password) = (world(), fake("pw_alnum"));
    world.write(".env", format!("# shop\nDB_PASSWORD={password}\n"));
    world.keyfence(&["env", "set", ".env.local", "TITLE=a $b\nC=d", "URL=pg://app:⟨DB_PASSWORD⟩@db"]).ok();
    assert_eq!(world.read(".env.local"), format!("TITLE='a $b\nC=d'\nURL=pg://app:{password}@db\n"));
}

#[test]
fn set_refuses_a_literal_secret_an_unknown_marker_and_a_file_that_git_would_take() {
    let (world, password, key) = (world(), fake("pw_alnum"), fake("github"));
    let before = format!("DB_PASSWORD={password}\n");
    world.write(".env", &before);
    let literal = format!("TOKEN={key}");
    for [file, change] in
        [[".env", &literal], [".env", "DB_PASSWORD=⟨OTHER⟩"], [".env.example", "A=⟨DB_PASSWORD⟩"], [".env", "A B=1"]]
    {
        let output = world.keyfence(&["env", "set", file, "FIRST=1", change]);
        assert!(output.code == Some(2) && !output.text().contains(&key), "{change}");
    }
    assert!(world.read(".env") == before && !world.path(".env.example").exists());
}

#[test]
fn a_secret_that_set_replaces_is_kept_in_the_vault() {
    let (world, password) = (world(), fake("pw_alnum"));
    world.write(".env", format!("DB_PASSWORD={password}\n"));
    world.keyfence(&["env", "set", ".env", "DB_PASSWORD=local"]).ok();
    assert_eq!(world.read(".env"), "DB_PASSWORD=local\n");
    world.keyfence(&["env", "set", ".env", "DB_PASSWORD=⟨DB_PASSWORD_OLD⟩"]).ok();
    assert_eq!(world.read(".env"), format!("DB_PASSWORD={password}\n"));
}

#[test]
fn a_hidden_value_that_set_replaces_is_kept_too() {
    let (world, value) = (world(), fake("hex64"));
    world.write(".env", format!("SIGNER={value}\n"));
    world.keyfence(&["env", "set", ".env", "SIGNER=none"]).ok();
    world.keyfence(&["env", "set", ".env", "SIGNER=⟨SIGNER_OLD⟩"]).ok();
    assert_eq!(world.read(".env"), format!("SIGNER={value}\n"));
}

#[test]
fn a_password_that_is_set_into_a_url_cannot_end_it_early() {
    let (world, stem) = (world(), fake("pw_alnum"));
    world.write(".env", format!("DB_PASSWORD='{stem}@/# 1'\n"));
    world.keyfence(&["env", "set", ".env.local", "URL=pg://app:⟨DB_PASSWORD⟩@db"]).ok();
    assert_eq!(world.read(".env.local"), format!("URL=pg://app:{stem}%40%2F%23%201@db\n"));
}
