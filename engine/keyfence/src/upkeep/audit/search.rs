//! Searches one of the client's files, and tells of each hit when it was written and whether the model read it.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Read};
use std::ops::Range;
use std::rc::Rc;

use detect::{Stream, is_label};
use jiff::Timestamp;

use super::strings::{self, Sink};
use crate::fence::Spot;
use crate::host::disk::{Kind, Trace};
use crate::streaming;

/// A longer string is a paste or a document, which the ordinary scan reads well.
const LONGEST_PASSAGE: usize = 4 << 10;
/// Rows are searched in batches that stay in the processor's cache.
const BATCH: usize = 256 << 10;
const MOST_KEYS: usize = 4 << 10;

/// A string that is read on its own as well.
#[derive(Clone)]
pub enum Passage {
    /// A person typed it.
    Prompt,
    /// It stands under a key such as `password`.
    Labelled(Rc<str>),
}

/// Gives the secrets of a text, in order and without overlaps.
pub type Find<'f> = dyn Fn(&str, &[(Range<usize>, Passage)]) -> Vec<Spot> + Sync + 'f;

pub struct Hit {
    /// Its span lies in the stream of [`strings::read`].
    pub spot: Spot,
    pub model_saw: bool,
    pub time: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Sent,
    Kept,
    /// A live setting, which is no trace of a session.
    Ignored,
}

#[derive(Default)]
struct Row {
    end: usize,
    time: Option<Timestamp>,
    is_skipped: bool,
    /// Within a message that may be the user's.
    is_users: bool,
    is_attachment: bool,
}

struct Search<'s, E> {
    kind: Kind,
    skipped: &'s [String],
    find: &'s Find<'s>,
    each: E,
    stream: Stream,
    length: usize,
    /// Where each zone starts. These three lists reach back only as far as a hit can still come.
    zones: VecDeque<(usize, Zone)>,
    rows: VecDeque<Row>,
    passages: Vec<(Range<usize>, Passage)>,
    row: Row,
    open: Option<(usize, Passage)>,
    labels: HashMap<Box<[u8]>, Option<Rc<str>>>,
    /// Hits in a row that has not ended. Its time may come last.
    waiting: VecDeque<(Spot, Zone)>,
}

/// Calls `each` with every hit, in order, but for those in the history of the `skipped` sessions.
pub fn search(
    trace: &Trace,
    input: impl Read,
    skipped: &[String],
    find: &Find,
    each: impl FnMut(Hit),
) -> io::Result<()> {
    let mut search = Search {
        kind: trace.kind,
        skipped,
        find,
        each,
        stream: Stream::in_bulk(),
        length: 0,
        zones: VecDeque::from([(0, Zone::Kept)]),
        rows: VecDeque::new(),
        passages: Vec::new(),
        row: Row::default(),
        open: None,
        labels: HashMap::new(),
        waiting: VecDeque::new(),
    };
    strings::read(streaming::decoded(input), trace.is_json(), &mut search)
}

impl<E> Search<'_, E> {
    fn enter(&mut self, zone: Zone) {
        if self.zones.back().is_none_or(|(_, last)| *last != zone) {
            self.zones.push_back((self.length, zone));
        }
    }

    fn field_of_row(&mut self, name: &[u8], value: &[u8]) {
        (self.row.is_users, self.row.is_attachment) = (name == b"message", name == b"attachment");
        self.enter(match (self.kind, name) {
            (Kind::Transcript, b"message" | b"attachment" | b"rendered" | b"shape") => Zone::Sent,
            (Kind::Permissions, name) if name != b"permissions" => Zone::Ignored,
            _ => Zone::Kept,
        });
        let scalar = || str::from_utf8(value.split(|byte| b"\",}".contains(byte)).find(|part| !part.is_empty())?).ok();
        match name {
            b"timestamp" => {
                let time =
                    |text: &str| text.parse().ok().or_else(|| Timestamp::from_millisecond(text.parse().ok()?).ok());
                self.row.time = scalar().and_then(time);
            }
            b"sessionId" if self.kind == Kind::History => {
                self.row.is_skipped = self.skipped.iter().any(|session| Some(session.as_str()) == scalar());
            }
            _ => {}
        }
    }

    fn label(&mut self, name: &[u8]) -> Option<Rc<str>> {
        if let Some(known) = self.labels.get(name) {
            return known.clone();
        }
        if self.labels.len() == MOST_KEYS {
            self.labels.clear();
        }
        let label = str::from_utf8(name).ok().filter(|name| is_label(name)).map(Rc::from);
        self.labels.insert(name.into(), label.clone());
        label
    }
}

