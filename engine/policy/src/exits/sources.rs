//! What reading a file or a folder gives.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use super::Guard;
use crate::mark::{self, Data, Mark, Origin};
use crate::stores::{self, Store};
use crate::{FileKind, GitStatus, Place, lines, paths};

static EXTRA: Store = Store {
    what: "listed in vault.extraPatterns",
    paths: &[],
    except: &[],
    doubtful: false,
    env: false,
    instead: "Let the program that owns it read it; `ls -l` shows that it is there.",
};

impl Guard<'_> {
    /// The kind of credential file that `path` names.
    pub fn store_at(&self, path: &Path) -> Option<&'static Store> {
        let compile = || {
            let globs = self.config.vault.extra_patterns.iter().filter_map(|pattern| {
                let anywhere =
                    format!("**/{}", pattern.trim_start_matches("~/").trim_start_matches("./").trim_start_matches('/'));
                GlobBuilder::new(&anywhere).case_insensitive(true).literal_separator(true).build().ok()
            });
            GlobSet::new(globs).unwrap_or_default()
        };
        let is_extra =
            !self.config.vault.extra_patterns.is_empty() && self.extra_stores.get_or_init(compile).is_match(path);
        stores::find(path).filter(|store| !(is_extra && store.doubtful)).or(is_extra.then_some(&EXTRA))
    }

    /// What this action has written to `path`.
    pub fn written_to(&self, path: &Path) -> Option<&Data> {
        self.written.get(path)
    }

    /// The names in a folder, with those of the files that this action has put secrets in.
    pub fn list(&self, folder: &Path) -> Vec<String> {
        let mut names = self.world.list(folder);
        let made = self
            .written
            .iter()
            .filter(|(path, data)| data.marks.iter().any(Mark::is_secret) && path.parent() == Some(folder));
        names.extend(made.filter(|(path, _)| self.world.kind(path).is_none()).map(|(path, _)| paths::file_name(path)));
        names
    }

    /// This action makes `link`, which leads to `content`.
    pub fn leads_to(&mut self, link: std::path::PathBuf, content: Data) {
        self.written.insert(link, content);
    }

    /// The content of a file on this machine.
    pub fn read(&mut self, path: &Path) -> Data {
        let target = self.world.link_target(path);
        let mut content = self.written.get(path).cloned().unwrap_or_else(|| mark::from(Origin::File(path.into())));
        for path in std::iter::once(path).chain(target.as_deref()) {
            self.keep_private(path);
            if let Some(store) = self.store_mark(path) {
                content.marks.retain(|mark| !matches!(mark.origin, Origin::File(_)));
                content.mark(&[store]);
            }
            if !self.written.contains_key(path) && self.store_at(path).is_none_or(|store| store.doubtful) {
                let copy = self.world.copy_in(&Place::File(path.to_owned())).filter(|of| !of.is_empty());
                content.mark(copy.map(|of| Origin::Copy(of.into()).into()).as_slice());
            }
        }
        content
    }

    /// The content of a file on another machine, of which only the name is known.
    pub fn read_remote(&self, path: &Path) -> Data {
        let mark = self.store_named(path).map(|store| Mark {
            origin: Origin::Store { path: path.into(), store, remote: true },
            doubtful: store.doubtful,
            pairs: store.env,
        });
        Data::unknown(mark.into_iter().collect())
    }

    /// The content of a file, or of all that is below a folder.
    pub fn read_tree(&mut self, path: &Path, admits: &dyn Fn(&Path) -> bool) -> Data {
        if self.world.kind(path) != Some(FileKind::Folder) {
            return self.read(path);
        }
        self.keep_private_below(path);
        let mut content = Data::unknown(Vec::new());
        for file in self.files_of_note(path, false).iter().filter(|file| admits(file)) {
            content.mark(&self.read(file).marks);
        }
        content
    }

    /// The credential files below `folder`, and the files there that this action has put secrets in.
    pub fn files_of_note(&self, folder: &Path, skip_ignored: bool) -> Vec<std::path::PathBuf> {
        let written = self
            .written
            .iter()
            .filter(|(path, data)| data.marks.iter().any(Mark::is_secret) && path.starts_with(folder));
        let mut files = self.world.files_below(folder, &|path| self.store_at(path).is_some());
        files.extend(written.map(|(path, _)| path.clone()));
        files.retain(|file| !skip_ignored || self.world.git_status(file) != GitStatus::Ignored);
        files
    }

    /// As [`Self::store_at`], for a path that may be a pattern which nothing here could expand.
    fn store_named(&self, path: &Path) -> Option<&'static Store> {
        let text = path.to_string_lossy();
        self.store_at(path)
            .or_else(|| text.ends_with('*').then(|| self.store_at(Path::new(text.trim_end_matches('*'))))?)
    }

    fn store_mark(&self, path: &Path) -> Option<Mark> {
        let store = self.store_named(path).filter(|_| self.world.kind(path) != Some(FileKind::Folder))?;
        let text = self.world.read(path);
        let holds_nothing = || text.as_ref().is_some_and(|text| self.world.secrets_in(text).is_empty());
        // Frameworks commit files such as `.env.development` on purpose, for settings.
        let is_shared =
            || store.env && paths::file_name(path) != ".env" && self.world.git_status(path) == GitStatus::Taken;
        if (store.doubtful && holds_nothing()) || (!store.doubtful && holds_nothing() && is_shared()) {
            return None;
        }
        Some(Mark {
            origin: Origin::Store { path: path.into(), store, remote: false },
            doubtful: store.doubtful && text.is_none(),
            pairs: text.as_deref().map_or(store.env, lines::are_pairs),
        })
    }
}
