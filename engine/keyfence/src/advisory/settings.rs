//! Compares the client's settings, when they change, with what they were.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use advice::{Finding, Snapshot, quiet};
use anyhow::Result;
use policy::Verdict;

use super::{Advisory, text_of};

const SETTINGS: &str = "settings";
/// The client's folder can have any name, so its files are all read as this one.
const KIND: &str = ".claude/settings.json";

type Remembered = BTreeMap<PathBuf, Snapshot>;

impl Advisory<'_> {
    pub fn remember_settings(&self, files: &[PathBuf]) -> Result<()> {
        let snapshots = files.iter().map(|path| (path.clone(), self.advisor().snapshot(KIND, &text_of(path))));
        Ok(self.fence.session().update(SETTINGS, |remembered: &mut Remembered| remembered.extend(snapshots))?)
    }

    /// A hook cannot ask about a change, so the user is told of one that is not denied.
    pub fn settings_changed(&mut self, path: &Path) -> Result<Verdict> {
        let place = self.fence.short(path);
        let old = self.fence.session().read::<Remembered>(SETTINGS).remove(path).unwrap_or_default();
        let (findings, unreadable) = self.advisor().since(KIND, old, &text_of(path));
        let findings = findings.into_iter().filter(|_| !quiet::allows_path(&self.fence.config, &place));
        let findings: Vec<_> = findings.map(|finding| Finding { place: place.clone(), ..finding }).collect();
        if let Verdict::Deny(objection) = self.decide(&findings) {
            self.for_user.push(format!("a change to {place} does not apply to this session. {}", objection.reason));
            return Ok(Verdict::Deny(objection));
        }
        self.for_user.extend(self.fresh("shown", findings).iter().take(1).map(Finding::to_string));
        if unreadable.is_none() {
            self.remember_settings(&[path.to_owned()])?;
        }
        Ok(Verdict::Pass)
    }
}
