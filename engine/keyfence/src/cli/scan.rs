//! `keyfence scan`: the credentials in files, in the standard input or in what is staged.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use advice::quiet;
use detect::{Confidence, Detector, Finding, Piece, Source, Stream};

use crate::fence::{Caller, settings};
use crate::sweep::staged::{self, Blobs, Change};
use crate::sweep::{self, Format, Level, Outcome, Place, Row};
use crate::{rules, streaming};

const REMEDY: &str =
    "Move each value out of the file. If one is no secret, put `keyfence: ignore` in a comment on its line.";
/// A file with a zero byte this early is not text.
const SNIFFED: usize = 8 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders, or - for the standard input [default: the current folder]
    paths: Vec<PathBuf>,
    /// Scan what the next commit would add
    #[arg(long)]
    staged: bool,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let Caller { places, project, cwd, .. } = Caller::command()?;
    let scanner = Scanner { detector: rules::load_all(&places)?, hasher: RandomState::new() };
    let layers = settings::load(&places, &project);
    layers.problems.iter().for_each(|problem| eprintln!("keyfence: {problem}"));
    // Git names a staged file from the top of its working tree.
    let base = vault::git::root(&cwd).filter(|_| args.staged).unwrap_or(&cwd);
    let is_wanted = |path: &Path| !sweep::is_allowed(&layers.config, &project, &base.join(path));
    let outcome = if args.staged {
        let (mut blobs, mut outcome) = (Blobs::open()?, Outcome::default());
        for change in staged::changes(&args.paths)?.iter().filter(|change| is_wanted(&change.path)) {
            outcome
                .add(scanner.added(change, &mut blobs).map_err(|error| format!("{}: {error}", change.path.display())));
        }
        outcome
    } else {
        let here = [PathBuf::from(".")];
        sweep::each_file(if args.paths.is_empty() { &here } else { &args.paths }, is_wanted, |path, input| {
            Ok(scanner.scan(path, input)?.into_iter().map(|(row, _)| row).collect())
        })
    };
    Ok(outcome.print(args.format, REMEDY)?)
}

struct Scanner {
    detector: Detector,
    hasher: RandomState,
}

impl Scanner {
    /// The values that the file did not hold in the last commit. An old one would stop every commit that touches it.
    fn added(&self, change: &Change, blobs: &mut Blobs) -> io::Result<Vec<Row>> {
        let found = blobs.read(&change.after, |input| self.scan(&change.path, input))?;
        let old = match &change.before {
            Some(before) if !found.is_empty() => blobs.read(before, |input| self.scan(&change.path, input))?,
            _ => Vec::new(),
        };
        let old: HashSet<u64> = old.into_iter().map(|(_, value)| value).collect();
        Ok(found.into_iter().filter(|(_, value)| !old.contains(value)).map(|(row, _)| row).collect())
    }

    /// A row for each credential, with a hash of its value.
    fn scan(&self, path: &Path, input: &mut dyn Read) -> io::Result<Vec<(Row, u64)>> {
        let (mut rows, mut place, mut is_binary) = (Vec::new(), Place::START, None);
        let find = |text: &str| self.detector.scan(text, Source::Output);
        streaming::for_each_piece(input, Stream::in_bulk(), find, |Piece { bytes, text, fresh, found }| {
            let is_binary =
                *is_binary.get_or_insert_with(|| memchr::memchr(0, &bytes[..bytes.len().min(SNIFFED)]).is_some());
            let mut at = fresh.start;
            // Among random bytes, a word that looks like a label means nothing.
            let found = found.iter().filter(|finding| !is_binary || finding.confidence == Confidence::Certain);
            for finding in found.filter(|finding| !quiet::is_ignored(&text, finding.span.start, "secrets")) {
                place.advance(&text[at..finding.span.start]);
                at = finding.span.start;
                let value = finding.value(&text);
                rows.push((row(path, place, finding, value.expose()), self.hasher.hash_one(value.expose())));
            }
            place.advance(&text[at..fresh.end]);
            Ok(())
        })?;
        Ok(rows)
    }
}

fn row(path: &Path, place: Place, finding: &Finding, value: &str) -> Row {
    let level = if finding.confidence == Confidence::Certain { Level::Error } else { Level::Warning };
    Row::new(path, place, &finding.rule, level, format!("{}, {}", finding.name, shape(value)))
}

/// A value's length and alphabet: enough to know it again, and no help in guessing it.
fn shape(value: &str) -> String {
    let kind = |character: char| match character {
        'a'..='z' => "a-z",
        'A'..='Z' => "A-Z",
        '0'..='9' => "0-9",
        _ => "symbols",
    };
    let kinds =
        ["a-z", "A-Z", "0-9", "symbols"].into_iter().filter(|&wanted| value.chars().map(kind).any(|is| is == wanted));
    format!("{} characters ({})", value.chars().count(), Vec::from_iter(kinds).join(" "))
}
