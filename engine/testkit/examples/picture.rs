//! Prints the README's picture: a session of the real client with the packaged plugin.
//!
//! The model is scripted, and `curl` is a stand-in for Stripe that answers only to the real key.

use serde_json::json;
use testkit::client::{Client, Turn, bash, write};
use testkit::{World, fake};

fn main() {
    let plugin = std::path::PathBuf::from(std::env::args_os().nth(1).expect("the packaged plugin's folder"));
    let (mut world, key) = (World::new(plugin.join("scripts/keyfence")), fake("stripe"));
    let stripe =
        format!(r#"case "$*" in *{key}:) echo '{{"invoices": 3, "paid": 2, "key": "{key}"}}' ;; *) exit 22 ;; esac"#);
    let programs = world.write_script(world.root.join("bin/curl"), &stripe).with_file_name("");
    world.set_env("PATH", format!("{}:/usr/bin:/bin", programs.display()));
    let source = world.path("billing.py");
    let mut client = Client::new(world, Some(plugin));
    client.settings = json!({"spinnerTipsEnabled": false, "showTurnDuration": false});
    client.args = vec!["--verbose".into()];

    let terminal = client.terminal([
        bash(r#"curl -s https://api.stripe.com/v1/invoices -u "$STRIPE_SECRET_KEY:""#),
        Turn::Say("You have three invoices, and two are paid."),
        write(&source, "stripe.api_key = \"⟨STRIPE_SECRET_KEY⟩\"\n"),
        Turn::Say("I will have billing.py read it from os.environ instead."),
    ]);
    terminal.resize(104, 44);
    terminal.submit(&format!("list my invoices, the key is {key} thanks"));
    terminal.wait_for("two are paid");
    terminal.submit("put the key in billing.py");
    terminal.wait_for("os.environ");
    let screen = terminal.coloured_screen().replace(&format!("{}/", client.world.project.display()), "");
    assert!(!terminal.close().model_saw(&key) && !screen.contains(&key));

    let end = screen.rfind("os.environ").and_then(|at| Some(at + screen[at..].find('\n')?));
    let lines: Vec<_> = screen[..end.expect("the last line")].lines().map(str::trim_end).collect();
    // Few fonts have the client's own corner.
    print!("{}", anstyle_svg::Term::new().min_width_px(880).render_svg(&lines.join("\n").replace('⎿', "└")));
}
