//! What may be sent to which host.

use super::{Guard, by_name};
use crate::hosts::{self, Destination};
use crate::mark::{Data, Mark, Origin};
use crate::{Approval, Target, Variable, Verdict};

impl Guard<'_> {
    /// `data` goes to each of `destinations`, by way of `program`.
    pub fn send(&mut self, data: Data, destinations: &[Destination], program: &str) {
        let is_local = destinations.iter().all(|to| matches!(to, Destination::Host(host) if hosts::is_loopback(host)));
        for mark in self.with_files(data).marks.iter().filter(|mark| !(mark.doubtful && is_local)) {
            match &mark.origin {
                Origin::Named(name) => {
                    let allowed = self.hosts_of(name);
                    destinations.iter().for_each(|to| self.bind(mark, name, &allowed, to));
                }
                Origin::Token { command, hosts } => {
                    let allowed: Vec<_> = hosts.iter().map(str::to_owned).collect();
                    destinations.iter().for_each(|to| self.bind(mark, command, &allowed, to));
                }
                _ => self.refuse(mark, "exit-network", &format!("over the network with `{program}`")),
            }
        }
    }

    /// `data` goes where people will read it, such as an issue or a commit message.
    pub fn post(&mut self, data: Data, rule: &'static str, place: &str) {
        self.with_files(data).marks.iter().for_each(|mark| self.refuse(mark, rule, place));
    }

    /// `data` with marks for the secrets in its text, and in the ordinary files that it was made from.
    fn with_files(&self, data: Data) -> Data {
        let mut data = self.scanned(data);
        let held = data.marks.iter().filter_map(|mark| {
            let Origin::File(path) = &mark.origin else { return None };
            let secret = self.typed(&self.world.read(path)?).into_iter().find(|secret| !secret.doubtful)?;
            Some(Origin::Copy(format!("{}, which {} holds", secret.describe(), self.shortened(path)).into()).into())
        });
        data.mark(&held.collect::<Vec<_>>());
        data
    }

    fn refuse(&mut self, mark: &Mark, rule: &'static str, place: &str) {
        let instead = match &mark.origin {
            Origin::Typed { name, known } if rule == "exit-network" => by_name(name, *known),
            Origin::Typed { name, .. } | Origin::Named(name) => format!("Refer to it by its name, {name}."),
            Origin::Sealed(_)
            | Origin::Store { .. }
            | Origin::Environment { .. }
            | Origin::Copy(_)
            | Origin::Token { .. } => "Leave it out, and send a secret that is needed by its name, as \"$NAME\". \
                 `keyfence redact` gives a masked copy."
                .to_owned(),
            Origin::Suspect(_) | Origin::File(_) | Origin::Download | Origin::Unset(_) | Origin::AllOf(_) => return,
        };
        self.object(mark, rule, format!("This would send {} {place}.", mark.describe()), instead);
    }

    fn hosts_of(&self, name: &str) -> Vec<String> {
        if let Variable::Secret(credential) = self.world.variable(name) { credential.hosts } else { Vec::new() }
    }

    /// Lets a secret go to its own hosts and to loopback, and asks about any other.
    fn bind(&mut self, mark: &Mark, secret: &str, allowed: &[String], destination: &Destination) {
        let host = match destination {
            Destination::Secret(address) if address == secret => return,
            Destination::Secret(address) => self.hosts_of(address).into_iter().next(),
            Destination::Host(host) => Some(host.clone()),
            Destination::Unknown => None,
        };
        let Some(host) = host else {
            let reason = format!("This sends {} to a host that cannot be told from the command.", mark.describe());
            return self.tighten(Verdict::ask(
                "unknown-host",
                reason,
                "Write the host out, so that it can be checked.",
            ));
        };
        if hosts::is_loopback(&host) || allowed.iter().any(|allowed| hosts::covers(allowed, &host)) {
            return;
        }
        let own = if allowed.is_empty() {
            "it has not gone there before".to_owned()
        } else {
            format!("its hosts are {}", allowed.join(", "))
        };
        let reason = format!("This sends {} to {host}; {own}.", mark.describe());
        // A yes is kept with the secret's record, and a command's output has none.
        if !matches!(self.world.variable(secret), Variable::Secret(_)) {
            return self.tighten(Verdict::ask("new-host", reason, "Go ahead only if that host is meant to have it."));
        }
        let approval = Approval { secret: secret.to_owned(), target: Target::Host(host) };
        self.ask_once(approval, "new-host", reason, "A yes is kept for this secret and host.");
    }
}
