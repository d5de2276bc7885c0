//! `keyfence check`: the advisory rules on files.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use advice::{Advisor, Finding, Severity};
use vault::TextFile;

use crate::fence::{Caller, settings};
use crate::sweep::{self, Format, Level, Place, Row};

const REMEDY: &str = "If one is safe, put `keyfence: ignore` in a comment on its line.";
/// A file with a zero byte this early is not text.
const SNIFFED: u64 = 8 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders, or - for the standard input
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    let Caller { places, project, cwd, .. } = Caller::command()?;
    let layers = settings::load(&places, &project);
    layers.problems.iter().for_each(|problem| eprintln!("keyfence: {problem}"));
    let advisor = Advisor::new(&layers.config);
    let look = |path: &Path, input: &mut dyn Read| {
        let Some(text) = read_text(input, advisor.has_rules_for(&path.to_string_lossy()))? else {
            return Ok(Vec::new());
        };
        let whole = cwd.join(path);
        let (findings, unreadable) =
            advisor.file(&whole.strip_prefix(&project).unwrap_or(&whole).to_string_lossy(), &text);
        match unreadable {
            Some(why) if findings.is_empty() => return Err(io::Error::other(format!("not checked, since {why}"))),
            Some(why) => eprintln!("keyfence: {:?} is checked only in part, since {why}", path.display()),
            None => {}
        }
        Ok(findings.iter().map(|finding| row(path, finding)).collect())
    };
    Ok(sweep::each_file(&args.paths, |_| true, look).print(args.format, REMEDY)?)
}

/// `None` for a file that is not text. One zero byte must not hide a file whose name says that it is.
fn read_text(input: &mut dyn Read, is_text: bool) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    input.take(SNIFFED).read_to_end(&mut bytes)?;
    if !is_text && bytes.contains(&0) {
        return Ok(None);
    }
    if input.take(TextFile::LIMIT).read_to_end(&mut bytes)? as u64 == TextFile::LIMIT {
        return Err(io::Error::other(format!("not checked, since it is larger than {} MiB", TextFile::LIMIT >> 20)));
    }
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

fn row(path: &Path, Finding { rule, line, .. }: &Finding) -> Row {
    let level = if rule.severity >= Severity::High { Level::Error } else { Level::Warning };
    let message = format!("{} {} ({}, {})", rule.risk(), rule.fix(), rule.category.name(), rule.severity);
    Row::new(path, Place { line: line.unwrap_or(1), column: 1 }, rule.id(), level, message)
}
