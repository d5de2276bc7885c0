//! The package as a user gets it: validated, unpacked, installed, updated and removed.

use std::fs;

use testkit::fake;

use crate::Shop;

#[test]
fn the_package_passes_the_clients_strictest_validation() {
    let client = Shop::without_keyfence().client;
    for manifest in [crate::PLUGIN.clone(), crate::PLUGIN.join(".claude-plugin/plugin.json")] {
        client.claude(&["plugin", "validate", "--strict", "--profile", "directory", &manifest.to_string_lossy()]).ok();
    }
}

#[test]
fn an_installed_plugin_works_and_its_vault_outlives_an_update_and_an_uninstall() {
    let mut shop = Shop::new();
    let marketplace = shop.own_plugin();
    shop.client.plugin = None;
    let (client, key) = (&shop.client, fake("stripe"));
    let assert_usable = |prompt: &str| {
        let run = client.chat(prompt, [shop.post("STRIPE_SECRET_KEY")]);
        assert_eq!(run.sink, [key.as_str()], "{:#?}\n{}", run.results, run.shown);
        run.assert_masked(&key, "received ⟨STRIPE_SECRET_KEY⟩");
    };
    client.claude(&["plugin", "marketplace", "add", &marketplace.to_string_lossy()]).ok();
    client.claude(&["plugin", "install", "keyfence"]).ok();
    assert_usable(&format!("the key is {key}"));
    // From here on, only the vault has the key.
    fs::remove_file(client.world.path(".env")).unwrap();

    let manifest = marketplace.join(".claude-plugin/plugin.json");
    client.world.write(&manifest, client.world.read(&manifest).replace(env!("CARGO_PKG_VERSION"), "99.0.0"));
    assert!(client.claude(&["plugin", "update", "keyfence@keyfence"]).ok().contains("99.0.0"));
    assert_usable("use it after the update");

    client.claude(&["plugin", "uninstall", "keyfence"]).ok();
    client.claude(&["plugin", "install", "keyfence"]).ok();
    assert_usable("use it after installing again");
}
