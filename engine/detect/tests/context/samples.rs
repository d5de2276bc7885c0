//! Values that manuals make up, and their twins that are credentials.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use detect::Source::{Output, Prompt};
use hmac::{Hmac, KeyInit, Mac};
use testkit::{expand, fake};

use crate::{assert_exact, values};

#[track_caller]
fn assert_samples(templates: &[&str]) {
    for text in templates.iter().map(|template| expand(template, 0).text) {
        assert_eq!(values(&text, Output), [""; 0], "{text:?}");
    }
}

#[test]
fn a_password_that_only_spells_the_word_is_a_sample_unless_the_user_sends_it() {
    assert_samples(&[
        "password: 'p@ssword1!'",
        "token: \"t0pS3cret!\"",
        "'password' => 'yourshopdbpassword',",
        "smtps://user:%23secret@smtp.shop.test",
        "https://user:p%40ss@host",
    ]);
    assert_eq!(values("my password is 'p@ssword1!'", Prompt), ["p@ssword1!"]);
    assert_eq!(values("password: 'SecretHarbor!47'", Output), ["SecretHarbor!47"]);
}

#[test]
fn an_example_in_a_documentation_comment_is_a_sample() {
    assert_samples(&[
        "/**\n * @example\n * connect({ apiKey: '{{base62}}' })\n */",
        "/// ```\n/// let secret = \"{{base62}}\";\n/// ```",
        "/**\n * login({ password: 'ahotproject' })\n */",
        "    >>> session.link()\n    'https://shop.test/?oauth_token={{base62}}&next=https%3A%2F%2Fshop.test%2F'",
        "    >>> session.fetch()\n    {'oauth_token': '{{base62}}'}",
    ]);
}

#[test]
fn a_credential_beside_documentation_is_still_found() {
    assert_exact(
        Output,
        &[
            "/**\n * Staging uses apiKey: '{{base62}}'\n */",
            "/// ```\n/// run();\n/// ```\nlet secret = \"{{base62}}\";",
            "/** @example run() */\n * password: {{base62}}",
            ">>> session.fetch()\n    {'oauth_token': '{{base62}}'}",
            "// password = \"{{base62}}\"",
        ],
    );
}

#[test]
fn a_token_in_a_shown_picture_is_public() {
    assert_samples(&["![coverage](https://shop.test/graph/badge.svg?token={{base62}})"]);
    assert_exact(Output, &["curl https://shop.test/scan.png?token={{base62}}"]);
}

#[test]
fn a_schemas_example_and_a_cut_off_token_are_samples() {
    assert_samples(&[
        "id_token:\n  type: string\n  example: {{base62}}\n",
        "access_token: eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdW",
        "secret = \"shop-auth-secret-12345678901234567890\"",
    ]);
}

#[test]
fn a_web_token_that_was_signed_with_a_manuals_key_is_a_sample() {
    let signed_with = |key: &str| {
        let signed = [r#"{"alg":"HS256","typ":"JWT"}"#, r#"{"sub":"4711","role":"clerk"}"#]
            .map(|part| URL_SAFE_NO_PAD.encode(part))
            .join(".");
        let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(&signed);
        format!("token: {signed}.{}", URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes()))
    };
    assert_eq!(values(&signed_with("secret"), Output), [""; 0]);
    assert_eq!(values(&signed_with(&fake("base62")), Output).len(), 1);
}

#[test]
fn the_storage_emulators_key_is_public_in_a_connection_string_too() {
    let connection = |head: &str| format!("AccountName=dev;AccountKey={head}{}==;", &fake("base62").repeat(4)[..74]);
    assert_eq!(values(&connection("Eby8vdM02xNO"), Output), [""; 0]);
    assert_eq!(values(&connection("Qby7vdM93xKO"), Output).len(), 1);
}
