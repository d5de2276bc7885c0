//! A throw-away HOME with a git project in it, and an environment that leads nowhere else.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{Output, fake, finish, require_program};

/// A clone shares the folders, so it can stand for another session or project of the same user.
#[derive(Debug, Clone)]
pub struct World {
    /// Holds `home`, `tmp` and `run`, and is the place for files that belong to neither the user nor keyfence.
    pub root: PathBuf,
    pub home: PathBuf,
    /// Where programs start, and what relative paths are relative to.
    pub project: PathBuf,
    pub session: String,
    pub engine: PathBuf,
    env: BTreeMap<String, OsString>,
    _folder: Arc<TempDir>,
}

impl World {
    /// The project has one commit, of a `.gitignore` that ignores `.env` and `.env.local`.
    pub fn new(engine: impl Into<PathBuf>) -> World {
        let folder = tempfile::Builder::new().prefix("kf-").tempdir().expect("a temporary folder");
        // macOS reaches its temporary folder through a link, and Windows would answer with a verbatim path.
        let root = if cfg!(unix) { folder.path().canonicalize().expect("it exists") } else { folder.path().into() };
        let home = root.join("home");
        let mut world = World {
            project: home.clone(),
            home,
            root,
            session: String::new(),
            engine: engine.into(),
            env: BTreeMap::new(),
            _folder: Arc::new(folder),
        };
        world.furnish();
        world.with_project("shop")
    }

    /// The same user in a new git project, in a new session.
    pub fn with_project(&self, name: &str) -> World {
        let world = World { project: self.home.join(name), ..self.with_new_session() };
        world.write(".gitignore", ".env\n.env.local\n");
        world.git(&["init", "--quiet", "--initial-branch=main", "--template="]);
        world.commit("Start");
        world
    }

    pub fn with_new_session(&self) -> World {
        World { session: fake("~uuid"), ..self.clone() }
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
    }

    pub fn remove_env(&mut self, name: &str) {
        self.env.remove(name);
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    /// Writes a file and the folders above it, and returns its full path.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        let folder = path.parent().expect("a file is in a folder");
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, content)).expect("the file is written");
        path
    }

    /// Writes a shell script that can be started as a program.
    pub fn write_script(&self, path: impl AsRef<Path>, script: &str) -> PathBuf {
        // A file that this process has open for writing is inherited by other tests' children, and cannot be started.
        let path = self.write(path, "");
        let mut writer = self.command(require_program("sh"));
        finish(
            writer.args(["-c", r#"rm "$0"; cat >"$0"; chmod +x "$0""#]).arg(&path),
            format!("#!/bin/sh\n{script}\n"),
        )
        .ok();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Writes the user's keyfence configuration.
    pub fn configure(&self, config: &serde_json::Value) {
        self.write(self.home.join(".config/keyfence/config.json"), config.to_string());
    }

    /// A program that starts in the project, with the world's environment alone.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project);
        command
    }

    /// Runs the engine's command line.
    #[track_caller]
    pub fn keyfence(&self, args: &[&str]) -> Output {
        self.keyfence_with_input(args, "")
    }

    #[track_caller]
    pub fn keyfence_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        finish(self.command(&self.engine).args(args), input)
    }

    /// Runs a bash script that must succeed, and returns its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        finish(self.command(require_program("bash")).args(["-c", script]), "").ok()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        finish(self.command(require_program("git")).args(args), "").ok()
    }

    /// Commits all that git does not ignore.
    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    /// The files outside the project that hold `text`, raw or JSON-escaped.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let quoted = serde_json::Value::from(text).to_string();
        let forms = [text, &quoted[1..quoted.len() - 1]];
        let holds = |bytes: Vec<u8>| forms.iter().any(|form| String::from_utf8_lossy(&bytes).contains(form));
        let entries = WalkDir::new(&self.root).into_iter().filter_entry(|entry| entry.path() != self.project);
        let files = entries.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
        files.filter(|file| fs::read(file).is_ok_and(holds)).collect()
    }

    fn furnish(&mut self) {
        let (home, tmp, run) = (self.home.clone(), self.root.join("tmp"), self.root.join("run"));
        for folder in [&home, &tmp, &run] {
            let builder = &mut fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
            builder.create(folder).expect("the folder is made");
        }
        self.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[maintenance]\nauto = false\n");
        self.set_env("HOME", &home);
        self.set_env("TMPDIR", &tmp);
        // With no bus address, a keyring is looked for in this folder, where there is none.
        self.set_env("XDG_RUNTIME_DIR", run);
        self.set_env("CLAUDE_CONFIG_DIR", home.join(".claude"));
        self.set_env("GIT_CONFIG_NOSYSTEM", "1");
        self.set_env("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
        self.set_env("PATH", "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin");
        if !cfg!(target_os = "linux") {
            // No HOME hides the Keychain or Credential Manager.
            self.set_env("KEYFENCE_VAULT_KEY_FILE", self.root.join("vault.key"));
        }
        if cfg!(windows) {
            for name in ["PATH", "PATHEXT", "SystemRoot", "SystemDrive", "ComSpec", "ProgramFiles"] {
                self.set_env(name, env::var_os(name).unwrap_or_default());
            }
            self.set_env("APPDATA", home.join(r"AppData\Roaming"));
            self.set_env("LOCALAPPDATA", home.join(r"AppData\Local"));
            self.set_env("USERPROFILE", home);
            self.set_env("TEMP", &tmp);
            self.set_env("TMP", tmp);
        }
    }
}
