//! Values that are out for one operation, and the masking of what comes back.

use std::io::{self, Read, Write};
use std::sync::{Mutex, PoisonError};

use detect::marker::{Named, mask};
use detect::{Secret, Stream};
use vault::{Record, Watch};

use crate::fence::{Fence, Masker, Provenance, What, join_overlaps};
use crate::streaming;

pub struct Loan<'b> {
    pub records: &'b [Record],
    /// A program's two streams are masked side by side.
    fence: Mutex<&'b mut Fence>,
    receiver: String,
    /// Looked for as they are, since fingerprints leave out the shortest values.
    literals: Vec<(String, Secret)>,
}

impl<'b> Loan<'b> {
    pub fn new(fence: &'b mut Fence, records: &'b [Record], receiver: &str) -> Self {
        let mut literals = Vec::new();
        for field in records.iter().flat_map(|record| &record.fields).filter(|field| field.is_secret()) {
            let name = super::fields::name_of(field, &fence.project);
            literals.extend(field.versions.iter().map(|version| (name.to_owned(), version.value.clone())));
        }
        Self { records, fence: Mutex::new(fence), receiver: receiver.into(), literals }
    }

    /// Masks something that was made from a value, as well.
    pub fn cover(&mut self, name: &str, text: Secret) {
        self.literals.push((name.into(), text));
    }

    pub fn stream(&self) -> Stream {
        let mut stream = Stream::by_line();
        self.literals.iter().for_each(|(_, value)| stream.keep_together(value.expose()));
        stream
    }

    /// Whether a line can be cut after a space without cutting a value.
    pub fn may_cut_at_spaces(&self) -> bool {
        self.literals.iter().all(|(_, value)| !value.expose().contains(' '))
    }

    pub fn copy(&self, input: impl Read, output: impl Write) -> io::Result<()> {
        streaming::mask(input, output, self.stream(), |text| self.find(text))
    }

    pub fn mask(&self, text: &str) -> String {
        mask(text, &self.find(text))
    }

    pub fn find(&self, text: &str) -> Vec<Named> {
        let mut fence = self.fence.lock().unwrap_or_else(PoisonError::into_inner);
        let mut spots = fence.spot(text, Watch::Everywhere);
        // A new secret, such as the token that a login answers with, is kept so that its name can be used.
        if spots.iter().any(|spot| matches!(spot.what, What::New(..))) {
            let from = Provenance { route: "broker", command: &self.receiver, is_echo: false };
            fence.mask_text(&mut text.to_owned(), from);
            spots = fence.spot(text, Watch::Everywhere);
        }
        let mut masker = Masker::new(&fence);
        let mut found: Vec<_> = spots.iter().map(|spot| masker.named(spot)).collect();
        for (name, value) in self.literals.iter().filter(|(_, value)| !value.expose().is_empty()) {
            let named = |(start, value): (usize, &str)| Named { span: start..start + value.len(), name: name.clone() };
            found.extend(text.match_indices(value.expose()).map(named));
        }
        join_overlaps(&mut found, |named| &mut named.span);
        found
    }
}
