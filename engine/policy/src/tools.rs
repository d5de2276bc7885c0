//! Judges the tools that run no command: reading, searching, writing, and those that may leave the machine.

use std::path::{Path, PathBuf};

use detect::marker::markers;
use shell::pattern;

use crate::exits::Guard;
use crate::lines::Search;
use crate::mark::{Data, Origin};
use crate::vocabulary::LOCAL_TOOLS;
use crate::{Approval, Change, FileKind, FileWrite, Place, Target, Variable, Verdict, paths, stores};

impl Guard<'_> {
    fn absolute(&self, path: &Path) -> PathBuf {
        let text = path.to_string_lossy();
        match text.strip_prefix("~/") {
            Some(rest) => paths::resolve(self.world.home(), rest, false),
            None => paths::resolve(self.world.cwd(), &text, false),
        }
    }

    pub(crate) fn read_tool(&mut self, path: &Path) {
        let path = self.absolute(path);
        let mut content = self.read(&path);
        // A secret that stands plainly in a file is masked there, and the rest of the file is needed to edit it.
        let is_masked = |name: &str| {
            self.world
                .read(&path)
                .is_some_and(|text| self.world.secrets_in(&text).iter().any(|secret| secret.name == name))
        };
        content.marks.retain(|mark| !matches!(&mark.origin, Origin::Copy(of) if is_masked(of)));
        self.show(&content);
    }

    pub(crate) fn search_tool(&mut self, path: &Path, pattern: &str, glob: Option<&str>, shows_lines: bool) {
        let path = self.absolute(path);
        if !shows_lines {
            return self.keep_private(&path);
        }
        let search = Search { patterns: vec![pattern], ignores_case: true, ..Search::default() };
        let found = if self.world.kind(&path) == Some(FileKind::Folder) {
            let globs = glob.map(|glob| vec![glob]).unwrap_or_default();
            // A glob that asks for a file brings it back even if git ignores it.
            self.search_folder(&path, &search, glob.is_none(), &|name| Search::admits(&globs, name))
        } else {
            let content = self.read(&path);
            self.search(&content, &search)
        };
        self.show(&found);
    }

    pub(crate) fn write_tool(&mut self, path: &Path, added: &str, replaced: &str) {
        let path = self.absolute(path);
        self.guard_settings(&path, added, replaced);
        self.guard_change(&path, Change::Edit);
        self.store(&path, &Data::exact(added), false);
        let place = Place::File(path.clone());
        let is_whole = || self.world.read(&path).is_none_or(|before| before == replaced);
        if self.world.copy_in(&place).is_some() && is_whole() && self.typed(added).is_empty() {
            self.forget_copy(place);
        }
        let change = if replaced.is_empty() { Change::Replace } else { Change::Edit };
        self.judgement.writes.push(FileWrite {
            path,
            change,
            text: added.to_owned(),
            from: None,
            only_if_absent: false,
        });
    }

    pub(crate) fn other_tool(&mut self, tool: &str, inputs: &[&str]) {
        if LOCAL_TOOLS.has(tool) {
            return;
        }
        let is_allowed = self.config.egress.allow_tools.iter().any(|allowed| pattern::matches(allowed, tool));
        for input in inputs {
            for mark in self.typed(input).into_iter().filter(|_| !is_allowed) {
                let Origin::Typed { name, known } = &mark.origin else { continue };
                let instead = match known {
                    true => format!("Write ⟨{name}⟩ in its place: the tool gets the value once the user has agreed."),
                    false => "Leave it out, or ask the user to send it themselves.".to_owned(),
                };
                self.object(&mark, "exit-tool", format!("This would hand {} to {tool}.", mark.describe()), instead);
            }
            markers(input).for_each(|marker| self.lend_to_tool(&marker.name, tool, is_allowed));
            self.path_input(input.strip_prefix("file://").unwrap_or(input), tool);
        }
    }

    fn lend_to_tool(&mut self, name: &str, tool: &str, is_allowed: bool) {
        let Variable::Secret(credential) = self.world.variable(name) else { return };
        self.use_secret(name, &credential, false);
        let approval = Approval { secret: name.to_owned(), target: Target::Tool(tool.to_owned()) };
        if !is_allowed {
            let reason = format!("{tool} would get the value of {name}.");
            self.ask_once(approval, "secret-to-tool", reason, "A yes is kept for this secret and tool.");
        }
    }

    /// A tool that is given a credential file's path may read it or upload it.
    fn path_input(&mut self, input: &str, tool: &str) {
        if input.len() > 1024 || input.contains('\n') {
            return;
        }
        let path = self.absolute(Path::new(input));
        self.keep_private(&path);
        if stores::find(&path).is_some() && self.world.kind(&path) == Some(FileKind::File) {
            for mark in self.read(&path).marks.iter().filter(|mark| mark.is_secret()) {
                let reason = format!("{tool} is given the path of {}.", mark.describe());
                self.tighten(Verdict::ask("exit-tool", reason, "`keyfence env show FILE` lists an env file's names."));
            }
        }
    }
}
