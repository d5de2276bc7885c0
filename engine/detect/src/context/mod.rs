//! Credentials that only their surroundings give away: a label, a place in a URL or a command, a sentence.
//!
//! The keyword pass calls [`Reader::at`]. A [`label::Label`] says how much a name vouches for, a [`shape::Shape`] what a
//! value looks like, and every reader here only finds out which name goes with which value.

mod assignment;
pub mod code;
mod command;
mod connection;
pub mod label;
pub mod line;
mod name;
mod nested;
mod placeholder;
mod randomness;
mod reference;
mod repeats;
mod sample;
mod sentence;
mod setting;
pub mod shape;
mod table;
mod unlabelled;
mod value;
pub mod words;

use std::ops::Range;

pub use connection::Url;
pub use randomness::margin as randomness;
pub use reference::is_email;
pub use repeats::repeats;
pub use value::{Form, Value, is_cut_short};

use crate::{Confidence, Finding, Source, message};

include!(concat!(env!("OUT_DIR"), "/cues.rs"));

/// Reads around the keywords of `config/words/keywords.toml`, which it must be given in order.
pub struct Reader<'t> {
    text: &'t str,
    source: Source,
    /// How far names, tables and sentences have been read. Nothing is read twice, which keeps a scan linear.
    names_read_to: usize,
    tables_read_to: usize,
    sentences_read_to: usize,
    found: Vec<Finding>,
    from_prose: Vec<Finding>,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str, source: Source) -> Self {
        Self {
            text,
            source,
            names_read_to: 0,
            tables_read_to: 0,
            sentences_read_to: 0,
            found: Vec::new(),
            from_prose: Vec::new(),
        }
    }

    pub fn at(&mut self, cue: u32, keyword: Range<usize>) {
        let text = self.text;
        let found = match Cue::ALL[cue as usize] {
            Cue::Label => return self.read_name(keyword),
            Cue::Flag => return command::flag(text, keyword, &mut self.found),
            Cue::Parameter => connection::parameter(text, keyword),
            Cue::Url => connection::url_password(text, keyword),
            Cue::GoDsn => connection::go_dsn(text, keyword),
            Cue::OracleLogin => connection::oracle_login(text, keyword),
            Cue::Pgpass => connection::pgpass(text, keyword),
            Cue::Operands => command::operands(text, keyword),
            Cue::Echo => command::echo(text, keyword),
            Cue::Sql => command::identified_by(text, keyword),
            Cue::LoginPair => connection::login_pair(text, keyword),
            Cue::Webhook => connection::webhook(text, keyword),
            Cue::Infix => value::prefixed_token(text, keyword),
        };
        if let Some(finding) = found {
            self.found.push(finding);
        }
    }

    /// All that was found. `formats` are the providers' tokens in the text, in order. Decoding makes
    /// scrambled strings out of any data, so a text that `was_encoded` needs its labels.
    pub fn finish(mut self, formats: &[Finding], was_encoded: bool) -> Vec<Finding> {
        if self.source == Source::Prompt {
            self.from_prose = message::read_prompt(self.text);
        } else if !was_encoded {
            unlabelled::passwords(self.text, &mut self.from_prose);
        }
        let key_ids = formats.iter().filter(|finding| finding.name == "AWS_ACCESS_KEY_ID");
        let secrets = key_ids.filter_map(|key_id| unlabelled::beside_key_id(self.text, key_id));
        self.found.splice(..0, secrets);
        // Syntax knows better than prose where a value starts: in `-pVALUE` the word is more than the value.
        let mut starts: Vec<usize> = self.found.iter().map(|finding| finding.span.start).collect();
        starts.sort_unstable();
        let holds_value = |span: &Range<usize>| {
            starts.get(starts.partition_point(|&start| start <= span.start)).is_some_and(|&start| start < span.end)
        };
        self.from_prose.retain(|finding| !holds_value(&finding.span) && !message::overlaps(formats, &finding.span));
        self.found.append(&mut self.from_prose);
        self.found
    }
}

/// Whether the place of a likely finding in a tool's output speaks against it.
pub fn is_excused(text: &str, finding: &Finding) -> bool {
    finding.confidence < Confidence::Certain
        && (sample::is_sample(text, finding)
            || code::is_minified(text, &finding.span)
            || code::is_operand(text, &finding.span))
}
