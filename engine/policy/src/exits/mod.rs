//! The rules for where data may end. [`Guard`] gathers the judgement of one action, whichever tool it comes from.

mod danger;
mod files;
mod network;
mod own;
mod sources;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;

use detect::Confidence;

use crate::mark::{Data, Mark, Origin};
use crate::{Approval, Config, Credential, Judgement, Standing, Target, Use, Verdict, World};

pub(crate) use danger::is_disk;

/// A new value that only a label vouches for must be this long, since tests and examples are full of short ones.
const SHORTEST_LIKELY: usize = 24;

pub(crate) struct Guard<'a> {
    pub world: &'a dyn World,
    pub config: &'a Config,
    pub judgement: Judgement,
    /// What this action has put into files so far.
    written: HashMap<PathBuf, Data>,
    /// The patterns that this action has added to ignore files so far.
    pub newly_ignored: Vec<String>,
    /// This action has taken patterns out of an ignore file.
    pub ignores_less: bool,
    private_paths: OnceCell<Vec<PathBuf>>,
    extra_stores: OnceCell<globset::GlobSet>,
}

impl<'a> Guard<'a> {
    pub fn new(world: &'a dyn World, config: &'a Config) -> Self {
        Self {
            world,
            config,
            judgement: Judgement::default(),
            written: HashMap::new(),
            newly_ignored: Vec::new(),
            ignores_less: false,
            private_paths: OnceCell::new(),
            extra_stores: OnceCell::new(),
        }
    }

    pub fn finish(mut self) -> Judgement {
        // A message quotes paths and hosts, which the agent may have built from a value.
        if let Verdict::Ask(objection) | Verdict::Deny(objection) = &mut self.judgement.verdict {
            for text in [&mut objection.reason, &mut objection.instead] {
                *text = text.replace(&format!(" {}/", self.world.cwd().display()), " ");
                let mut sightings = self.world.secrets_in(text);
                sightings.retain(|sighting| sighting.new.is_none_or(|confidence| confidence == Confidence::Certain));
                sightings.sort_by_key(|sighting| sighting.span.start);
                let mut end = text.len();
                for sighting in sightings.into_iter().rev() {
                    text.replace_range(
                        sighting.span.start..sighting.span.end.min(end),
                        &format!("⟨{}⟩", sighting.name),
                    );
                    end = sighting.span.start;
                }
            }
        }
        self.judgement
    }

    pub fn tighten(&mut self, verdict: Verdict) {
        self.judgement.verdict.tighten(verdict);
    }

    /// Denies, or asks if `mark` is doubtful.
    pub fn object(&mut self, mark: &Mark, rule: &'static str, reason: String, instead: impl Into<String>) {
        self.tighten(if mark.doubtful {
            Verdict::ask(rule, reason, instead)
        } else {
            Verdict::deny(rule, reason, instead)
        });
    }

    /// Asks, unless the user has agreed to this before.
    pub fn ask_once(&mut self, approval: Approval, rule: &'static str, reason: String, instead: &str) {
        if self.judgement.approvals.contains(&approval) || self.world.is_approved(&approval) {
            return;
        }
        // One yes grants every approval, so the question must name them all.
        match &mut self.judgement.verdict {
            Verdict::Ask(question) => question.reason = format!("{} {reason}", question.reason),
            _ => self.tighten(Verdict::ask(rule, reason, instead)),
        }
        self.judgement.approvals.push(approval);
    }

    /// Notes that the action needs a secret's value.
    pub fn use_secret(&mut self, name: &str, credential: &Credential, exported: bool) {
        match credential.standing {
            Standing::Own => {}
            Standing::Foreign => {
                let approval = Approval { secret: name.to_owned(), target: Target::Project };
                let reason = format!("{name} was captured in another project.");
                self.ask_once(approval, "other-project", reason, "A yes lets this project use it from now on.");
            }
            Standing::Brokered => {
                let instead = format!(
                    "Use `keyfence run --secret {name}=ALIAS -- PROGRAM` or `keyfence request`; \
                     `keyfence secret list` gives the alias."
                );
                return self.tighten(Verdict::deny(
                    "brokered-secret",
                    format!("{name} is lent only by the broker."),
                    instead,
                ));
            }
        }
        match self.judgement.uses.iter_mut().find(|used| used.name == name) {
            Some(used) => used.exported |= exported,
            None => self.judgement.uses.push(Use { name: name.to_owned(), exported }),
        }
    }

