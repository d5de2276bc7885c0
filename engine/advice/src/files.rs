//! Tells what kind of file a path names, and runs the checks for that kind.

use std::collections::HashSet;

use crate::finding::Hit;
use crate::prose::Medium;
use crate::settings::Entry;
use crate::source::{Language, Source};
use crate::tables::{FILE_KINDS, FileKind, Format, SHELL_KEYS};
use crate::{code, commands, prose, settings};

/// Larger files are generated or are data, and are only searched for injected instructions.
const MAX_CODE: usize = 4 << 20;

/// Why the checks for a file's kind could not run.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is not valid {format}: see line {line}")]
    Syntax { format: &'static str, line: usize },
    #[error("it is larger than {} MiB", MAX_CODE >> 20)]
    TooLarge,
    #[error("it has more risky calls than can be followed")]
    TooDense,
}

/// The kinds of config/advice/files.toml that a path belongs to.
pub struct Kinds(Vec<&'static FileKind>);

impl Kinds {
    pub fn of(path: &str) -> Self {
        let path = path.replace('\\', "/").to_ascii_lowercase();
        let names: Vec<_> = path.split('/').collect();
        let fits = |pattern: &str| match pattern.strip_suffix('/') {
            Some(folder) => names[..names.len() - 1].iter().any(|name| shell::pattern::matches(folder, name)),
            None => {
                let mut names = names.iter().rev();
                pattern.rsplit('/').all(|want| names.next().is_some_and(|name| shell::pattern::matches(want, name)))
            }
        };
        Self(FILE_KINDS.iter().filter(|kind| kind.paths.words().any(fits)).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|kind| kind.name.get() == name)
    }

    pub fn medium(&self) -> Medium {
        if self.has("instructions") { Medium::Instructions } else { Medium::Text }
    }

    pub fn is_settings(&self) -> bool {
        self.format().is_some()
    }

    fn format(&self) -> Option<Format> {
        self.0.iter().map(|kind| kind.format).find(|format| *format != Format::Other)
    }

    pub fn language(&self, text: &str) -> Option<Language> {
        self.0.iter().find_map(|kind| Language::named(kind.name.get())).or_else(|| Language::of_shebang(text))
    }
}

/// All that the checks make of one version of a file.
#[derive(Default)]
pub struct Reading {
    pub hits: Vec<Hit>,
    pub entries: Vec<Entry>,
    pub unreadable: Option<Unreadable>,
}

pub fn read(kinds: &Kinds, text: &str) -> Reading {
    let is_test = kinds.has("tests");
    let language = kinds.language(text).filter(|_| !kinds.has("generated"));
    let mut reading = Reading { hits: prose::check(text, kinds.medium()), ..Reading::default() };
    if text.len() > MAX_CODE {
        reading.unreadable = (language.is_some() || kinds.is_settings()).then_some(Unreadable::TooLarge);
        return reading;
    }
    if let Some(language) = language {
        let (hits, is_whole) = program(language, text, is_test);
        reading.hits.extend(hits);
        reading.unreadable = (!is_whole).then_some(Unreadable::TooDense);
    }
    if let Some(format) = kinds.format() {
        // Any YAML file may describe containers, but many are templates, and those are no mistake.
        let is_known = kinds.0.iter().any(|kind| kind.format == format && kind.name.get() != "containers");
        reading.unreadable = settings::parse(format, text, &mut reading.entries).err().filter(|_| is_known);
        reading.hits.extend(settings::check(kinds, text, &reading.entries));
        for entry in reading.entries.iter().filter(|entry| is_known && entry.has_key(SHELL_KEYS)) {
            let hits = program(Language::Shell, entry.script(), is_test).0.into_iter();
            reading.hits.extend(hits.map(|hit| Hit {
                at: entry.locate(text, entry.script(), hit.at),
                span: entry.span.clone(),
                ..hit
            }));
        }
    }
    let mut seen = HashSet::new();
    reading.hits.retain(|hit| seen.insert((hit.identity, hit.span.start)));
    reading
}

fn program(language: Language, text: &str, is_test: bool) -> (Vec<Hit>, bool) {
    let source = Source::new(language, text);
    let (mut hits, is_whole) = code::check(&source, is_test);
    if language == Language::Shell && !is_test {
        hits.extend(commands::check_script(&source));
    }
    (hits, is_whole)
}
