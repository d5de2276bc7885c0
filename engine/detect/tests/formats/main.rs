//! Formats, private keys and encodings, through the detector's public face.

mod rules;

use detect::{Detector, Finding, Source};

fn scan(text: &str) -> Vec<Finding> {
    Detector::default().scan(text, Source::Output)
}
