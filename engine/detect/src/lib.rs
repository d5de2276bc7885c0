//! Text to findings, names and masked text. Nothing here does I/O.
//!
//! A [`Detector`] finds credentials by their format or their context, and reports each as a [`Finding`].
//! [`known`] finds values that were met before, [`marker`] masks them, and [`restore`] puts them back into an edit.

mod context;
mod detector;
mod encoded;
mod entry;
mod finding;
mod formats;
pub mod known;
pub mod marker;
mod message;
mod recall;
pub mod restore;
mod secret;
mod stream;
mod view;

pub use detector::{Detector, Source};
pub use entry::{is_distinctive, is_generic_name, is_harmless, is_label, is_password_name};
pub use finding::{Confidence, Finding, Role};
pub use formats::{Example, Rule, RuleFault, Service, jwt_expiry, service};
pub use matcher::RuleError;
pub use message::{Credential, Field, Message, Outline};
pub use recall::Recall;
pub use secret::Secret;
pub use stream::{Located, Piece, Stream};
pub use view::View;
