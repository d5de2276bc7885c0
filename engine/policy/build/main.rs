//! Turns the tables under config/ into static data, so that a hook parses nothing at start.

mod programs;

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use serde::Deserialize;
use serde::de::DeserializeOwned;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    emit("stores.rs", &stores()?)?;
    emit("vocabulary.rs", &vocabulary()?)?;
    emit("programs.rs", &programs::code()?)
}

/// Each list becomes one string, since a slice of strings would cost a relocation for each word.
fn vocabulary() -> Result<String> {
    let lists: BTreeMap<String, String> = table("guard-words.toml")?;
    let constant = |(name, words): (&String, &String)| {
        format!("pub const {}: Words = Words({:?});\n", name.to_uppercase(), single_spaced(words))
    };
    Ok(lists.iter().map(constant).collect())
}

fn single_spaced(words: &str) -> String {
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn table<T: DeserializeOwned>(name: &str) -> Result<T> {
    let path = Path::new("../../config").join(name);
    println!("cargo::rerun-if-changed={}", path.display());
    toml::from_str(&fs::read_to_string(&path)?).map_err(|error| format!("{}: {error}", path.display()).into())
}

fn emit(name: &str, code: &str) -> Result<()> {
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(name), code)?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CredentialPaths {
    template_words: Vec<String>,
    home_files: Vec<String>,
    /// Read by the test that keeps config/deny-rules.json in step.
    #[serde(rename = "deny_rules")]
    _deny_rules: serde::de::IgnoredAny,
    store: Vec<Store>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Store {
    what: String,
    paths: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    #[serde(default)]
    doubtful: bool,
    #[serde(default)]
    env: bool,
    instead: Option<String>,
}

fn stores() -> Result<String> {
    let CredentialPaths { template_words, home_files, store, .. } = table("credential-paths.toml")?;
    let mut code = format!("static TEMPLATE_WORDS: &[&str] = &{template_words:?};\n");
    writeln!(code, "static HOME_FILES: &[&str] = &{home_files:?};\nstatic STORES: &[Store] = &[")?;
    for Store { what, paths, except, doubtful, env, instead } in store {
        let instead =
            instead.as_deref().unwrap_or("Let the program that owns it read it; `ls -l` shows that it is there.");
        writeln!(
            code,
            "Store {{ what: {what:?}, paths: &{paths:?}, except: &{except:?}, doubtful: {doubtful}, env: {env}, \
             instead: {instead:?} }},"
        )?;
    }
    Ok(code + "];\n")
}
