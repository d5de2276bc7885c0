//! Finds the message that a value came in, and reads again whose credential it is.

use std::collections::BTreeSet;
use std::path::PathBuf;

use detect::marker::marker;
use detect::{Credential, Secret, is_generic_name};

use super::Case;
use crate::fence::Fence;
use crate::host::conversation::{Message, messages};
use crate::host::disk::{Disk, Kind, Trace};

/// How much of the messages before and after may say whose it is.
const NEIGHBOUR: usize = 300;

/// From least to most telling.
#[derive(Default)]
pub enum Origin {
    #[default]
    Unknown,
    Nameless,
    Named(Credential),
    /// The user wrote the name that it has.
    Chosen,
}

impl Origin {
    fn rank(&self) -> usize {
        match self {
            Self::Unknown => 0,
            Self::Nameless => 1,
            Self::Named(credential) => 1 + credential.fields.len(),
            Self::Chosen => usize::MAX,
        }
    }
}

/// One origin for each case, from one pass over the transcripts.
pub fn of_all(fence: &Fence, cases: &[Case]) -> Vec<Origin> {
    let mut origins: Vec<_> = cases.iter().map(|_| Origin::Unknown).collect();
    let mut traces = if cases.is_empty() { Vec::new() } else { Disk::list(&fence.places, &BTreeSet::new()).traces };
    traces.retain(|trace| matches!(trace.kind, Kind::Transcript | Kind::History));
    let bar = crate::upkeep::progress("Reading messages", &traces);
    for trace in &traces {
        let mut all = messages(trace).into_iter().flatten().peekable();
        let mut before = String::new();
        while let Some(message) = all.next() {
            // The history's rows are of many sessions.
            let is_conversation = trace.kind == Kind::Transcript;
            let after = all.peek().filter(|_| is_conversation).map_or("", |next| &next.text);
            for (case, best) in cases.iter().zip(&mut origins).filter(|_| message.is_users) {
                let origin = restored(case, trace, &message).map(|text| read(fence, case, [&before, &text, after]));
                *best = origin.filter(|origin| origin.rank() >= best.rank()).unwrap_or_else(|| std::mem::take(best));
            }
            before = if is_conversation { message.text } else { String::new() };
        }
        bar.inc(trace.size);
    }
    origins
}

/// The message as it was typed, if the value came in it. A marker means this value only in its own project.
fn restored(case: &Case, trace: &Trace, message: &Message) -> Option<String> {
    let is_within = |folder: &PathBuf| folder.starts_with(&case.project);
    let is_here = || message.folder.as_ref().map_or_else(|| trace.is_filed_under(&case.project), is_within);
    let (value, marker) = (case.value.expose(), marker(&case.name));
    let is_masked = message.text.contains(&marker) && is_here();
    (is_masked || message.text.contains(value)).then(|| message.text.replace(&marker, value))
}

fn read(fence: &Fence, case: &Case, [before, text, after]: [&str; 3]) -> Origin {
    let project = case.project.file_name().unwrap_or_default().to_string_lossy();
    let credential = |text: &str| {
        let credentials = fence.detector.message(text, &project).credentials;
        credentials.into_iter().find(|credential| field_of(credential, &case.value).is_some())
    };
    let is_named = |credential: &Credential| {
        !credential.provisional && field_of(credential, &case.value).is_some_and(|field| !is_generic_name(&field.name))
    };
    let Some(own) = credential(text) else { return Origin::Nameless };
    if field_of(&own, &case.value).is_some_and(|field| field.named_by_user && field.name == case.name) {
        return Origin::Chosen;
    }
    if is_named(&own) {
        return Origin::Named(own);
    }
    // The user's own `PASSWORD=` was taken, and so was numbered. The rest of the message may say more than it does.
    let typed = field_of(&own, &case.value).filter(|field| field.named_by_user).map(|field| format!("{}=", field.name));
    if let Some(typed) = typed
        && let Some(plain) =
            credential(&text.replace(&typed, &typed.to_lowercase().replace('=', ": "))).filter(is_named)
    {
        return Origin::Named(plain);
    }
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(NEIGHBOUR))..];
    let after = &after[..after.floor_char_boundary(NEIGHBOUR)];
    let wider =
        [before, after].into_iter().filter_map(|neighbour| credential(&format!("{neighbour}\n{text}"))).find(is_named);
    // Another message may suggest a name, but not where the value may be sent.
    wider.map_or(Origin::Nameless, |wider| Origin::Named(Credential { hosts: own.hosts, ..wider }))
}

pub fn field_of<'c>(credential: &'c Credential, value: &Secret) -> Option<&'c detect::Field> {
    credential.fields.iter().find(|field| field.value == *value)
}
