//! Streams the decoded strings of a JSON or JSON Lines file, in constant memory however long a line is.
//!
//! Searching and scrubbing read the same stream. A scrub can change nothing but a string's text, so a line stays valid.

use std::io::{self, Read};

const BUFFER: usize = 256 << 10;
/// What is sure to be in the buffer past any place, so that the stream does not depend on where a read ends.
const LOOK_AHEAD: usize = 256;
const LONGEST_KEY: usize = 64;
/// How pictures and PDFs start in base64.
const MEDIA: [&[u8]; 5] = [b"iVBOR", b"/9j/", b"R0lGO", b"UklGR", b"JVBER"];

/// Gets every byte of the file once, as the `raw` of [`Sink::text`] or [`Sink::markup`].
pub trait Sink {
    /// `decoded` differs from `raw` only for one escape.
    fn text(&mut self, raw: &[u8], decoded: &[u8]);
    /// What is no text. In the stream, `gap` stands for it.
    fn markup(&mut self, raw: &[u8], gap: &[u8]);
    /// Called after each read.
    fn flush(&mut self, is_last: bool) -> io::Result<()>;
    /// `value` is the start of the key's value, as written. The keys of a record have depth 1.
    fn key(&mut self, _name: &[u8], _depth: usize, _value: &[u8]) {}
    fn end_string(&mut self) {}
    fn end_line(&mut self) {}
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Between,
    String,
    /// A picture, a signature or an id.
    Opaque,
    /// The rest of a line that is no JSON after all.
    Plain,
}

struct Lexer {
    state: State,
    depth: usize,
    is_next_opaque: bool,
}

pub fn read(mut input: impl Read, is_json: bool, sink: &mut impl Sink) -> io::Result<()> {
    let mut lexer = Lexer { state: State::Between, depth: 0, is_next_opaque: false };
    let mut buffer = Vec::with_capacity(BUFFER + LOOK_AHEAD);
    loop {
        let is_last = input.by_ref().take(BUFFER as u64).read_to_end(&mut buffer)? < BUFFER;
        let (mut at, limit) = (0, buffer.len() - if is_last { 0 } else { LOOK_AHEAD });
        if !is_json {
            sink.text(&buffer, &buffer);
            at = buffer.len();
        }
        while at < limit {
            at += lexer.step(&buffer[at..], limit - at, sink);
        }
        buffer.drain(..at);
        sink.flush(is_last)?;
        if is_last {
            return Ok(());
        }
    }
}

impl Lexer {
    /// Reads one thing that starts within `limit` bytes, and returns its length.
    fn step(&mut self, rest: &[u8], limit: usize, sink: &mut impl Sink) -> usize {
        match (self.state, rest[0]) {
            (state, b'\n') => {
                sink.markup(b"\n", if state == State::Between { b"" } else { b"\n" });
                sink.end_line();
                self.state = State::Between;
                if rest.get(1) == Some(&b'{') {
                    self.depth = 0;
                }
                1
            }
            (State::Between, b'"') => self.open(rest, sink),
            (State::Between, _) => self.punctuation(rest, limit, sink),
            (State::String | State::Opaque, b'"') => {
                sink.end_string();
                sink.markup(b"\"", b"\n");
                self.state = State::Between;
                1
            }
            (State::String | State::Opaque, b'\\') => {
                let (length, character) = escape(rest);
                sink.text(&rest[..length], character.encode_utf8(&mut [0; 4]).as_bytes());
                length
            }
            (state, _) => {
                let end = match state {
                    State::Plain => memchr::memchr(b'\n', &rest[..limit]),
                    _ => memchr::memchr3(b'"', b'\\', b'\n', &rest[..limit]),
                };
                let run = &rest[..end.unwrap_or(limit)];
                if state == State::Opaque {
                    sink.markup(run, b"")
                } else {
                    sink.text(run, run)
                }
                run.len()
            }
        }
    }

    fn punctuation(&mut self, rest: &[u8], limit: usize, sink: &mut impl Sink) -> usize {
        let mut at = 0;
        while at < limit && self.state == State::Between {
            match rest[at] {
                b'"' | b'\n' => break,
                b'{' | b'[' => (self.depth, at) = (self.depth + 1, at + 1),
                b'}' | b']' => (self.depth, at) = (self.depth.saturating_sub(1), at + 1),
                b',' | b':' | b' ' | b'\t' | b'\r' => at += 1,
                _ => match literal(&rest[at..]) {
                    Some(length) => at += length,
                    None => self.state = State::Plain,
                },
            }
        }
        sink.markup(&rest[..at], b"");
        at
    }

