//! Checks that Claude Code runs the plugin, and what its own defences add.

use std::env;
use std::process::{Command, Stdio};

use vault::Session;

use super::{Finding, fail, ok, skipped, warn};
use crate::cli::listing::counted;
use crate::fence::{Caller, PROJECT_VARIABLE};
use crate::host::setup::{self, Setup};
use crate::host::{client, open_routes};
use crate::upkeep::deny_rules;

const FIRST_WITH_MODULES: [u32; 3] = [2, 1, 287];

fn is_in_session(caller: &Caller) -> bool {
    !caller.session.is_empty() && env::var_os("CLAUDE_PID").is_some()
}

pub fn registration(caller: &Caller, setup: &Setup) -> Finding {
    let mut named = setup.plugins();
    named.retain(|(id, ..)| setup::is_keyfence(id));
    let has_started = client::has_module()
        || env::var_os(PROJECT_VARIABLE).is_some()
        || Session::new(&caller.places, &caller.session).has_notes();
    match (named.iter().find(|(_, is_on, _)| *is_on), named.first()) {
        (None, Some((id, _, file))) => fail(
            format!("{id} is turned off in {}", file.path.display()),
            format!("Set `enabledPlugins.\"{id}\"` to true there, and restart Claude Code."),
        ),
        _ if is_in_session(caller) && has_started => ok("its hooks have run in this session"),
        _ if is_in_session(caller) => fail(
            "its hooks have not run in this session",
            "Run `keyfence install`, and restart Claude Code without --bare or --safe-mode.",
        ),
        (Some((id, _, file)), _) => ok(format!("{id} is enabled in {}", file.path.display())),
        (None, None) => {
            warn("no settings file enables the plugin, so it runs only with --plugin-dir", "Run `keyfence install`.")
        }
    }
}

pub fn module(caller: &Caller, setup: &Setup) -> Finding {
    const WITHOUT: &str = "prompts with a secret are blocked instead of masked, and some routes stay open";
    if is_in_session(caller) && client::has_module() {
        return match open_routes::is_seated(&Session::new(&caller.places, &caller.session)) {
            true => ok("loaded in this session"),
            false => warn(
                "loaded, but your organisation's policy keeps it from masking CLAUDE.md and reminders",
                "An administrator can list keyfence under `prependPlugins`.",
            ),
        };
    }
    if let Some(file) = setup.switched_on("/allowManagedModsOnly").filter(|file| file.is_managed && !is_seated(setup)) {
        let detail = format!("allowManagedModsOnly in {} keeps it out: {WITHOUT}", file.path.display());
        return fail(detail, "Ask your administrator to enable keyfence in the managed settings.");
    }
    match client_version(caller) {
        Some(version) if version[..] < FIRST_WITH_MODULES[..] => {
            fail(format!("this Claude Code is too old to load it: {WITHOUT}"), "Run `claude update`.")
        }
        _ if is_in_session(caller) => fail(
            format!("not loaded in this session: {WITHOUT}"),
            "Restart Claude Code. If it stays, `claude plugin validate` on the plugin's folder says why.",
        ),
        Some(_) => skipped("Claude Code is new enough; /keyfence:doctor in a session proves that it is loaded"),
        None => skipped("`claude` could not be run; /keyfence:doctor in a session proves that it is loaded"),
    }
}

/// Whether the organisation itself has enabled the plugin.
fn is_seated(setup: &Setup) -> bool {
    setup.plugins().iter().any(|(id, is_on, file)| setup::is_keyfence(id) && *is_on && file.is_managed)
}

fn client_version(caller: &Caller) -> Option<Vec<u32>> {
    let output = Command::new(setup::program(&caller.places).ok()?).arg("--version").stdin(Stdio::null()).output();
    let text = String::from_utf8(output.ok()?.stdout).ok()?;
    text.split_whitespace().next()?.split('.').take(3).map(|part| part.parse().ok()).collect()
}

pub fn switches(setup: &Setup) -> Finding {
    if let Some(file) = setup.switched_on("/disableAllHooks") {
        let detail = format!("disableAllHooks in {} turns every hook off", file.path.display());
        return fail(detail, "Remove that setting, and restart Claude Code.");
    }
    if let Some(file) = setup.switched_on("/allowManagedHooksOnly").filter(|file| file.is_managed && !is_seated(setup))
    {
        let detail = format!("allowManagedHooksOnly in {} turns keyfence's hooks off", file.path.display());
        return fail(detail, "Ask your administrator to enable keyfence in the managed settings.");
    }
    match setup.problems.is_empty() {
        true => ok("nothing turns hooks off"),
        false => fail(setup.problems.join("; "), "Mend it: Claude Code ignores the plugins and rules in such a file."),
    }
}

pub fn deny_rules(setup: &Setup) -> Finding {
    let is_sandboxed = setup.switched_on("/sandbox/enabled").is_some();
    let wanted = deny_rules::wanted(false, is_sandboxed);
    match wanted.iter().filter(|entry| !setup.files.iter().any(|file| entry.is_in(&file.json))).count() {
        0 => ok("Claude Code's own rules also close the common credential stores"),
        missing => warn(
            format!("{} of {} are not in your settings", missing, counted(wanted.len(), "recommended rule")),
            "Run `keyfence global-settings`, or /keyfence:global-settings.",
        ),
    }
}

pub fn sandbox(setup: &Setup) -> Finding {
    let needs: &[&str] = if cfg!(target_os = "linux") { &["bwrap", "socat"] } else { &[] };
    let lacking: Vec<_> = needs.iter().copied().filter(|program| which::which(program).is_err()).collect();
    match setup.switched_on("/sandbox/enabled") {
        Some(file) if lacking.is_empty() => ok(format!("on, by {}", file.path.display())),
        Some(_) => warn(format!("turned on, but it needs {}", lacking.join(" and ")), "Install bubblewrap and socat."),
        None => warn(
            "off, so a program that the agent runs can read any of your files",
            "Turn it on with /sandbox in Claude Code.",
        ),
    }
}
