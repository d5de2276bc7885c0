//! A text with some stretches removed or replaced, and the way back to the original's positions.

use std::ops::Range;

const ESCAPE: u8 = 0x1B;

/// A changed copy of a text.
pub struct View {
    text: String,
    edits: Vec<Edit>,
}

struct Edit {
    here: Range<usize>,
    original: Range<usize>,
}

impl View {
    /// `text` without its terminal colour and cursor codes, or `None` if it has none.
    pub fn without_colour(text: &str) -> Option<Self> {
        let codes = memchr::memchr_iter(ESCAPE, text.as_bytes())
            .filter_map(|at| Some((at..at + 1 + code_len(&text.as_bytes()[at + 1..])?, None)));
        Self::new(text, codes)
    }

    /// `text` with each stretch, in order, replaced by a character or by nothing. `None` if there is no such stretch.
    pub(crate) fn new(text: &str, changes: impl Iterator<Item = (Range<usize>, Option<char>)>) -> Option<Self> {
        let (mut view, mut copied) = (Self { text: String::new(), edits: Vec::new() }, 0);
        for (original, replacement) in changes {
            let Some(kept) = text.get(copied..original.start) else { continue };
            view.text.push_str(kept);
            let start = view.text.len();
            view.text.extend(replacement);
            copied = original.end;
            view.edits.push(Edit { here: start..view.text.len(), original });
        }
        (!view.edits.is_empty()).then(|| {
            view.text.push_str(&text[copied..]);
            view
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where a stretch of this view stands in the original. What was removed at its two ends is left out.
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        let shift = |edits_before: usize, at: usize| match self.edits[..edits_before].last() {
            Some(edit) => edit.original.end + at.saturating_sub(edit.here.end),
            None => at,
        };
        let start = shift(self.edits.partition_point(|edit| edit.here.end <= span.start), span.start);
        start..shift(self.edits.partition_point(|edit| edit.here.start < span.end), span.end).max(start)
    }
}

/// The length of the control sequence or character-set choice that follows an escape byte.
fn code_len(rest: &[u8]) -> Option<usize> {
    let (first, parameters) = rest.split_first()?;
    let len = match first {
        b'[' => parameters.iter().take_while(|byte| (b' '..=b'?').contains(byte)).count(),
        b'(' => 0,
        _ => return None,
    };
    (b'@'..=b'~').contains(parameters.get(len)?).then_some(len + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_maps_back_with_the_codes_inside_it_and_none_around_it() {
        let text = "é \x1b[1;31mab\x1b(B\x1b[m\x1b[Kcd\x1b[0m.";
        let view = View::without_colour(text).unwrap();
        assert_eq!(view.text(), "é abcd.");
        assert_eq!(&text[view.original(3..7)], "ab\x1b(B\x1b[m\x1b[Kcd");
        assert_eq!(&text[view.original(7..8)], ".");
    }

    #[test]
    fn text_without_a_whole_code_has_no_view() {
        assert!(View::without_colour("plain \x1b[é \x1b").is_none());
    }
}
