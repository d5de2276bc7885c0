//! Checks what is kept on disk: the key, the vault, their permissions, the configuration and the project's env files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use detect::Detector;
use vault::{EnvFile, Error, KeyHome, Places, Store, git, keyring};

use super::{Finding, fail, ok, skipped, warn};
use crate::cli::listing::counted;
use crate::fence::{Caller, settings, sources};

/// For a keyring that holds no key yet, and so is not worth a dialog.
const PROBE_PATIENCE: Duration = Duration::from_millis(500);

pub fn checks(caller: &Caller) -> [(&'static str, Finding); 5] {
    let places = &caller.places;
    let store = Store::new(places);
    let (home, opened) = (store.key_home().ok().flatten(), store.unlock().and_then(|vault| vault.all()));
    let (detector, bad_rules) = crate::rules::load(places);
    let problems = [settings::load(places, &caller.project).problems, bad_rules].concat();
    let configuration = match problems.is_empty() {
        true => ok("no errors"),
        false => fail(problems.join("; "), "Mend it; `keyfence config` shows what is in effect meanwhile."),
    };
    let (key, vault) = match opened {
        Err(Error::KeyringAbsent) if std::env::var_os("SANDBOX_RUNTIME").is_some() => {
            (skipped("the sandbox hides it; run `keyfence doctor` on a terminal"), skipped("it needs the keyring"))
        }
        Err(error) if is_about_key(&error) => (failure(&error), skipped("it cannot be opened without its key")),
        Err(error) => (key(places, home.as_ref()), failure(&error)),
        Ok(records) => (key(places, home.as_ref()), vault(&store, home.is_some(), records.len())),
    };
    [
        ("keyring", key),
        ("vault", vault),
        ("permissions", permissions(places, home)),
        ("configuration", configuration),
        ("git ignores .env", env_files(&caller.project, &detector)),
    ]
}

fn is_about_key(error: &Error) -> bool {
    use Error::{KeyMissing, KeyringAbsent, KeyringLocked, ShortKey, WrongKey};
    matches!(error, KeyringLocked | KeyringAbsent | KeyMissing(_) | WrongKey(_) | ShortKey(_))
}

/// A vault's error is a fault, a full stop and a remedy.
fn failure(error: &Error) -> Finding {
    let text = error.to_string();
    let (fault, remedy) = text.rsplit_once(". ").unwrap_or((&text, "Make it a file that you can read and write"));
    fail(fault, format!("{remedy}."))
}

fn key(places: &Places, home: Option<&KeyHome>) -> Finding {
    match (home, &places.key_file) {
        (Some(KeyHome::Keyring), _) => ok(format!("the key is in {}", keyring::NAME)),
        (Some(KeyHome::File(path)), _) => ok(format!("the key is in a file, {}", path.display())),
        (None, Some(path)) => ok(format!("the key will be in a file, {}", path.display())),
        (None, None) => match keyring::get("doctor", PROBE_PATIENCE) {
            Ok(_) => ok(format!("the key will be in {}", keyring::NAME)),
            Err(Error::KeyringAbsent) => ok("there is no OS keyring, so the key will be in an owner-only file"),
            Err(_) => warn("the OS keyring is locked or does not answer", "Unlock it before the first capture."),
        },
    }
}

fn vault(store: &Store, exists: bool, records: usize) -> Finding {
    match (exists, store.has_spare()) {
        (_, true) => warn(
            "captures that were made while it could not be opened wait in a spare vault",
            "Run `keyfence maintain --apply` to take them in.",
        ),
        (true, _) => {
            ok(format!("{} decrypted and authentic, in {}", counted(records, "record"), store.file().display()))
        }
        (false, _) => ok("none yet; the first capture makes it"),
    }
}

fn permissions(places: &Places, home: Option<KeyHome>) -> Finding {
    let inside = places.data.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let key = if let Some(KeyHome::File(path)) = home { Some(path) } else { None };
    let own = [places.data.clone(), places.runtime_root.clone()];
    let mut open: Vec<PathBuf> = own.into_iter().chain(inside).chain(key).filter(|path| is_shared(path)).collect();
    open.sort();
    open.dedup();
    let names: Vec<_> = open.iter().map(|path| path.display().to_string()).collect();
    match places.runtime_root.exists().then(|| places.runtime()) {
        _ if !open.is_empty() => {
            fail(format!("others have access to {}", names.join(", ")), "Run `chmod go-rwx` on each of them.")
        }
        Some(Err(error)) => failure(&error),
        _ if cfg!(unix) => ok("the vault, its key and the fingerprints are yours alone"),
        _ => skipped("access lists are set as files are made, and not read back"),
    }
}

#[cfg(unix)]
fn is_shared(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 != 0)
}

#[cfg(not(unix))]
fn is_shared(_: &Path) -> bool {
    false
}

fn env_files(project: &Path, detector: &Detector) -> Finding {
    let holds_secret = |path: &Path| {
        let lines = EnvFile::read(path).map(|file| file.assignments()).unwrap_or_default();
        lines.iter().any(|line| detector.entry(&line.name, line.value.expose()).is_some())
    };
    let mut taken = sources::env_files_in(project);
    taken.retain(|path| git::ignores(path) == Some(false) && holds_secret(path));
    let names: Vec<_> = taken.iter().filter_map(|path| path.file_name()).map(|name| name.to_string_lossy()).collect();
    match git::ignores(&project.join(".env")) {
        _ if !taken.is_empty() => fail(
            format!("git would take the secrets in {}", names.join(", ")),
            "Add it to .gitignore. If it is tracked, also run `git rm --cached` on it and rotate its secrets.",
        ),
        Some(true) => ok("yes, so a pasted credential is also copied there"),
        Some(false) => warn("no, so a pasted credential goes to the vault alone", "Add .env to .gitignore."),
        None => skipped("this folder is in no git repository"),
    }
}
