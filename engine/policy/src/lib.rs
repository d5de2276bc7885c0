//! An action and facts about the world to a verdict. Nothing here does I/O.
//!
//! [`judge`] takes an [`Action`], asks a [`World`] for the facts that it needs, and gives a [`Judgement`]: the
//! [`Verdict`], and what the action would run, write and use. [`stores`] is the list of credential files.

mod action;
pub mod config;
mod judge;
mod judgement;
pub mod stores;
mod verdict;
mod world;

pub use action::Action;
pub use config::Config;
pub use judge::judge;
pub use judgement::{Approval, Change, Copied, FileWrite, Invocation, Judgement, Place, Target, Use};
pub use shell::Dialect;
pub use verdict::{Objection, Verdict};
pub use world::{Credential, FileKind, GitChange, GitStatus, Leak, Sighting, Standing, Variable, World};
