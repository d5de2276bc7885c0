//! Credentials that can be told by their form: providers' tokens, JSON Web Tokens and private keys.

mod edges;
mod examples;
mod jwt;
mod made_up;
mod near;
mod private_key;
mod reader;
mod rule;

pub use examples::{Example, RuleFault};
pub use jwt::jwt_expiry;
pub(crate) use private_key::KeyLines;
pub(crate) use reader::{Match, Reader};
pub use rule::{Rule, Service, service};

/// What the build script makes of `config/rules` and `config/words/formats.toml`.
pub(crate) mod tables {
    include!(concat!(env!("OUT_DIR"), "/formats.rs"));
}
