//! The environment of a program that gets a secret. The caller has no say in what could steer it.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use super::table::{TABLE, lists};

pub type Pinned = BTreeMap<String, String>;

/// Opens the user's whole Bitwarden vault.
pub const BITWARDEN_SESSION: &str = "BW_SESSION";

/// The variables of this terminal that a policy keeps.
pub fn pin() -> Pinned {
    let pin = |(name, value): (OsString, OsString)| {
        let name = name.into_string().ok()?;
        let upper = name.to_ascii_uppercase();
        let value = match upper.as_str() {
            // A relative folder would be found from wherever the caller stands.
            "PATH" => env::join_paths(env::split_paths(&value).filter(|folder| folder.is_absolute())).ok()?,
            _ => value,
        };
        let value = value.into_string().ok()?;
        // A policy is stored readable, and a proxy's address may hold a password.
        let has_password = upper.ends_with("PROXY") && value.contains('@');
        (lists(&TABLE.variables.pinned, &upper) && !has_password).then_some((name, value))
    };
    env::vars_os().filter_map(pin).collect()
}

/// The pinned variables, and those of the caller's that are harmless or that `is_passed` accepts.
pub fn for_program(pinned: &Pinned, is_passed: impl Fn(&str) -> bool) -> Vec<(OsString, OsString)> {
    let may_pass = |(name, value): &(OsString, OsString)| {
        let name = name.to_string_lossy();
        name != BITWARDEN_SESSION && (is_passed(&name) || is_harmless(&name, &value.to_string_lossy()))
    };
    let pinned = pinned.iter().map(|(name, value)| (name.into(), value.into()));
    pinned.chain(env::vars_os().filter(may_pass)).collect()
}

/// Whether a program would take a value under this name for a credential, and not for a host or a file to open.
pub fn may_hold(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_address = value.contains("://") && ["URL", "URI"].iter().any(|end| name.ends_with(end));
    let is_credential = TABLE.variables.credential_ends.iter().any(|end| name.rsplit('_').next() == Some(end));
    is_address || is_credential || !steers(&name)
}

/// No list has every program's variables, so a value must also be unable to name a path, a host or an option.
fn is_harmless(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_plain = |word: &str| {
        !word.starts_with('-')
            && word.chars().all(|character| character.is_alphanumeric() || "_-,+".contains(character))
    };
    lists(&TABLE.variables.harmless, &name) || !steers(&name) && value.split(' ').all(is_plain)
}

fn steers(name: &str) -> bool {
    let variables = &TABLE.variables;
    lists(&variables.pinned, name)
        || lists(&variables.steering, name)
        || variables.steering_starts.iter().any(|start| name.starts_with(start))
        || variables.steering_parts.iter().any(|part| name.contains(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_passes_and_what_could_steer_a_program_does_not() {
        for (name, value) in [("AWS_REGION", "eu-west-1"), ("CI", "true"), ("NODE_ENV", "test"), ("TZ", "Etc/UTC")] {
            assert!(is_harmless(name, value), "{name}");
        }
        let by_name = ["LD_PRELOAD", "BASH_ENV", "ENV", "https_proxy", "PGHOST", "PYTHONINSPECT", "SSLKEYLOGFILE"];
        let by_value = ["./hook", "api.example.com", "--require x", "a:80", "$(id)"].map(|value| ("UNHEARD_OF", value));
        for (name, value) in by_name.map(|name| (name, "word")).into_iter().chain(by_value) {
            assert!(!is_harmless(name, value), "{name}={value}");
        }
    }

    #[test]
    fn a_secret_is_not_given_a_name_that_a_program_would_resolve() {
        assert!(["NODE_AUTH_TOKEN", "PGPASSWORD", "KEY"].iter().all(|name| may_hold(name, "word")));
        assert!(!["https_proxy", "PGHOST", "GIT_ASKPASS", "API_URL"].iter().any(|name| may_hold(name, "word")));
        assert!(may_hold("DATABASE_URL", "postgres://db/shop"));
    }
}
