//! Compiles the provider formats, and the one keyword table that serves them and the other readers.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use matcher::{Case, Formats, Keywords};

/// Keyword numbers below this one are indexes of forms, and those above it the context reader's cues.
const PRIVATE_KEY: u32 = 1 << 31;
const FIRST_CUE: u32 = PRIVATE_KEY + 1;

pub fn generate(config: &Path, cues: &[(String, u32)], out: &Path) -> Result<(), Box<dyn Error>> {
    let mut paths: Vec<_> =
        fs::read_dir(config.join("rules"))?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let (mut formats, mut keywords) = (Formats::default(), Vec::new());
    for path in paths {
        keywords
            .extend(formats.add(&fs::read_to_string(&path)?).map_err(|error| format!("{}: {error}", path.display()))?);
    }

    let mut lists: BTreeMap<String, Vec<String>> =
        toml::from_str(&fs::read_to_string(config.join("words/formats.toml"))?)?;
    let key_marks = lists.remove("private_key_marks").unwrap_or_default();
    keywords.extend(key_marks.into_iter().map(|word| (word.into_bytes(), Case::Any, PRIVATE_KEY)));
    keywords.extend(cues.iter().map(|(word, cue)| (word.clone().into_bytes(), Case::Any, FIRST_CUE + cue)));

    let mut code = String::new();
    writeln!(code, "pub const FIRST_CUE: u32 = {FIRST_CUE};\npub const PRIVATE_KEY: u32 = {PRIVATE_KEY};")?;
    writeln!(code, "pub static FORMATS: matcher::Formats = {};", formats.to_rust())?;
    writeln!(code, "pub static KEYWORDS: matcher::Keywords = {};", Keywords::with_cases(keywords)?.to_rust())?;
    for (name, words) in lists {
        writeln!(code, "pub const {}: &[&str] = &{words:?};", name.to_uppercase())?;
    }
    Ok(fs::write(out.join("formats.rs"), code)?)
}
