//! Cuts a stream of bytes into pieces that can be scanned one by one, without ever cutting a credential.
//!
//! A line is released as soon as it ends, unless it may be the start of something longer: a private key, wrapped base64
//! or a known value of several lines. Each piece is scanned together with the text before it, which may hold its label.

use std::borrow::Cow;
use std::ops::Range;

use crate::formats::KeyLines;
use crate::marker::Named;
use crate::{Finding, encoded};

/// How much released text is scanned again with each piece.
const LOOK_BACK: usize = 8 << 10;
/// How much text may wait. Past it, the text is cut inside a line.
const WINDOW: usize = 2 << 20;
/// How much text after such a cut is scanned, to see the whole of what the cut would split.
const LOOK_AHEAD: usize = 64 << 10;
/// One value longer than this is cut after all.
const LONGEST_VALUE: usize = 64 << 20;

/// Anything that has a place in a text.
pub trait Located {
    fn span(&mut self) -> &mut Range<usize>;
}

impl Located for Finding {
    fn span(&mut self) -> &mut Range<usize> {
        &mut self.span
    }
}

impl Located for Named {
    fn span(&mut self) -> &mut Range<usize> {
        &mut self.span
    }
}

/// The next stretch of a stream.
pub struct Piece<'s, T> {
    /// The stretch and its surroundings, as they came.
    pub bytes: &'s [u8],
    /// The same, with `?` for each byte that is not UTF-8.
    pub text: Cow<'s, str>,
    /// The stretch itself. Those of all pieces make up the stream.
    pub fresh: Range<usize>,
    /// What was found within it.
    pub found: Vec<T>,
}

pub struct Stream {
    bytes: Vec<u8>,
    released: usize,
    /// Where the last line ends after which nothing is left open.
    ready: usize,
    window: usize,
    has_ended: bool,
    /// `None` if lines need not be released promptly.
    lines: Option<Lines>,
}

impl Stream {
    /// For output that someone is waiting for.
    pub fn by_line() -> Self {
        Self { lines: Some(Lines::default()), ..Self::in_bulk() }
    }

    /// For a file: few pieces, of a bounded size.
    pub fn in_bulk() -> Self {
        Self { bytes: Vec::new(), released: 0, ready: 0, window: WINDOW, has_ended: false, lines: None }
    }

    /// Keeps the lines of this value in one piece, wherever its first line shows up.
    pub fn keep_together(&mut self, value: &str) {
        let mut parts = value.split(['\r', '\n']).filter(|part| !part.is_empty());
        if let (Some(lines), Some(first), more @ 1..) = (&mut self.lines, parts.next(), parts.count()) {
            lines.values.push((crate::Secret::new(first), more));
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.forget_released();
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        let Some(lines) = &mut self.lines else { return };
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes).map(|at| start + at) {
            if !lines.is_open_after(&self.bytes[lines.start..end]) {
                self.ready = end + 1;
            }
            lines.start = end + 1;
        }
    }

    /// Says that nothing has come for a while. An unfinished line may be a question, so it is ready up to its last space.
    pub fn pause(&mut self) {
        if self.lines.as_ref().is_some_and(|lines| lines.start <= self.ready) {
            self.ready += memchr::memrchr(b' ', &self.bytes[self.ready..]).map_or(0, |space| space + 1);
        }
    }

    /// Says that no credential runs on from here, if at least `least` bytes are waiting. Returns whether they are.
    pub fn cut_after(&mut self, least: usize) -> bool {
        let is_due = self.bytes.len() - self.released >= least;
        if is_due {
            self.ready = self.bytes.len();
        }
        is_due
    }

    /// Says that nothing more will come.
    pub fn end(&mut self) {
        self.has_ended = true;
    }

    /// What can be released now, if anything. `find` gives what a text holds, in order and without overlaps.
    pub fn release<T: Located>(&mut self, find: impl FnOnce(&str) -> Vec<T>) -> Option<Piece<'_, T>> {
        let len = self.bytes.len();
        let (seen, mut cut) = match () {
            () if self.has_ended => (len, len),
            () if len - self.ready > self.window => (len, len - LOOK_AHEAD),
            () => (self.ready, self.ready),
        };
        if cut == self.released {
            return None;
        }
        let (bytes, start) = (&self.bytes[..seen], self.released);
        let text = as_text(bytes);
        cut = text.floor_char_boundary(cut);
        let mut found = find(&text);
        found.retain_mut(|each| {
            let span = each.span();
            span.start = span.start.max(start);
            if span.start < cut && cut < span.end {
                let may_go_on = span.end + LOOK_BACK > len && span.len() < LONGEST_VALUE;
                cut = if may_go_on { span.start } else { span.end };
            }
            start < span.end && span.start < cut
        });
        // Doubling the wait for a value that fills the window keeps the work linear.
        self.window = WINDOW.max(2 * (seen - cut));
        (self.released, self.ready) = (cut, self.ready.max(cut));
        Some(Piece { bytes, text, fresh: start..cut, found })
    }

    fn forget_released(&mut self) {
        if self.released > 2 * LOOK_BACK {
            let earliest = self.released - LOOK_BACK;
            let line = memchr::memchr(b'\n', &self.bytes[earliest..earliest + LOOK_BACK / 2]);
            let forgotten = earliest + line.map_or(0, |end| end + 1);
            self.bytes.drain(..forgotten);
            self.released -= forgotten;
            self.ready -= forgotten;
            if let Some(lines) = &mut self.lines {
                lines.start = lines.start.saturating_sub(forgotten);
            }
        }
    }
}

/// What the lines so far have left open.
#[derive(Default)]
struct Lines {
    /// Where the unfinished line starts.
    start: usize,
    key: KeyLines,
    /// The first lines of values, and how many lines follow each.
    values: Vec<(crate::Secret, usize)>,
    /// How many more lines are waited for.
    owed: usize,
    after_wrapped: bool,
}

impl Lines {
    fn is_open_after(&mut self, line: &[u8]) -> bool {
        if !line.is_empty() {
            let begun = self.values.iter().filter(|(first, _)| line.ends_with(first.expose().as_bytes()));
            self.owed = begun.map(|&(_, more)| more).fold(self.owed.saturating_sub(1), usize::max);
            self.key.read(line);
            // A block's short last line may be followed by the only line that says it is a key.
            let is_wrapped = encoded::may_be_wrapped(line);
            let ends_block = std::mem::replace(&mut self.after_wrapped, is_wrapped) && encoded::may_end_block(line);
            self.owed = self.owed.max(usize::from(is_wrapped || ends_block));
        }
        self.owed > 0 || self.key.is_open()
    }
}

fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        text.into()
    })
}
