//! The answer to an action.

use std::fmt;

/// What is to happen to an action. Verdicts are ordered, and the strictest wins.
#[must_use]
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// keyfence says nothing, and the user's own permission rules decide.
    #[default]
    Pass,
    Ask(Objection),
    Deny(Objection),
}

/// Why an action is stopped, and what to do instead. It holds names and paths, never a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Objection {
    /// A readable rule id, such as `reveal-file`.
    pub rule: &'static str,
    pub reason: String,
    /// A way that works.
    pub instead: String,
}

impl Verdict {
    pub fn ask(rule: &'static str, reason: impl Into<String>, instead: impl Into<String>) -> Self {
        Self::Ask(Objection { rule, reason: reason.into(), instead: instead.into() })
    }

    pub fn deny(rule: &'static str, reason: impl Into<String>, instead: impl Into<String>) -> Self {
        Self::Deny(Objection { rule, reason: reason.into(), instead: instead.into() })
    }

    pub fn objection(&self) -> Option<&Objection> {
        match self {
            Self::Pass => None,
            Self::Ask(objection) | Self::Deny(objection) => Some(objection),
        }
    }

    /// Takes `other` if it is stricter. Of two that are equally strict, the earlier stays.
    pub fn tighten(&mut self, other: Self) {
        if matches!((&*self, &other), (Self::Pass, _) | (Self::Ask(_), Self::Deny(_))) {
            *self = other;
        }
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[keyfence] {}: {} {}", self.rule, self.reason, self.instead)
    }
}
