//! The other platforms' engines in a package made by `scripts/package --all`. Run by `scripts/test emulated`.

#![cfg(test)]
#![cfg(target_os = "linux")]

mod arm64;
mod windows;

use std::env;
use std::path::PathBuf;

fn folder_named_by(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_else(|| panic!("`scripts/test emulated` sets {variable}")).into()
}

fn plugin() -> PathBuf {
    folder_named_by("KEYFENCE_TEST_PLUGIN")
}
