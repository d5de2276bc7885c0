//! Counts each secret in each of the client's files, several files at a time.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::Mutex;
use std::thread;

use detect::Secret;
use detect::known::Id;
use jiff::Timestamp;

use super::search::{Find, Hit, search};
use crate::fence::What;
use crate::host::disk::Trace;
use crate::upkeep::progress;

/// Each can hold tens of megabytes.
const MAX_THREADS: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    Known(Id),
    New(Secret),
}

impl Identity {
    pub fn of(what: &What) -> Self {
        match what {
            What::Known(entry) => Self::Known(entry.id),
            What::New(_, value) => Self::New(value.clone()),
        }
    }
}

/// The hits of one secret in one file.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub hits: usize,
    pub model_saw: bool,
    pub dates: Option<(Timestamp, Timestamp)>,
}

impl Count {
    pub fn join(&mut self, other: Self, hits: fn(usize, usize) -> usize) {
        self.hits = hits(self.hits, other.hits);
        self.model_saw |= other.model_saw;
        self.dates =
            self.dates.into_iter().chain(other.dates).reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
    }
}

pub struct Sightings {
    /// Its surest finding.
    pub what: What,
    /// By the file's place in the list.
    pub files: BTreeMap<usize, Count>,
}

#[derive(Default)]
pub struct Tally {
    pub secrets: HashMap<Identity, Sightings>,
    pub problems: Vec<String>,
}

impl Tally {
    /// Searches every file. Where an earlier search has counted the same secret, the higher count holds.
    pub fn search(&mut self, job: &'static str, traces: &[Trace], skipped: &[String], find: &Find) {
        let (bar, queue, total) = (progress(job, traces), Mutex::new(traces.iter().enumerate()), Mutex::new(self));
        let work = || {
            while let Some((place, trace)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                let mut own = Self::default();
                let each = |Hit { spot, model_saw, time }| {
                    let count = Count { hits: 1, model_saw, dates: time.zip(time) };
                    own.add(spot.what, place, count, usize::saturating_add);
                };
                let read =
                    File::open(&trace.path).and_then(|file| search(trace, bar.wrap_read(file), skipped, find, each));
                if let Ok(mut total) = total.lock() {
                    total.take_in(own, trace, read);
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) {
                scope.spawn(work);
            }
            work();
        });
    }

    fn take_in(&mut self, other: Self, trace: &Trace, read: io::Result<()>) {
        for Sightings { what, mut files } in other.secrets.into_values() {
            if let Some((place, count)) = files.pop_first() {
                self.add(what, place, count, usize::max);
            }
        }
        // The client clears old files away as it likes.
        let problem = read.err().filter(|error| error.kind() != ErrorKind::NotFound);
        let problem = problem.map(|error| format!("{}: {error}", trace.path.display()));
        self.problems.extend(problem.filter(|problem| !self.problems.contains(problem)));
    }

    fn add(&mut self, what: What, place: usize, count: Count, hits: fn(usize, usize) -> usize) {
        let rank = |what: &What| match what {
            What::New(finding, _) => {
                Some((finding.confidence, finding.service.is_some(), finding.name.len(), finding.name.clone()))
            }
            What::Known(_) => None,
        };
        let sightings = match self.secrets.entry(Identity::of(&what)) {
            Entry::Vacant(free) => free.insert(Sightings { what, files: BTreeMap::new() }),
            Entry::Occupied(held) if rank(&what) <= rank(&held.get().what) => held.into_mut(),
            Entry::Occupied(mut held) => {
                held.get_mut().what = what;
                held.into_mut()
            }
        };
        sightings.files.entry(place).or_default().join(count, hits);
    }
}
