//! Text to findings, names and masked text. Nothing here does I/O.
//!
//! A [`Detector`] finds credentials by their format or their context, and reports each as a [`Finding`].

mod detector;
mod encoded;
mod finding;
mod formats;
mod secret;
mod view;

pub use detector::{Detector, Source};
pub use finding::{Confidence, Finding, Role};
pub use formats::{Rule, Service, jwt_expiry, service};
pub use matcher::RuleError;
pub use secret::Secret;
pub use view::View;
