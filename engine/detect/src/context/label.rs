//! What a name says about the value that it is given.

use super::shape::Shape;
use super::words::{self, Class};
use crate::Role;

/// How much a label vouches for its value, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// `key`, `auth`
    Hint,
    /// `ACME_KEY`
    Key,
    /// `token`
    Token,
    /// `client_secret`, `apiKey`, `pass`
    Secret,
    Password,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub strength: Strength,
    pub role: Role,
}

impl Label {
    pub const PASSWORD: Self = Self { strength: Strength::Password, role: Role::Password };

    pub const fn token(strength: Strength) -> Self {
        Self { strength, role: Role::Token }
    }

    /// The label in a name of any style. Its last label word decides, with the words next to that.
    pub fn of(name: &str) -> Option<Self> {
        if Class::of(name).is(Class::NOT_A_LABEL) {
            return None;
        }
        let is_constant = !name.contains(char::is_lowercase);
        let mut label: Option<Self> = None;
        let (mut previous, mut before) = ("", Class::NONE);
        let mut is_public = false;
        for word in words::split(name) {
            let class = Class::of(word);
            if label.is_some() && Class::of_joined(&[previous, "_", word]).is(Class::TOKEN) {
                label = label.map(|label| Self::token(label.strength.clamp(Strength::Key, Strength::Token)));
            } else if !previous.is_empty() && Class::of_joined(&[previous, word]).is(Class::PASSWORD) {
                label = Some(Self::PASSWORD);
            } else if class.is(Class::LABEL | Class::HINT) {
                label = Self::of_word(class, previous, before, is_constant);
                label = label.filter(|_| !(is_public && class.is(Class::KEY | Class::TOKEN)));
            } else if let Some(compound) = Self::of_compound(word, class, is_constant) {
                label = Some(compound);
            } else if class.is(Class::NEUTRAL) {
            } else if class.is(Class::ABOUT | Class::EXTENSION | Class::PUBLIC) {
                label = None;
            } else if !class.is(Class::SERVICE | Class::ACCOUNT | Class::ENVIRONMENT) && word.len() > 1 {
                label = label.and_then(Self::weakened);
            }
            is_public |= class.is(Class::PUBLIC);
            (previous, before) = (word, class);
        }
        label
    }

    /// The label that a word of this class is, after the word `previous` of the class `before`.
    pub fn of_word(class: Class, previous: &str, before: Class, is_constant: bool) -> Option<Self> {
        let is_prefixed = is_constant && !previous.is_empty();
        let is_qualified = before.is(Class::QUALIFIER);
        // A `primaryKey` is a table's, or the first of an account's two.
        let strength = if class.is(Class::KEY) && before.is(Class::OTHER_KEY) && before.is(Class::NEUTRAL) {
            Strength::Hint
        } else if before.is(Class::NOT_LIVE) || is_other_kind(class, before) {
            return None;
        } else if class.is(Class::PASSWORD) {
            return Some(Self::PASSWORD);
        } else if class.is(Class::PASSWORD_OR_OTHER) {
            let is_sure = before.is(Class::LABEL_PREFIX | Class::SERVICE) && is_constant;
            return Some(if is_sure { Self::PASSWORD } else { Self { strength: Strength::Secret, ..Self::PASSWORD } });
        } else if class.is(Class::SECRET) || (is_qualified && class.is(Class::TOKEN | Class::KEY)) {
            Strength::Secret
        } else if class.is(Class::TOKEN) {
            if is_prefixed { Strength::Secret } else { Strength::Token }
        } else if !class.is(Class::KEY | Class::HINT) {
            return None;
        } else if is_prefixed
            || (is_qualified && previous.starts_with(char::is_lowercase))
            || before.is(Class::SERVICE)
            || (before == Class::NONE && previous.len() > 2 && class.is(Class::KEY))
        {
            Strength::Key
        } else {
            Strength::Hint
        };
        Some(Self::token(strength))
    }

