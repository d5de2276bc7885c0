//! One change to the user's system, which can be shown before it is made.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use vault::{Access, Places, TextFile, Writer};

pub enum Step {
    Write(PathBuf, String),
    /// A link, and what it leads to.
    Link(PathBuf, PathBuf),
    Remove(PathBuf),
    AddLine(PathBuf, String),
    RemoveLine(PathBuf, String),
    Run(Call),
    /// A call that fails when there is nothing to undo.
    Try(Call),
}

pub struct Call {
    pub words: Vec<OsString>,
    pub folder: Option<PathBuf>,
}

impl Call {
    pub fn new(program: &Path, arguments: &[&str]) -> Self {
        Self { words: [program.into()].into_iter().chain(arguments.iter().map(Into::into)).collect(), folder: None }
    }

    fn run(&self) -> Result<()> {
        let mut command = Command::new(&self.words[0]);
        self.folder.iter().for_each(|folder| _ = command.current_dir(folder));
        let output = command.args(&self.words[1..]).stdin(Stdio::null()).output()?;
        let said = [output.stdout, output.stderr].concat();
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&said).trim());
        Ok(())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Write(path, _) => write!(out, "write {}", path.display()),
            Self::Link(path, target) => write!(out, "link {} to {}", path.display(), target.display()),
            Self::Remove(path) => write!(out, "remove {}", path.display()),
            Self::AddLine(path, _) => write!(out, "add a line for PATH to {}", path.display()),
            Self::RemoveLine(path, _) => write!(out, "remove the line for PATH from {}", path.display()),
            Self::Run(call) | Self::Try(call) => write!(out, "run {}", call.words.join(" ".as_ref()).display()),
        }
    }
}

impl Step {
    pub fn take(&self, places: &Places) -> Result<()> {
        self.try_to_take(places).with_context(|| format!("could not {self}"))
    }

    fn try_to_take(&self, places: &Places) -> Result<()> {
        let edit = |path: &Path, change: &dyn Fn(&str) -> String| {
            let (writer, mut file) = (Writer::of_user_files(places)?, TextFile::read_or_new(path)?);
            file.text = change(&file.text);
            file.save(&writer, Access::AsItWas)
        };
        match self {
            Self::Write(path, text) => {
                Writer::of_user_files(places)?.replace(path, Access::AsItWas, text.as_bytes())?
            }
            Self::Link(path, target) => link(path, target)?,
            Self::Remove(path) => fs::remove_file(path)?,
            Self::AddLine(path, line) => edit(path, &|text| {
                format!("{text}{}{line}\n", if text.is_empty() || text.ends_with('\n') { "" } else { "\n" })
            })?,
            Self::RemoveLine(path, line) => {
                edit(path, &|text| text.split_inclusive('\n').filter(|own| own.trim_end() != line).collect())?;
            }
            Self::Run(call) => call.run()?,
            Self::Try(call) => _ = call.run(),
        }
        Ok(())
    }
}

#[cfg(unix)]
fn link(path: &Path, target: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    std::os::unix::fs::symlink(target, path)
}

/// A link needs a privilege on Windows, and a batch file does not.
#[cfg(not(unix))]
fn link(path: &Path, target: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let target = target.with_extension("exe").display().to_string().replace('%', "%%");
    fs::write(path, format!("@\"{target}\" %*\r\n"))
}
