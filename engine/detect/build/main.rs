//! Turns the rule files and word lists under `config/` into static tables, so that a process parses nothing at start.

mod rules;

use std::error::Error;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let config = Path::new("../../config");
    println!("cargo::rerun-if-changed=../../config/rules");
    println!("cargo::rerun-if-changed=../../config/words");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    // The words at which the context reader is called.
    let anchors: Vec<String> = Vec::new();
    rules::generate(config, &anchors, &out)
}
