//! Text to findings, names and masked text. Nothing here does I/O.
//!
//! A [`Detector`] finds credentials by their format or their context, and reports each as a [`Finding`].

mod detector;
mod finding;
mod secret;

pub use detector::{Detector, Source};
pub use finding::{Confidence, Finding, Role};
pub use secret::Secret;
