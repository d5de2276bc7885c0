//! Sorts a command's arguments into options and operands, each with its role.

use std::collections::VecDeque;

use crate::mark::Data;
use crate::programs::{Does, Program, Role};
use crate::vocabulary::{CMDLET_SWITCHES, CREDENTIAL_OPTIONS, USING_OPTIONS};

pub struct Argument {
    /// The option as the table spells it. Empty for an operand.
    pub option: String,
    pub role: Role,
    pub value: Data,
}

#[derive(Default)]
pub struct Arguments {
    pub all: Vec<Argument>,
    /// The words of the command that it is to run, or of the script that it is to join them into.
    pub rest: Vec<Data>,
    pub joins_rest: bool,
}

impl Arguments {
    /// `is_cmdlet` selects PowerShell's rules: any case, any prefix of a name, and no clusters of letters.
    pub fn sort(program: &Program, args: &[Data], is_cmdlet: bool) -> Self {
        let mut sorted = Self::default();
        let mut roles: VecDeque<Role> = program.operands().collect();
        let mut words = args
            .iter()
            .enumerate()
            .filter(|(at, _)| !program.command_words.contains(at))
            .map(|(_, arg)| arg)
            .peekable();
        let mut options_ended = program.row.does == Does::Print && !is_cmdlet;
        while let Some(word) = words.next() {
            if !options_ended && word.text == "--" {
                options_ended = true;
            } else if !options_ended && word.text.len() > 1 && word.text.starts_with('-') {
                let value_follows = words.peek().is_some_and(|next| !next.text.starts_with('-'));
                let wanted = if is_cmdlet {
                    sorted.parameter(program, word, value_follows)
                } else {
                    sorted.option(program, word, value_follows)
                };
                if let Some((option, role)) = wanted {
                    sorted.push(option, role, words.next().cloned().unwrap_or_default());
                }
            } else {
                // An option may have given what would have come first, as `grep -e` gives the pattern.
                while roles.len() > 1
                    && !matches!(roles[0], Role::Setting | Role::Text)
                    && sorted.all.iter().any(|argument| argument.role == roles[0] && !argument.option.is_empty())
                {
                    roles.pop_front();
                }
                let role = if roles.len() > 1 { roles.pop_front() } else { roles.front().copied() };
                if let Some(role @ (Role::Command | Role::Script)) = role {
                    sorted.rest = std::iter::once(word).chain(words).cloned().collect();
                    sorted.joins_rest = role == Role::Script;
                    break;
                }
                sorted.push("", role.unwrap_or(Role::Text), word.clone());
            }
        }
        sorted
    }

    fn push(&mut self, option: impl Into<String>, role: Role, value: Data) {
        self.all.push(Argument { option: option.into(), role, value });
    }

    /// Takes a word that starts with a dash. If the next word is its value, gives the option and that word's role.
    fn option(&mut self, program: &Program, word: &Data, value_follows: bool) -> Option<(String, Role)> {
        // After a single letter, `=` is the value itself, as in `cut -d=`.
        let (name, value) = word
            .text
            .split_once('=')
            .filter(|(name, _)| name.len() > 2)
            .map_or((word.text.as_str(), None), |(name, value)| (name, Some(value)));
        let listed = program.option(|listed| listed == name).map(|(role, _)| role);
        if listed.is_some() || name.starts_with("--") {
            let role = listed.or_else(|| usual_role(name).filter(|_| value.is_some() || value_follows));
            match (role, value) {
                (Some(role), None) if role.takes_value() => return Some((name.to_owned(), role)),
                (role, None) => self.push(name, role.unwrap_or(Role::Flag), word.with_text("")),
                (role, Some(value)) => {
                    let attaches = program.operands().last().filter(|role| *role == Role::Attach);
                    self.push(name, role.or(attaches).unwrap_or(Role::Text), word.with_text(value));
                }
            }
            return None;
        }
        for (at, letter) in word.text.char_indices().skip(1) {
            let (name, rest) = (format!("-{letter}"), &word.text[at + letter.len_utf8()..]);
            match program.option(|listed| listed == name).map_or(Role::Flag, |(role, _)| role) {
                role if role.takes_value() && rest.is_empty() => return Some((name, role)),
                role if role.takes_value() => {
                    self.push(name, role, word.with_text(rest));
                    return None;
                }
                role if letter.is_ascii_alphabetic() && at < 16 => self.push(name, role, Data::default()),
                _ => {
                    // It is no cluster of flags, but an unlisted option with its value.
                    self.push("-", Role::Text, word.clone());
                    return None;
                }
            }
        }
        None
    }

    fn parameter(&mut self, program: &Program, word: &Data, value_follows: bool) -> Option<(String, Role)> {
        let (name, value) =
            word.text.split_once(':').map_or((word.text.as_str(), None), |(name, value)| (name, Some(value)));
        let name = name.to_ascii_lowercase();
        let listed =
            program.option(|listed| listed == name).or_else(|| program.option(|listed| listed.starts_with(&name)));
        let is_switch =
            (value.is_none() && !value_follows) || CMDLET_SWITCHES.iter().any(|switch| switch.starts_with(&name));
        let unlisted = if is_switch { Role::Flag } else { Role::Text };
        let (role, name) = listed.map_or((unlisted, name.clone()), |(role, name)| (role, name.to_owned()));
        match value {
            None | Some("") if role.takes_value() => return Some((name, role)),
            _ => self.push(name, role, word.with_text(value.unwrap_or_default())),
        }
        None
    }

    pub fn with(&self, role: Role) -> impl Iterator<Item = &Data> + Clone {
        self.all.iter().filter(move |argument| argument.role == role).map(|argument| &argument.value)
    }

    pub fn any(&self, role: Role) -> bool {
        self.with(role).next().is_some()
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &Data> + Clone {
        self.all.iter().filter(|argument| argument.option.is_empty()).map(|argument| &argument.value)
    }

    /// The values of the options in `names`, which spaces part.
    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Data> + Clone {
        self.all
            .iter()
            .filter(|argument| names.split(' ').any(|name| name == argument.option))
            .map(|argument| &argument.value)
    }

    pub fn text<'a>(&'a self, names: &'a str) -> Option<&'a str> {
        self.values(names).last().map(|value| value.text.as_str())
    }

    pub fn has(&self, names: &str) -> bool {
        self.values(names).next().is_some()
    }
}

/// The role that a long option of this name has in nearly every program.
fn usual_role(name: &str) -> Option<Role> {
    if USING_OPTIONS.fit(name) { Some(Role::Use) } else { CREDENTIAL_OPTIONS.fit(name).then_some(Role::Credential) }
}
