//! Programs that send, publish or serve.

use std::path::Path;

use super::Flow;
use super::invoke::Call;
use crate::hosts::{self, Destination};
use crate::mark::{self, Data, Origin};
use crate::programs::{Does, Role};
use crate::vocabulary::BASE_URL_NAMES;
use crate::{Change, FileKind, Leak, Verdict, paths};

fn destination(word: &Data) -> Destination {
    let is_address = word.text.starts_with('$')
        && !word.text.split(['/', '?']).next().is_some_and(|start| start.contains(['.', '@', ':']));
    let named = word.marks.iter().find_map(|mark| match &mark.origin {
        Origin::Named(name) | Origin::Token { command: name, .. } if is_address => Some(name),
        _ => None,
    });
    named.map_or_else(|| hosts::parse(&word.text), |name| Destination::Secret(name.to_string()))
}

impl Flow<'_, '_> {
    /// The hosts of the URLs among the arguments.
    pub(super) fn urls(&self, call: &Call) -> Vec<Destination> {
        let values =
            call.args.all.iter().filter(|argument| argument.role != Role::Data).map(|argument| &argument.value);
        values.filter(|value| hosts::is_url(&value.text)).map(destination).collect()
    }

    /// Any program may send its arguments to a URL among them, and a key to the base URL that is set beside it.
    pub(super) fn send_to_named_urls(&mut self, call: &Call) {
        let urls = self.urls(call);
        if !urls.is_empty() {
            self.guard.send(call.message(), &urls, call.name);
        }
        for (name, url) in call.environment.iter().filter(|(name, _)| BASE_URL_NAMES.fit(name)) {
            let service = name.split_inclusive('_').next().unwrap_or(name);
            let keys = call.environment.iter().filter(|(other, _)| other != name && other.starts_with(service));
            self.guard.send(Data::joined(keys.map(|(_, value)| value), " "), &[destination(url)], call.name);
        }
    }

    /// Where a call sends: to the hosts that it is given, or else to the program's own.
    pub(super) fn destinations(&self, call: &Call) -> Vec<Destination> {
        let given = call.args.all.iter().filter(|argument| argument.role == Role::Host);
        // An operand that is a bare word is more often a method, a database or an unlisted option's value.
        let is_plain = |text: &str| !text.contains(['.', ':', '$', '@']) && text != "localhost";
        let (bare, clear): (Vec<_>, Vec<_>) =
            given.partition(|argument| argument.option.is_empty() && is_plain(&argument.value.text));
        let has_default = !call.program.hosts().0.is_empty();
        let given = if clear.is_empty() && !has_default { bare } else { clear };
        let mut found: Vec<_> = given.iter().map(|argument| destination(&argument.value)).collect();
        let hosts = call.environment.iter().filter(|(name, _)| {
            name.to_uppercase().ends_with("_PROXY") || matches!(name.as_str(), "PGHOST" | "GH_HOST")
        });
        found.extend(
            hosts.filter(|(name, _)| !name.eq_ignore_ascii_case("no_proxy")).map(|(_, value)| destination(value)),
        );
        let rerouted = call.args.values("--connect-to --resolve").filter_map(|route| route.text.splitn(3, ':').nth(2));
        found.extend(rerouted.map(hosts::parse));
        if found.is_empty() && !has_default {
            found = self.urls(call);
        }
        if found.is_empty() {
            found.extend(call.program.hosts().iter().take(1).map(|host| Destination::Host(host.to_owned())));
        }
        found
    }

    pub(super) fn send(&mut self, call: &Call) -> Data {
        self.touch_operands(call);
        // A credential file that is named beside such a word is where something arrives.
        let fetches = call.args.operands().any(|word| matches!(word.text.as_str(), "pull" | "download"));
        let mut sent = Data::default();
        for argument in
            call.args.all.iter().filter(|argument| !matches!(argument.role, Role::Setting | Role::Use | Role::Write))
        {
            let value = &argument.value;
            match argument.role {
                Role::Credential => self.guard.hand_over(value.clone()),
                Role::Attach if fetches => sent.append(value),
                // curl takes several files as `{one,two}`.
                Role::Read => value
                    .text
                    .trim_matches(['{', '}'])
                    .split(',')
                    .for_each(|file| sent.append(&self.read_tree(&value.with_text(file)))),
                _ => {
                    sent.text.extend([" ", &argument.option, " "]);
                    sent.append(value);
                    sent.mark(&self.attached(value, argument.role).marks);
                }
            }
        }
        let destinations = self.destinations(call);
        // A program presents these to the host that it is told, which may not be their own.
        if call.args.with(Role::Host).next().is_some() {
            let credentials = call.args.with(Role::Credential).chain(call.environment.iter().map(|(_, value)| value));
            credentials.for_each(|value| {
                sent.mark(
                    &value
                        .marks
                        .iter()
                        .filter(|mark| matches!(mark.origin, Origin::Named(_)))
                        .cloned()
                        .collect::<Vec<_>>(),
                )
            });
        }
        sent.append(call.stdin);
        if call.name.contains("ftp") || call.name == "smbclient" {
            let script = std::mem::take(&mut sent.text);
            let uploads = script
                .split([';', '\n'])
                .filter_map(|line| line.split_once("put "))
                .flat_map(|(_, files)| files.split_whitespace().take(1));
            uploads.for_each(|file| sent.mark(&self.read_tree(&Data::exact(file)).marks));
            sent.text = script;
        }
        if matches!(call.name, "nc" | "ncat" | "netcat") && call.args.has("-e -c --exec --sh-exec") {
            self.guard.run_download();
        }
        match call.program.row.does {
            Does::Post => self.guard.post(sent, "exit-network", &format!("to others with `{}`", call.title())),
            _ => self.guard.send(sent, &destinations, &call.title()),
        }
        self.received(call)
    }

