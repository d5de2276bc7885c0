//! Reads the user's and the project's configuration, and remembers which projects' files the user trusts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use policy::config::{Authority, Layers};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use vault::{Places, TextFile, Writer};

pub const PROJECT_FILE: &str = ".keyfence.json";

#[derive(Default, Serialize, Deserialize)]
struct Trusted {
    format: u32,
    /// The digest of each file as it was when the user trusted it.
    files: BTreeMap<PathBuf, String>,
}

pub fn load(places: &Places, project: &Path) -> Layers {
    let mut layers = Layers::default();
    for (path, is_users) in [(places.config_file.clone(), true), (project.join(PROJECT_FILE), false)] {
        match TextFile::read(&path) {
            Ok(file) => {
                let authority =
                    if is_users || is_trusted(places, &file) { Authority::Full } else { Authority::TightenOnly };
                layers.apply(&path.display().to_string(), &file.text, authority);
            }
            Err(error) if error.is_not_found() => {}
            Err(error) => layers.problems.push(format!("{error}, so it is ignored")),
        }
    }
    layers
}

pub fn trust(places: &Places, file: &TextFile) -> vault::Result<()> {
    Writer::update_json(&trusted_file(places), |trusted: &mut Trusted| {
        trusted.format = 1;
        trusted.files.insert(file.path.clone(), digest(file));
    })
}

fn is_trusted(places: &Places, file: &TextFile) -> bool {
    Writer::read_json::<Trusted>(&trusted_file(places)).files.get(&file.path) == Some(&digest(file))
}

fn trusted_file(places: &Places) -> PathBuf {
    places.data.join("trusted.json")
}

fn digest(file: &TextFile) -> String {
    hex::encode(Sha256::digest(&file.text))
}
