//! How each language writes its comments and strings.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Go,
    Java,
    Php,
    Ruby,
    Rust,
    Shell,
}

use Language::*;

/// How a string takes values in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holes {
    None,
    /// An expression between this opener and `}`.
    Braced(&'static str),
    /// `$name`, and the longer forms of PHP and the shell.
    Dollar,
}

/// How a string goes on and ends.
#[derive(Clone)]
pub struct Quoting {
    pub closer: String,
    pub holes: Holes,
    pub escapes: bool,
    pub multiline: bool,
}

impl Language {
    const NAMES: [(&str, Self); 8] = [
        ("python", Python),
        ("javascript", JavaScript),
        ("go", Go),
        ("java", Java),
        ("php", Php),
        ("ruby", Ruby),
        ("rust", Rust),
        ("shell", Shell),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(own, _)| *own == name).map(|&(_, language)| language)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// The language of a script that has no extension.
    pub fn of_shebang(text: &str) -> Option<Self> {
        text.strip_prefix("#!")?.lines().next()?.split(['/', ' ']).find_map(|word| {
            match word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
                "sh" | "bash" | "zsh" | "dash" | "ksh" => Some(Shell),
                "node" | "deno" | "bun" | "tsx" => Some(JavaScript),
                other => Self::named(other),
            }
        })
    }

    /// Whether the end of a line can end a statement.
    pub fn breaks_at_newline(self) -> bool {
        !matches!(self, Java | Php | Rust)
    }

    /// The length of the comment that starts at `at`.
    pub fn comment(self, text: &str, at: usize) -> Option<usize> {
        let (rest, previous) = (&text[at..], text[..at].bytes().next_back().unwrap_or(b'\n'));
        let through = |closer: &str| rest[2..].find(closer).map_or(rest.len(), |end| 2 + end + closer.len());
        let line = || rest.find('\n').unwrap_or(rest.len());
        match (self, rest.as_bytes()) {
            (Python | Ruby | Php, [b'#', ..]) => Some(line()),
            (Shell, [b'#', ..]) if previous.is_ascii_whitespace() || previous == b';' => Some(line()),
            (Ruby, _) if previous == b'\n' && rest.starts_with("=begin") => Some(through("\n=end")),
            (Python | Ruby | Shell, _) => None,
            (Php, [b'?', b'>', ..]) => Some(through("<?")),
            (_, [b'/', b'/', ..]) => Some(line()),
            (_, [b'/', b'*', ..]) => Some(through("*/")),
            _ => None,
        }
    }

    /// The string that `rest` opens, and the length of its opener. `operand` says that a value could stand here.
    pub fn string(self, rest: &str, operand: bool) -> Option<(usize, Quoting)> {
        let prefix = match self {
            Python => rest.bytes().take(2).take_while(|byte| b"fFrRbBuU".contains(byte)).count(),
            Rust if rest.starts_with('r') => 1 + rest[1..].bytes().take_while(|&byte| byte == b'#').count(),
            _ => 0,
        };
        let (prefix, body) = rest.split_at(prefix);
        let triple = matches!(self, Python | Java) && (body.starts_with("\"\"\"") || body.starts_with("'''"));
        let quote = body.get(..if triple { 3 } else { 1 })?;
        let plain = |holes, escapes, multiline| {
            Some((prefix.len() + quote.len(), Quoting { closer: quote.into(), holes, escapes, multiline }))
        };
        match (self, quote.as_bytes()[0]) {
            (Python, b'"' | b'\'') if prefix.contains(['f', 'F']) => plain(Holes::Braced("{"), true, triple),
            (Rust, b'"') if !prefix.is_empty() => {
                let closer = format!("\"{}", &prefix[1..]);
                Some((prefix.len() + 1, Quoting { closer, holes: Holes::None, escapes: false, multiline: true }))
            }
            (Rust, b'"') | (Php | Ruby, b'\'') => plain(Holes::None, true, true),
            (Rust, b'\'') if !body.starts_with("'\\") && body.chars().nth(2) != Some('\'') => None,
            (JavaScript, b'`') => plain(Holes::Braced("${"), true, true),
            (Go, b'`') | (Shell, b'\'') => plain(Holes::None, false, true),
            (Ruby, b'"' | b'`') => plain(Holes::Braced("#{"), true, true),
            (Php | Shell, b'"' | b'`') => plain(Holes::Dollar, true, true),
            (Ruby, b'%') if operand => percent_string(body),
            (JavaScript | Ruby, b'/') if operand => plain(Holes::None, true, false),
            (_, b'"' | b'\'') => plain(Holes::None, true, triple),
            _ => None,
        }
    }

    /// The here-document that `rest` opens, and the length of its opener.
    pub fn heredoc(self, rest: &str) -> Option<(usize, Quoting)> {
        let (tail, holes) = match self {
            Php => (rest.strip_prefix("<<<")?, Holes::Dollar),
            Ruby => (rest.strip_prefix("<<")?.trim_start_matches(['~', '-']), Holes::Braced("#{")),
            Shell => (rest.strip_prefix("<<")?.trim_start_matches(['-', ' ']), Holes::Dollar),
            _ => return None,
        };
        let bare = tail.trim_start_matches(['\'', '"']);
        let tag = &bare[..bare.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?];
        let literal = tail.starts_with('\'') || (self == Shell && tail.starts_with('"'));
        let length = rest.len() - bare[tag.len()..].trim_start_matches(['\'', '"']).len();
        let holes = if literal { Holes::None } else { holes };
        let is_tag = tag.starts_with(|c: char| c.is_ascii_uppercase() || (self != Ruby && c.is_ascii_lowercase()));
        is_tag.then(|| (length, Quoting { closer: tag.into(), holes, escapes: !literal, multiline: true }))
    }
}

/// Ruby's `%x(…)`, `%q{…}` and their kin.
fn percent_string(rest: &str) -> Option<(usize, Quoting)> {
    let letter = rest[1..].chars().next().filter(|c| "xqQwWir".contains(*c));
    let at = 1 + usize::from(letter.is_some());
    let closer = [")", "]", "}", "|"]["([{|".find(*rest.as_bytes().get(at)? as char)?];
    let holes = if matches!(letter, Some('q' | 'w' | 'i')) { Holes::None } else { Holes::Braced("#{") };
    Some((at + 1, Quoting { closer: closer.into(), holes, escapes: true, multiline: true }))
}
