//! Carries a renaming out, in the vault and in the env files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use detect::{Confidence, Credential, Role, Secret};
use vault::{Access, Aliases, EnvFile, Field, Kind, Name, Places, Record, Writer};

use super::Case;
use crate::fence::alias_in;
use crate::upkeep::back_up;

/// A value gets a name.
pub struct Change {
    pub value: Secret,
    pub role: Role,
    /// `None` for a login that was dropped.
    pub old: Option<String>,
    pub new: String,
    /// The project's code uses the old name.
    pub keeps_old: bool,
}

pub struct Renaming<'c> {
    pub case: &'c Case,
    pub credential: Credential,
    /// The secret's comes first.
    pub changes: Vec<Change>,
}

impl Renaming<'_> {
    /// The old name stays as a later one, so that the markers in earlier sessions still work.
    pub fn in_vault(&self, records: &mut [Record]) {
        let (Case { project, value, .. }, mut aliases) = (self.case, Aliases::of(records));
        let Some(record) = records.iter_mut().find(|record| record.kind == Kind::Captured && record.holds(value))
        else {
            return;
        };
        for change in &self.changes {
            if !record.holds(&change.value) {
                record.add_field(Field::new(change.role, None, Confidence::Likely, change.value.clone()));
            }
            for field in record.fields.iter_mut().filter(|field| field.holds(&change.value)) {
                let present = field.names.iter().find(|name| name.holds_in(project));
                let project = present.map_or_else(|| Some(project.clone()), |name| name.project.clone());
                field.names.retain(|name| name.name != change.new || name.project != project);
                field.names.insert(0, Name { name: change.new.clone(), project, chosen: false });
            }
        }
        if record.provisional || record.alias.split('/').next().is_some_and(detect::is_generic_name) {
            let Credential { service, account, environment, .. } = &self.credential;
            (record.alias, record.provisional) = (aliases.give(&alias_in(project, service, account.as_deref())), false);
            record.environment = record.environment.take().or(environment.clone());
        }
        record.hosts.extend(
            self.credential.hosts.iter().filter(|host| !record.hosts.contains(host)).cloned().collect::<Vec<_>>(),
        );
    }

    fn in_file(&self, env: &mut EnvFile) {
        let has = |env: &EnvFile, name: &str, value: &Secret| env.get(name).is_some_and(|line| line.value == *value);
        // The file may have changed since the plan was made.
        if !has(env, &self.case.name, &self.case.value) {
            return;
        }
        for Change { value, old, new, keeps_old, .. } in &self.changes {
            let old = old.as_deref().filter(|old| !keeps_old && has(env, old, value));
            match (old, env.get(new).filter(|line| !line.value.expose().is_empty())) {
                (Some(old), Some(line)) if line.value == *value => env.remove(old),
                (_, Some(_)) => {}
                (Some(old), None) => {
                    env.remove(new);
                    env.rename(old, new);
                }
                (None, None) => _ = env.set(new, value),
            }
        }
    }
}

/// Changes each file once, and returns its backup or why it is left as it is.
pub fn in_files(places: &Places, renamings: &[Renaming]) -> Vec<Result<PathBuf>> {
    let mut by_file = BTreeMap::<&Path, Vec<&Renaming>>::new();
    for renaming in renamings {
        renaming.case.files.iter().for_each(|file| by_file.entry(file).or_default().push(renaming));
    }
    let change = |(path, renamings): (&Path, Vec<&Renaming>)| {
        let (writer, mut env) = (Writer::of_user_files(places)?, EnvFile::read(path)?);
        env.file.check_lossless()?;
        renamings.iter().for_each(|renaming| renaming.in_file(&mut env));
        let folder = places.data.join("backups");
        // Some people keep their home folder in git.
        writer.replace(&folder.join(".gitignore"), Access::OwnerOnly, b"*\n")?;
        let project = path.parent().and_then(Path::file_name).unwrap_or_default();
        let backup = back_up(&writer, path, &folder.join(project).join(path.file_name().unwrap_or_default()))?;
        env.file.save(&writer, Access::AsItWas)?;
        Ok(backup)
    };
    by_file.into_iter().map(change).collect()
}
