//! `judge` in a world of a few variables and no git.

// Tells clippy that the helpers are test code too.
#![cfg(test)]

#[cfg(unix)]
mod bash;
mod limits;
mod model;

use std::path::{Path, PathBuf};

use policy::{Action, Config, Credential, Dialect, FileKind, Judgement, Sighting, Standing, Variable, World, judge};

/// `KEY` is this project's secret, `THEIRS` another project's, and `LENT` is brokered.
struct Small {
    folder: PathBuf,
}

impl World for Small {
    fn cwd(&self) -> &Path {
        &self.folder
    }

    fn home(&self) -> &Path {
        Path::new("/home/dev")
    }

    fn secrets_in(&self, _text: &str) -> Vec<Sighting> {
        Vec::new()
    }

    fn variable(&self, name: &str) -> Variable {
        let standing = match name {
            "KEY" => Standing::Own,
            "THEIRS" => Standing::Foreign,
            "LENT" => Standing::Brokered,
            _ => return Variable::Unset,
        };
        Variable::Secret(Credential { hosts: vec!["api.example.com".into(), "*.cloud.test".into()], standing })
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        path.metadata().ok().map(|found| if found.is_dir() { FileKind::Folder } else { FileKind::File })
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }
}

fn judged_in(folder: &Path, dialect: Dialect, command: &str) -> Judgement {
    judge(&Action::Shell { dialect, command }, &Small { folder: folder.to_owned() }, &Config::default())
}

fn judged(command: &str) -> Judgement {
    judged_in(Path::new("/home/dev/shop"), Dialect::Bash, command)
}

fn rule(judgement: &Judgement) -> &'static str {
    judgement.verdict.objection().map_or("pass", |objection| objection.rule)
}
