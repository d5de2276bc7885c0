//! The Windows engine under Wine, with Claude Code and PowerShell 7 for Windows, and no Git Bash.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use testkit::client::{Client, Turn, edit, powershell, read};
use testkit::{Decision, World, fake, finish};

/// Debian's `wine` is a script that warns of missing 32-bit support.
const WINE: &str = "/usr/lib/wine/wine64";

/// A Windows of its own, in which drive Z: is the root folder.
struct Windows {
    client: Client,
}

fn on_drive(path: &Path) -> PathBuf {
    format!("Z:{}", path.display()).replace('/', "\\").into()
}

impl Windows {
    fn new() -> Windows {
        let (mut world, programs) = (World::new(""), crate::folder_named_by("KEYFENCE_TEST_WINDOWS"));
        world.set_env("WINEPREFIX", world.root.join("windows"));
        world.set_env("WINEDEBUG", "-all");
        world.set_env("WINEPATH", on_drive(&programs.join("powershell")));
        world.set_env("POWERSHELL_TELEMETRY_OPTOUT", "1");
        let set_up = r#"env -i HOME="$HOME" PATH="$PATH" WINEPREFIX="$WINEPREFIX""#;
        world.sh(&format!("{set_up} sh -c 'wineboot --init && wine winecfg -v win10 && wineserver --wait'"));
        let gaps = "bcryptprimitives.dll";
        fs::copy(programs.join(gaps), world.root.join("windows/drive_c/windows/system32").join(gaps)).unwrap();

        let plugin = world.root.join("my plugins ü 鍵");
        finish(world.command("cp").arg("-R").arg(crate::plugin()).arg(&plugin), "").ok();
        let wrap = |name: &str, program: PathBuf| {
            // Wine would pass these on, with paths that have no drive.
            let script = format!(
                r#"unset XDG_RUNTIME_DIR TMPDIR SHELL CLAUDE_CONFIG_DIR CLAUDE_CODE_TMPDIR CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE
                exec {WINE} '{}' "$@""#,
                program.display()
            );
            world.write_script(world.root.join(name), &script)
        };
        let (engine, claude) =
            (wrap("engine", plugin.join("scripts/keyfence.exe")), wrap("claude", programs.join("claude.exe")));
        world.engine = engine;
        let mut client = Client::new(world, Some(on_drive(&plugin)));
        client.program = claude;
        Windows { client }
    }

    fn post(&self, name: &str) -> Turn {
        powershell(format!("(Invoke-WebRequest {} -Method Post -Body $env:{name}).Content", self.client.sink()))
    }

    /// What the guard says to a call, which is never made.
    fn decision(&self, tool: &str, input: serde_json::Value) -> Decision {
        let world = &self.client.world;
        let event = serde_json::json!({"cwd": on_drive(&world.project), "tool_name": tool, "tool_input": input});
        world.fire("PreToolUse", event).decision
    }
}

impl Drop for Windows {
    fn drop(&mut self) {
        finish(self.client.world.command("wineserver").arg("--kill"), "");
    }
}

#[test]
fn doctor_finds_every_layer_working() {
    Windows::new().client.world.keyfence(&["doctor"]).ok();
}

#[test]
fn a_pasted_key_is_masked_kept_under_credential_manager_and_used_by_name() {
    let (windows, key) = (Windows::new(), fake("stripe"));
    let (client, world) = (&windows.client, &windows.client.world);
    let run = client.chat(&format!("the key is {key}"), [windows.post("STRIPE_SECRET_KEY")]);
    assert_eq!(run.sink, [key.as_str()], "{:#?}\n{}", run.results, run.shown);
    run.assert_masked(&key, "received ⟨STRIPE_SECRET_KEY⟩");
    assert_eq!(world.files_holding(&key), [""; 0].map(PathBuf::from));
    // Wine shows an access list as a mode, with the user's entry for the group too.
    assert_eq!(world.path(".env").metadata().unwrap().permissions().mode() & 0o007, 0);

    let run = client.chat("list them", [powershell("keyfence env show .env")]);
    assert!(run.results[0].text.contains("STRIPE_SECRET_KEY=⟨STRIPE_SECRET_KEY⟩"), "{:#?}", run.results);

    fs::remove_file(world.path(".env")).unwrap();
    assert_eq!(client.chat("again", [windows.post("STRIPE_SECRET_KEY")]).sink, [key.as_str()]);
    assert!(world.keyfence(&["doctor"]).ok().contains("Credential Manager"));
}

