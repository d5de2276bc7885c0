//! Names the secrets of a text and masks them, without storing anything.

use std::borrow::Cow;
use std::collections::HashMap;

use detect::Secret;
use detect::marker::{Named, mask};
use vault::{Names, Record, Watch};

use super::Fence;
use super::spot::{Spot, What};

/// Gives each new value one name, for as long as it lives.
pub struct Masker<'f> {
    fence: &'f Fence,
    names: Names,
    given: HashMap<Secret, String>,
}

impl<'f> Masker<'f> {
    pub fn new(fence: &'f Fence) -> Self {
        Self { fence, names: Names::default(), given: HashMap::new() }
    }

    pub fn mask<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        match self.find(text).as_slice() {
            [] => text.into(),
            secrets => mask(text, secrets).into(),
        }
    }

    pub fn find(&mut self, text: &str) -> Vec<Named> {
        self.fence.spot(text, Watch::Everywhere).iter().map(|spot| self.named(spot)).collect()
    }

    pub fn named(&mut self, spot: &Spot) -> Named {
        let name = match &spot.what {
            What::Known(entry) => entry.name.clone(),
            What::New(finding, value) => self.name(&finding.name, value),
        };
        Named { span: spot.span.clone(), name }
    }

    /// Takes in the names that other hooks have given since the fence was opened.
    pub(super) fn heed(&mut self, records: &[Record]) {
        for field in records.iter().flat_map(|record| &record.fields).filter(|field| field.is_secret()) {
            for name in field.names.iter().filter(|name| name.holds_in(&self.fence.project)) {
                self.names.claim(&name.name);
                if let Some(value) = field.current() {
                    self.given.entry(value.clone()).or_insert_with(|| name.name.clone());
                }
            }
        }
    }

    pub(super) fn has_named(&self, value: &Secret) -> bool {
        self.given.contains_key(value)
    }

    /// The name that a secret has been given, or else a free one like `wanted`.
    pub(super) fn name(&mut self, wanted: &str, value: &Secret) -> String {
        if !self.has_named(value) {
            let name = self.free_name(wanted, value);
            self.given.insert(value.clone(), name);
        }
        self.given[value].clone()
    }

    pub(super) fn free_name(&mut self, wanted: &str, value: &Secret) -> String {
        self.names.give(wanted, |name| self.fence.known.is_taken(name, value))
    }
}
