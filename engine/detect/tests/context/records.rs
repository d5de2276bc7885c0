//! How a message's values are gathered and named.

use detect::{Credential, Detector, Outline, Role};
use testkit::expand;

fn credentials(template: &str) -> Vec<Credential> {
    Detector::default().message(&expand(template, 1).text, "billing").credentials
}

/// Each credential as `service/account: VARIABLE…`.
#[track_caller]
fn assert_filed(template: &str, expected: &[&str]) {
    let describe = |credential: &Credential| {
        let names: Vec<_> = credential.fields.iter().map(|field| field.name.as_str()).collect();
        format!("{}/{}: {}", credential.service, credential.account.as_deref().unwrap_or_default(), names.join(" "))
    };
    assert_eq!(credentials(template).iter().map(describe).collect::<Vec<_>>(), expected, "{template}");
}

#[test]
fn a_login_with_no_service_is_the_projects() {
    for template in [
        "login=ops@example.com password={{pw_strong}}",
        "log in with ops and {{pw_human}}",
        "usuário: ops\nsenha: {{pw_lower}}",
    ] {
        assert_filed(template, &["billing/ops: BILLING_OPS_LOGIN BILLING_OPS_PASSWORD"]);
    }
}

#[test]
fn two_services_give_two_records() {
    assert_filed("linear: {{linear}}\nnotion: {{notion}}", &["linear/: LINEAR_API_KEY", "notion/: NOTION_TOKEN"]);
    assert_filed(
        "Grafana\nuser: ana\npass: {{pw_human}}\n\nShipfast\nuser: bo\npass: {{pw_strong}}",
        &["grafana/ana: GRAFANA_ANA_LOGIN GRAFANA_ANA_PASSWORD", "shipfast/bo: SHIPFAST_BO_LOGIN SHIPFAST_BO_PASSWORD"],
    );
    assert_filed(
        "jenkins is ana / {{pw_human}} and gitea is bo / {{pw_strong}}",
        &["jenkins/ana: JENKINS_ANA_LOGIN JENKINS_ANA_PASSWORD", "gitea/bo: GITEA_BO_LOGIN GITEA_BO_PASSWORD"],
    );
}

#[test]
fn a_keys_id_and_its_secret_are_one_record() {
    assert_filed("{{aws_key_id}} / {{aws_secret}}", &["aws/: AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY"]);
}

#[test]
fn one_account_in_two_environments_is_two_records() {
    let filed = credentials("staging: admin / {{pw_human}}\nprod: admin / {{pw_strong}}");
    assert_eq!(
        filed.iter().map(|one| one.environment.as_deref()).collect::<Vec<_>>(),
        [Some("staging"), Some("production")]
    );
    assert_eq!(filed[1].fields[1].name, "BILLING_ADMIN_PRODUCTION_PASSWORD");
}

#[test]
fn a_name_comes_from_the_user_the_provider_a_host_or_the_structure() {
    assert_filed("MY_MODEL={{anthropic}}", &["anthropic/: MY_MODEL"]);
    assert_filed("save {{base62}} as CARRIER_TOKEN", &["carrier/: CARRIER_TOKEN"]);
    assert_filed("api_key={{anthropic}}", &["anthropic/: ANTHROPIC_API_KEY"]);
    assert_filed("https://api.rates.example.com/v2?apikey={{hex32}}", &["rates/: RATES_API_KEY"]);
    assert_filed("Shipfast API\n\n{{base62}}", &["shipfast/: SHIPFAST_API_KEY"]);
    assert_filed("notafacil -> {{base62}}", &["notafacil/: NOTAFACIL_TOKEN"]);
}

#[test]
fn stray_words_name_nothing_and_allow_no_host() {
    for template in [
        "that damn password is {{pw_human}}",
        "the token is {{hex40}}, use it to sync to hubspot",
        "close the ticket and make a note: the password is {{pw_human}}",
    ] {
        let [credential] = &credentials(template)[..] else { panic!("{template}") };
        assert!(credential.provisional && credential.hosts.is_empty(), "{template}: {credential:?}");
    }
    let mut credential = credentials("the password is {{pw_human}}").remove(0);
    credential.make_provisional("7f3a");
    assert_eq!((credential.account.as_deref(), credential.fields[0].name.as_str()), (Some("7f3a"), "KF_7F3A_PASSWORD"));
}

#[test]
fn a_connection_string_is_one_value_with_its_password_as_a_part() {
    for template in [
        "postgres://app:{{pw_alnum}}@db.test:5432/shop?ssl=1",
        "Server=db.test;User Id=app;Password={{pw_alnum}};Encrypt=True",
    ] {
        let [credential] = &credentials(&format!("it is {template} now"))[..] else { panic!("{template}") };
        let [whole, part] = &credential.fields[..] else { panic!("{credential:?}") };
        assert_eq!(
            (whole.name.as_str(), whole.role, whole.value.expose()),
            ("DATABASE_URL", Role::Url, expand(template, 1).text.as_str())
        );
        assert_eq!((part.part, part.value.expose()), (true, expand("{{pw_alnum}}", 1).text.as_str()));
        assert_eq!(credential.hosts, ["db.test"]);
    }
}

#[test]
fn the_same_value_again_has_the_same_name() {
    assert_filed("SMTP_PASS={{pw_human}} yes, {{pw_human}}", &["smtp/: SMTP_PASS SMTP_PASS"]);
}

#[test]
fn an_outline_holds_no_value_no_digit_and_no_word_in_a_passwords_place() {
    let text = "on box:7 log in with ana@example.com and marzipan, or else quince4471";
    let start = text.find("quince").unwrap();
    let outline = Outline::of(text, &[(start..text.len(), "c1")], &[]);
    assert_eq!(outline.text, "on [hidden]:[hidden] log in with [hidden] and [hidden], or else [c1]");
    assert_eq!(Outline::shape("Quince@44"), "Aaaaaa#99");
}
