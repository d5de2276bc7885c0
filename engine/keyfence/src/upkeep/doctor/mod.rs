//! Proves each layer of protection, and says how to mend the ones that fail. It changes nothing.

mod client;
mod plugin;
mod rehearsal;
mod rivals;
mod storage;

use std::thread;

use serde::Serialize;

use crate::broker::bitwarden;
use crate::broker::program::Resolved;
use crate::fence::Caller;
use crate::host::setup::Setup;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// It cannot be tried from here.
    Skipped,
    /// It works, and could be safer.
    Warn,
    Fail,
}

#[derive(Serialize)]
pub struct Check {
    pub layer: &'static str,
    pub status: Status,
    pub detail: String,
    pub fix: Option<String>,
}

/// What one check has found.
struct Finding(Status, String, Option<String>);

fn ok(detail: impl Into<String>) -> Finding {
    Finding(Status::Ok, detail.into(), None)
}

fn skipped(detail: impl Into<String>) -> Finding {
    Finding(Status::Skipped, detail.into(), None)
}

fn warn(detail: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding(Status::Warn, detail.into(), Some(fix.into()))
}

fn fail(detail: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding(Status::Fail, detail.into(), Some(fix.into()))
}

const REINSTALL: &str = "Unpack a fresh copy of the plugin, and run `keyfence install` from it.";

pub fn examine(caller: &Caller) -> Vec<Check> {
    thread::scope(|scope| {
        let rehearsal = scope.spawn(|| rehearsal::run(&caller.places));
        let setup = Setup::read(&caller.places, &caller.project);
        let mut findings = vec![
            ("engine", plugin::engine()),
            ("hooks", plugin::hooks()),
            ("registration", client::registration(caller, &setup)),
            ("module", client::module(caller, &setup)),
            ("settings", client::switches(&setup)),
            ("rival hooks", rivals::check(caller, &setup)),
            ("deny rules", client::deny_rules(&setup)),
            ("sandbox", client::sandbox(&setup)),
        ];
        findings.extend(storage::checks(caller));
        findings.extend(bitwarden().map(|finding| ("bitwarden", finding)));
        findings.extend(rehearsal.join().unwrap_or_else(|_| vec![("self-test", fail("it broke off", REINSTALL))]));
        findings.into_iter().map(|(layer, Finding(status, detail, fix))| Check { layer, status, detail, fix }).collect()
    })
}

fn bitwarden() -> Option<Finding> {
    let bw = Resolved::of("bw".as_ref())?;
    Some(match bitwarden::is_malicious(&bw) {
        true => fail(bitwarden::MALICIOUS, "Replace it, and rotate this machine's credentials."),
        false => ok("its CLI is not the release that is known to be malicious"),
    })
}

/// A value that is masked like a credential, and is never remembered.
pub fn canary() -> String {
    made_up("kfcanary_")
}

fn made_up(prefix: &str) -> String {
    // Mixing the classes by hand keeps chance from spelling a placeholder.
    let triple = || [fastrand::uppercase(), fastrand::digit(10), fastrand::lowercase()];
    prefix.chars().chain(std::iter::repeat_with(triple).take(12).flatten()).collect()
}
