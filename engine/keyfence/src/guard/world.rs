//! The facts that the policy asks for, from this machine and this session.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use policy::{Approval, Copied, Credential, GitStatus, Place, Sighting, Standing, Target, Variable, World};
use vault::{Watch, git};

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
}
