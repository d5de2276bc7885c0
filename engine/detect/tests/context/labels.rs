//! Labelled values in a tool's output.

use detect::{Detector, Source::Output};
use testkit::{expand, fake};

use crate::{assert_exact, values};

#[test]
fn a_labelled_value_ends_at_its_quoting_and_not_at_an_alphabet() {
    let password = fake("~id24") + "Qz%";
    assert_eq!(values(&format!("connect(password='{password}')"), Output), [password]);
}

#[test]
fn a_stop_word_inside_a_random_value_does_not_excuse_it() {
    for word in ["hook", "test", "your", "here"] {
        let password = [fake("base62"), fake("base62")].join(word);
        assert_eq!(values(&format!("password: {password}"), Output), [password]);
    }
}

#[test]
fn a_value_is_scored_against_its_own_alphabet() {
    for seed in 0..20 {
        let password = expand("{{base62}}", seed).text;
        for password in [password.to_uppercase(), password.to_lowercase()] {
            assert_eq!(values(&format!("UID=u;PWD={password};Encrypt=yes"), Output), [password]);
        }
    }
}

#[test]
fn punctuation_is_a_boundary() {
    assert_exact(
        Output,
        &["token: {{hex40}}, next", "**api_key: {{hex32}}**", "(secret={{base62}})", "API key: **{{hex32}}**"],
    );
}

#[test]
fn an_empty_value_ends_at_its_line() {
    assert_exact(Output, &["DB_PASSWORD=\nDB_ENABLED=1", "DB_PASSWORD=\r\nBUILD={{~sha}}", "API_KEY= ./run-{{~id14}}"]);
}

#[test]
fn words_digests_and_references_are_not_secrets() {
    assert_exact(
        Output,
        &[
            "def test_password_reset_token_is_rejected_when_expired(self):",
            "uses: acme/secret-action@{{~sha}}",
            r#""key": "ctrl+down""#,
            "SESSION_SECRET=local\nAUDIT_KEY=\"$(make_key)\"",
            "password: $2b$12${{~id24}}{{~id24#2}}",
            "PWD=/work/Shop2026\nOLDPWD=/{{~id14}}",
            "API_KEY=⟨API_KEY⟩ DB_PASSWORD=\"$DB_PASSWORD\" TOKEN=${TOKEN_2}",
        ],
    );
}

#[test]
fn a_word_is_a_password_only_where_a_password_label_says_so() {
    assert_eq!(values("DB_PASSWORD=marzipan\n", Output), ["marzipan"]);
    assert_exact(Output, &["API_TOKEN=marzipan\n", "password = marzipan\n", "DB_PASSWORD=postgres\n"]);
}

#[test]
fn a_file_gives_the_same_values_however_it_is_saved() {
    let lines = [
        "DB_PASSWORD={{pw_strong}}",
        "api_key: {{hex32}}",
        "- name: SECRET",
        "  value: {{pw_lower}}",
        "user,password",
        "ana,{{pw_human}}",
        "",
    ];
    let saved = [
        lines.join("\n"),
        lines.join("\r\n"),
        format!("\u{feff}export {}", lines.join("\n")),
        lines.join("  \n"),
        lines.join("\n").replace("api_key", "API_Key"),
    ];
    assert_exact(Output, &saved.each_ref().map(String::as_str));
}

#[test]
fn a_value_is_given_without_its_escapes() {
    for seed in 0..20 {
        let password = expand("{{pw_quoting}}", seed).text;
        for template in [
            r#"{"password":"{{pw_quoting|json}}"}"#,
            r#"{"body":"{\"password\":\"{{pw_quoting|json|json}}\"}"}"#,
            "<password>{{pw_quoting|xml}}</password>",
            "postgres://app:{{pw_quoting|urlencode}}@db.test/shop",
        ] {
            assert_eq!(values(&expand(template, seed).text, Output), [password.as_str()], "{template} {seed}");
        }
    }
}

#[test]
fn a_value_is_also_found_where_it_has_no_label() {
    assert_exact(Output, &["+ '[' -z {{hex32}} ']'\n+ deploy --token={{hex32}}"]);
}

#[test]
fn a_finding_is_named_after_its_label_and_knows_its_host() {
    let text = expand("spring.datasource.password={{pw_human}}\nredis://:{{pw_alnum}}@Cache.test:6379", 1).text;
    let found = Detector::default().scan(&text, Output);
    assert_eq!(
        found.iter().map(|finding| &finding.name).collect::<Vec<_>>(),
        ["SPRING_DATASOURCE_PASSWORD", "REDIS_PASSWORD"]
    );
    assert_eq!(found[1].hosts, ["cache.test"]);
}
