//! keyfence guards itself: its vault, its configuration, and the settings that switch it on.

use std::path::{Path, PathBuf};

use super::Guard;
use crate::vocabulary::{CLIENT_SETTINGS, CONTROL_FILES, PRIVATE_FILES, SWITCHES};
use crate::{Change, Verdict, paths};

impl Guard<'_> {
    fn private_paths(&self) -> &[PathBuf] {
        self.private_paths.get_or_init(|| self.world.private_paths())
    }

    pub fn refuse_private(&mut self, what: &str) {
        let instead = "`keyfence secret list` shows what is stored, and \"$NAME\" uses a secret.";
        self.tighten(Verdict::deny(
            "own-files",
            format!("{what} is keyfence's own, and closed to the agent."),
            instead,
        ));
    }

    pub fn ask_to_loosen(&mut self, how: &str) {
        let reason = format!("{how} can loosen keyfence or switch it off.");
        self.tighten(Verdict::ask(
            "own-settings",
            reason,
            "That is for the user to decide; `keyfence config` shows what is in effect.",
        ));
    }

    /// Nothing may be done with `path` if it is the vault, its key or the fingerprints.
    pub fn keep_private(&mut self, path: &Path) {
        if self.private_paths().iter().any(|private| paths::is_within(path, private))
            || PRIVATE_FILES.fit(&paths::folded(path))
        {
            self.refuse_private(&path.display().to_string());
        }
    }

    /// As [`Self::keep_private`], for something that is done to all below `folder`.
    pub fn keep_private_below(&mut self, folder: &Path) {
        self.keep_private(folder);
        // The runtime folder may be in the temporary one, which is searched and cleaned for other reasons.
        let is_lost =
            |private: &&PathBuf| paths::is_within(private, folder) && paths::is_within(folder, self.world.home());
        if let Some(private) = self.private_paths().iter().find(is_lost) {
            let reason =
                format!("{} takes in {}, where keyfence keeps its secrets.", folder.display(), private.display());
            self.tighten(Verdict::ask("own-files", reason, "Name the folders below it that you need."));
        }
    }

    pub fn guard_change(&mut self, path: &Path, change: Change) {
        let target = self.world.link_target(path).filter(|_| change != Change::Remove);
        for path in std::iter::once(path).chain(target.as_deref()) {
            self.keep_private(path);
            let folded = paths::folded(path);
            let is_hit = |control: &PathBuf| {
                paths::is_within(path, control)
                    || (change == Change::Remove
                        && paths::is_within(control, path)
                        && self.world.kind(control).is_some())
            };
            // Most changes to the client's settings are harmless, so what is written there decides.
            if !CLIENT_SETTINGS.fit(&folded)
                && (CONTROL_FILES.fit(&folded) || self.world.control_paths().iter().any(is_hit))
            {
                self.ask_to_loosen(&format!("Changing {}", self.shortened(path)));
            }
        }
    }

    /// An edit puts `added` in the place of `replaced`.
    pub fn guard_settings(&mut self, path: &Path, added: &str, replaced: &str) {
        let real = self.world.link_target(path);
        if !std::iter::once(path).chain(real.as_deref()).any(|path| CLIENT_SETTINGS.fit(&paths::folded(path))) {
            return;
        }
        let before = self.world.read(path).unwrap_or_default();
        let after = if replaced.is_empty() { added.to_owned() } else { before.replace(replaced, added) };
        if switches(&before) != switches(&after) || switches(replaced) != switches(added) && !replaced.is_empty() {
            self.ask_to_loosen(&format!("This change to {}", self.shortened(path)));
        }
    }

    pub(super) fn guard_settings_from_shell(&mut self, path: &Path, change: Change, text: &str) {
        if CLIENT_SETTINGS.fit(&paths::folded(path)) {
            match change {
                Change::Replace if !text.contains(shell::expand::UNKNOWN) => self.guard_settings(path, text, ""),
                _ => self.ask_to_loosen(&format!("Changing {}", self.shortened(path))),
            }
        }
    }
}

/// Each key in settings text that bears on keyfence, with its value.
fn switches(text: &str) -> Vec<String> {
    let text: String = text.to_ascii_lowercase().split_whitespace().collect();
    // JSON can spell any key with escapes.
    let keys = SWITCHES
        .iter()
        .chain(["\\u00"])
        .flat_map(|switch| text.match_indices(switch).map(|(at, _)| at).collect::<Vec<_>>());
    let entries =
        keys.map(|at| text[at..].chars().take_while(|c| !matches!(c, ',' | '}')).take(200).collect::<String>());
    // All but keyfence's own entries switch something off, so `false` is as good as leaving them out.
    entries.filter(|entry| entry.starts_with("keyfence") || !entry.ends_with(":false")).collect()
}
