//! The user's settings.

/// The settings in effect.
#[derive(Clone, Debug, Default)]
pub struct Config {}
