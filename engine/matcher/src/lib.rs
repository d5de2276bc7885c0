//! Keyword and token-format tables that a build script can embed.
//!
//! [`Keywords`] finds any number of words in one pass. [`Formats`] holds rule files compiled to sequences of [`Step`]s.
//! Both are flat arrays of numbers, so the embedded form needs no parsing and no relocation when a process starts.

mod formats;
mod keywords;
mod pattern;
mod rule_file;
mod steps;

pub use formats::{Form, Formats, Kind, RuleRow, ServiceRow, Slice};
pub use keywords::{Case, Keyword, KeywordError, Keywords};
pub use pattern::{PatternError, compile};
pub use rule_file::RuleError;
pub use steps::{ByteSet, Step, Walk};
