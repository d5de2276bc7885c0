//! What a tool prints reaches the model with its secrets masked and all else as it was.

use std::fs;

use serde_json::json;
use testkit::{expand, fake};

use crate::world;

#[test]
fn values_are_known_from_env_files_the_environment_and_credential_files() {
    let mut world = world();
    let values = ["pw_alnum"; 5].map(fake);
    world.write(".env.local", format!("export DB_PASSWORD='{}'\n", values[0]));
    world.write("apps/api/.env", format!("API_SECRET={}\n", values[1]));
    world.set_env("MAIL_PASSWORD", &values[2]);
    world.write(world.home.join(".netrc"), format!("machine api.example.com login dev password {}\n", values[3]));
    world.write(".env", format!("# OLD_PASSWORD={}\n", values[4]));
    let shown = world.shown(&values.join(" "));
    assert!(
        shown.starts_with("⟨DB_PASSWORD⟩ ⟨API_SECRET⟩ ⟨MAIL_PASSWORD⟩ ⟨") && shown.ends_with("⟩ ⟨OLD_PASSWORD⟩"),
        "{shown}"
    );
}

#[test]
fn a_changed_env_file_is_followed_and_its_old_value_stays_masked() {
    let (world, old, new) = (world(), fake("pw_alnum"), fake("pw_alnum"));
    world.write(".env", format!("DB_PASSWORD={old}\n"));
    world.start_session();
    world.write(".env", format!("DB_PASSWORD={new}\n"));
    assert_eq!(world.shown(&format!("{new} {old}")), "⟨DB_PASSWORD⟩ ⟨DB_PASSWORD_2⟩");
}