    fn open(&mut self, rest: &[u8], sink: &mut impl Sink) -> usize {
        let Some((name, value)) = key(&rest[..rest.len().min(LOOK_AHEAD)]) else {
            self.state = if std::mem::take(&mut self.is_next_opaque) { State::Opaque } else { State::String };
            sink.markup(b"\"", b"");
            return 1;
        };
        // A key that is made of words is the schema's. Any other may be a secret itself.
        if name.len() <= 32 && !name.iter().any(u8::is_ascii_digit) {
            sink.markup(&rest[..name.len() + 2], b"\n");
        } else {
            sink.markup(b"\"", b"\n");
            sink.text(name, name);
            sink.markup(b"\"", b"\n\n");
        }
        let is_base64 = || value.get(1..65).is_some_and(|start| start.iter().all(is_base64_digit));
        self.is_next_opaque = match name {
            b"signature" | b"base64" => value.starts_with(b"\"") && is_base64(),
            b"data" => value.starts_with(b"\"") && MEDIA.iter().any(|start| value[1..].starts_with(start)),
            // They tie the rows together, even if a tool's output shows one of them as a token.
            b"id" | b"tool_use_id" => value.starts_with(b"\"toolu_") || value.starts_with(b"\"msg_"),
            [.., b'u' | b'U', b'u', b'i', b'd'] | b"sessionId" | b"promptId" => self.depth == 1 && is_uuid(value),
            _ => false,
        };
        sink.key(name, self.depth, value);
        name.len() + 2
    }
}

fn is_uuid(value: &[u8]) -> bool {
    matches!(value.get(..38), Some([b'"', digits @ .., b'"']) if digits[8] == b'-' && digits[13] == b'-')
}

pub fn is_base64_digit(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(byte)
}

/// The name and the value's start, if a short key starts here.
fn key(rest: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = memchr::memchr3(b'"', b'\\', b'\n', &rest[1..rest.len().min(LONGEST_KEY)])?;
    let after = rest[1 + length..].strip_prefix(b"\"")?.trim_ascii_start().strip_prefix(b":")?;
    Some((&rest[1..=length], after.trim_ascii_start()))
}

/// The length of the number, constant or byte-order mark that starts here.
fn literal(rest: &[u8]) -> Option<usize> {
    let word = [&b"true"[..], b"false", b"null", "\u{feff}".as_bytes()].into_iter().find(|word| rest.starts_with(word));
    word.map(<[u8]>::len).or_else(|| {
        let length = rest.iter().take(40).take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte)).count();
        (length > 0 && rest.get(length).is_none_or(|next| b",]} \r\n".contains(next))).then_some(length)
    })
}

/// The length of the escape that starts here, and its character.
fn escape(rest: &[u8]) -> (usize, char) {
    let unit = |at: usize| {
        let digits = rest.get(at..at + 6)?.strip_prefix(br"\u")?;
        digits.iter().try_fold(0, |unit, digit| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16))
    };
    match (rest.get(1), unit(0)) {
        (_, Some(first)) => match char::decode_utf16([first].into_iter().chain(unit(6))).next() {
            Some(Ok(character)) => (6 * character.len_utf16(), character),
            _ => (6, char::REPLACEMENT_CHARACTER),
        },
        (Some(b'n'), _) => (2, '\n'),
        (Some(b'r'), _) => (2, '\r'),
        (Some(b't'), _) => (2, '\t'),
        (Some(b'b' | b'f'), _) => (2, ' '),
        (Some(&same @ (b'"' | b'\\' | b'/')), _) => (2, same.into()),
        _ => (1, '\\'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Copy {
        raw: Vec<u8>,
        stream: Vec<u8>,
    }

    impl Sink for Copy {
        fn text(&mut self, raw: &[u8], decoded: &[u8]) {
            self.markup(raw, decoded);
        }

        fn markup(&mut self, raw: &[u8], gap: &[u8]) {
            self.raw.extend(raw);
            self.stream.extend(gap);
        }

        fn flush(&mut self, _: bool) -> io::Result<()> {
            Ok(())
        }
    }

    fn stream(bytes: &[u8]) -> String {
        let mut copy = Copy::default();
        read(bytes, true, &mut copy).unwrap();
        assert!(copy.raw == bytes, "a byte was lost");
        String::from_utf8_lossy(&copy.stream).into_owned()
    }

    fn random(rng: &mut fastrand::Rng, parts: &[&str], count: usize) -> String {
        (0..count).map(|_| parts[rng.usize(..parts.len())]).collect()
    }

    #[test]
    fn a_string_is_decoded_as_a_json_parser_does_wherever_the_reads_end() {
        let parts = ["a", "é", ": ", r"\n", r"\\", r#"\""#, r"\/", r"\u0041", r"\ud83d\ude00", "{", "null"];
        for seed in 0..8 {
            let string = format!("\"{}\"", random(&mut fastrand::Rng::with_seed(seed), &parts, BUFFER / 2));
            let expected: String = serde_json::from_str(&string).unwrap();
            assert!(stream(format!("{{\"text\": {string}, \"n\": -1.5e3}}\n").as_bytes()).trim() == expected.trim());
        }
    }

    #[test]
    fn any_bytes_come_through_whole() {
        let parts = ["\"", "\\", "\\u", "d83d", "\n", ":", "{", "]", "1", "tru", "é", " ", "\"data\":\"iVBOR"];
        (0..500).for_each(|seed| _ = stream(random(&mut fastrand::Rng::with_seed(seed), &parts, 40).as_bytes()));
    }

    #[test]
    fn a_broken_line_is_read_as_text_and_the_next_as_json() {
        let lines = stream(b"{\"a\":\"cut{\"b\":\"one\"}\nsome two\n{\"c\":\"th\\u0072ee\"}");
        assert!(["one", "some two", "three"].iter().all(|text| lines.contains(text)), "{lines}");
    }
}
