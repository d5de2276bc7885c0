//! A credential in a prompt is masked, filed under a good name, and copied only where that is safe.

use serde_json::json;
use testkit::{Decision, World, fake};

use crate::module::{ask, lent, typed};
use crate::world;

fn records(world: &World) -> Vec<vault::Record> {
    let mut places = vault::Places::within(&world.root);
    (places.data, places.key_file) = (crate::data_folder(world), None);
    vault::Store::new(&places).unlock().unwrap().all().unwrap()
}

#[test]
fn a_key_goes_to_the_vault_and_an_owner_only_env_file_and_nowhere_else() {
    use std::os::unix::fs::PermissionsExt;
    let (world, key) = (world(), fake("stripe"));
    world.write(".env", "PORT=3000");
    let prompt = typed(&world, &format!("the key is {key}, thanks"));
    assert_eq!(prompt.sent, "the key is ⟨STRIPE_SECRET_KEY⟩, thanks");
    assert!(prompt.told.contains("saved STRIPE_SECRET_KEY to the vault and .env."), "{}", prompt.told);
    assert_eq!(world.read(".env"), format!("PORT=3000\nSTRIPE_SECRET_KEY={key}\n"));
    assert_eq!(world.path(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(lent(&world, "STRIPE_SECRET_KEY"), key);
    assert!(world.files_holding(&key).is_empty());
}

#[test]
fn there_is_no_plain_copy_where_git_would_take_it() {
    let ways: [fn(&World); 4] = [
        |world| _ = world.write(".gitignore", ""),
        |world| _ = world.sh("touch .env && git add --force .env"),
        |world| _ = world.sh("touch shared && ln -s shared .env"),
        |world| _ = world.sh("rm -rf .git"),
    ];
    for way in ways {
        let (world, key) = (world(), fake("github"));
        way(&world);
        assert!(typed(&world, &key).told.contains("git does not ignore"));
        assert_eq!(world.sh("cat .env 2>/dev/null || true"), "");
        assert_eq!(lent(&world, "GITHUB_TOKEN"), key);
    }
}

#[test]
fn a_repository_that_libgit2_cannot_read_still_gets_its_copy() {
    let (world, key) = (world(), fake("github"));
    world.git(&["update-index", "--split-index"]);
    typed(&world, &key);
    assert_eq!(world.read(".env"), format!("GITHUB_TOKEN={key}\n"));
}

#[test]
fn a_second_value_gets_a_second_name_and_the_same_value_keeps_its_own() {
    let mut world = world();
    let [inherited, in_file, first, second] = ["github"; 4].map(fake);
    world.set_env("GITHUB_TOKEN", &inherited);
    world.write(".env", format!("GITHUB_TOKEN_2={in_file}\n"));
    let sent = typed(&world, &format!("{first} {second} {first} {in_file}")).sent;
    assert_eq!(sent, "⟨GITHUB_TOKEN_3⟩ ⟨GITHUB_TOKEN_4⟩ ⟨GITHUB_TOKEN_3⟩ ⟨GITHUB_TOKEN_2⟩");
    assert_eq!(typed(&world, &second).sent, "⟨GITHUB_TOKEN_4⟩");
    assert_eq!(
        world.read(".env"),
        format!("GITHUB_TOKEN_2={in_file}\nGITHUB_TOKEN_3={first}\nGITHUB_TOKEN_4={second}\n")
    );
}

#[test]
fn an_empty_line_is_filled_and_any_other_is_left_alone() {
    let (world, stripe, github) = (world(), fake("stripe"), fake("github"));
    world.write(".env", "STRIPE_SECRET_KEY=\r\nGITHUB_TOKEN=changeme\r\n");
    typed(&world, &format!("{stripe} and {github}"));
    let expected = format!("STRIPE_SECRET_KEY={stripe}\r\nGITHUB_TOKEN=changeme\r\nGITHUB_TOKEN_2={github}\r\n");
    assert_eq!(world.read(".env"), expected);
}

#[test]
fn a_new_password_for_an_account_is_a_rotation_that_keeps_the_old_one_masked() {
    let world = world().with_project("billing");
    let [old, new, other] = ["pw_alnum"; 3].map(fake);
    let prompt = typed(&world, &format!("login=ops@example.com\npassword={old}"));
    assert_eq!(prompt.sent, "login=ops@example.com\npassword=⟨BILLING_OPS_PASSWORD⟩");
    assert!(prompt.context.contains("BILLING_OPS_LOGIN"));
    typed(&world, &format!("login=ops@example.com\npassword={new}"));
    assert_eq!(world.read(".env"), format!("BILLING_OPS_LOGIN=ops@example.com\nBILLING_OPS_PASSWORD={new}\n"));
    assert_eq!(world.shown(&format!("{old} {new}")), "⟨BILLING_OPS_PASSWORD_V1⟩ ⟨BILLING_OPS_PASSWORD⟩");
    assert_eq!(lent(&world, "BILLING_OPS_LOGIN"), "ops@example.com");

    typed(&world, &format!("login=ops@other.test\npassword={other}"));
    assert_eq!(lent(&world, "BILLING_OPS_PASSWORD"), new);
    let aliases: Vec<_> = records(&world).into_iter().map(|record| record.alias).collect();
    assert_eq!(aliases, ["billing/ops", "billing/ops-2"]);
}

#[test]
fn a_connection_string_is_one_name_and_its_password_is_guarded_alone() {
    let (world, password) = (world(), fake("pw_alnum"));
    let url = format!("postgres://app:{password}@db.example.com:5432/shop");
    assert_eq!(typed(&world, &format!("connect to {url} please")).sent, "connect to ⟨DATABASE_URL⟩ please");
    assert_eq!(lent(&world, "DATABASE_URL"), url);
    assert!(!world.shown(&format!("tried {password} twice")).contains(&password));
}

#[test]
fn two_projects_keep_their_own_values_under_one_name_and_mask_each_others() {
    let shop = world();
    let blog = shop.with_project("blog");
    let [ours, theirs] = ["pw_alnum"; 2].map(fake);
    for (world, password) in [(&shop, &ours), (&blog, &theirs)] {
        world.configure(&json!({"capture": {"target": "vault"}}));
        assert_eq!(typed(world, &format!("DB_PASSWORD={password}")).sent, "DB_PASSWORD=⟨DB_PASSWORD⟩");
    }
    assert_eq!([lent(&shop, "DB_PASSWORD"), lent(&blog, "DB_PASSWORD")], [ours.clone(), theirs.clone()]);
    assert_eq!(shop.shown(&format!("{ours} {theirs}")), "⟨DB_PASSWORD⟩ ⟨DB_PASSWORD_2⟩");
    assert!(!shop.path(".env").exists());
}

#[test]
fn the_global_target_is_one_file_and_one_name_for_every_project() {
    let (shop, key) = (world(), fake("openai"));
    shop.configure(&json!({"capture": {"target": "global", "globalFile": "~/keys/all.env"}}));
    typed(&shop, &key);
    assert_eq!(shop.read(shop.home.join("keys/all.env")), format!("OPENAI_API_KEY={key}\n"));
    assert_eq!(lent(&shop.with_project("blog"), "OPENAI_API_KEY"), key);
}

#[test]
fn block_mode_holds_the_prompt_back_and_warn_mode_sends_it_and_marks_it_exposed() {
    let (world, key) = (world(), fake("github"));
    world.configure(&json!({"promptMode": "block"}));
    let prompt = typed(&world, &format!("use {key}"));
    assert!(prompt.sent.is_empty() && prompt.told.contains("use ⟨GITHUB_TOKEN⟩") && !prompt.told.contains(&key));
    assert!(!records(&world)[0].exposed);

    world.configure(&json!({"promptMode": "warn"}));
    assert_eq!(typed(&world, &key).sent, key);
    assert_eq!(world.submit_prompt(&key).decision, Decision::Pass);
    assert!(records(&world)[0].exposed);
}

#[test]
fn an_unexplained_word_can_be_left_to_the_agent_and_is_then_guarded() {
    let (world, word) = (world(), fake("base62"));
    world.configure(&json!({"capture": {"unlabeled": "agent"}}));
    let prompt = typed(&world, &word);
    assert!(prompt.sent == word && prompt.context.contains("KF_"), "{}", prompt.context);
    let call = world.before_tool("mcp__chat__post", json!({"text": word}));
    assert_eq!(call.decision, Decision::Deny);
    assert!(records(&world)[0].transient && !world.path(".env").exists());
}

#[test]
fn a_person_can_allow_a_false_capture_for_good() {
    let (world, value) = (world(), fake("pw_alnum"));
    let prompt = format!("COUPON_SECRET={value}");
    typed(&world, &prompt);
    for kind in ["sdk", "task-notification"] {
        ask(&world, "prompt.submit", json!({"text": "keyfence allow COUPON_SECRET", "origin": {"kind": kind}}));
    }
    assert_eq!(world.keyfence(&["allow", "COUPON_SECRET"]).code, Some(2));
    assert_eq!(world.shown(&value), "⟨COUPON_SECRET⟩");

    assert!(typed(&world, "keyfence allow COUPON_SECRET").told.contains("is no secret"));
    assert_eq!((typed(&world, &prompt).sent, world.shown(&prompt)), (prompt.clone(), prompt));
    assert_eq!(world.read(".env"), "");
}

#[test]
fn a_providers_key_cannot_be_allowed_from_the_chat() {
    let (world, key) = (world(), fake("github"));
    typed(&world, &key);
    assert!(typed(&world, "keyfence allow GITHUB_TOKEN").told.contains("on a terminal"));
    assert_eq!(world.shown(&key), "⟨GITHUB_TOKEN⟩");
}

#[test]
fn what_a_monitor_reports_is_masked_and_not_copied() {
    let (world, key) = (world(), fake("github"));
    let answer = ask(&world, "prompt.submit", json!({"text": key, "origin": {"kind": "task-notification"}}));
    assert_eq!(answer["changes"]["text"], "⟨GITHUB_TOKEN⟩");
    assert!(!world.path(".env").exists());
}

#[test]
fn a_marker_lends_the_pasted_value_even_after_its_old_name_has_gone_to_another() {
    let (world, first, second) = (world(), fake("github"), fake("github"));
    typed(&world, &first);
    world.write(".env", format!("GITHUB_TOKEN={second}\n"));
    assert_eq!(typed(&world, &first).sent, "⟨GITHUB_TOKEN_2⟩");
    assert_eq!([lent(&world, "GITHUB_TOKEN_2"), lent(&world, "GITHUB_TOKEN")], [first, second]);
}

#[test]
fn a_rotation_does_not_take_a_name_that_the_environment_has() {
    let mut world = world().with_project("billing");
    let [old, new] = ["pw_alnum"; 2].map(fake);
    typed(&world, &format!("login=ops@example.com\npassword={old}"));
    world.set_env("BILLING_OPS_PASSWORD", &old);
    assert!(
        typed(&world, &format!("login=ops@example.com\npassword={new}")).sent.ends_with("⟨BILLING_OPS_PASSWORD_2⟩")
    );
    assert_eq!(lent(&world, "BILLING_OPS_PASSWORD_2"), new);
}

#[test]
fn an_account_can_go_back_to_an_earlier_password() {
    let world = world().with_project("billing");
    let [first, second] = ["pw_alnum"; 2].map(fake);
    for password in [&first, &second, &first] {
        assert!(
            typed(&world, &format!("login=ops@example.com\npassword={password}"))
                .sent
                .ends_with("⟨BILLING_OPS_PASSWORD⟩")
        );
    }
    assert!(lent(&world, "BILLING_OPS_PASSWORD") == first && world.read(".env").contains(&first));
}

#[test]
fn both_are_told_when_the_name_that_the_app_reads_is_taken() {
    let world = world();
    world.write(".env", "GITHUB_TOKEN=your_key_here\n");
    let prompt = typed(&world, &fake("github"));
    assert!(
        prompt.told.contains("GITHUB_TOKEN has another value")
            && prompt.context.contains("GITHUB_TOKEN='⟨GITHUB_TOKEN_2⟩'")
    );
}

#[test]
fn allowing_a_url_releases_its_password() {
    let (world, url) = (world(), format!("postgres://app:{}@db.example.com/shop", fake("pw_alnum")));
    typed(&world, &url);
    typed(&world, "keyfence allow DATABASE_URL");
    assert_eq!(world.shown(&url), url);
}
