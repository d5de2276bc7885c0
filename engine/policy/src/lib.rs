//! An action and facts about the world to a verdict. Nothing here does I/O.
//!
//! [`judge`] takes an [`Action`], asks a [`World`] for the facts that it needs, and gives a [`Judgement`]: the
//! [`Verdict`], and what the action would run, write and use. [`stores`] is the list of credential files.
//!
//! Inside, `flow` walks a command and marks data with where it came from, `programs` says what each program does with
//! it, and `exits` decides wherever it ends: the model, the network, a file or a shell.

mod action;
mod arguments;
pub mod config;
mod exits;
mod flow;
mod hosts;
mod judge;
mod judgement;
mod lines;
mod mark;
mod paths;
mod programs;
pub mod stores;
mod tools;
mod verdict;
mod vocabulary;
mod world;

pub use action::Action;
pub use config::Config;
pub use judge::judge;
pub use judgement::{Approval, Change, Copied, FileWrite, Invocation, Judgement, Place, Target, Use};
pub use shell::Dialect;
pub use verdict::{Objection, Verdict};
pub use world::{Credential, FileKind, GitChange, GitStatus, Leak, Sighting, Standing, Variable, World};
