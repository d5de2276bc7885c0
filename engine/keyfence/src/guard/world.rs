//! The facts that the policy asks for, from this machine and this session.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use detect::Confidence;
use policy::{
    Approval, Copied, Credential, FileKind, GitChange, GitStatus, Leak, Place, Sighting, Standing, Target, Variable,
    World, stores,
};
use vault::{Watch, git};

use super::{disk, history, package};
use crate::fence::{Fence, Masker, What};
use crate::host::client;

pub struct Machine<'f> {
    fence: &'f Fence,
    masker: RefCell<Masker<'f>>,
    copies: OnceCell<Vec<Copied>>,
}

impl<'f> Machine<'f> {
    pub fn new(fence: &'f Fence) -> Self {
        Self { fence, masker: Masker::new(fence).into(), copies: OnceCell::new() }
    }

    /// What would leak if `text` left as part of the file at `path`, where `before` stood. A comment or the allowlist
    /// can excuse a made-up key, but no value that keyfence knows.
    fn leak_in(&self, path: &str, text: &str, before: &str, is_new: bool) -> Option<String> {
        let is_excused = |at: usize| {
            advice::quiet::is_ignored(text, at, "secrets") || advice::quiet::allows_path(&self.fence.config, path)
        };
        let store = stores::find(Path::new(path));
        let counts = |sighting: &&Sighting| match sighting.new {
            _ if before.contains(&text[sighting.span.clone()]) => false,
            None => true,
            Some(confidence) => {
                (confidence == Confidence::Certain || store.is_some()) && !is_excused(sighting.span.start)
            }
        };
        let secret = self.secrets_in(text).iter().find(counts).map(|sighting| sighting.name.clone());
        // An env file without a secret is only settings. The other kinds may be binary, or hold a plain word.
        secret.or_else(|| {
            store
                .filter(|store| is_new && !store.doubtful && !store.env && !is_excused(0))
                .map(|store| store.what.to_owned())
        })
    }
}

impl World for Machine<'_> {
    fn cwd(&self) -> &Path {
        &self.fence.cwd
    }

    fn home(&self) -> &Path {
        &self.fence.places.home
    }

    fn secrets_in(&self, text: &str) -> Vec<Sighting> {
        let sightings = self.fence.spot(text, Watch::AtExits).into_iter().map(|spot| {
            let new = if let What::New(finding, _) = &spot.what { Some(finding.confidence) } else { None };
            Sighting { name: self.masker.borrow_mut().named(&spot).name, span: spot.span, new }
        });
        sightings.collect()
    }

    fn variable(&self, name: &str) -> Variable {
        let Some(entry) = self.fence.known.named(name).filter(vault::Entry::is_secret) else {
            return self.fence.known.variable(name).map_or(Variable::Unset, |value| Variable::Plain(value.into()));
        };
        let standing = match entry.standing {
            vault::Standing::Foreign => Standing::Foreign,
            vault::Standing::Brokered => Standing::Brokered,
            _ => Standing::Own,
        };
        Variable::Secret(Credential { hosts: entry.hosts, standing })
    }

    fn environment(&self) -> Vec<(String, String)> {
        std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
            .collect()
    }

    fn private_paths(&self) -> Vec<PathBuf> {
        let places = &self.fence.places;
        [&places.data, &places.runtime_root].into_iter().chain(&places.key_file).cloned().collect()
    }

    fn control_paths(&self) -> Vec<PathBuf> {
        let places = &self.fence.places;
        let own = [places.config_file.clone(), places.home.join(".config/keyfence")];
        own.into_iter().chain(client::plugin_root()).chain(client::settings_files(self.fence)).collect()
    }

    fn is_approved(&self, approval: &Approval) -> bool {
        self.fence.known.named(&approval.secret).is_some_and(|entry| match &approval.target {
            Target::Host(host) => entry.hosts.contains(host),
            Target::Tool(tool) => entry.tools.contains(tool),
            Target::Project => entry.standing == vault::Standing::Own,
        })
    }

    fn copy_in(&self, place: &Place) -> Option<String> {
        let copies = self.copies.get_or_init(|| self.fence.session().read(super::COPIES));
        copies.iter().find(|copy| copy.place == *place).map(|copy| copy.of.clone())
    }

    fn git_status(&self, path: &Path) -> GitStatus {
        match git::ignores(path) {
            None => GitStatus::Outside,
            Some(true) => GitStatus::Ignored,
            Some(false) => GitStatus::Taken,
        }
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        disk::kind(path)
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        disk::link_target(path)
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        disk::list(folder)
    }

    fn read(&self, path: &Path) -> Option<String> {
        disk::read(path)
    }

    fn files_below(&self, folder: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        let copies = self.copies.get_or_init(|| self.fence.session().read(super::COPIES));
        let is_copy = |path: &Path| copies.iter().any(|copy| matches!(&copy.place, Place::File(file) if file == path));
        disk::files_below(folder, |path| is_wanted(path) || is_copy(path))
    }

    fn git_leaks(&self, folder: &Path, change: &GitChange) -> Result<Vec<Leak>, String> {
        let mut leaks = Vec::new();
        let listed = history::each_patch(folder, change, &mut |patch| {
            let file = if patch.path.is_empty() { "the message" } else { &patch.path };
            let place =
                if patch.commit.is_empty() { file.to_owned() } else { format!("{file} of commit {}", patch.commit) };
            leaks.extend(
                self.leak_in(&patch.path, &patch.added, &patch.removed, patch.is_new).map(|what| Leak { place, what }),
            );
        });
        // What was found before a failure is reason enough.
        if leaks.is_empty() { listed.map(|()| leaks).map_err(|error| format!("{error:#}")) } else { Ok(leaks) }
    }

    fn package_leaks(&self, folder: &Path, packer: &str) -> Result<Vec<Leak>, String> {
        let files = package::files(folder, packer).map_err(|error| format!("{error:#}"))?;
        let leak = |place: String| {
            Some(Leak { what: self.leak_in(&place, &disk::read(&folder.join(&place))?, "", true)?, place })
        };
        Ok(files.into_iter().filter_map(leak).collect())
    }
}
