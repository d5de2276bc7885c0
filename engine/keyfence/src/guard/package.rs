//! The files that publishing a package would upload. The packer is not run, since it would run the package's scripts.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::disk;
use super::history::Git;

/// npm leaves these out whatever the package says.
const NEVER_IN_NPM: &[&str] = &["--exclude=node_modules", "--exclude=.npmrc"];

/// Their paths from `folder`.
pub fn files(folder: &Path, packer: &str) -> Result<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let git = Git::fresh(folder)?;
    let list = |options: &[&str]| -> Result<Vec<String>> {
        let listing = git.run(&[&["ls-files", "--others", "-z"], options].concat())?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    };
    let manifest = disk::read(&folder.join("package.json"))
        .and_then(|text| serde_json::from_str::<Value>(&text).ok())
        .unwrap_or_default();
    match (packer, manifest["files"].as_array()) {
        // The list wins over every ignore file at the top.
        ("npm", Some(listed)) => {
            let spec = |entry: &str| match entry.strip_prefix('!') {
                Some(excluded) => format!(":(exclude){}", excluded.trim_start_matches('/')),
                None => entry.trim_start_matches('/').replace("**/", "*"),
            };
            let specs: Vec<_> = listed.iter().filter_map(Value::as_str).map(spec).collect();
            let always = ["--exclude-per-directory=.npmignore", "--", "package.json", ":(icase)readme*"];
            list(
                &NEVER_IN_NPM.iter().copied().chain(always).chain(specs.iter().map(String::as_str)).collect::<Vec<_>>(),
            )
        }
        // An .npmignore replaces .gitignore, which is how ignored env files come to be published. Nor does npm know
        // of the user's global ignore file, which is where Claude Code lists its local settings.
        ("npm", None) => {
            let ignore_file = if folder.join(".npmignore").exists() { ".npmignore" } else { ".gitignore" };
            list(&[NEVER_IN_NPM, &[&format!("--exclude-per-directory={ignore_file}")]].concat())
        }
        _ => {
            let mut files = list(&["--exclude-standard", "--exclude=/target"])?;
            // A package in a workspace is also under the ignore files above it.
            if vault::git::root(folder).is_some_and(|root| root != folder) {
                files.retain(|file| {
                    policy::stores::find(Path::new(file)).is_none()
                        || vault::git::ignores(&folder.join(file)) != Some(true)
                });
            }
            Ok(files)
        }
    }
}
