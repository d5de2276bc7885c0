//! The engine as a program: its command line and its hooks, each test in a world of its own.
//!
//! One module for each topic. They share a binary because each binary costs a link.

#[cfg(unix)]
mod launcher;

use testkit::World;

fn world() -> World {
    World::new(env!("CARGO_BIN_EXE_keyfence"))
}
