//! The packaged plugin in the real Claude Code, against a scripted model. Run by `scripts/test`.

// These need sh and tmux. The Windows client is in the emulated suite.
#![cfg(test)]
#![cfg(unix)]

mod advisory;
mod degraded;
mod exits;
mod inbound;
mod install;
mod powershell;
mod skills;
mod use_by_name;
mod write_back;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use testkit::client::{Client, Turn, bash};
use testkit::{World, fake, finish};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const ENGINE: &str = env!("CARGO_BIN_EXE_keyfence");

/// The folder that `KEYFENCE_TEST_PLUGIN` names, such as an unpacked release, or else the engine under test, packaged.
static PLUGIN: LazyLock<PathBuf> =
    LazyLock::new(|| env::var_os("KEYFENCE_TEST_PLUGIN").map_or_else(package, PathBuf::from));

fn package() -> PathBuf {
    let dist = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut command = Command::new("sh");
    command.current_dir(REPOSITORY).args(["scripts/package", "--engine", ENGINE]);
    finish(command.env("KEYFENCE_DIST", dist).env("KEYFENCE_PROFILE", "dev"), "").ok();
    dist.join("keyfence")
}

/// A project with a password in its ignored `.env`, and a token in the committed `app.py`.
struct Shop {
    client: Client,
    token: String,
    password: String,
    app: PathBuf,
}

impl Shop {
    fn new() -> Shop {
        let world = World::new(ENGINE);
        let (token, password) = (fake("github"), fake("pw_alnum"));
        world.write(".env", format!("PORT=3000\nDB_PASSWORD={password}\n"));
        let app = world.write("app.py", format!("TIMEOUT = 30\nclient = Client(\"{token}\")\n"));
        world.commit("Add the app");
        Shop { client: Client::new(world, Some(PLUGIN.clone())), token, password, app }
    }

    /// The control: what a route does when nothing guards it.
    fn without_keyfence() -> Shop {
        let mut shop = Shop::new();
        shop.client.plugin = None;
        shop
    }

    /// Gives the shop a copy of the plugin, which a test may damage.
    fn own_plugin(&mut self) -> PathBuf {
        let world = &self.client.world;
        let copy = world.root.join("my plugins/d’ávila's 鍵");
        fs::create_dir(world.root.join("my plugins")).expect("the folder is made");
        finish(world.command("cp").arg("-R").arg(&*PLUGIN).arg(&copy), "").ok();
        self.client.plugin.insert(copy).clone()
    }

    /// The command that runs a program whose text the guard has not seen.
    fn job(&self, script: &str) -> String {
        let world = &self.client.world;
        world.write_script(world.root.join(format!("job-{}", fake("~sha_short"))), script).display().to_string()
    }

    /// Posts the value of a variable to the sink.
    fn post(&self, name: &str) -> Turn {
        bash(format!("curl -sS {} --data-raw \"${name}\"", self.client.sink()))
    }

    #[track_caller]
    fn assert_not_on_disk(&self, secret: &str) {
        assert_eq!(self.client.world.files_holding(secret), [""; 0].map(PathBuf::from));
    }
}
