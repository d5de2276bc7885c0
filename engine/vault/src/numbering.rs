//! Makes a name unique by numbering it.

use std::collections::{HashMap, HashSet};

pub(crate) struct Numbering {
    separator: char,
    given: HashSet<String>,
    /// The last number tried after each name, so that giving out many takes linear time.
    numbers: HashMap<String, u32>,
}

impl Numbering {
    pub fn new(separator: char, given: impl Iterator<Item = String>) -> Self {
        Self { separator, given: given.collect(), numbers: HashMap::new() }
    }

    pub fn claim(&mut self, name: &str) -> bool {
        self.given.insert(name.to_owned())
    }

    pub fn give(&mut self, wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let mut name = wanted.to_owned();
        while is_taken(&name) || !self.claim(&name) {
            let number = self.numbers.entry(wanted.into()).and_modify(|number| *number += 1).or_insert(2);
            name = format!("{wanted}{}{number}", self.separator);
        }
        name
    }
}
