//! Finds the credentials that stand in the open, and files them in the vault. No source is ever changed.

mod read;
mod sources;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use detect::{Role, Secret, is_generic_name};
use serde::Serialize;
use vault::{Aliases, Field, Kind, Name, Names, Record, Standing, git};

use super::{audit, change_records};
use crate::fence::sources::env_files_in;
use crate::fence::{Fence, record_for};
use crate::host::disk;
pub use read::Found;
pub use sources::{Dialect, Files, in_home};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Add,
    /// Its record gains a place, a name or a flag.
    Update,
    None,
}

/// One value.
#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub alias: String,
    pub rule: String,
    pub action: Action,
    pub places: BTreeSet<PathBuf>,
    /// Why it should be rotated.
    pub rotate: Vec<&'static str>,
}

/// The files at or below `paths`, and the user's own. With no path, those of the home folder and of every project.
pub fn files(fence: &Fence, paths: &[PathBuf]) -> Result<Files> {
    let mut roots = BTreeSet::new();
    for path in paths {
        ensure!(path.exists(), "{} does not exist", path.display());
        roots.insert(if cfg!(unix) { path.canonicalize() } else { std::path::absolute(path) }?);
    }
    if paths.is_empty() {
        roots = disk::projects(&fence.places);
        // A session that ran in the root or above the home folder names no project.
        roots.insert(fence.project.clone());
        roots.retain(|root| !fence.places.home.starts_with(root));
        roots.insert(fence.places.home.clone());
    }
    let mut files = sources::below(&Vec::from_iter(roots));
    files.retain(|path, _| !policy::stores::is_template(path));
    files.extend(
        env_files(fence, &BTreeSet::new()).into_iter().filter(|_| paths.is_empty()).map(|path| (path, Dialect::Env)),
    );
    files.extend(in_home(&fence.places));
    Ok(files)
}

/// The env files of these projects, and the one that captures go to.
pub fn env_files(fence: &Fence, projects: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let (wide, real): (Vec<_>, Vec<_>) = projects.iter().cloned().partition(|root| fence.places.home.starts_with(root));
    let below = sources::below(&real).into_iter().filter(|(_, dialect)| *dialect == Dialect::Env).map(|(path, _)| path);
    let others = wide.iter().flat_map(|folder| env_files_in(folder)).chain(fence.known.sources.env_files.clone());
    BTreeSet::from_iter(below.chain(others).filter(|file| file.is_file())).into_iter().collect()
}

/// The credentials of the env files at the top of each project.
pub fn in_env_files_of(fence: &Fence, projects: &BTreeSet<PathBuf>) -> Vec<Found> {
    let files = projects.iter().flat_map(|project| env_files_in(project));
    read_all(fence, &files.map(|path| (path, Dialect::Env)).collect()).0
}

/// What the files hold, and those that could not be read.
fn read_all(fence: &Fence, files: &Files) -> (Vec<Found>, HashMap<PathBuf, String>) {
    let (mut found, mut unread) = (Vec::new(), HashMap::new());
    for (path, dialect) in files {
        match read::read(&fence.detector, path, *dialect) {
            Ok(more) => found.extend(more),
            Err(error) => _ = unread.insert(path.clone(), format!("{error:#}")),
        }
    }
    found.retain(|found| fence.known.of_value(&found.value).is_none_or(|entry| entry.standing != Standing::Allowed));
    (found, unread)
}

/// What some files hold, and what else has had it. All the slow work is done before the vault is locked.
pub struct Search {
    files: Files,
    /// The places of each value.
    groups: Vec<Vec<Found>>,
    unread: HashMap<PathBuf, String>,
    tracked: HashSet<PathBuf>,
    leaked: HashSet<Secret>,
}

impl Search {
    pub fn new(fence: &Fence, files: Files) -> Self {
        let (found, unread) = read_all(fence, &files);
        let leaked = audit::in_transcripts(fence, found.iter().map(|found| (&found.finding, &found.value)));
        let roots: BTreeSet<_> = found.iter().filter_map(|found| git::root(&found.file)).collect();
        let tracked = roots.into_iter().flat_map(git::tracked).filter(|file| files.contains_key(file)).collect();
        let (mut groups, mut numbers) = (Vec::<Vec<_>>::new(), HashMap::new());
        for one in found {
            let number = *numbers.entry(one.value.clone()).or_insert(groups.len());
            groups.resize_with(groups.len().max(number + 1), Vec::new);
            groups[number].push(one);
        }
        Self { files, groups, unread, tracked, leaked }
    }

    /// Takes a variable of these files under the name that it is about to get.
    pub(super) fn foresee(&mut self, files: &[PathBuf], name: &str, new_name: &str) {
        let renamed =
            self.groups.iter_mut().flatten().filter(|found| found.name == name && files.contains(&found.file));
        renamed.for_each(|found| found.name = new_name.into());
    }

    /// A message for each file that could not be read.
    pub fn problems(&self) -> Vec<String> {
        BTreeSet::from_iter(self.unread.values()).into_iter().cloned().collect()
    }

    pub fn run(&self, fence: &Fence, apply: bool) -> Result<Vec<Row>> {
        change_records(fence, apply, |records| self.file(fence, records))
    }

