//! Turns the word lists in `config/words` into one static hash table.
//!
//! A list is a `[class]` line and then its words. `word=meaning` also gives the word a meaning.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;

include!("../src/context/word_hash.rs");

#[derive(Default)]
struct Entry {
    classes: u64,
    meaning: String,
}

/// Writes the word table and the `Cue` type. Returns the keywords, each with its index in `Cue::ALL`.
pub fn generate(config: &Path, out: &Path) -> Result<Vec<(String, u32)>, Box<dyn Error>> {
    let folder = config.join("words");
    fs::write(out.join("words.rs"), word_table(&folder)?)?;

    let cues: BTreeMap<String, Vec<String>> = toml::from_str(&fs::read_to_string(folder.join("keywords.toml"))?)?;
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    let names: Vec<String> = cues.keys().map(|cue| cue.split('_').map(capitalised).collect()).collect();
    let (variants, all) = (names.join(", "), names.join(", Self::"));
    let source =
        format!("#[derive(Clone, Copy)] enum Cue {{ {variants} }} impl Cue {{ const ALL: &[Self] = &[Self::{all}]; }}");
    fs::write(out.join("cues.rs"), source)?;
    Ok(cues.into_values().zip(0..).flat_map(|(words, cue)| words.into_iter().map(move |word| (word, cue))).collect())
}

fn word_table(folder: &Path) -> Result<String, Box<dyn Error>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, std::io::Error>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();

    let mut classes = Vec::new();
    let mut entries = BTreeMap::<String, Entry>::new();
    for path in paths {
        for line in fs::read_to_string(&path)?.lines().filter(|line| !line.starts_with('#')) {
            if let Some(class) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                classes.push(class.to_uppercase().replace('-', "_"));
                continue;
            }
            for item in line.split_whitespace() {
                let (word, meaning) = item.split_once('=').unwrap_or((item, ""));
                if classes.is_empty() || word.len() > LONGEST_WORD || word != word.to_lowercase() {
                    return Err(
                        format!("{}: `{word}` must be short, in lower case and in a class", path.display()).into()
                    );
                }
                let entry = entries.entry(word.to_owned()).or_default();
                entry.classes |= 1 << (classes.len() - 1);
                if !meaning.is_empty() {
                    meaning.clone_into(&mut entry.meaning);
                }
            }
        }
    }
    render(&classes, &entries)
}

/// Slots hold offsets into one string, not pointers, which the loader would have to relocate at every start.
fn render(classes: &[String], entries: &BTreeMap<String, Entry>) -> Result<String, Box<dyn Error>> {
    let mut slots = vec![(0, 0, 0, 0); (entries.len() * 3 / 2).next_power_of_two()];
    let mut text = String::new();
    for (word, entry) in entries {
        let mut index =
            word_hash(&std::array::from_fn(|at| word.as_bytes().get(at).copied().unwrap_or(0))) % slots.len();
        while slots[index].1 != 0 {
            index = (index + 1) % slots.len();
        }
        slots[index] = (text.len(), word.len(), entry.meaning.len(), entry.classes);
        text += word;
        text += &entry.meaning;
    }

    let mut source = format!("static TEXT: &str = {text:?};\nstatic SLOTS: [Slot; {}] = {slots:?};\n", slots.len());
    source += "impl Class {\n";
    for (bit, class) in classes.iter().enumerate() {
        writeln!(source, "    pub const {class}: Self = Self(1 << {bit});")?;
    }
    Ok(source + "}\n")
}
