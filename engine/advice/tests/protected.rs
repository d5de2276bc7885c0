//! The changes that are asked about in every mode.

use std::path::{Path, PathBuf};

use policy::{Change, Config, FileKind, FileWrite, Sighting, Variable, World};

const VALUE: &str = "made-up-value";

struct Project;

impl World for Project {
    fn cwd(&self) -> &Path {
        Path::new("/project")
    }

    fn home(&self) -> &Path {
        Path::new("/home/user")
    }

    fn secrets_in(&self, text: &str) -> Vec<Sighting> {
        let sighting = |(at, _)| Sighting { span: at..at + VALUE.len(), name: "SECRET".into(), new: None };
        text.match_indices(VALUE).map(sighting).collect()
    }

    fn variable(&self, _: &str) -> Variable {
        Variable::Unset
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        self.read(path).map(|_| FileKind::File)
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        path.ends_with("shortcut").then(|| "/project/.git/config".into())
    }

    fn read(&self, path: &Path) -> Option<String> {
        match path.file_name()?.to_str()? {
            ".env" | "backup" => Some(format!("PORT=1\r\nexport API_KEY=\"{VALUE}\"\r\n")),
            ".env.example" | ".env.test" => Some("PORT=1\nAPI_KEY=\n".into()),
            "id_ed25519" | "server.pem" => Some("a PRIVATE KEY".into()),
            "ca.pem" => Some("a CERTIFICATE".into()),
            _ => None,
        }
    }
}

fn write(path: &str, change: Change, text: &str) -> FileWrite {
    FileWrite { path: Project.cwd().join(path), change, text: text.into(), from: None, only_if_absent: false }
}

fn copy(from: &str, to: &str) -> FileWrite {
    FileWrite { from: Some(Project.cwd().join(from)), ..write(to, Change::Replace, "") }
}

fn rule(writes: &[FileWrite]) -> Option<&'static str> {
    let protected_paths = ["infra/prod", "*.lock", "~/notes", "/etc/app"].map(String::from).into();
    let config = Config { protected_paths, ..Config::default() };
    advice::protected::judge(writes, Project.cwd(), &Project, &config).objection().map(|objection| objection.rule)
}

#[test]
fn a_protected_file_is_asked_about_by_any_name_and_its_neighbours_are_not() {
    let protected = ".git/hooks/pre-commit sub/.git/config shortcut .claude/settings.local.json .claude/hooks/a.sh .mcp.json \
        /home/user/.ssh/id_ed25519 server.pem infra/prod/main.tf app/yarn.lock /home/user/notes/a /etc/app/a";
    for path in protected.split(' ') {
        assert_eq!(rule(&[write(path, Change::Replace, "x")]), Some("protected-path"), "{path}");
    }
    let ordinary = ".gitignore .github/a.yml .claude/commands/a.md .claude/worktrees/a/b.py id_ed25519.pub ca.pem infra/dev/a notes/a";
    for path in ordinary.split(' ') {
        assert_eq!(rule(&[write(path, Change::Replace, "x")]), None, "{path}");
    }
}

#[test]
fn a_write_that_loses_a_secret_of_an_env_file_is_asked_about() {
    for write in [
        write(".env", Change::Replace, "PORT=2\n"),
        write(".env", Change::Remove, ""),
        write(".env", Change::Edit, "/API_KEY/d"),
        write(".env", Change::Edit, "s/^API_KEY=.*/API_KEY=/"),
        write(".env", Change::Edit, "2d"),
        copy(".env.example", ".env"),
    ] {
        assert_eq!(rule(std::slice::from_ref(&write)), Some("drops-secret"), "{}", write.text);
    }
}

#[test]
fn a_write_that_keeps_every_secret_passes() {
    for writes in [
        vec![write(".env", Change::Replace, &format!("RENAMED={VALUE}\n"))],
        vec![write(".env", Change::Append, "DEBUG=1\n")],
        vec![write(".env", Change::Edit, "s/^PORT=.*/PORT=2/")],
        vec![write(".env", Change::Edit, "/^#/d")],
        vec![write(".env.test", Change::Remove, "")],
        vec![FileWrite { only_if_absent: true, ..copy(".env.example", ".env") }],
        vec![copy("backup", ".env")],
        vec![copy(".env", ".env.local"), write(".env", Change::Remove, "")],
    ] {
        assert_eq!(rule(&writes), None, "{}", writes[0].text);
    }
}