    /// Marks for the secrets whose values stand in `text`, but for those that `is_excused`.
    fn typed_except(&self, text: &str, is_excused: impl Fn(&str) -> bool) -> Vec<Mark> {
        let mut found = Data::default();
        for sighting in if text.len() < 4 { Vec::new() } else { self.world.secrets_in(text) } {
            let value = &text[sighting.span];
            let doubtful = match sighting.new {
                None | Some(Confidence::Certain) => false,
                Some(Confidence::Likely) if value.len() >= SHORTEST_LIKELY && !value.contains('$') => true,
                Some(_) => continue,
            };
            if !is_excused(value) {
                let origin = Origin::Typed { name: sighting.name.into(), known: sighting.new.is_none() };
                found.mark(&[Mark { origin, doubtful, pairs: false }]);
            }
        }
        found.marks
    }

    pub fn typed(&self, text: &str) -> Vec<Mark> {
        self.typed_except(text, |_| false)
    }

    /// `data`, marked for the secrets in its text too. Needed before that text is lost.
    pub fn scanned(&self, mut data: Data) -> Data {
        data.mark(&self.typed(&data.text));
        data
    }

    /// `data` reaches the model.
    pub fn show(&mut self, data: &Data) {
        for mark in &data.marks {
            let (rule, instead) = match &mark.origin {
                Origin::Store { store, path, remote } => {
                    let instead = match (remote, store.env) {
                        (true, true) => "`cut -d= -f1 FILE` lists its names.",
                        _ => store.instead,
                    };
                    ("reveal-file", instead.replace("FILE", &self.shortened(path)))
                }
                Origin::Named(name) | Origin::Suspect(name) => (
                    "reveal-variable",
                    format!(
                        "Use \"${name}\" in the command that needs it. `[ -n \"${name}\" ] && echo set` tests for it."
                    ),
                ),
                Origin::Environment { .. } => (
                    "reveal-environment",
                    "`env | cut -d= -f1` lists the names, and `printenv NAME` shows a harmless one.".to_owned(),
                ),
                Origin::Token { command, .. } => (
                    "reveal-token",
                    format!(
                        "Pipe it into the program that needs it, or hand it over as `NAME=\"$({command} …)\" program`."
                    ),
                ),
                Origin::Copy(_) => {
                    ("reveal-copy", "Hand it to the program that needs it, and do not print it.".to_owned())
                }
                Origin::Typed { .. }
                | Origin::File(_)
                | Origin::Sealed(_)
                | Origin::Download
                | Origin::Unset(_)
                | Origin::AllOf(_) => {
                    continue;
                }
            };
            let verb = if mark.doubtful { "may" } else { "would" };
            self.object(mark, rule, format!("This {verb} show the model {}.", mark.describe()), instead);
        }
    }

    /// `data` is given to a program that may do anything with it. A value that is typed out is also kept in the
    /// transcript, and in the settings if the user always allows the command.
    pub fn hand_over(&mut self, data: Data) {
        for mark in self.scanned(data).marks.iter().filter(|mark| !mark.doubtful) {
            if let Origin::Typed { name, known } = &mark.origin {
                self.object(
                    mark,
                    "typed-secret",
                    format!("This command spells out {}.", mark.describe()),
                    by_name(name, *known),
                );
            }
        }
    }

    /// `path` from the working directory, if it lies below it.
    fn shortened(&self, path: &std::path::Path) -> String {
        path.strip_prefix(self.world.cwd()).unwrap_or(path).display().to_string()
    }
}

/// How to do without a typed value.
fn by_name(name: &str, known: bool) -> String {
    match known {
        true => format!(
            "Write \"${name}\" in its place, or `{name}=\"${name}\" program` for a program that reads its environment."
        ),
        false => format!("Store it as {name} in an env file that git ignores, then write \"${name}\" in its place."),
    }
}
