//! Loads the user's own detection rules.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::Context;
use detect::Detector;
use vault::{Places, TextFile};

/// The built-in rules and those of every sound rule file, and a message for each file that could not be used.
pub fn load(places: &Places) -> (Detector, Vec<String>) {
    let mut detector = Detector::default();
    let files = match files(places) {
        Ok(files) => files,
        Err(error) => return (detector, vec![format!("{error:#}")]),
    };
    let mut add = |path: &PathBuf| -> anyhow::Result<()> {
        detector.add_rules(&TextFile::read(path)?.text).with_context(|| path.display().to_string())
    };
    let problems = files.iter().filter_map(|path| add(path).err()).map(|error| format!("{error:#}")).collect();
    (detector, problems)
}

/// For a command whose result would be wrong without one of the user's rules.
pub fn load_all(places: &Places) -> anyhow::Result<Detector> {
    let (detector, problems) = load(places);
    anyhow::ensure!(problems.is_empty(), "{}", problems.join("\n"));
    Ok(detector)
}

/// The rule files, in order. They are in `rules`, beside the configuration file.
pub fn files(places: &Places) -> anyhow::Result<Vec<PathBuf>> {
    let folder = places.config_file.with_file_name("rules");
    let paths = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match paths {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
        paths => paths.with_context(|| folder.display().to_string())?,
    };
    paths.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")));
    paths.sort();
    Ok(paths)
}
