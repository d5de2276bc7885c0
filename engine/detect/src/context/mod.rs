//! Credentials that only their surroundings give away: a label, a place in a URL or a command, a sentence.
//!
//! The keyword pass calls [`Reader::at`]. A [`label::Label`] says how much a name vouches for, a [`shape::Shape`] what a
//! value looks like, and every reader here only finds out which name goes with which value.

mod assignment;
mod command;
mod connection;
pub mod label;
pub mod line;
mod nested;
mod placeholder;
mod randomness;
mod reference;
mod repeats;
pub mod shape;
mod table;
mod value;
pub mod words;

use std::ops::Range;

pub use connection::Url;
pub use randomness::margin as randomness;
pub use reference::is_email;
pub use repeats::repeats;
pub use value::{Form, Value};

use crate::{Finding, Source};

include!(concat!(env!("OUT_DIR"), "/cues.rs"));

/// Reads around the keywords of `config/words/keywords.toml`, which it must be given in order.
pub struct Reader<'t> {
    text: &'t str,
    source: Source,
    /// How far names, tables and sentences have been read. Nothing is read twice, which keeps a scan linear.
    names_read_to: usize,
    tables_read_to: usize,
    sentences_read_to: usize,
    pub found: Vec<Finding>,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str, source: Source) -> Self {
        Self { text, source, names_read_to: 0, tables_read_to: 0, sentences_read_to: 0, found: Vec::new() }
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
            Cue::Infix => value::prefixed_token(text, keyword),
        };
        if let Some(finding) = found {
            self.found.push(finding);
        }
    }
}
