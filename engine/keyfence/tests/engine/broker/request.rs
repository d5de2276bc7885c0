//! `keyfence request`, against servers on loopback.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::server::{Server, echo};
use super::*;
use crate::world;

fn add_for(world: &World, server: &Server) -> String {
    world.write("ca.pem", format!("\u{feff}{}", server.authority.replace('\n', "\r\n")));
    add(world, "acme/live", &["--op", "request", "--target", &server.origin, "--ca", "ca.pem"])
}

fn request(world: &World, args: &[&str]) -> Output {
    world.keyfence(&[&["request", "--secret", "acme/live"], args].concat())
}

#[test]
fn a_secret_travels_in_a_header_or_in_basic_auth_and_its_echo_is_masked() {
    let (world, server) = (world(), Server::tls(echo));
    let value = add_for(&world, &server);
    let pair = STANDARD.encode(format!("{value}:"));
    for (options, header) in [
        (&[][..], format!("authorization: Bearer {value}\r\n")),
        (&["-H", "X-Key: {{token}}", "-X", "delete"], format!("x-key: {value}\r\n")),
        (&["--basic"], format!("authorization: Basic {pair}\r\n")),
    ] {
        let answer = request(&world, &[options, &[&server.origin]].concat());
        let sent = server.requests().pop().unwrap();
        assert!(sent.contains(&header) && sent.matches("authorization").count() == header.matches("author").count());
        assert!(answer.code == Some(0) && answer.stdout.contains('⟨') && !answer.stdout.contains(&pair[4..20]));
        assert_kept(&world, &value, &[&answer]);
    }
}

#[test]
fn a_value_in_a_body_stays_text() {
    let (world, server, password) =
        (world(), Server::plain(echo), format!(r#"a"b\c&d=e {{{{login}}}} {}"#, new_value()));
    let args = ["secret", "add", "acme/live", "--field", "login,password", "--op", "request", "--target", "127.0.0.1"];
    typed(&world, &args, &["ada", &password]).ok();
    let body_sent = |data: &str| {
        assert!(!request(&world, &["-d", data, &server.origin]).ok().contains(&password[20..]));
        server.requests().pop().unwrap().split_once("\r\n\r\n").unwrap().1.to_owned()
    };
    let json: Value =
        serde_json::from_str(&body_sent(r#"{"u": "{{login}}", "p": "{{password}}", "t": "{{x}}"}"#)).unwrap();
    assert_eq!(json, serde_json::json!({"u": "ada", "p": password, "t": "{{x}}"}));
    let form = body_sent("p={{secret}}");
    assert_eq!(url::form_urlencoded::parse(form.as_bytes()).collect::<Vec<_>>(), [("p".into(), (&password).into())]);
    world.write("page", "{{password}}");
    assert_eq!(body_sent("@page"), "{{password}}");
}

#[test]
fn nothing_is_sent_to_another_host_in_a_url_or_with_another_secret() {
    let (world, server, other) = (world(), Server::tls(echo), Server::plain(echo));
    add_for(&world, &server);
    assert_refused(&request(&world, &[&other.origin]), "host-not-allowed");
    assert_refused(&request(&world, &[&server.origin.replace("https", "http")]), "host-not-allowed");
    assert_refused(&request(&world, &[&format!("{}/?key={{{{token}}}}", server.origin)]), "secret-in-url");
    assert_refused(&request(&world, &["-H", "Host: other.test", &server.origin]), "header-not-allowed");
    world.write(".env", format!("STRIPE_SECRET_KEY={}\n", testkit::fake("stripe")));
    assert_refused(&request(&world, &["-d", "@.env", &server.origin]), "other-secret");
    assert_fails(&request(&world, &["-H", "X-Key: {{tokn}}", &server.origin]), "no such field");
    assert!(server.requests().is_empty() && other.requests().is_empty());
}

#[test]
fn a_redirect_is_followed_within_the_origin_alone() {
    let (world, other) = (world(), Server::plain(echo));
    let elsewhere = other.origin.clone();
    let server = Server::tls(move |request| match request.split(' ').nth(1) {
        Some("/near") => ("307 Moved\r\nLocation: /here".into(), String::new()),
        Some("/far") => {
            (format!("307 Moved\r\nLocation: {elsewhere}/{}", request.lines().last().unwrap()), String::new())
        }
        _ => echo(request),
    });
    let value = add_for(&world, &server);
    // Even a host of the policy's gets the secret only when the caller names it.
    typed(&world, &["secret", "policy", "acme/live", "--target", &other.origin], &[]).ok();
    let near = request(&world, &["-d", "k={{token}}", &format!("{}/near", server.origin)]).ok();
    assert!(near.starts_with("POST /here") && near.ends_with("k=⟨ACME_LIVE_TOKEN⟩"), "{near}");
    let far = request(&world, &["-i", "-d", "k={{token}}", &format!("{}/far", server.origin)]);
    assert!(far.code == Some(1) && far.stderr.contains("does not follow") && other.requests().is_empty());
    assert_kept(&world, &value, &[&far]);
}

#[test]
fn the_callers_authority_and_proxy_count_for_nothing() {
    let (mut world, server, proxy) = (world(), Server::tls(echo), Server::plain(echo));
    add(&world, "acme/live", &["--op", "request", "--target", "127.0.0.1"]);
    world.set_env("SSL_CERT_FILE", world.write("ca.pem", &server.authority));
    ["ALL_PROXY", "HTTPS_PROXY", "http_proxy"].iter().for_each(|name| world.set_env(name, &proxy.origin));
    assert_fails(&request(&world, &[&server.origin]), "certificate");
    let plain = Server::plain(echo);
    request(&world, &[&plain.origin]).ok();
    assert!(server.requests().is_empty() && proxy.requests().is_empty());
    // The same variable on the person's terminal is their choice.
    typed(&world, &["secret", "policy", "acme/live", "--op", "request"], &[]).ok();
    request(&world, &[&server.origin]).ok();
}

#[test]
fn an_error_status_fails_and_a_reply_that_cannot_be_masked_is_withheld() {
    let world = world();
    let server = Server::tls(|request| match request.starts_with("GET /packed") {
        true => ("200 OK\r\nContent-Encoding: gzip".into(), "packed".into()),
        false => ("401 Unauthorized".into(), "no".into()),
    });
    add_for(&world, &server);
    let refused = request(&world, &[&server.origin]);
    assert_eq!((refused.code, refused.text().as_str()), (Some(1), "nokeyfence: HTTP 401 Unauthorized\n"));
    let packed = request(&world, &[&format!("{}/packed", server.origin)]);
    assert!(packed.code == Some(2) && packed.stdout.is_empty());
}