    /// A label at the end of an unlisted word: `PGPASSWORD`, `authtoken`, `Datenbankpasswort`, but not `bypass`.
    fn of_compound(word: &str, class: Class, is_constant: bool) -> Option<Self> {
        const LONGEST_LABEL: usize = 11;
        if class != Class::NONE {
            return None;
        }
        let starts = word.len().saturating_sub(LONGEST_LABEL).max(2)..word.len().saturating_sub(1);
        starts.filter_map(|start| word.split_at_checked(start)).find_map(|(head, tail)| {
            let class = Some(Class::of(tail)).filter(|class| class.is(Class::LABEL | Class::HINT))?;
            let before = Class::of(head);
            let is_prefix = before.is(Class::QUALIFIER | Class::LABEL_PREFIX | Class::SERVICE);
            let fits = (tail.len() >= 5 || is_prefix) && !before.is(Class::PUBLIC);
            fits.then(|| Self::of_word(class, head, before, is_constant))?
        })
    }

    /// The label when another word follows it, which may or may not change its meaning.
    fn weakened(self) -> Option<Self> {
        let strength = match self.strength {
            Strength::Password => Strength::Secret,
            Strength::Secret if self.role == Role::Password => Strength::Secret,
            Strength::Secret => Strength::Token,
            Strength::Token => Strength::Key,
            Strength::Key => Strength::Hint,
            Strength::Hint => return None,
        };
        Some(Self { strength, ..self })
    }

    pub fn at_least(self, strength: Strength) -> Self {
        Self { strength: self.strength.max(strength), ..self }
    }

    /// Whether a value of this shape and length is a credential under this label. Plain words take more than a label.
    pub fn admits(self, shape: Shape, length: usize) -> bool {
        use Strength::{Hint, Key, Password, Secret, Token};
        let shortest = match (shape, self.strength) {
            (Shape::Scrambled | Shape::Random | Shape::Serial | Shape::Decorated | Shape::Chosen, Password) => 6,
            (Shape::Phrase, Password | Secret) => 14,
            (Shape::Scrambled | Shape::Decorated | Shape::Chosen, Secret) => 8,
            (Shape::Random, Secret) => 10,
            (Shape::Serial, Secret) => 12,
            (Shape::Scrambled, Token | Key | Hint) => 10,
            (Shape::Random, Token | Key) => 12,
            (Shape::Serial, Token | Key) => 20,
            (Shape::Random, Hint) => 28,
            _ => return false,
        };
        length >= shortest
    }

    pub fn rule(self) -> &'static str {
        if self.role == Role::Password { "labelled-password" } else { "labelled-token" }
    }
}

/// Whether a neighbouring word makes a key or a token one that is no credential: `cache_key`, `nextPageToken`.
pub fn is_other_kind(label: Class, neighbour: Class) -> bool {
    (label.is(Class::KEY) && neighbour.is(Class::OTHER_KEY | Class::PUBLIC))
        || (label.is(Class::TOKEN) && neighbour.is(Class::OTHER_TOKEN | Class::PUBLIC))
}

/// The shell's `PWD` is no password, whatever its folders are called.
pub fn is_working_directory(name: &str, value: &str) -> bool {
    matches!(name, "PWD" | "OLDPWD") && value.starts_with('/')
}

/// A name as a shell variable: `spring.datasource.password` gives `SPRING_DATASOURCE_PASSWORD`.
pub fn variable_name(name: &str, role: Role) -> String {
    let mut variable = String::new();
    let mut previous = '_';
    for character in name.chars() {
        let is_break =
            !character.is_ascii_alphanumeric() || (character.is_ascii_uppercase() && previous.is_ascii_lowercase());
        if is_break && !variable.ends_with('_') {
            variable.push('_');
        }
        if character.is_ascii_alphanumeric() {
            variable.push(character.to_ascii_uppercase());
        }
        previous = character;
    }
    let variable = variable.trim_start_matches(|first: char| !first.is_ascii_alphabetic()).trim_end_matches('_');
    // `PWD` is the shell's own, and a random part of a name may be a secret itself.
    let is_usable = name.is_ascii() && variable.len() > 3 && !(name.len() >= 16 && super::shape::is_random(name));
    if is_usable { variable } else { role_name(role) }.to_owned()
}

/// The last word of a variable that holds a value of this role.
pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::Login => "LOGIN",
        Role::Password => "PASSWORD",
        Role::Token => "TOKEN",
        Role::PrivateKey => "PRIVATE_KEY",
        Role::Url => "URL",
    }
}