    /// The file that an argument attaches.
    fn attached(&mut self, value: &Data, role: Role) -> Data {
        if !matches!(role, Role::Data | Role::Attach) || value.text.len() > 1024 {
            return Data::default();
        }
        let text = value.text.as_str();
        let after_name = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-.[]".contains(c));
        let marked = ["@", "=@", ":=@", "=<", "<"].iter().find_map(|sign| after_name.strip_prefix(sign));
        let marked =
            marked.or_else(|| ["file://", "fileb://"].iter().find_map(|scheme| Some(text.split_once(scheme)?.1)));
        let bare = || {
            let file = text.rsplit(['=', '#', ':']).next().filter(|_| role == Role::Attach)?;
            let path = self.path(file);
            let is_known = self.guard.written_to(&path).is_some()
                || self.guard.world.copy_in(&crate::Place::File(path.clone())).is_some();
            (is_known || self.names_store(file)).then_some(file)
        };
        marked
            .or_else(bare)
            .and_then(|file| file.split(';').next())
            .map(|file| self.read(&value.with_text(file.trim_matches('"'))))
            .unwrap_or_default()
    }

    /// What comes back, which some clients save under the URL's own name.
    fn received(&mut self, call: &Call) -> Data {
        let mut received = mark::from(Origin::Download);
        for url in call.args.with(Role::Host) {
            if let Some(path) = url.text.strip_prefix("file://") {
                received.mark(&self.read(&url.with_text(path)).marks);
            } else if (call.name == "wget" && !call.args.any(Role::Write))
                || (call.name == "curl" && call.args.has("-O --remote-name"))
            {
                let name = paths::last_name(url.text.split(['?', '#']).next().unwrap_or_default());
                let folder = call.args.text("-P --directory-prefix --output-dir").unwrap_or(".");
                self.write(&Data::exact(format!("{folder}/{name}")), Change::Replace, &received);
            }
        }
        received
    }

    pub(super) fn publish(&mut self, call: &Call) -> Data {
        self.consume(call);
        let packer = call.program.hosts().0;
        let is_folder = |folder: &std::path::PathBuf| self.guard.world.kind(folder) == Some(FileKind::Folder);
        let folder = call
            .args
            .operands()
            .map(|operand| self.path(&operand.text))
            .find(is_folder)
            .unwrap_or_else(|| self.frame.folder.clone());
        let packages: Vec<_> = call.args.operands().map(|package| self.read(package)).collect();
        self.guard.post(Data::joined(&packages, " "), "exit-publish", "to a package registry");
        if !self.frame.remote {
            let leaks = self.guard.world.package_leaks(&folder, packer);
            self.report(
                leaks,
                "exit-publish",
                &call.title(),
                "Leave that file out of the package, or move the value to an env file that is left out.",
            );
        }
        Data::unknown(Vec::new())
    }

    /// Denies for the first of `leaks`, or asks if they could not be looked for.
    pub(super) fn report(
        &mut self,
        leaks: Result<Vec<Leak>, String>,
        rule: &'static str,
        command: &str,
        instead: &str,
    ) {
        let verdict = match leaks.as_deref() {
            Ok([]) => return,
            Ok([Leak { place, what }, others @ ..]) => {
                let more = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
                Verdict::deny(rule, format!("`{command}` would carry {what} in {place}{more}."), instead)
            }
            Err(why) => Verdict::ask(
                rule,
                format!("What `{command}` would carry cannot be checked: {why}."),
                "Check it with `keyfence scan .` first.",
            ),
        };
        self.guard.tighten(verdict);
    }

    pub(super) fn serve(&mut self, call: &Call) -> Data {
        // To a server, a bare port and the unspecified address mean every interface.
        let is_local = |word: &Data| match hosts::parse(word.text.rsplit('=').next().unwrap_or_default()) {
            _ if word.text.starts_with(':') => false,
            Destination::Host(host) => hosts::is_loopback(&host) && !matches!(host.as_str(), "0.0.0.0" | "::"),
            _ => false,
        };
        if call.words.iter().any(is_local) || self.frame.remote {
            return Data::unknown(Vec::new());
        }
        let is_folder = |folder: &std::path::PathBuf| self.guard.world.kind(folder) == Some(FileKind::Folder);
        let named = call
            .args
            .with(Role::Read)
            .map(|folder| self.path(&folder.text))
            .find(|folder| is_folder(folder) || call.name != "python");
        let folder = named.unwrap_or_else(|| self.frame.folder.clone());
        if let Some(file) = self.guard.read_tree(&folder, &|_: &Path| true).marks.iter().find(|mark| mark.is_secret()) {
            let reason = format!("This would let other machines fetch {}.", file.describe());
            self.guard.tighten(Verdict::ask(
                "serve-folder",
                reason,
                "Bind it to 127.0.0.1, or serve a folder that holds no credentials.",
            ));
        }
        Data::unknown(Vec::new())
    }
}
