//! `keyfence tidy`.

use std::fs;

use serde_json::{Value, json};
use testkit::{World, fake};

use super::{as_saved, records, row, said, snapshot, transcript};
use crate::{data_folder, world};

fn tidy(world: &World, more: &[&str]) -> Value {
    serde_json::from_str(&world.keyfence(&[&["tidy", "--json"], more].concat()).ok()).unwrap()
}

fn with_message(password: &str) -> World {
    let world = world();
    transcript(&world, "one", &[said(&format!("Grafana login ana@example.com, password {password}"))]);
    world
}

#[test]
fn a_generic_name_gets_a_real_one_and_its_login_however_the_file_was_saved() {
    let password = fake("pw_alnum");
    let before = format!("# mine\nexport SENHA='{password}' # old\nPORT=1\n");
    let after = before.replace("SENHA", "GRAFANA_ANA_PASSWORD") + "GRAFANA_ANA_LOGIN=ana@example.com\n";
    for (before, after) in as_saved(&before).into_iter().zip(as_saved(&after)) {
        let world = with_message(&password);
        let file = world.write(".env", &before);
        assert!(!world.keyfence(&["tidy"]).ok().contains(&password) && fs::read(&file).unwrap() == before);
        tidy(&world, &["--apply"]);
        assert_eq!(String::from_utf8_lossy(&fs::read(&file).unwrap()), String::from_utf8_lossy(&after));
        let backups = data_folder(&world).join("backups");
        assert!(snapshot(&world).iter().any(|(path, bytes)| path.starts_with(&backups) && *bytes == before));
        assert_eq!(tidy(&world, &["--apply"]), json!([]));
    }
}

#[cfg(unix)]
#[test]
fn the_backup_is_the_owners_alone_and_git_does_not_take_it_even_from_the_home_folder() {
    let password = fake("pw_alnum");
    let world = with_message(&password);
    world.write(".env", format!("PASSWORD={password}\n"));
    tidy(&world, &["--apply"]);
    assert_eq!(world.sh("cd && find . -name '*.bak' -perm 600 | wc -l").trim(), "1");
    assert!(!world.sh("cd && git init -q && git status --porcelain -uall").contains(".bak"));
}

#[test]
fn a_name_that_code_uses_stays_and_a_name_that_is_taken_is_numbered() {
    let password = fake("pw_alnum");
    let world = with_message(&password);
    world.write("app.py", "os.environ['PASSWORD']\n");
    world.commit("Add the app");
    let before = format!("PASSWORD={password}\nGRAFANA_ANA_PASSWORD={}\n", fake("pw_alnum"));
    world.write(".env", &before);
    assert_eq!(tidy(&world, &["--apply"])[0]["action"], "add");
    assert!(world.read(".env").starts_with(&format!("{before}GRAFANA_ANA_PASSWORD_2={password}\n")));
    assert_eq!(tidy(&world, &[]), json!([]));
}

#[test]
fn a_chosen_name_a_name_with_no_message_and_a_value_that_is_no_credential_are_left_alone() {
    let (world, [chosen, unknown, specific]) = (world(), [(); 3].map(|()| fake("base62")));
    transcript(
        &world,
        "one",
        &[said(&format!("for grafana, SECRET={chosen}")), said(&format!("datadog token {specific} true"))],
    );
    let text = format!("SECRET={chosen}\nTOKEN={unknown}\nMY_OWN_TOKEN={specific}\nPASSWORD=true\nKEY=changeme\n");
    world.write(".env", &text);
    assert_eq!(row(&tidy(&world, &["--apply"]), "name", "TOKEN")["action"], "leave");
    assert_eq!(world.read(".env"), text);
}

#[test]
fn a_provisional_record_is_named_from_the_question_before_it_and_its_old_name_still_works() {
    let (world, password) = (world(), fake("pw_alnum"));
    world.submit_prompt(&format!("the password is {password}"));
    let marker = world.shown(&password);
    assert!(records(&world)[0].provisional, "{marker}");
    let question = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "What is the Grafana password?"}]}});
    transcript(&world, "one", &[question, said(&format!("the password is {marker}"))]);
    tidy(&world, &["--apply"]);
    assert_eq!(world.read(".env"), format!("GRAFANA_PASSWORD={password}\n"));
    assert_eq!(world.shown(&password), "⟨GRAFANA_PASSWORD⟩");
    let record = &records(&world)[0];
    assert!(record.alias.starts_with("grafana/") && marker.contains(&record.fields[0].names[1].name));
}

#[test]
fn a_name_that_was_numbered_is_not_the_one_that_the_user_chose() {
    let (world, password) = (world(), fake("pw_alnum"));
    transcript(&world, "one", &[said(&format!("for grafana, PASSWORD={password}"))]);
    world.write(".env", format!("PASSWORD_2={password}\n"));
    assert_eq!(tidy(&world, &[])[0]["new_name"], "GRAFANA_PASSWORD");
}
