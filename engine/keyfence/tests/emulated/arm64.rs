//! The Linux arm64 engine under qemu-user, in place of this machine's.

use testkit::client::{Client, bash};
use testkit::{World, fake, finish, require_program};

fn client() -> Client {
    let mut world = World::new("");
    let plugin = world.root.join("plugin");
    finish(world.command("cp").arg("-R").arg(crate::plugin()).arg(&plugin), "").ok();
    let (qemu, engines) = (require_program("qemu-aarch64"), plugin.join("engine/prebuilt"));
    let script =
        format!(r#"exec '{}' '{}/aarch64-unknown-linux-gnu/keyfence' "$@""#, qemu.display(), engines.display());
    world.write_script(engines.join("x86_64-unknown-linux-gnu/keyfence"), &script);
    world.engine = plugin.join("scripts/keyfence");
    Client::new(world, Some(plugin))
}

#[test]
fn doctor_finds_every_layer_working() {
    client().world.keyfence(&["doctor"]).ok();
}

#[test]
fn a_pasted_key_is_masked_and_works_by_name() {
    let (client, key) = (client(), fake("stripe"));
    let post = bash(format!(r#"curl -sS {} -d "$STRIPE_SECRET_KEY""#, client.sink()));
    let run = client.chat(&format!("the key is {key}"), [post]);
    assert_eq!(run.sink, [key.as_str()], "{:#?}", run.results);
    run.assert_masked(&key, "received ⟨STRIPE_SECRET_KEY⟩");
}
