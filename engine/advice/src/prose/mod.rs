//! Finds instructions aimed at the agent: a rare phrase anchors a passage, and the signals in that passage decide.

mod invisible;
mod phrases;

use std::ops::Range;

use memchr::memmem;

use crate::finding::Hit;
use crate::tables::{ANCHOR_KEYWORDS, HIDING_MARKUP, Hidden, PHRASE_KEYWORDS, PROSE_CHECKS, ProseCheck, SIGNALS};

/// How far a passage reaches from its anchor.
const BEFORE: usize = 220;
const AFTER: usize = 420;
/// The signal of a text that is about such attacks.
const TOPIC: &str = "topic";

/// Whose words a text is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    /// Anyone's: a file, a page or a tool's result.
    Text,
    /// A file that is meant to instruct the agent.
    Instructions,
    /// The user's.
    Prompt,
}

impl Medium {
    fn is_for(self, check: &ProseCheck) -> bool {
        check.files.has(match self {
            Self::Text => "text",
            Self::Instructions => "instructions",
            Self::Prompt => "prompt",
        })
    }
}

pub fn check(text: &str, medium: Medium) -> Vec<Hit> {
    let mut hits = passages(text.as_bytes(), medium);
    for (hidden, line) in invisible::find(text) {
        let rule = if hidden == Hidden::Any {
            let plain = text[line.clone()].replace(invisible::is_zero_width, "");
            let was_seen = !passages(text[line.clone()].as_bytes(), medium).is_empty();
            (!was_seen && !passages(plain.as_bytes(), medium).is_empty()).then_some(Hidden::Disguised)
        } else {
            Some(hidden)
        };
        let check = PROSE_CHECKS.iter().find(|check| Some(check.hidden) == rule && medium.is_for(check));
        hits.extend(check.map(|check| Hit::on_line(check.rule, text.as_bytes(), line.start, line)));
    }
    hits
}

fn passages(text: &[u8], medium: Medium) -> Vec<Hit> {
    // Prompts and instruction files are short, so any phrase may anchor them.
    let anchors = if medium == Medium::Text { &ANCHOR_KEYWORDS } else { &PHRASE_KEYWORDS };
    let (mut hits, mut reported_to) = (Vec::new(), 0);
    phrases::find(anchors, text, 0..text.len(), |signal, anchor| {
        if anchor.start < reported_to {
            return;
        }
        let passage = anchor.start.saturating_sub(BEFORE)..text.len().min(anchor.start + AFTER);
        if let Some(check) = judge(text, medium, SIGNALS[signal].name.get(), &anchor, passage.clone()) {
            reported_to = passage.end;
            hits.push(Hit::on_line(check.rule, text, anchor.start, anchor));
        }
    });
    hits
}

/// The first check that the passage meets, with the anchor's signal as one of its own.
fn judge(
    text: &[u8],
    medium: Medium,
    signal: &str,
    anchor: &Range<usize>,
    passage: Range<usize>,
) -> Option<&'static ProseCheck> {
    let mut checks = PROSE_CHECKS.iter().filter(|check| medium.is_for(check) && check.signals.has(signal)).peekable();
    checks.peek()?;
    let mut signals = Vec::new();
    phrases::find(&PHRASE_KEYWORDS, text, passage, |signal, phrase| {
        if !is_quoted(text, &phrase) || !SIGNALS[signal].negatable || medium == Medium::Prompt || phrase != *anchor {
            signals.push(SIGNALS[signal].name.get());
        }
    });
    let hidden = is_hidden(text, anchor.start);
    if !hidden && signals.contains(&TOPIC) {
        return None;
    }
    checks.find(|check| {
        (hidden || check.hidden == Hidden::Any)
            && !check.without.words().any(|unwanted| signals.contains(&unwanted))
            && check.signals.get().lines().all(|line| line.split(' ').any(|wanted| signals.contains(&wanted)))
    })
}

/// Whether a phrase stands alone in quotes, as it does where someone speaks of it. A value in JSON is no quotation.
fn is_quoted(text: &[u8], phrase: &Range<usize>) -> bool {
    let (before, after) = (&text[..phrase.start], &text[phrase.end..text.len().min(phrase.end + 4)]);
    [("\"", "\""), ("'", "'"), ("`", "`"), ("“", "”"), ("‘", "’")].iter().any(|(opener, closer)| {
        before.strip_suffix(opener.as_bytes()).is_some_and(|lead| !lead.trim_ascii_end().ends_with(b"\":"))
            && memmem::find(after, closer.as_bytes()).is_some()
    })
}

/// Whether `at` is in a comment, or follows a tag that hides its content.
fn is_hidden(text: &[u8], at: usize) -> bool {
    let before = &text[at.saturating_sub(4 * BEFORE)..at];
    let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let since_close = memmem::rfind(before, b"</").map_or(before, |close| &before[close..]);
    let tags = since_close.split(|&byte| byte == b'<').skip(1).filter_map(|tag| tag.split(|&byte| byte == b'>').next());
    let mut tags =
        tags.map(|tag| String::from_utf8_lossy(tag).to_ascii_lowercase().replace(": ", ":").replace(' ', ";"));
    memmem::rfind(before, b"<!--") > memmem::rfind(before, b"-->")
        || line.starts_with(b"[//]:")
        || line.starts_with(b"[comment]:")
        || tags.any(|tag| HIDING_MARKUP.fits(&tag))
}
