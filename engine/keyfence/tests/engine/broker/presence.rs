//! Presence, against a stand-in for polkit on a private bus.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use zbus::zvariant::OwnedValue;

use super::bus::Bus;
use super::*;
use crate::world;

#[derive(Clone, Copy, Default)]
pub enum User {
    #[default]
    Agrees,
    Dismisses,
    HasNoAgent,
    IsRoot,
}

#[derive(Clone, Default)]
struct Authority(Arc<Mutex<(User, usize)>>);

/// Whether the subject is authorised, whether it could be after a challenge, and details.
type Answer = (bool, bool, HashMap<&'static str, &'static str>);

#[zbus::interface(name = "org.freedesktop.PolicyKit1.Authority")]
impl Authority {
    /// Like polkitd, it knows only the actions that are installed.
    fn check_authorization(
        &self,
        subject: (String, HashMap<String, OwnedValue>),
        action: &str,
        details: HashMap<String, String>,
        may_ask: u32,
        cancellation: &str,
    ) -> zbus::fdo::Result<(Answer,)> {
        if action != "org.freedesktop.policykit.exec" || subject.0 != "unix-process" || !details.is_empty() {
            return Err(zbus::fdo::Error::Failed(cancellation.into()));
        }
        let (user, dialogs) = &mut *self.0.lock().unwrap();
        *dialogs += may_ask as usize;
        Ok((match (user, may_ask) {
            (User::IsRoot, _) | (User::Agrees, 1) => (true, false, [].into()),
            (User::Dismisses, 1) => (false, false, [("polkit.dismissed", "true")].into()),
            _ => (false, true, [].into()),
        },))
    }
}

pub struct Polkit {
    authority: Authority,
    _connection: zbus::blocking::Connection,
    _bus: Bus,
}

impl Polkit {
    /// The world uses it from now on.
    pub fn start(world: &mut World, name: &str) -> Self {
        let (bus, authority) = (Bus::start(world, name), Authority::default());
        world.set_env("DBUS_SYSTEM_BUS_ADDRESS", &bus.address);
        let builder = bus.builder().name("org.freedesktop.PolicyKit1").unwrap();
        let builder = builder.serve_at("/org/freedesktop/PolicyKit1/Authority", authority.clone()).unwrap();
        Self { authority, _connection: builder.build().unwrap(), _bus: bus }
    }

    pub fn set(&self, user: User) {
        self.authority.0.lock().unwrap().0 = user;
    }

    pub fn dialogs(&self) -> usize {
        self.authority.0.lock().unwrap().1
    }
}

fn add_with_presence(world: &World) {
    world.write_script("job", "echo ran");
    add(world, "acme/live", &["--op", "run", "--command", "./job", "--presence"]);
}

#[test]
fn each_allowed_use_is_confirmed_and_anything_but_a_yes_refuses_it() {
    let mut world = world();
    let polkit = Polkit::start(&mut world, "system-bus");
    add_with_presence(&world);
    assert_refused(&run(&world, &["true"]), "program-not-allowed");
    world.start_session();
    assert_eq!([run(&world, &["./job"]).ok(), run(&world, &["./job"]).ok()], ["ran\n"; 2]);
    assert_eq!(polkit.dialogs(), 2);
    for (user, reason) in
        [(User::Dismisses, "did not confirm"), (User::HasNoAgent, "agent"), (User::IsRoot, "without asking")]
    {
        polkit.set(user);
        let refused = run(&world, &["./job"]);
        assert_refused(&refused, "presence");
        assert!(refused.stdout.is_empty() && refused.stderr.contains(reason), "{refused:?}");
    }
}

#[test]
fn with_polkit_gone_no_other_bus_stands_in_until_a_person_turns_presence_off() {
    let mut world = world();
    let own = Polkit::start(&mut world, "system-bus");
    add_with_presence(&world);
    drop(own);
    let other = Polkit::start(&mut world, "other-bus");
    let refused = run(&world, &["./job"]);
    assert_refused(&refused, "presence");
    assert!(refused.stderr.contains("unavailable"));
    typed(&world, &["presence", "off"], &[]).ok();
    assert_eq!((run(&world, &["./job"]).ok().as_str(), other.dialogs()), ("ran\n", 0));
}
