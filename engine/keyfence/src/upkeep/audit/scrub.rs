//! Puts markers in place of leaked values, having first kept each value that would otherwise be lost.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result, bail};
use detect::marker::marker;
use indicatif::ProgressBar;
use vault::log::{Event, Line};
use vault::{Access, Aliases, Origin, Record, TextFile, Writer};

use super::search::{Hit, Passage, search};
use super::strings::{self, Sink};
use super::tally::Identity;
use super::{Audit, Leak, finders};
use crate::fence::{Fence, join_overlaps, record_for};
use crate::host::disk::{Kind, Running, Trace};
use crate::upkeep::progress;

/// Why a file must not be rewritten.
pub fn obstacle(trace: &Trace, running: &[Running]) -> Option<&'static str> {
    match trace.kind {
        Kind::FileHistory => Some("a rewind would restore the marker"),
        _ => running.iter().any(|session| session.may_use(trace)).then_some("its session is running"),
    }
}

impl Leak {
    /// A value that cannot be had cannot be kept, and so is not removed.
    fn files_to_scrub(&self) -> impl Iterator<Item = usize> {
        self.files.iter().filter(|file| file.left_alone.is_none() && self.value.is_some()).map(|file| file.trace)
    }

    /// Whether a scrub would make a record of it.
    pub fn needs_keeping(&self) -> bool {
        self.orphan.is_some() && self.files_to_scrub().next().is_some()
    }
}

impl Audit {
    pub fn files_to_scrub(&self) -> BTreeSet<usize> {
        self.leaks.iter().flat_map(Leak::files_to_scrub).collect()
    }

    /// Returns how many files were rewritten. The others are added to the problems.
    pub fn scrub(&mut self, fence: &Fence) -> Result<usize> {
        let files = self.files_to_scrub();
        if files.is_empty() {
            return Ok(0);
        }
        fence.store().update(|records| self.keep(fence, records)).context("nothing was scrubbed")?;
        let leaks = self.leaks.iter().filter(|leak| leak.files_to_scrub().next().is_some());
        let markers = leaks.clone().map(|leak| (&leak.identity, marker(&leak.name))).collect();
        let bar = progress("Scrubbing", files.iter().map(|place| &self.traces[*place]));
        let mut failures = Vec::new();
        for trace in files.iter().map(|place| &self.traces[*place]) {
            let failure = self.rewrite(fence, trace, &markers, &bar).err();
            failures.extend(failure.map(|error| format!("{} was not scrubbed: {error:#}", trace.path.display())));
        }
        fence.log(Line::new(Event::Changed, "scrub", leaks.take(20).map(|leak| leak.name.clone()).collect()));
        let rewritten = files.len() - failures.len();
        self.problems.extend(failures);
        Ok(rewritten)
    }

    fn keep(&mut self, fence: &Fence, records: &mut Vec<Record>) {
        let mut aliases = Aliases::of(records);
        for leak in self.leaks.iter_mut().filter(|leak| leak.needs_keeping()) {
            let Some((finding, value)) = leak.orphan.as_ref().zip(leak.value.as_ref()) else { continue };
            let project = leak.files.iter().find_map(|file| self.traces[file.trace].project.as_deref());
            let record = record_for(&mut aliases, project.unwrap_or(&fence.places.home), &leak.name, finding, value);
            leak.alias = Some(record.alias.clone());
            records.push(Record { origin: Origin::Output, exposed: true, ..record });
        }
        // A passing value would expire, and with it the last copy.
        let held: HashSet<_> = self.leaks.iter().filter_map(|leak| leak.alias.as_ref()).collect();
        records.iter_mut().for_each(|record| record.transient &= !held.contains(&record.alias));
    }

