//! Warnings about risky code, settings, commands and text. Nothing here does I/O.
//!
//! An [`Advisor`] runs the [`Rule`]s of config/advice on a file, an edit, a command, a tool call or a text, and gives
//! [`Finding`]s. [`Advisor::verdict`] says what the mode makes of them. [`protected`] asks about changes to files that
//! matter in every mode, and [`quiet`] reads allowlists and ignore comments.

mod advisor;
mod code;
mod commands;
mod examples;
mod files;
mod finding;
mod packages;
mod prose;
pub mod protected;
pub mod quiet;
mod rule;
mod settings;
mod source;
mod tables;
mod tools;

pub use advisor::{Advisor, Edit, Snapshot};
pub use examples::{Failure, run_examples};
pub use files::Unreadable;
pub use finding::Finding;
pub use rule::{Action, Category, Rule, Severity};
