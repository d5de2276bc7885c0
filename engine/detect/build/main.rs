//! Turns the rule files and word lists under `config/` into static tables, so that a process parses nothing at start.

mod rules;
mod words;

use std::error::Error;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let config = Path::new("../../config");
    println!("cargo::rerun-if-changed=../../config/rules");
    println!("cargo::rerun-if-changed=../../config/words");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let cues = words::generate(config, &out)?;
    rules::generate(config, &cues, &out)
}
