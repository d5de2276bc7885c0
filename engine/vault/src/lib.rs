//! All that keyfence stores.
//!
//! [`Places`] says where. A [`Store`] keeps [`Record`]s encrypted. [`Known`] recognises their values, and those of the
//! environment and of env files, with no key from the keyring. A [`Session`] is short-lived state, the [`log`] a
//! history without values, and an [`EnvFile`] a user's `.env`. Every file is written by a [`Writer`].

#[cfg(windows)]
mod acl;
mod env_file;
mod error;
pub mod git;
pub mod keyring;
mod known;
pub mod log;
mod numbering;
mod places;
mod record;
mod runtime_key;
mod session;
mod stamp;
mod store;
mod terms;
mod text_file;
mod writer;

pub use env_file::{Assignment, EnvFile};
pub use error::{Error, Result};
pub use known::{Effort, Entry, Holder, Known, Names, Source, Sources, Standing, Watch, part_name, shell_name};
pub use places::Places;
pub use record::{Aliases, Field, Kind, Name, Origin, Record, Version};
pub use session::{Loan, Session};
pub use store::{KeyHome, Sealed, Store, Unlocked};
pub use terms::{AllowedFile, Operation, Policy, Program};
pub use text_file::TextFile;
pub use writer::{Access, Writer};
