//! Gives each value a shell variable of its own.

use detect::Role;
use detect::marker::is_variable_name;

use crate::numbering::Numbering;

/// Assigning one of these would change how the shell, or what it starts, behaves.
const RESERVED: &[&str] = &[
    "BASH_ENV",
    "CDPATH",
    "ENV",
    "EUID",
    "GID",
    "HOME",
    "IFS",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "OLDPWD",
    "PATH",
    "PPID",
    "PROMPT_COMMAND",
    "PS4",
    "PWD",
    "RANDOM",
    "SHELL",
    "UID",
    "USER",
    "USERNAME",
    "_",
    "path",
    "status",
];

pub struct Names(Numbering);

impl Default for Names {
    fn default() -> Self {
        Self(Numbering::new('_', RESERVED.iter().map(|name| (*name).into())))
    }
}

impl Names {
    /// Takes `name` if nobody has it.
    pub fn claim(&mut self, name: &str) -> bool {
        self.0.claim(name)
    }

    /// Takes `wanted`, or else `wanted_2` and so on.
    pub fn give(&mut self, wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        self.0.give(&shell_name(wanted), is_taken)
    }
}

/// The name of the secret within a variable: `DATABASE_PASSWORD` within `DATABASE_URL`.
pub fn part_name(variable: &str, role: Role) -> String {
    let stem = ["_URL", "_URI", "_DSN"].iter().find_map(|ending| variable.strip_suffix(ending)).unwrap_or(variable);
    format!("{stem}_{}", if role == Role::Password { "PASSWORD" } else { "SECRET" })
}

/// `name`, if a shell takes it as it is. `db.password` becomes `DB_PASSWORD`.
pub fn shell_name(name: &str) -> String {
    if is_variable_name(name) {
        return name.into();
    }
    let spelt = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_").to_ascii_uppercase();
    if is_variable_name(&spelt) { spelt } else { format!("KF_{spelt}") }
}
