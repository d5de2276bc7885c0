//! Copies a pasted credential to the env file that the user's app reads.

use std::path::{Path, PathBuf};

use anyhow::Result;
use policy::config::Target;
use vault::{Access, EnvFile, Source, Writer, git};

use super::Fence;
use super::filing::Filed;

pub(super) enum Destination {
    File(PathBuf),
    /// Git would take the file, or could once there is a repository.
    NotIgnored(PathBuf),
    None,
}

impl Fence {
    pub(super) fn copy_destination(&self) -> Destination {
        let (path, is_safe_outside_git) = match self.config.capture.target {
            Target::Vault => return Destination::None,
            Target::Project => (self.project.join(".env"), false),
            Target::Global => (self.places.expand(&self.config.capture.global_file), true),
        };
        // A link may lead to a file that git treats differently.
        let is_taken_there =
            dunce::canonicalize(&path).is_ok_and(|real| real != path && git::ignores(&real) == Some(false));
        match git::ignores(&path).unwrap_or(is_safe_outside_git) && !is_taken_there {
            true => Destination::File(path),
            false => Destination::NotIgnored(path),
        }
    }

    /// Returns whether the file has changed, and what the user should know about its quoting.
    pub(super) fn copy_to(&self, path: &Path, filed: &[Filed]) -> Result<(bool, Vec<String>)> {
        let writer = Writer::of_user_files(&self.places)?;
        let mut env = EnvFile::read_or_new(path)?;
        let (mut has_changed, mut caveats) = (false, Vec::new());
        for Filed { name, value, replaces, .. } in
            filed.iter().filter(|filed| filed.wants_copy && !self.is_in_a_file(filed))
        {
            let present = env.get(name).map(|line| line.value).filter(|present| !present.expose().is_empty());
            if present.is_none() || present == *replaces {
                has_changed = true;
                caveats.extend(env.set(name, value).map(|loaders| format!("No quoting of {name} suits {loaders}.")));
            }
        }
        if has_changed {
            env.file.save(&writer, Access::OwnerOnly)?;
        }
        Ok((has_changed, caveats))
    }

    /// The old value of a rotation may stand in another env file than the one that captures go to.
    pub(super) fn rotated_files(&self, filed: &[Filed]) -> Vec<PathBuf> {
        let sources = filed.iter().filter_map(|filed| self.known.of_value(filed.replaces.as_ref()?)?.source);
        let files = sources.filter_map(|source| if let Source::EnvFile(path) = source { Some(path) } else { None });
        files.filter(|path| git::ignores(path) == Some(true)).collect()
    }

    fn is_in_a_file(&self, filed: &Filed) -> bool {
        let has_it = |entry: &vault::Entry| self.known.of_value(&filed.value).is_some_and(|own| own.id == entry.id);
        self.known
            .named(&filed.name)
            .filter(has_it)
            .is_some_and(|entry| matches!(entry.source, Some(Source::EnvFile(_))))
    }
}
