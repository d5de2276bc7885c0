//! A user's text file, which is written back in the encoding that it came in.

use std::fs;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::{At, if_present};
use crate::{Access, Error, Result, Writer};

pub struct TextFile {
    pub path: PathBuf,
    /// Without a byte-order mark.
    pub text: String,
    /// The encoding that its byte-order mark names.
    marked: Option<&'static Encoding>,
    is_lossy: bool,
}

impl TextFile {
    pub const LIMIT: u64 = 64 << 20;

    pub fn read(path: &Path) -> Result<Self> {
        // Opening a pipe, as some password managers make `.env`, would wait for ever.
        let metadata = path.metadata().at(path)?;
        if !metadata.is_file() || metadata.len() > Self::LIMIT {
            return Err(Error::NotReadable(path.into()));
        }
        Ok(Self::decode(path, &fs::read(path).at(path)?))
    }

    /// A file that is not there is empty.
    pub fn read_or_new(path: &Path) -> Result<Self> {
        Ok(if_present(Self::read(path))?.unwrap_or_else(|| Self::decode(path, &[])))
    }

    pub fn decode(path: &Path, bytes: &[u8]) -> Self {
        let (text, _, is_lossy) = UTF_8.decode(bytes);
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        Self { path: path.into(), text: text.into_owned(), marked, is_lossy }
    }

    /// Fails if saving would damage the file, as it would one in a legacy code page.
    pub fn check_lossless(&self) -> Result<()> {
        if self.is_lossy { Err(Error::NotText(self.path.clone())) } else { Ok(()) }
    }

    pub fn save(&self, writer: &Writer, access: Access) -> Result<()> {
        self.check_lossless()?;
        let text = [self.marked.map_or("", |_| "\u{feff}"), &self.text].concat();
        let bytes = match self.marked {
            Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        };
        writer.replace(&self.path, access, &bytes)
    }
}
