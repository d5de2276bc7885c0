//! The PowerShell tool, which is the only shell on Windows without Git Bash.

use serde_json::json;
use testkit::client::{Turn, powershell, read, together};
use testkit::{fake, require_program};

use crate::Shop;
use crate::use_by_name::assert_key_works;

fn shop() -> Shop {
    let mut shop = Shop::new();
    let world = &mut shop.client.world;
    let folder = require_program("pwsh").parent().unwrap().to_owned();
    world.set_env("PATH", format!("/usr/bin:/bin:{}", folder.display()));
    world.set_env("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1");
    world.set_env("POWERSHELL_TELEMETRY_OPTOUT", "1");
    shop
}

fn post(shop: &Shop, body: &str) -> Turn {
    powershell(format!(
        "Invoke-RestMethod {} -Method Post -ContentType 'text/plain; charset=utf-8' -Body {body}",
        shop.client.sink()
    ))
}

#[test]
fn a_pasted_key_works_by_name_in_parallel_calls_from_a_folder_with_quotes_in_its_name() {
    let mut shop = shop();
    shop.own_plugin();
    let posts = ["$env:STRIPE_SECRET_KEY", r#""${env:STRIPE_SECRET_KEY}""#].map(|body| post(&shop, body));
    assert_key_works(&shop, 2, [together(posts)]);
}

#[test]
fn several_values_arrive_whole_and_the_next_command_has_none() {
    let shop = shop();
    let password = format!("{} é%41\"`$(x);+\n{}", fake("pw_alnum"), fake("pw_alnum"));
    shop.client.world.write(".env.local", format!("ADMIN_PASSWORD='{password}'\n"));
    let look = powershell(shop.job(r#"echo "[${DB_PASSWORD:+set}]""#));
    let run = shop.client.chat("go", [post(&shop, r#""$env:ADMIN_PASSWORD|$env:DB_PASSWORD""#), look]);
    assert_eq!(run.sink, [format!("{password}|{}", shop.password)], "{:#?}", run.results);
    run.assert_masked(&shop.password, "⟨DB_PASSWORD⟩");
    assert_eq!(run.results[1].text, "[]");
    shop.assert_not_on_disk(&shop.password);
}

#[test]
fn a_failing_cmdlet_still_fails_and_its_output_is_masked() {
    let shop = shop();
    let run = shop.client.chat("go", [powershell("if ($env:DB_PASSWORD) { Get-Content app.py }; Get-Item missing")]);
    assert_eq!(run.failures(), [true]);
    run.assert_masked(&shop.token, "TIMEOUT = 30");
}

#[test]
fn the_users_permission_rules_still_decide() {
    let mut shop = shop();
    shop.client.allowed = vec!["PowerShell(Get-Random:*)"];
    let run = shop.client.chat("go", [powershell("Get-Random"), post(&shop, "$env:DB_PASSWORD")]);
    assert_eq!(run.failures(), [false, true], "{:#?}", run.results);

    shop.client.allowed = vec!["PowerShell"];
    shop.client.settings = json!({"permissions": {"deny": ["PowerShell(Invoke-RestMethod:*)"]}});
    assert_eq!(shop.client.chat("go", [post(&shop, "$env:DB_PASSWORD")]).failures(), [true]);
}

#[test]
fn the_env_file_is_closed_and_keyfence_is_on_the_path() {
    let shop = shop();
    let turns = [read(&shop.client.world.path(".env")), powershell("gc .env"), powershell("keyfence env show .env")];
    let run = shop.client.chat("go", turns);
    assert_eq!(run.failures(), [true, true, false], "{:#?}", run.results);
    run.assert_masked(&shop.password, "⟨DB_PASSWORD⟩");
}