impl<E: FnMut(Hit)> Sink for Search<'_, E> {
    fn text(&mut self, _: &[u8], decoded: &[u8]) {
        self.stream.push(decoded);
        self.length += decoded.len();
    }

    fn markup(&mut self, raw: &[u8], gap: &[u8]) {
        if !gap.is_empty() {
            self.text(raw, gap);
        }
    }

    fn key(&mut self, name: &[u8], depth: usize, value: &[u8]) {
        if depth == 1 {
            self.field_of_row(name, value);
        }
        // What the client itself puts in the user's turn starts with a tag.
        let is_typed = !value.starts_with(b"\"<");
        let passage = match (name, depth) {
            (b"role", 2) => return self.row.is_users = value.starts_with(b"\"user\""),
            (b"type", 2) if self.row.is_attachment && value.starts_with(b"\"hook_") => return self.enter(Zone::Kept),
            _ if !value.starts_with(b"\"") => None,
            (b"content", 2) | (b"text", 4) if self.row.is_users && is_typed => Some(Passage::Prompt),
            (b"display", 1) => Some(Passage::Prompt),
            _ => self.label(name).map(Passage::Labelled),
        };
        self.open = passage.map(|passage| (self.length, passage));
    }

    fn end_string(&mut self) {
        if let Some((start, passage)) = self.open.take().filter(|(start, _)| self.length - start <= LONGEST_PASSAGE) {
            self.passages.push((start..self.length, passage));
        }
    }

    fn end_line(&mut self) {
        let row = Row { end: self.length, ..std::mem::take(&mut self.row) };
        if self.rows.back().is_none_or(|last| last.end < row.end) {
            self.rows.push_back(row);
        }
        self.open = None;
        if self.kind == Kind::Transcript {
            self.enter(Zone::Kept);
            if self.stream.cut_after(BATCH) {
                self.release();
            }
        }
    }

    fn flush(&mut self, is_last: bool) -> io::Result<()> {
        if is_last {
            self.end_line();
            self.stream.end();
        }
        self.release();
        Ok(())
    }
}

impl<E: FnMut(Hit)> Search<'_, E> {
    fn release(&mut self) {
        let find = |text: &str| {
            let base = self.length - text.len();
            self.passages.retain(|(span, _)| span.start >= base);
            let within = self.passages.iter().map(|(span, kind)| (span.start - base..span.end - base, kind.clone()));
            (self.find)(text, &within.collect::<Vec<_>>())
        };
        let Some(piece) = self.stream.release(find) else { return };
        let base = self.length - piece.bytes.len();
        let mut zone_at = |at: usize| {
            while self.zones.get(1).is_some_and(|(start, _)| *start <= at) {
                self.zones.pop_front();
            }
            self.zones[0].1
        };
        for mut spot in piece.found {
            spot.span = spot.span.start + base..spot.span.end + base;
            let zone = zone_at(spot.span.start);
            self.waiting.extend((zone != Zone::Ignored).then_some((spot, zone)));
        }
        let released = base + piece.fresh.end;
        zone_at(released);

        let undated = Row { end: usize::MAX, ..Row::default() };
        while let Some(row) = self.rows.front().or((self.kind == Kind::Output).then_some(&undated)) {
            while let Some((spot, zone)) = self.waiting.pop_front_if(|(spot, _)| spot.span.start < row.end) {
                if !row.is_skipped {
                    (self.each)(Hit { spot, model_saw: zone == Zone::Sent, time: row.time });
                }
            }
            if row.end > released {
                break;
            }
            self.rows.pop_front();
        }
    }
}
