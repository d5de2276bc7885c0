//! `secret list` and `secret show`. They need no key, and so have no value to print.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use vault::{Field, KeyHome, Kind, Origin, Places, Policy, Program, Record, Store, keyring};

use crate::broker::alias;
use crate::cli::listing::{Listing, printable};

#[derive(clap::Args)]
pub struct Show {
    /// SERVICE/ACCOUNT
    pub alias: String,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Summary<'r> {
    alias: &'r str,
    kind: Kind,
    origin: Origin,
    environment: Option<&'r str>,
    fields: Vec<FieldSummary<'r>>,
    /// The files that hold a plain copy.
    places: &'r [PathBuf],
    bitwarden: Option<&'r str>,
    created: Timestamp,
    /// When a value last changed.
    changed: Timestamp,
    used: Option<Timestamp>,
    revoked: Option<Timestamp>,
    transient: bool,
    exposed: bool,
    hosts: &'r [String],
    tools: &'r [String],
    policy: &'r Policy,
}

#[derive(Serialize)]
struct FieldSummary<'r> {
    key: &'r str,
    secret: bool,
    names: Vec<&'r str>,
    versions: usize,
}

impl<'r> Summary<'r> {
    fn of<V>(record: &'r Record<V>) -> Self {
        let field = |field: &'r Field<V>| {
            let mut names: Vec<_> = field.names.iter().map(|name| name.name.as_str()).collect();
            names.dedup();
            FieldSummary { key: &field.key, secret: field.is_secret(), names, versions: field.versions.len() }
        };
        let changes = record.fields.iter().filter_map(|field| Some(field.versions.last()?.created));
        Self {
            alias: &record.alias,
            kind: record.kind,
            origin: record.origin,
            environment: record.environment.as_deref(),
            fields: record.fields.iter().map(field).collect(),
            places: &record.places,
            bitwarden: record.bitwarden.as_deref(),
            created: record.created,
            changed: changes.max().unwrap_or(record.created),
            used: record.used,
            revoked: record.revoked,
            transient: record.transient,
            exposed: record.exposed,
            hosts: &record.hosts,
            tools: &record.tools,
            policy: &record.policy,
        }
    }

    fn state(&self) -> &'static str {
        match self.kind {
            _ if self.revoked.is_some() => "revoked",
            Kind::Brokered => "brokered",
            _ if self.transient => "transient",
            _ => "captured",
        }
    }

    fn homes(&self, home: &Path) -> String {
        let files = self.places.iter().map(|path| from_home(path, home));
        let stores = ["vault"].into_iter().chain(self.bitwarden.map(|_| "Bitwarden"));
        joined(stores.map(String::from).chain(files))
    }
}

pub fn list(listing: Listing) -> Result<()> {
    let (places, now) = (Places::from_environment()?, Timestamp::now());
    let records = Store::new(&places).list()?;
    let mut summaries: Vec<_> = records.iter().filter(|record| record.kind != Kind::Allowed).map(Summary::of).collect();
    summaries.sort_unstable_by_key(|summary| summary.alias);
    let header = ["ALIAS", "KIND", "FIELDS", "NAME", "KEPT IN", "AGE", "LAST USE", "EXPOSED"];
    let empty = "The vault is empty. Paste a credential into a chat, or run `keyfence secret add`.";
    Ok(listing.print(&summaries, empty, header, |summary| {
        let secret = summary.fields.iter().find(|field| field.secret);
        [
            summary.alias.into(),
            summary.state().into(),
            joined(summary.fields.iter().map(|field| field.key)),
            secret.and_then(|field| field.names.first().copied()).unwrap_or_default().into(),
            summary.homes(&places.home),
            age(summary.changed, now),
            last_use(summary.used, now),
            if summary.exposed { "yes" } else { "no" }.into(),
        ]
    })?)
}

pub fn show(args: &Show) -> Result<()> {
    let places = Places::from_environment()?;
    let store = Store::new(&places);
    let records = store.list()?;
    let record = records.iter().find(|record| record.alias == args.alias && record.kind != Kind::Allowed);
    let summary = Summary::of(record.ok_or_else(|| alias::unknown(&args.alias))?);
    let mut output = io::stdout().lock();
    if args.json {
        return Ok(writeln!(output, "{}", serde_json::to_string_pretty(&summary)?)?);
    }
    writeln!(output, "{}", printable(summary.alias))?;
    let key = match store.key_home()? {
        Some(KeyHome::File(path)) => format!("in the owner-only file {}", from_home(&path, &places.home)),
        Some(KeyHome::Keyring) => format!("in {}", keyring::NAME),
        None => String::new(),
    };
    let lines = facts(&summary, &places.home).into_iter().chain([("vault key", key)]);
    for (label, text) in lines.chain(terms(&summary, &places.home)).filter(|(_, text)| !text.is_empty()) {
        writeln!(output, "  {label:<12} {}", printable(&text))?;
    }
    Ok(())
}

fn facts(summary: &Summary, home: &Path) -> Vec<(&'static str, String)> {
    let now = Timestamp::now();
    let field = |FieldSummary { key, secret, names, versions }: &FieldSummary| {
        let plain = if *secret { "" } else { ", not secret" };
        ("field", format!("{key} as {}, version {versions}{plain}", joined(names)))
    };
    let mut lines = vec![("kind", summary.state().into()), ("environment", joined(summary.environment))];
    lines.extend(summary.fields.iter().map(field));
    lines.extend([
        ("kept in", summary.homes(home)),
        ("age", age(summary.changed, now)),
        ("last use", last_use(summary.used, now)),
        ("exposed", if summary.exposed { "yes, so it should be rotated" } else { "no" }.into()),
    ]);
    lines
}

fn terms(summary: &Summary, home: &Path) -> Vec<(&'static str, String)> {
    let policy = summary.policy;
    let operations = match joined(policy.operations.iter().map(|operation| operation.name())) {
        none if none.is_empty() && summary.kind == Kind::Brokered => "none, so nothing can use it".into(),
        operations => operations,
    };
    let program = |program: &Program| {
        let files = [&program.file].into_iter().chain(&program.script).map(|file| from_home(&file.path, home));
        ("program", files.chain(program.arguments.iter().cloned()).collect::<Vec<_>>().join(" "))
    };
    let mut lines = vec![("operations", operations)];
    lines.extend(policy.programs.iter().map(program));
    lines.extend([
        ("hosts", joined(summary.hosts)),
        ("tools", joined(summary.tools)),
        ("projects", joined(policy.projects.iter().map(|path| from_home(path, home)))),
        ("inputs", joined(policy.inputs.iter().map(|(input, field)| format!("{input}={field}")))),
        ("passes", joined(&policy.passed)),
        ("trusts", joined(policy.authorities.as_ref().map(|_| "its own certificate authority"))),
        ("presence", joined(policy.presence.then_some("the user confirms each use"))),
    ]);
    lines
}

fn joined(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for item in items {
        text.extend([if text.is_empty() { "" } else { ", " }, item.as_ref()]);
    }
    text
}

fn from_home(path: &Path, home: &Path) -> String {
    path.strip_prefix(home).map_or_else(|_| path.into(), |rest| Path::new("~").join(rest)).display().to_string()
}

fn age(since: Timestamp, now: Timestamp) -> String {
    match now.duration_since(since).as_mins() {
        ..1 => "<1m".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

fn last_use(used: Option<Timestamp>, now: Timestamp) -> String {
    used.map_or("never".into(), |used| age(used, now) + " ago")
}
