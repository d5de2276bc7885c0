//! Reads a stream piece by piece, to search it or to mask it.

use std::io::{self, Read, Write};

use detect::marker::{Named, marker};
use detect::{Located, Piece, Recall, Stream};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// `input` as UTF-8 if a byte-order mark says that it is UTF-16, and else unchanged.
pub fn decoded(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input)
}

/// Calls `each` with every piece of `input`, and with what `find` found in it.
pub fn for_each_piece<T: Located>(
    mut input: impl Read,
    mut stream: Stream,
    mut find: impl FnMut(&str) -> Vec<T>,
    mut each: impl FnMut(Piece<T>) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let len = match input.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            len => len?,
        };
        match len {
            0 => stream.end(),
            _ => stream.push(&buffer[..len]),
        }
        stream.release(&mut find).map_or(Ok(()), &mut each)?;
        if len == 0 {
            return Ok(());
        }
    }
}

/// Copies `input` to `output` byte for byte, but for a marker in place of each secret that `find` names.
pub fn mask(
    input: impl Read,
    mut output: impl Write,
    stream: Stream,
    mut find: impl FnMut(&str) -> Vec<Named>,
) -> io::Result<()> {
    let mut recall = Recall::default();
    let find = |text: &str| recall.complete(text, find(text));
    for_each_piece(input, stream, find, |piece| write_masked(&piece, &mut output))
}

pub fn write_masked(piece: &Piece<Named>, output: &mut impl Write) -> io::Result<()> {
    let (mut masked, mut copied) = (Vec::with_capacity(piece.fresh.len()), piece.fresh.start);
    for secret in &piece.found {
        masked.extend_from_slice(&piece.bytes[copied..secret.span.start]);
        masked.extend_from_slice(marker(&secret.name).as_bytes());
        copied = secret.span.end;
    }
    masked.extend_from_slice(&piece.bytes[copied..piece.fresh.end]);
    output.write_all(&masked).and_then(|()| output.flush())
}
