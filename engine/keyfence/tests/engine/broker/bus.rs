//! A D-Bus of a test's own, and a real Secret Service on it.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use testkit::{World, poll, require_program};
use zbus::blocking::Connection;
use zbus::blocking::connection::Builder;
use zbus::zvariant::ObjectPath;

use super::Daemon;

/// It starts no service on demand, so nothing can show a dialog.
const CONFIGURATION: &str = r#"<busconfig><listen>unix:path=SOCKET</listen><policy context="default">
    <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"#;
const SECRETS: &str = "org.freedesktop.secrets";

pub struct Bus {
    pub address: String,
    _daemon: Daemon,
}

impl Bus {
    pub fn start(world: &World, name: &str) -> Self {
        let socket = world.root.join(name);
        let file =
            world.write(socket.with_extension("conf"), CONFIGURATION.replace("SOCKET", socket.to_str().unwrap()));
        let mut command = world.command(require_program("dbus-daemon"));
        command.args(["--nofork", "--print-address", "--config-file"]).arg(file);
        let mut daemon = Daemon(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let address = BufReader::new(daemon.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { address, _daemon: daemon }
    }

    pub fn builder(&self) -> Builder<'_> {
        Builder::address(self.address.as_str()).unwrap()
    }
}

pub struct Keyring {
    pub daemon: Option<Daemon>,
    connection: Connection,
    _bus: Bus,
}

impl Keyring {
    /// The world uses it from now on.
    pub fn unlocked(world: &mut World) -> Self {
        let bus = Bus::start(world, "session-bus");
        world.set_env("DBUS_SESSION_BUS_ADDRESS", &bus.address);
        let mut keyring = Self { daemon: None, connection: bus.builder().build().unwrap(), _bus: bus };
        keyring.unlock(world);
        keyring
    }

    /// As at a new login.
    pub fn unlock(&mut self, world: &World) {
        self.stop();
        let mut command = world.command(require_program("gnome-keyring-daemon"));
        command.args(["--foreground", "--unlock", "--components=secrets"]);
        let mut daemon =
            Daemon(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        daemon.0.stdin.take().unwrap().write_all(b"made up").unwrap();
        self.daemon = Some(daemon);
        poll(|| (self.is_locked() == Some(false)).then_some(())).expect("the keyring opens");
    }

    pub fn lock(&self) {
        let collections = vec![ObjectPath::try_from("/org/freedesktop/secrets/collection/login").unwrap()];
        let service = Some("org.freedesktop.Secret.Service");
        self.connection
            .call_method(Some(SECRETS), "/org/freedesktop/secrets", service, "Lock", &(collections,))
            .unwrap();
        assert_eq!(self.is_locked(), Some(true));
    }

    pub fn stop(&mut self) {
        self.daemon = None;
        poll(|| self.is_locked().is_none().then_some(())).expect("the keyring ends");
    }

    fn is_locked(&self) -> Option<bool> {
        let (path, interface) = ("/org/freedesktop/secrets/aliases/default", Some("org.freedesktop.DBus.Properties"));
        let property = ("org.freedesktop.Secret.Collection", "Locked");
        let reply = self.connection.call_method(Some(SECRETS), path, interface, "Get", &property).ok()?;
        reply.body().deserialize::<zbus::zvariant::OwnedValue>().ok()?.try_into().ok()
    }
}
