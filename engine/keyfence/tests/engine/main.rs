//! The engine as a program: its command line and its hooks, each test in a world of its own.
//!
//! One module for each topic. They share a binary because each binary costs a link.

// Tells clippy that the helpers are test code too.
#![cfg(test)]

mod completions;
#[cfg(unix)]
mod launcher;
#[cfg(unix)]
mod release;
mod rules;
mod scan;

use testkit::World;

#[cfg(unix)]
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn world() -> World {
    World::new(env!("CARGO_BIN_EXE_keyfence"))
}
