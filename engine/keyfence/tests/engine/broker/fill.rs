//! `keyfence fill`, in a real headless Chromium.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use testkit::{poll, require_program};

use super::server::Server;
use super::*;
use crate::world;

/// It tells its server when it is ready, and of all that is entered into it.
const LOGIN_PAGE: &str = r#"<input name=search><form method=post action=/session>
    <input type=hidden name=csrf><input name=user><input type=password name=pw><input id=otp name=code></form>
    <script>oninput = (event) => fetch("/typed/" + event.target.name); onload = () => fetch("/ready")</script>"#;

struct Chromium {
    process: Daemon,
    port: String,
}

impl Chromium {
    fn open(world: &World, url: &str) -> Self {
        let profile = world.path("profile");
        let mut command = world.command(require_program("chromium"));
        command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
        command.args(["--disable-background-networking", "--disable-component-update", "--password-store=basic"]);
        command.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost");
        command.args(geteuid().is_root().then_some("--no-sandbox")).arg("--remote-debugging-port=0");
        command.arg(format!("--user-data-dir={}", profile.display())).arg(url);
        let process = Daemon(command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        let port =
            || Some(std::fs::read_to_string(profile.join("DevToolsActivePort")).ok()?.split_once('\n')?.0.into());
        Self { port: poll(port).expect("Chromium starts"), process }
    }

    fn fill(&self, world: &World, alias: &str) -> Output {
        world.keyfence(&["fill", "--secret", alias, "--browser", &self.port, "--submit"])
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.process.0), Signal::KILL);
    }
}

fn site(page: String) -> Server {
    Server::plain(move |_| ("200 OK\r\nContent-Type: text/html".into(), page.clone()))
}

#[track_caller]
fn wait_for(server: &Server, start: &str) -> String {
    poll(|| server.requests().into_iter().find(|request| request.starts_with(start))).expect("the request comes")
}

fn add_login(world: &World, alias: &str, terms: &[&str]) -> String {
    let (password, args) = (new_value(), ["secret", "add", alias, "--field", "login,password", "--op", "browser.fill"]);
    typed(world, &[&args, terms].concat(), &["ada", &password]).ok();
    password
}

#[test]
fn a_login_is_filled_at_its_own_origin_and_no_other() {
    let (world, shop, bank) = (world(), site(LOGIN_PAGE.into()), site(LOGIN_PAGE.into()));
    let password = add_login(&world, "shop/ada", &["--target", &shop.origin]);
    add_login(&world, "bank/ada", &["--target", &bank.origin]);
    let browser = Chromium::open(&world, &format!("{}/#{}", shop.origin, bank.origin));
    wait_for(&shop, "GET /ready");

    assert_refused(&browser.fill(&world, "bank/ada"), "origin-not-allowed");
    assert!(!shop.requests().concat().contains("/typed"));
    let filled = browser.fill(&world, "shop/ada");
    assert!(filled.stdout.starts_with("Filled login and password at http://127.0.0.1:"), "{filled:?}");
    assert!(wait_for(&shop, "POST /session").ends_with(&format!("csrf=&user=ada&pw={password}&code=")));
    assert_kept(&world, &password, &[&filled]);
}

#[test]
fn it_is_the_frames_origin_that_counts_and_not_the_tabs() {
    let (world, inner) = (world(), site(LOGIN_PAGE.into()));
    let framed = inner.origin.replace("127.0.0.1", "localhost");
    let outer = site(format!("<iframe src={framed}></iframe>"));
    add_login(&world, "outer/ada", &["--target", &outer.origin]);
    let password =
        add_login(&world, "inner/ada", &["--target", &framed, "--fill", "#otp=password", "--fill", "user=login"]);
    let browser = Chromium::open(&world, &outer.origin);
    wait_for(&inner, "GET /ready");

    assert_fails(&browser.fill(&world, "outer/ada"), "shows no input");
    assert!(!inner.requests().concat().contains("/typed"));
    browser.fill(&world, "inner/ada").ok();
    assert!(wait_for(&inner, "POST /session").ends_with(&format!("user=ada&pw=&code={password}")));
}
