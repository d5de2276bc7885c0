//! Credentials that labels, places and sentences give away, and the records that a message becomes.

#![cfg(test)]

mod corpus;
mod entries;
mod labels;
mod prose;
mod records;
mod robustness;
mod samples;

use detect::marker::{Named, mask};
use detect::{Detector, Source};

/// The values that a scan finds, as a program would use them.
fn values(text: &str, source: Source) -> Vec<String> {
    Detector::default().scan(text, source).iter().map(|finding| finding.value(text).expose().to_owned()).collect()
}

fn masked(text: &str, source: Source) -> String {
    let detector = Detector::default();
    let mut secrets: Vec<_> = match source {
        Source::Output => {
            detector.scan(text, source).into_iter().map(|found| Named { span: found.span, name: found.name }).collect()
        }
        Source::Prompt => {
            let fields = detector.message(text, "shop").credentials.into_iter().flat_map(|one| one.fields);
            let secrets = fields.filter(|field| field.is_secret() && !field.part);
            secrets.map(|field| Named { span: field.span, name: field.name }).collect()
        }
    };
    secrets.sort_by_key(|secret| secret.span.start);
    mask(text, &secrets)
}

/// Each template's secrets are found exactly, and nothing else is.
#[track_caller]
fn assert_exact(source: Source, templates: &[&str]) {
    for (template, seed) in templates.iter().flat_map(|template| (0..8).map(move |seed| (template, seed))) {
        let case = testkit::expand(template, seed);
        assert_eq!(values(&case.text, source), case.secrets().collect::<Vec<_>>(), "{:?}", case.text);
    }
}
