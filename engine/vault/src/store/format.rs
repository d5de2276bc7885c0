//! The vault's bytes: a line of JSON that says how to open it, then a JSON array of records.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Sealed;
use super::master_key::{KeyHome, MasterKey};
use crate::error::At;
use crate::{Error, Record, Result};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    format: u32,
    pub key_home: KeyHome,
    pub key_id: String,
    /// Of all that follows this line.
    mac: String,
}

/// A vault's bytes, not yet authenticated.
pub(super) struct Stored<'b> {
    pub header: Header,
    path: &'b Path,
    pub body: &'b [u8],
}

impl<'b> Stored<'b> {
    pub fn parse(path: &'b Path, bytes: &'b [u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct AnyHeader {
            format: u32,
        }
        let (line, body) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').map_or(0, |at| at + 1));
        let damaged = |_| Error::Damaged { path: path.into(), how: "its first line is no vault header" };
        match serde_json::from_slice::<AnyHeader>(line).map_err(damaged)?.format {
            FORMAT => Ok(Self { header: serde_json::from_slice(line).map_err(damaged)?, path, body }),
            format => Err(Error::Newer { path: path.into(), format }),
        }
    }

    pub fn verify(&self, key: &MasterKey) -> Result<()> {
        match key.mac(self.body) == self.header.mac {
            true => Ok(()),
            false => {
                records(self.path, self.body).and(Err(Error::Damaged { path: self.path.into(), how: "it was altered" }))
            }
        }
    }
}

pub(super) fn records(path: &Path, body: &[u8]) -> Result<Vec<Record<Sealed>>> {
    let how = |error: serde_json::Error| if error.is_eof() { "it is truncated" } else { "it was altered" };
    serde_json::from_slice(body).map_err(|error| Error::Damaged { path: path.into(), how: how(error) })
}

/// One record. keyfence writes each on a line that starts with its alias, which spares parsing the others.
pub(super) fn record(path: &Path, body: &[u8], alias: &str) -> Result<Option<Record<Sealed>>> {
    let start = format!("\n{{\"alias\":{},", serde_json::Value::from(alias));
    let on_its_line = |at: usize| Record::deserialize(&mut serde_json::Deserializer::from_slice(&body[at..])).ok();
    match memchr::memmem::find(body, start.as_bytes()).and_then(on_its_line) {
        None => Ok(records(path, body)?.into_iter().find(|record| record.alias == alias)),
        found => Ok(found),
    }
}

pub(super) fn bytes(path: &Path, key: &MasterKey, home: &KeyHome, records: &[Record<Sealed>]) -> Result<Vec<u8>> {
    let lines = records.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>().at(path)?;
    let body = format!("[\n{}\n]\n", lines.join(",\n"));
    let header = Header { format: FORMAT, key_home: home.clone(), key_id: key.id(), mac: key.mac(body.as_bytes()) };
    Ok([serde_json::to_string(&header).at(path)?, body].join("\n").into_bytes())
}

/// What a value is bound to: its alias, its field and its version.
pub(super) fn place((alias, field, version): (&str, &str, usize)) -> String {
    format!("{alias}\0{field}\0{version}")
}
