//! `scripts/package` and `scripts/release`, in a small repository with a stand-in engine and a local origin.

use std::fs;

use testkit::{Output, World, finish};

use crate::REPOSITORY;

fn repository() -> World {
    let world = crate::world();
    let mut copy = world.command("cp");
    finish(copy.current_dir(REPOSITORY).args(["-R", "scripts", ".gitattributes"]).arg(&world.project), "").ok();
    world.write("hooks/fence.ts", "");
    world.write("hooks/fence.test.ts", "");
    world.git(&["init", "--quiet", "--bare", "../origin"]);
    world.git(&["remote", "add", "origin", &world.home.join("origin").to_string_lossy()]);
    set_version(&world, "1.2.3");
    world
}

fn set_version(world: &World, version: &str) {
    world.write(".claude-plugin/plugin.json", format!("{{\n  \"version\": \"{version}\",\n  \"name\": \"k\"\n}}\n"));
    world.write("engine/Cargo.toml", format!("[workspace.package]\nversion = \"{version}\"\n"));
    world.write("CHANGELOG.md", format!("# Changelog\n\n## {version}\n\nNews.\n"));
    for target in
        ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "x86_64-apple-darwin", "aarch64-apple-darwin"]
    {
        // Not executable, as after a workflow's download.
        world.write(format!("engines/{target}/keyfence"), format!("#!/bin/sh\necho {version}\n"));
    }
    world.write("engines/x86_64-pc-windows/keyfence.exe", "#!/bin/sh\necho Windows\n");
}

fn release(world: &World, args: &[&str]) -> Output {
    finish(world.command("sh").arg("scripts/release").args(args), "")
}

#[test]
fn the_archive_depends_on_no_date_umask_or_time_zone() {
    let world = repository();
    let archive = |before: &str| {
        world.sh(&format!("{before}; scripts/package --engines engines"));
        fs::read(world.path("dist/keyfence-1.2.3.zip")).unwrap()
    };
    assert!(archive(":") == archive("umask 077; export TZ=Asia/Tokyo; touch -t 201001010000 hooks/* engines/*/*"));
}

#[test]
fn the_archive_holds_what_runs_and_its_checksums_list_every_file() {
    let world = repository();
    world.sh("scripts/package --engines engines && unzip -q dist/*.zip");
    assert_eq!(world.sh("cd keyfence && shasum --check --quiet SHA256SUMS && scripts/keyfence"), "1.2.3\n");
    let files = world.sh("cd keyfence && find . -type f ! -name SHA256SUMS | cut -c 3- | LC_ALL=C sort");
    assert_eq!(files, world.sh("cut -c 67- keyfence/SHA256SUMS"));
    assert!(files.contains("scripts/keyfence.exe\n") && files.contains("hooks/fence.ts\n"), "{files}");
    assert!(!["test", "Cargo", "scripts/package"].iter().any(|word| files.contains(word)), "{files}");
}

#[test]
fn a_release_needs_every_version_to_agree() {
    let world = repository();
    release(&world, &["check", "v1.2.3"]).ok();
    assert_eq!(release(&world, &["check", "v1.2.4"]).code, Some(1));
    for file in [".claude-plugin/plugin.json", "engine/Cargo.toml", "CHANGELOG.md"] {
        set_version(&world, "1.2.3");
        world.write(file, world.read(file).replace("1.2.3", "1.2.30"));
        let refusal = release(&world, &["check", "v1.2.3"]);
        assert!(refusal.code == Some(1) && refusal.stderr.contains(file.rsplit('/').next().unwrap()), "{refusal:?}");
    }
}

#[test]
fn this_repositorys_manifest_has_the_engines_version() {
    let manifest = fs::read_to_string(format!("{REPOSITORY}/.claude-plugin/plugin.json")).unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&manifest).unwrap()["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_clone_of_the_release_branch_runs_and_follows_releases_even_with_windows_line_ends() {
    let world = repository();
    let before = world.git(&["diff", "--cached", "--name-only"]);
    world.sh("scripts/package --engines engines && scripts/release branch");
    world.git(&["clone", "--quiet", "--config", "core.autocrlf=true", "--branch", "release", "../origin", "../clone"]);
    assert_eq!(world.sh("../clone/scripts/keyfence"), "1.2.3\n");

    set_version(&world, "1.3.0");
    world.sh("scripts/package --engines engines && scripts/release branch");
    assert_eq!(world.sh("cd ../clone && git pull --quiet --ff-only && scripts/keyfence"), "1.3.0\n");
    assert_eq!(world.git(&["diff", "--cached", "--name-only"]), before);
}

#[test]
fn each_engine_has_a_branch_that_is_small_enough_for_managed_settings() {
    let world = repository();
    world.sh("scripts/package --engines engines && scripts/release branch");
    for (target, engine) in [
        ("x86_64-unknown-linux-gnu", "./engine/prebuilt/x86_64-unknown-linux-gnu/keyfence\n"),
        ("aarch64-apple-darwin", "./engine/prebuilt/aarch64-apple-darwin/keyfence\n"),
        ("x86_64-pc-windows", "./scripts/keyfence.exe\n"),
    ] {
        world.git(&["clone", "--quiet", "--branch", &format!("release-{target}"), "../origin", target]);
        let list = "shasum -c -s SHA256SUMS && find . -type f -name 'keyfence*' ! -path ./scripts/keyfence";
        assert_eq!(world.sh(&format!("cd {target} && {list}")), engine);
    }
    assert_eq!(world.sh("OSTYPE=msys bash x86_64-pc-windows/scripts/keyfence"), "Windows\n");

    let before = world.git(&["ls-remote", "origin"]);
    set_version(&world, "1.3.0");
    world.write("engines/x86_64-apple-darwin/keyfence", vec![0; 32 << 20]);
    world.sh("scripts/package --engines engines");
    assert!(release(&world, &["branch"]).stderr.contains("more than an organisation can roll out"));
    assert_eq!(world.git(&["ls-remote", "origin"]), before);
}

#[test]
fn a_damaged_archive_is_not_released() {
    let world = repository();
    world.sh("scripts/package --engines engines && echo >>dist/keyfence-1.2.3.zip");
    assert_ne!(release(&world, &["branch"]).code, Some(0));
    assert_eq!(world.git(&["ls-remote", "origin"]), "");
}
