//! The few things that are always stopped: running a download unseen, and wiping the system, a home or a disk.

use std::path::Path;

use shell::pattern;

use super::Guard;
use crate::vocabulary::{DISKS, HOME_FOLDERS, PRECIOUS_FOLDERS, SYSTEM_FILES, SYSTEM_FOLDERS, Words};
use crate::{Change, Verdict, paths};

/// Whether `path` fits one of `patterns`, component by component. `?` stands for a space in a name too.
fn is_among(patterns: Words, path: &Path) -> bool {
    let path = paths::folded(path);
    let path = path.trim_end_matches('/');
    patterns
        .iter()
        .any(|listed| listed.matches('/').count() == path.matches('/').count() && pattern::matches(listed, path))
}

impl Guard<'_> {
    pub fn run_download(&mut self) {
        let instead = "Save it to a file, read the file, and run it in a later command.";
        self.tighten(Verdict::deny(
            "run-download",
            "This would run code from the network that nobody has seen.",
            instead,
        ));
    }

    /// Whether a recursive change of `path` takes in the whole system or a whole home.
    pub fn is_vital(&self, path: &Path) -> bool {
        // A project may itself live in a folder such as /srv or /opt.
        let is_project =
            paths::folded(path) == paths::folded(self.world.cwd()) && is_among(Words("/srv /opt /mnt /media"), path);
        paths::is_within(self.world.home(), path)
            || path.parent().is_none()
            || is_among(HOME_FOLDERS, path)
            || (is_among(SYSTEM_FOLDERS, path) && !is_project)
    }

    /// Everything below `path` is deleted.
    pub fn wipe(&mut self, path: &Path) {
        let instead = "Name the folder below it that should go.";
        if self.is_vital(path) {
            self.tighten(Verdict::deny("wipe", format!("This would delete all of {}.", path.display()), instead));
        } else if path.strip_prefix(self.world.home()).is_ok_and(|folder| PRECIOUS_FOLDERS.fit(&paths::folded(folder)))
        {
            self.tighten(Verdict::ask("wipe", format!("This would delete all of {}.", path.display()), instead));
        }
    }

    pub fn wipe_disk(&mut self, disk: &str) {
        let instead = "Work on an image file, or give the user the command to run themselves.";
        self.tighten(Verdict::deny("wipe-disk", format!("This would destroy what is on {disk}."), instead));
    }

    /// The owner or the permissions of `path` change, and with `recursive` of all below it.
    pub fn permit(&mut self, path: &Path, recursive: bool) {
        self.keep_private(path);
        if (recursive && self.is_vital(path)) || is_among(SYSTEM_FILES, path) || path.parent().is_none() {
            let reason = format!("This would change who may use {}, which the system depends on.", path.display());
            self.tighten(Verdict::deny("system-permissions", reason, "Change only the folder below it that needs it."));
        }
    }

    pub fn guard_system_file(&mut self, path: &Path, change: Change) {
        if is_disk(path) {
            self.wipe_disk(&path.display().to_string());
        } else if matches!(change, Change::Replace | Change::Remove) && is_among(SYSTEM_FILES, path) {
            let reason = format!("This would destroy {}, which the system depends on.", path.display());
            self.tighten(Verdict::deny(
                "wipe",
                reason,
                "Change it with the tool that is made for it, such as `usermod` or `visudo`.",
            ));
        }
    }
}

pub fn is_disk(path: &Path) -> bool {
    DISKS.fit(&paths::folded(path))
}