    fn rewrite(
        &self,
        fence: &Fence,
        trace: &Trace,
        markers: &HashMap<&Identity, String>,
        bar: &ProgressBar,
    ) -> Result<()> {
        let running = Running::all(&fence.places);
        if let Some(reason) = obstacle(trace, &running) {
            bail!(reason);
        }
        let skipped: Vec<_> = running.into_iter().map(|one| one.session_id).chain(self.skipped.clone()).collect();
        let state = || fs::metadata(&trace.path).and_then(|file| Ok((file.len(), file.modified()?)));
        let (before, mut changes) = (state()?, Vec::new());
        let find = |text: &str, passages: &[(Range<usize>, Passage)]| {
            let mut spots = finders::as_live(fence, text, passages);
            spots.extend(self.watchlist.find(text));
            spots.retain(|spot| markers.contains_key(&Identity::of(&spot.what)));
            join_overlaps(&mut spots, |spot| &mut spot.span);
            spots
        };
        let each = |Hit { spot, .. }| changes.push((spot.span, markers[&Identity::of(&spot.what)].as_str()));
        search(trace, bar.wrap_read(File::open(&trace.path)?), &skipped, &find, each)?;

        let writer = Writer::of_user_files(&fence.places)?;
        let copy = |input: &mut dyn Read, output: &mut dyn Write| {
            let mut splicer = Splicer { changes: &changes, at: 0, is_marked: false, pending: Vec::new(), output };
            strings::read(input, trace.is_json(), &mut splicer)?;
            let is_unchanged = state()? == before;
            is_unchanged.then_some(()).ok_or_else(|| io::Error::other("it is being written to. Try again"))
        };
        if is_utf16(trace)? {
            let (mut file, mut text) = (TextFile::read(&trace.path)?, Vec::new());
            copy(&mut file.text.as_bytes(), &mut text)?;
            file.text = String::from_utf8(text)?;
            file.save(&writer, Access::AsItWas)?;
        } else {
            let held = cfg!(unix).then(|| File::open(&trace.path)).transpose()?;
            writer.replace_with(&trace.path, Access::AsItWas, |output| copy(&mut File::open(&trace.path)?, output))?;
            // Any session can add a line to the history between the last look and the rename.
            if let Some(mut old) = held.filter(|old| old.metadata().is_ok_and(|old| old.len() > before.0)) {
                old.seek(SeekFrom::Start(before.0))?;
                io::copy(&mut old, &mut File::options().append(true).open(&trace.path)?)?;
            }
        }
        // The client lists and expires sessions by this time.
        _ = File::options().append(true).open(&trace.path).and_then(|file| file.set_modified(before.1));
        Ok(())
    }
}

fn is_utf16(trace: &Trace) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(&trace.path)?.take(2).read_to_end(&mut start)?;
    Ok(matches!(start[..], [0xFF, 0xFE] | [0xFE, 0xFF]))
}

/// Copies a file but for the text within the changes. One that runs over several strings leaves its marker in each.
struct Splicer<'s> {
    changes: &'s [(Range<usize>, &'s str)],
    at: usize,
    is_marked: bool,
    pending: Vec<u8>,
    output: &'s mut dyn Write,
}

impl Sink for Splicer<'_> {
    fn text(&mut self, mut raw: &[u8], decoded: &[u8]) {
        let end = self.at + decoded.len();
        while self.at < end {
            while self.changes.first().is_some_and(|(span, _)| span.end <= self.at) {
                (self.changes, self.is_marked) = (&self.changes[1..], false);
            }
            let (border, marker) = match self.changes.first() {
                Some((span, marker)) if span.start <= self.at => (span.end, Some(marker)),
                Some((span, _)) => (span.start, None),
                None => (end, None),
            };
            // An escape is one character, so no border lies within it.
            let (part, rest) = raw.split_at(if border < end { border - self.at } else { raw.len() });
            match marker {
                Some(marker) if !std::mem::replace(&mut self.is_marked, true) => self.pending.extend(marker.as_bytes()),
                Some(_) => {}
                None => self.pending.extend(part),
            }
            (raw, self.at) = (rest, border.min(end));
        }
    }

    fn markup(&mut self, raw: &[u8], gap: &[u8]) {
        self.pending.extend(raw);
        (self.at, self.is_marked) = (self.at + gap.len(), false);
    }

    fn flush(&mut self, _: bool) -> io::Result<()> {
        self.output.write_all(&self.pending).map(|()| self.pending.clear())
    }
}
