//! Gives each value a shell variable of its own.

use std::collections::{HashMap, HashSet};

use detect::marker::is_variable_name;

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

#[derive(Default)]
pub struct Names {
    given: HashSet<String>,
    /// The last number tried after each name, so that naming many values takes linear time.
    numbers: HashMap<String, u32>,
}

impl Names {
    /// Takes `name` if nobody has it.
    pub fn claim(&mut self, name: &str) -> bool {
        !RESERVED.contains(&name) && self.given.insert(name.to_owned())
    }

    /// Takes `wanted`, or else `wanted_2` and so on.
    pub fn give(&mut self, wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let wanted = shell_name(wanted);
        let mut name = wanted.clone();
        while is_taken(&name) || !self.claim(&name) {
            let number = self.numbers.entry(wanted.clone()).and_modify(|number| *number += 1).or_insert(2);
            name = format!("{wanted}_{number}");
        }
        name
    }
}

/// `name`, if a shell takes it as it is. `db.password` becomes `DB_PASSWORD`.
pub fn shell_name(name: &str) -> String {
    if is_variable_name(name) {
        return name.into();
    }
    let spelt = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_").to_ascii_uppercase();
    if is_variable_name(&spelt) { spelt } else { format!("KF_{spelt}") }
}