#[cfg(unix)]
#[test]
fn a_known_value_is_masked_as_real_programs_encode_it() {
    let (world, password) = (world(), format!("{}&<é", fake("pw_alnum")));
    world.write(".env", format!("DB_PASSWORD='{password}'\n"));
    let printers = [
        "base64",
        "sed 's/^/a/' | base64",
        "sed 's/^/ab/' | base64",
        "od -An -v -tx1 | tr -d ' \\n'",
        "grep --color=always '[0-9a-f]'",
    ];
    for printer in printers {
        let printed = world.sh(&format!(r#". ./.env; printf %s "$DB_PASSWORD" | {printer}"#));
        let shown = world.shown(&printed);
        assert!(shown.contains("⟨DB_PASSWORD⟩") && shown.len() < 50, "{printer}: {shown:?}");
    }
}

#[test]
fn a_few_lines_of_a_known_private_key_are_one_marker() {
    let (world, key) = (world(), fake("pem_rsa"));
    world.write(world.home.join(".ssh/id_rsa"), &key);
    let lines: Vec<_> = key.lines().skip(3).take(3).collect();
    let shown = world.shown(&format!("head\n{}\ntail", lines.join("\n")));
    assert_eq!(shown.lines().map(|line| line.starts_with('⟨')).collect::<Vec<_>>(), [false, true, false], "{shown}");
}

#[test]
fn words_and_plain_settings_of_an_env_file_are_not_masked() {
    let world = world();
    world.write(
        ".env",
        "PORT=3000\nNODE_ENV=development\nSESSION_SECRET=local\nDB_PASSWORD=sunshine\nAPI_KEY=your_key_here\n",
    );
    let text = "local development on 3000, in the sunshine, with your_key_here";
    assert_eq!(world.shown(text), text);
}

#[test]
fn a_value_seen_in_output_is_remembered_until_it_expires() {
    let (world, password) = (world(), fake("pw_alnum"));
    world.shown(&format!(r#"{{"password": "{password}"}}"#));
    world.start_session();
    assert_eq!(world.shown(&password), "⟨PASSWORD⟩");
    assert!(!world.path(".env").exists());

    world.configure(&json!({"ttlHours": 1e-9}));
    world.start_session();
    assert_eq!(world.shown(&password), password);
}

#[test]
fn a_password_that_the_model_made_up_does_not_become_a_known_secret() {
    let (world, password) = (world(), fake("pw_alnum"));
    let content = format!("password = \"{password}\"\n");
    world.after_tool(
        "Write",
        json!({"file_path": "test.py", "content": content}),
        json!({"type": "create", "content": content}),
    );
    assert_eq!(world.shown(&password), password);
}

#[test]
fn a_result_keeps_its_shape_and_its_pictures() {
    let (world, key, password) = (world(), fake("github"), fake("pw_alnum"));
    let picture = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": key}});
    let result = |key: &str, password: &str| json!([{"type": "text", "text": key}, picture, {"rows": [{"id": 7, "db_password": password}]}]);
    let answer = world.after_tool("mcp__db__query", json!({}), result(&key, &password));
    assert_eq!(answer.field("updatedToolOutput"), &result("⟨GITHUB_TOKEN⟩", "⟨DB_PASSWORD⟩"));
}

#[test]
fn output_cannot_point_keyfence_at_a_file_of_the_users() {
    let (world, key) = (world(), fake("github"));
    let file = world.write("tool-results/kept.txt", &key);
    fs::create_dir_all(world.home.join(".claude")).unwrap();
    for path in [file.clone(), world.home.join(".claude/../shop/tool-results/kept.txt")] {
        world.shown(&format!("Full output saved to: {}", path.display()));
    }
    assert_eq!(world.read(file), key);
}

#[test]
fn with_redaction_off_output_is_left_and_its_secret_is_still_stopped() {
    let (world, password) = (world(), fake("pw_alnum"));
    world.configure(&json!({"redactOutput": false}));
    let text = format!("password={password}");
    assert_eq!(world.shown(&text), text);
    assert_eq!(world.before_tool("mcp__chat__post", json!({"text": password})).decision, testkit::Decision::Deny);
}

#[test]
fn masked_text_never_holds_the_secret_and_masking_it_again_changes_nothing() {
    let (world, mut rng) = (world(), fastrand::Rng::with_seed(1));
    let lines = [
        "token={{github#N}}",
        "\"password\": \"{{pw_alnum#N}}\",",
        "Authorization: Bearer {{jwt#N}}",
        "{{pem_ec#N}}",
        "redis://:{{pw_alnum#N}}@cache.test",
        "key {{stripe#N|base64}} é",
        "commit {{~sha#N}}",
        "⟨KEY⟩",
    ];
    let template: String = (0..200)
        .map(|line| {
            rng.choice(lines).unwrap().replace("#N", &format!("#{line}")) + ["\n", "\r\n", " \n\t"][rng.usize(..3)]
        })
        .collect();
    let filled = expand(&template, 1);
    for arguments in [&["redact"][..], &["redact", "--prompt"]] {
        let masked = world.keyfence_with_input(arguments, &filled.text).ok();
        assert!(filled.secrets().all(|secret| !masked.contains(secret)), "{arguments:?}");
        assert_eq!(world.keyfence_with_input(arguments, &masked).ok(), masked);
    }
    assert!(!crate::data_folder(&world).exists());
}

#[test]
fn a_name_stays_with_its_value_and_the_agent_hears_when_it_cannot() {
    let world = world();
    let [test, live, main] = ["pw_alnum"; 3].map(fake);
    world.write(".env.test", format!("DB_PASSWORD={test}\n"));
    assert_eq!(world.shown(&test), "⟨DB_PASSWORD⟩");
    world.write(".env.production", format!("DB_PASSWORD={live}\n"));
    assert_eq!(world.shown(&format!("{test} {live}")), "⟨DB_PASSWORD⟩ ⟨DB_PASSWORD_2⟩");

    world.write(".env", format!("DB_PASSWORD={main}\n"));
    let answer = world.after_tool("Bash", json!({"command": "ls"}), json!({"stdout": ""}));
    assert!(answer.field("additionalContext").as_str().unwrap().contains("stood for is ⟨DB_PASSWORD_3⟩"));
    assert_eq!(world.shown(&format!("{main} {live} {test}")), "⟨DB_PASSWORD⟩ ⟨DB_PASSWORD_2⟩ ⟨DB_PASSWORD_3⟩");
}

#[test]
fn a_random_value_of_an_env_file_needs_no_label_unless_it_is_meant_to_be_seen() {
    let world = world();
    let values = ["base62", "hex64", "base62", "~stripe_publishable", "~uuid"].map(fake);
    let names = ["WIDGET", "SALT_2", "CLIENT_ID", "CHECKOUT", "TENANT"];
    world.write(".env", names.iter().zip(&values).map(|(name, value)| format!("{name}={value}\n")).collect::<String>());
    assert_eq!(world.shown(&values.join(" ")), format!("⟨WIDGET⟩ ⟨SALT_2⟩ {}", values[2..].join(" ")));
}

#[test]
fn lines_from_the_middle_of_an_unknown_key_are_masked() {
    let key = fake("pem_rsa").replace('\n', "\n  ");
    let lines: Vec<_> = key.lines().skip(4).take(3).collect();
    let searched = lines.iter().map(|line| format!("deploy.yml:7:{line}\n")).collect();
    for (tool, input, text) in
        [("Read", json!({"file_path": "deploy.yml"}), lines.join("\n")), ("Grep", json!({}), searched)]
    {
        let world = world();
        world.write("deploy.yml", format!("key: |\n  {key}"));
        let shown = world.after_tool(tool, input, json!({"content": text})).field("updatedToolOutput").to_string();
        assert!(shown.contains('⟨') && lines.iter().all(|line| !shown.contains(line.trim())), "{shown}");
    }
}

#[test]
fn the_halves_of_a_secret_that_the_client_has_cut_are_dropped() {
    let (key, cut) = (fake("base62"), "\n\n... [900 characters truncated] ...\n\n");
    assert_eq!(world().shown(&format!("using {}{cut}{} now", &key[..20], &key[8..])), format!("using …{cut}… now"));
    let plain = format!("test failed{cut}see above");
    assert_eq!(world().shown(&plain), plain);
}

#[test]
fn a_secret_that_an_edit_takes_out_of_its_file_does_not_expire() {
    let (world, key) = (world(), fake("github"));
    let line = format!("token: {key}");
    world.shown(&world.read(world.write("local.yml", &line)));
    world.before_tool("Edit", json!({"file_path": "local.yml", "old_string": line, "new_string": "token: ${TOKEN}"}));
    world.configure(&json!({"ttlHours": 1e-9}));
    world.start_session();
    world.keyfence(&["env", "set", ".env", "TOKEN=⟨GITHUB_TOKEN⟩"]).ok();
    assert_eq!(world.read(".env"), format!("TOKEN={key}\n"));
}

#[test]
fn two_spellings_of_a_value_on_two_lines_are_two_markers() {
    let (world, filled) = (world(), expand("{{base62}}\n{{base62|base64}}", 2));
    world.write(".env", format!("API_TOKEN={}\n", filled.text.lines().next().unwrap()));
    assert_eq!(world.shown(&filled.text), "⟨API_TOKEN⟩\n⟨API_TOKEN⟩");
}
