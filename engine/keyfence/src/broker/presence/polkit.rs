//! Presence through polkit, whose agent offers a fingerprint where PAM has one.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use zbus::blocking::connection::Builder;
use zbus_polkit::policykit1::{AuthorityProxyBlocking, CheckAuthorizationFlags, Subject};

use super::Pinned;

pub const NAME: &str = "polkit";

const SYSTEM_BUS: &str = "unix:path=/var/run/dbus/system_bus_socket";
/// keyfence's own action takes root to install. The second comes with polkit, and asks for an administrator.
const ACTIONS: [&str; 2] = ["dev.keyfence.confirm", "org.freedesktop.policykit.exec"];

/// polkit shows an action's fixed text: only root may add a reason.
pub fn ask(_reason: &str, pinned: &Pinned) -> Result<bool> {
    let address = pinned.get("DBUS_SYSTEM_BUS_ADDRESS").map_or(SYSTEM_BUS, String::as_str);
    let authority = AuthorityProxyBlocking::new(&Builder::address(address)?.build()?)?;
    let subject = Subject::new_for_owner(std::process::id(), None, None)?;
    let check = |action, flags| authority.check_authorization(&subject, action, &HashMap::new(), flags, "");
    let quietly = |action| check(action, Default::default()).map(|answer| (action, answer));
    let (action, unasked) = quietly(ACTIONS[0]).or_else(|_| quietly(ACTIONS[1]))?;
    // That is so for root, and under a rule or a remembered answer.
    ensure!(!unasked.is_authorized, "it would agree without asking anyone");
    let answer = check(action, CheckAuthorizationFlags::AllowUserInteraction.into())?;
    if answer.is_challenge && !answer.details.contains_key("polkit.dismissed") {
        bail!("no authentication agent is running");
    }
    Ok(answer.is_authorized)
}
