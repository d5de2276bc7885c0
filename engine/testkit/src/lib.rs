//! What keyfence's tests stand on. It knows the engine only as a program, and panics where a test should fail.
//!
//! - [`fake`] and [`expand`] make up secrets, so that the repository holds none.
//! - A [`World`] is a throw-away HOME with a git project, in which the engine runs.
//! - A [`client::Client`] is the real Claude Code in such a world, talking to a scripted model on loopback.

pub mod client;
mod fakes;
mod hook;
mod process;
mod world;

pub use fakes::{Expansion, Filled, Kind, expand, fake, kinds};
pub use hook::{Answer, Decision};
pub use process::{Output, finish, poll, require_program};
pub use world::World;
