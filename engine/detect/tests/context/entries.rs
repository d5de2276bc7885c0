//! Variables of env files and of the environment, and values on their own.

use detect::{Detector, is_distinctive, is_harmless};
use testkit::{expand, fake};

fn entry(name: &str, value: &str) -> Option<(String, String)> {
    Detector::default().entry(name, value).map(|finding| (finding.name.clone(), finding.value(value).expose().into()))
}

#[test]
fn a_variables_whole_value_is_its_secret() {
    for value in [fake("pw_quoting"), fake("github"), "two plums, 7 figs".into(), format!("{}'; (x) é", fake("base62"))]
    {
        assert_eq!(entry("DB_PASSWORD", &value), Some(("DB_PASSWORD".into(), value)));
    }
}

#[test]
fn of_a_url_the_password_is_the_secret() {
    let password = fake("pw_alnum");
    assert_eq!(entry("QUEUE", &format!("amqp://app:{password}@mq.test/")), Some(("AMQP_PASSWORD".into(), password)));
}

#[test]
fn ordinary_variables_and_public_keys_are_no_secrets() {
    for (name, template) in [
        ("PWD", "/{{~id14}}/Shop2026"),
        ("GIT_SHA", "{{~sha}}"),
        ("SSH_AUTH_SOCK", "/run/user/1000/keyring/ssh"),
        ("STRIPE_KEY", "{{~stripe_publishable}}"),
        ("JWT_SECRET", "changeme"),
        ("API_KEY", "${OTHER_KEY}"),
        ("MAX_TOKENS", "31999"),
    ] {
        assert_eq!(entry(name, &expand(template, 1).text), None, "{name}");
    }
}

#[test]
fn a_word_or_a_placeholder_is_never_remembered() {
    for value in
        ["marzipan", "development", "your_api_key_here", "changeme", "ab12", "$TOKEN", "⟨API_KEY⟩", "/etc/ssl/key.pem"]
    {
        assert!(!is_distinctive(value), "{value}");
    }
    for kind in testkit::kinds().iter().filter(|kind| kind.is_secret()) {
        assert!(is_distinctive(&expand(&format!("{{{{{}}}}}", kind.name), 1).text), "{}", kind.name);
    }
}

#[test]
fn only_a_plainly_harmless_value_may_be_shown() {
    for (name, value) in
        [("PORT", "3000"), ("NODE_ENV", "production"), ("API", "https://api.example.com/v1"), ("TOKEN", "")]
    {
        assert!(is_harmless(name, value), "{name}");
    }
    for (name, template) in [
        ("DB_PASSWORD", "postgres"),
        ("X", "{{pw_human}}"),
        ("X", "{{hex32}}"),
        ("HOOK", "https://a.test/{{base62}}"),
        ("DB", "mysql://a:b@db.test/"),
    ] {
        assert!(!is_harmless(name, &expand(template, 1).text), "{template}");
    }
}