    pub(super) fn file(&self, fence: &Fence, records: &mut Vec<Record>) -> Vec<Row> {
        let mut filer = Filer::new(fence, records);
        let file = |group: &Vec<Found>| {
            let is_tracked = group.iter().any(|found| self.tracked.contains(&found.file));
            let reasons =
                [(is_tracked, "git tracks it"), (self.leaked.contains(&group[0].value), "a transcript holds it")];
            filer.file(group, reasons.into_iter().filter(|(holds, _)| *holds).map(|(_, reason)| reason).collect())
        };
        let rows: Vec<_> = self.groups.iter().map(file).collect();
        let holds: HashSet<_> =
            rows.iter().flat_map(|row| row.places.iter().map(|place| (&row.alias, place))).collect();
        let was_read = |place: &PathBuf| self.files.contains_key(place) && !self.unread.contains_key(place);
        for Record { alias, places, .. } in records.iter_mut().filter(|record| record.origin == vault::Origin::File) {
            places.retain(|place| !was_read(place) || holds.contains(&(&*alias, place)));
        }
        rows
    }
}

/// The folder whose sessions may use a file's values unasked.
pub fn project_of(fence: &Fence, file: &Path) -> PathBuf {
    let folder =
        file.ancestors().skip(1).find(|up| !up.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.')));
    let folder = folder.unwrap_or(file);
    // A home folder that is kept in git is no project.
    let root = git::root(file).filter(|root| *root != fence.places.home);
    let here =
        Some(&*fence.project).filter(|project| file.starts_with(project) && !fence.places.home.starts_with(project));
    root.max(here).unwrap_or(folder).into()
}

struct Filer<'f> {
    fence: &'f Fence,
    records: &'f mut Vec<Record>,
    aliases: Aliases,
    holders: HashMap<Secret, usize>,
    /// The names that each project has given out.
    names: HashMap<Option<PathBuf>, Names>,
}

impl<'f> Filer<'f> {
    fn new(fence: &'f Fence, records: &'f mut Vec<Record>) -> Self {
        let (mut holders, mut names) = (HashMap::new(), HashMap::<_, Names>::new());
        for (place, field) in
            records.iter().enumerate().flat_map(|(place, record)| record.fields.iter().map(move |field| (place, field)))
        {
            holders.extend(
                field.versions.iter().filter(|_| field.is_secret()).map(|version| (version.value.clone(), place)),
            );
            field.names.iter().for_each(|name| _ = names.entry(name.project.clone()).or_default().claim(&name.name));
        }
        Self { fence, aliases: Aliases::of(records), records, holders, names }
    }

    /// Files one value, from every place that holds it.
    fn file(&mut self, group: &[Found], rotate: Vec<&'static str>) -> Row {
        let best = group.iter().rev().max_by_key(|found| (found.finding.confidence, !is_generic_name(&found.name)));
        let Found { name, value, finding, whole, file } = best.unwrap_or(&group[0]);
        let before = self.holders.get(value).map(|place| self.records[*place].clone());
        let place = *self.holders.entry(value.clone()).or_insert_with(|| {
            let mut record = record_for(&mut self.aliases, &project_of(self.fence, file), name, finding, value);
            record.fields[0].names.clear();
            self.records.push(record);
            self.records.len() - 1
        });
        let record = &mut self.records[place];
        let is_current = record.fields.iter().any(|field| field.current() == Some(value));
        let is_usable = is_current && record.kind == Kind::Captured && record.revoked.is_none();
        let places: BTreeSet<_> = group.iter().map(|found| found.file.clone()).collect();
        record.places.extend(places.iter().filter(|place| !record.places.contains(place)).cloned().collect::<Vec<_>>());
        record.exposed |= is_current && !rotate.is_empty();
        record.transient = false;
        if is_usable {
            group.iter().for_each(|found| self.name(place, found));
        }
        let action = match before {
            None => Action::Add,
            Some(before) if before == self.records[place] => Action::None,
            Some(_) => Action::Update,
        };
        let name = whole.as_ref().map_or(name, |(name, _)| name).clone();
        Row { name, alias: self.records[place].alias.clone(), rule: finding.rule.clone(), action, places, rotate }
    }

    fn name(&mut self, place: usize, found: &Found) {
        let (record, project) = (&mut self.records[place], project_of(self.fence, &found.file));
        let names = self.names.entry(Some(project.clone())).or_default();
        if let Some((_, whole)) = found.whole.as_ref().filter(|(_, whole)| !record.holds(whole)) {
            record.add_field(Field::new(
                Role::Url,
                Some(found.finding.rule.clone()),
                found.finding.confidence,
                whole.clone(),
            ));
        }
        for (name, value) in found.whole.iter().map(|(name, whole)| (name, whole)).chain([(&found.name, &found.value)])
        {
            let fields = record.fields.iter_mut().filter(|field| field.holds(value));
            for field in fields.filter(|field| field.name_in(&project).is_none()) {
                let (chosen, project) = (!is_generic_name(name), Some(project.clone()));
                field.names.push(Name { name: names.give(name, |_| false), project, chosen });
            }
        }
    }
}
