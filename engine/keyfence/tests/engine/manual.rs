//! The manual's commands run, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use testkit::fake;

use crate::broker::terminal::typed;
use crate::{REPOSITORY, world};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(REPOSITORY);
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "SECURITY.md"].map(|name| root.join(name)));
    let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// Each runs on a terminal, in a world with no record: one that borrows a secret stops before it reaches any host.
#[test]
fn every_command_in_a_shell_block_runs() {
    let pages = pages();
    let blocks =
        pages.iter().flat_map(|(_, text)| text.split("```sh\n").skip(1)).filter_map(|rest| rest.split("```").next());
    let (scripts, commands): (Vec<_>, Vec<_>) =
        blocks.flat_map(str::lines).partition(|line| line.starts_with("scripts/"));
    assert!(commands.len() > 20);
    for command in commands {
        let mut world = world();
        world.write(".env", format!("DB_PASSWORD={}\n", fake("pw_alnum")));
        world.write(".keyfence.json", "{}");
        world.write("src/app.py", "");
        world.set_env("PATH", format!("{}:/usr/bin:/bin", world.engine.parent().unwrap().display()));
        world.shown(&fake("github"));
        world.engine = "/bin/sh".into();
        let answer = fake("base62");
        let output = typed(&world, &["-c", command], &[&answer, &answer]);
        let lacks_its_subject = match command {
            _ if command.contains("--secret ") => output.stdout.contains("unknown-record"),
            _ => command.contains(" import ") && output.stdout.contains("No such file"),
        };
        assert!(output.code == Some(0) || lacks_its_subject, "{command}\n{}", output.stdout);
    }
    // These install, build or test keyfence itself, and have tests of their own or are the tests.
    for script in scripts.iter().filter_map(|line| line.split(' ').next()) {
        assert!(Path::new(REPOSITORY).join(script).is_file(), "{script}");
    }
}

#[test]
fn every_command_and_option_that_a_sentence_names_exists() {
    let world = world();
    for (page, text) in pages() {
        for command in text.split("`keyfence ").skip(1).filter_map(|rest| rest.split('`').next()) {
            let words =
                command.split_whitespace().take_while(|word| word.chars().all(|c| c.is_ascii_lowercase() || c == '-'));
            let mut words: Vec<_> = words.take_while(|word| !word.starts_with('-')).take(2).collect();
            if !matches!(words[..], [] | ["hook" | "serve" | "lend", ..]) {
                words.push("--help");
                let help = world.keyfence(&words).ok();
                let mut options =
                    command.split([' ', '=']).take_while(|word| *word != "--").filter(|word| word.starts_with("--"));
                assert!(options.all(|option| help.contains(option)), "{}: {command}", page.display());
            }
        }
    }
}

#[test]
fn every_link_leads_to_a_file() {
    for (page, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.with_file_name(target).exists(), "{}: {target}", page.display());
        }
    }
}
