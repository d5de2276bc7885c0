//! The keyfence engine.

fn main() {}