#[test]
fn a_file_with_windows_line_ends_is_read_masked_and_keeps_its_secret_when_edited() {
    let (windows, token) = (Windows::new(), fake("github"));
    let app = on_drive(&windows.client.world.write("app.py", format!("A = 1\r\nclient = Client(\"{token}\")\r\n")));
    let change = edit(&app, "A = 1\nclient = Client(\"⟨GITHUB_TOKEN⟩\")", "A = 2\napi = Client(\"⟨GITHUB_TOKEN⟩\")");
    let run = windows.client.chat("go", [read(&app), change, powershell("Get-Content app.py; exit 3")]);
    assert_eq!(
        windows.client.world.read("app.py"),
        format!("A = 2\r\napi = Client(\"{token}\")\r\n"),
        "{:#?}",
        run.results
    );
    assert!(run.results[2].is_error && run.results[2].text.contains("Client(\"⟨GITHUB_TOKEN⟩"), "{:#?}", run.results);
    assert!(!run.model_saw(&token));
}

#[test]
fn a_credential_file_is_known_by_each_spelling_of_its_path() {
    let windows = Windows::new();
    let world = &windows.client.world;
    let env = on_drive(&world.write(".env", format!("DB_PASSWORD={}\n", fake("pw_alnum")))).display().to_string();
    let user = fs::read_dir(world.root.join("windows/drive_c/users"))
        .unwrap()
        .flatten()
        .find(|user| user.file_name() != "Public");
    world.write(
        user.unwrap().path().join(".aws/credentials"),
        format!("[default]\naws_secret_access_key = {}\n", fake("pw_alnum")),
    );
    world.write("notes.txt", "");

    let read = |path: &str| windows.decision("Read", serde_json::json!({"file_path": path}));
    for path in [
        &env,
        &env.to_uppercase(),
        &env.replace('\\', "/"),
        &format!(r"\\?\{env}"),
        &format!("{env}."),
        &format!("{env}::$DATA"),
    ] {
        assert_eq!(read(path), Decision::Deny, "{path}");
    }
    assert_eq!(read(&env.replace(".env", "notes.txt")), Decision::Pass);

    let in_git_bash = format!("cat /z{}", world.path(".env").display());
    for (tool, command) in [
        ("PowerShell", r"Get-Content .\.ENV"),
        ("PowerShell", r"type $env:USERPROFILE\.aws\credentials"),
        ("PowerShell", r"gc ~\.AWS\Credentials"),
        ("PowerShell", r"cmd /c type %USERPROFILE%\.aws\credentials"),
        ("PowerShell", r"gci $env:LOCALAPPDATA\keyfence | gc"),
        ("Bash", &in_git_bash),
        ("Bash", "cat ~/.aws/credentials"),
        ("Bash", r#"cat "$USERPROFILE\.aws\credentials""#),
    ] {
        assert_eq!(windows.decision(tool, serde_json::json!({"command": command})), Decision::Deny, "{command}");
    }
    assert_eq!(windows.decision("PowerShell", serde_json::json!({"command": r"gc .\notes.txt"})), Decision::Pass);
}

#[test]
fn a_secret_may_go_to_an_ignored_file_and_to_no_other() {
    let (windows, password) = (Windows::new(), fake("pw_alnum"));
    let world = &windows.client.world;
    world.write(".env", format!("DB_PASSWORD={password}\n"));
    world.write(".gitignore", ".env\r\nlocal/\r\n");
    let write = |path: &str| {
        windows.decision("Write", serde_json::json!({"file_path": on_drive(&world.path(path)), "content": password}))
    };
    assert_eq!([write("local/db.txt"), write("src/db.txt")], [Decision::Pass, Decision::Deny]);
}
