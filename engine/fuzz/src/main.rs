//! Fuzz targets for the parsers that keyfence has of its own. `scripts/fuzz` names one in `KEYFENCE_FUZZ_TARGET`.
//!
//! They share a binary because each would cost a link. Commands are judged, never run.

#![no_main]

#[expect(dead_code, reason = "the engine is a binary, so its parser is included whole")]
#[path = "../../keyfence/src/host/event.rs"]
mod event;

use std::path::Path;
use std::sync::LazyLock;

use detect::marker::{Named, mask};
use detect::restore::{Elsewhere, Original};
use detect::{Detector, Secret, Source};
use policy::{Action, Config, Dialect, Sighting, Variable, World};
use vault::{Assignment, EnvFile, Places, Store, TextFile};

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("KEYFENCE_FUZZ_TARGET").as_deref() {
    Ok("env-file") => env_file,
    Ok("bash") => |bytes| command(Dialect::Bash, bytes),
    Ok("powershell") => |bytes| command(Dialect::PowerShell, bytes),
    Ok("output") => output,
    Ok("prompt") => prompt,
    Ok("vault") => vault_file,
    Ok("event") => hook_event,
    _ => panic!("no such target"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

/// Unless a file leaves a quote open, which a later one could close, a variable that is set reads back and
/// the others stay.
fn env_file(bytes: &[u8]) {
    let mut env = EnvFile { file: TextFile::decode(Path::new(".env"), bytes) };
    let before = env.assignments();
    let is_open = |line: &Assignment| {
        env.file.text[line.span.clone()].starts_with(['\'', '"', '`'])
            && env.file.text[line.span.clone()] == *line.value.expose()
    };
    let Some(last) = before.last().filter(|_| !before.iter().any(is_open)) else { return };
    env.set(&last.name, &Secret::new("new"));
    let after = env.assignments();
    assert_eq!(after.last().map(|line| line.value.expose()), Some("new"));
    assert!(
        before.iter().zip(&after).rev().skip(1).all(|(one, other)| one.name == other.name && one.value == other.value)
    );
    env.rename(&last.name, "OTHER");
    env.remove("OTHER");
}

struct Bare;

impl World for Bare {
    fn cwd(&self) -> &Path {
        Path::new("/home/dev/shop")
    }

    fn home(&self) -> &Path {
        Path::new("/home/dev")
    }

    fn secrets_in(&self, text: &str) -> Vec<Sighting> {
        text.match_indices("S3").map(|(at, _)| Sighting { span: at..at + 2, name: "K".into(), new: None }).collect()
    }

    fn variable(&self, name: &str) -> Variable {
        let secret = policy::Credential { hosts: Vec::new(), standing: policy::Standing::Own };
        if name == "K" { Variable::Secret(secret) } else { Variable::Unset }
    }
}

fn command(dialect: Dialect, bytes: &[u8]) {
    let command = &String::from_utf8_lossy(bytes);
    _ = policy::judge(&Action::Shell { dialect, command }, &Bare, &Config::default());
    shell::eval_operand(command);
}

/// The decoders and readers give spans that can be masked, and write-back takes any masked text.
fn output(bytes: &[u8]) {
    let text = &String::from_utf8_lossy(bytes);
    let found = Detector::default().scan(text, Source::Output).into_iter();
    let secrets: Vec<_> = found.map(|finding| Named { span: finding.span, name: finding.name }).collect();
    _ = Original { text, secrets: &secrets }.restore(None, &mask(text, &secrets), |_| Elsewhere::Unknown);
}

fn prompt(bytes: &[u8]) {
    let text = &String::from_utf8_lossy(bytes);
    for field in Detector::default().message(text, "shop").credentials.iter().flat_map(|credential| &credential.fields)
    {
        assert!(text.get(field.span.clone()).is_some_and(|value| !value.is_empty()));
    }
}

/// No file that was not written with the key opens, and none is overwritten.
fn vault_file(bytes: &[u8]) {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
        let folder = tempfile::tempdir().expect("a temporary folder");
        Store::new(&Places::within(folder.path())).update(|_| ()).expect("a new vault");
        folder
    });
    let places = Places::within(FOLDER.path());
    let store = Store::new(&places);
    std::fs::write(store.file(), bytes).expect("the file is written");
    _ = store.list();
    assert!(store.update(Vec::clear).is_err());
    assert_eq!(std::fs::read(store.file()).ok().as_deref(), Some(bytes));
}

fn hook_event(bytes: &[u8]) {
    _ = event::parse::<event::Event>(bytes);
    event::salvage(bytes, "hook_event_name");
}
