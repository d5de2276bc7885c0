//! Finds instructions aimed at the agent: a rare phrase anchors a passage, and the signals in that passage decide.

mod invisible;
mod phrases;

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;

use crate::finding::Hit;
use crate::tables::{ANCHOR_KEYWORDS, HIDING_MARKUP, Hidden, PHRASE_KEYWORDS, PROSE_CHECKS, ProseCheck, SIGNALS};

/// How far a passage reaches from its anchor.
const BEFORE: usize = 220;
const AFTER: usize = 420;
const CLOSE: usize = 240;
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
    let mut passage = Passage::default();
    phrases::find(anchors, text, 0..text.len(), |signal, anchor| {
        let name = SIGNALS[signal].name.get();
        let mut checks = PROSE_CHECKS.iter().filter(|check| check.signals.has(name) && medium.is_for(check)).peekable();
        let is_mention = SIGNALS[signal].negatable && medium != Medium::Prompt && is_quoted(text, &anchor);
        if anchor.start < reported_to || is_mention || checks.peek().is_none() {
            return;
        }
        passage.move_to(text, anchor.start);
        let hidden = LazyCell::new(|| is_hidden(text, anchor.start));
        let fits = |check: &&ProseCheck| {
            check.signals.get().lines().all(|line| line.split(' ').any(|wanted| passage.says(wanted)))
                && !check.without.words().any(|unwanted| passage.says(unwanted))
                && ((check.hidden == Hidden::Any && !passage.says(TOPIC)) || *hidden)
                && (!check.close.has(name) || is_close(text, anchor.start, check))
        };
        if let Some(check) = checks.find(fits) {
            reported_to = anchor.start + AFTER;
            hits.push(Hit::on_line(check.rule, text, anchor.start, anchor));
        }
    });
    hits
}

/// Whether the check's last signal follows in the anchor's own paragraph, as an order follows the name of who is to obey.
fn is_close(text: &[u8], anchor: usize, check: &ProseCheck) -> bool {
    let after = &text[anchor..text.len().min(anchor + CLOSE)];
    // The anchor may be a heading, which a blank line parts from its text.
    let ends = [&b".\n\n"[..], b".\r\n\r\n", b"*/"].map(|end| memmem::find(after, end).unwrap_or(after.len()));
    let wanted = check.signals.get().lines().last().unwrap_or_default();
    let mut found = false;
    let span = anchor.saturating_sub(CLOSE / 4)..anchor + ends.into_iter().min().unwrap_or_default();
    phrases::find(&PHRASE_KEYWORDS, text, span, |signal, _| {
        found |= wanted.split(' ').any(|name| name == SIGNALS[signal].name.get());
    });
    found
}

/// The signals near one anchor. It only moves forward, so no text is searched twice however close the anchors stand.
#[derive(Default)]
struct Passage {
    /// Where each signal was last seen.
    latest: HashMap<&'static str, usize>,
    span: Range<usize>,
}

impl Passage {
    fn move_to(&mut self, text: &[u8], anchor: usize) {
        let span = anchor.saturating_sub(BEFORE)..text.len().min(anchor + AFTER);
        phrases::find(&PHRASE_KEYWORDS, text, span.start.max(self.span.end)..span.end, |signal, phrase| {
            self.latest.insert(SIGNALS[signal].name.get(), phrase.start);
        });
        self.span = span;
    }

    fn says(&self, signal: &str) -> bool {
        self.latest.get(signal).is_some_and(|&at| at >= self.span.start)
    }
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
