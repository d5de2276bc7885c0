//! Credentials in a user's sentences.

use detect::{Confidence, Detector, Source};
use testkit::{expand, fake};

use crate::{assert_exact, values};

#[test]
fn a_password_is_taken_without_the_sentences_punctuation() {
    assert_exact(
        Source::Prompt,
        &[
            "the password is {{pw_quoting}}.",
            "is the password {{pw_lower}}? it fails",
            "my password ({{pw_strong}}) is rejected",
            "a senha é \"{{pw_human}}\", testa aí",
            "密码是{{pw_strong}}，登录一下",
            "パスワードは{{pw_lower}}です",
            "* Credentials: ana@example.com / {{pw_human}}",
            "mysql -u root -p{{pw_alnum}} shop",
        ],
    );
}

#[test]
fn a_generated_password_is_taken_whole_whatever_symbols_it_holds() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let middle: String = (0..rng.usize(1..8)).map(|_| rng.char('!'..='~')).collect();
        let password = format!("x7Qk2{middle}9Zp4w{}R3", rng.char('!'..='/'));
        for text in [format!("the password is {password} now"), format!("DB_PASSWORD={password}\n")] {
            assert_eq!(values(&text, Source::Prompt), [password.as_str()], "{text}");
        }
    }
}

#[test]
fn a_line_of_an_env_file_runs_to_its_end() {
    let keyboard: String = ('!'..='~').collect();
    let password = format!("{}{keyboard} é{}", &fake("base62")[..16], "x7Qk29Zp4wR3m8Tb");
    assert_eq!(values(&format!("use this\nADMIN_PASSWORD={password}\nthanks"), Source::Prompt), [password]);
    assert_exact(Source::Prompt, &["API_KEY={{hex32}} ./deploy.sh", "DB_PASSWORD={{pw_strong}} try it again"]);
}

#[test]
fn a_password_may_be_a_word_or_hold_spaces_when_the_sentence_gives_it() {
    assert_eq!(values("the password is marzipan", Source::Prompt), ["marzipan"]);
    assert_eq!(values("app password: kqzv wmtd hxbr lnpc", Source::Prompt), ["kqzv wmtd hxbr lnpc"]);
    assert_exact(Source::Prompt, &["the password is compromised", "the password is \"too short\""]);
}

#[test]
fn a_random_word_is_a_secret_unless_the_sentence_explains_it() {
    for template in ["{{base62}}", "look at {{base62}}"] {
        let found = Detector::default().scan(&expand(template, 1).text, Source::Prompt);
        assert_eq!(found.iter().map(|finding| finding.confidence).collect::<Vec<_>>(), [Confidence::Unexplained]);
    }
    assert_exact(
        Source::Prompt,
        &["the order id is {{~id24}}", "{{~id24}} is the request id", "{{~sha}}", "{{~uuid}}"],
    );
}

#[test]
fn a_credential_that_cannot_be_isolated_leaves_candidates() {
    let candidates = |text: &str| {
        let message = Detector::default().message(text, "shop");
        assert!(message.credentials.is_empty(), "{text}");
        message.candidates.iter().map(|finding| text[finding.span.clone()].to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(candidates("to get into the router it's quince4471 I think"), ["quince4471"]);
    assert!(candidates("deploy quince4471 today").is_empty());
    assert!(candidates(&format!("the login broke in commit {}", fake("~sha"))).is_empty());
}
