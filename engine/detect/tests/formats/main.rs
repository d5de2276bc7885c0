//! Formats, private keys and encodings, through the detector's public face.

#![cfg(test)]

mod code;
mod encodings;
mod private_keys;
mod rules;
mod stream;

use detect::{Detector, Finding, Source};

fn scan(text: &str) -> Vec<Finding> {
    Detector::default().scan(text, Source::Output)
}

/// `text` with `<rule>` in place of each finding.
fn masked(text: &str) -> String {
    detect::marker::splice(text, scan(text).into_iter().map(|found| (found.span, format!("<{}>", found.rule))))
}
