//! The engine as a program: its command line and its hooks, each test in a world of its own.
//!
//! One module for each topic. They share a binary because each binary costs a link.

// Tells clippy that the helpers are test code too.
#![cfg(test)]

mod advisory;
#[cfg(unix)]
mod broker;
#[cfg(unix)]
mod capture;
#[cfg(unix)]
mod classifier;
mod completions;
mod env;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod guard;
#[cfg(unix)]
mod launcher;
#[cfg(unix)]
mod lending;
#[cfg(unix)]
mod manual;
mod masking;
#[cfg(unix)]
mod module;
mod redact;
#[cfg(unix)]
mod release;
mod rules;
mod scan;
mod settings;
mod upkeep;

use testkit::World;

#[cfg(unix)]
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn world() -> World {
    World::new(env!("CARGO_BIN_EXE_keyfence"))
}

fn data_folder(world: &World) -> std::path::PathBuf {
    let folder = match std::env::consts::OS {
        "macos" => "Library/Application Support",
        "windows" => "AppData/Local",
        _ => ".local/share",
    };
    world.home.join(folder).join("keyfence")
}
