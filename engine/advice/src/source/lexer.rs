//! Splits a program into tokens. It knows no grammar, so half-written code reads as well as any.

use std::ops::Range;

use super::language::{Holes, Language, Quoting};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    Symbol,
    /// A bracket, or the start of an expression inside a string.
    Open,
    /// The start of a string.
    Quote,
    /// The end of either.
    Close,
    /// Literal text inside a string.
    Text,
    /// The end of a statement.
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
    /// The `Open` or `Quote` that it stands in. A `Close` stands outside its own.
    pub parent: Option<usize>,
    /// The other end of a pair. Any other token is its own partner.
    pub partner: usize,
}

/// Longer ones first.
const OPERATORS: &[&str] =
    &["===", "!==", "==", "!=", "<=", ">=", "=>", "->", "::", ":=", "+=", ".=", "&&", "||", "<<", "?.", "??", ".."];

struct Frame {
    opener: usize,
    string: Option<Quoting>,
    /// For a here-document, where the line that opened it goes on.
    resume: Option<usize>,
}

struct Lexer<'t> {
    language: Language,
    text: &'t str,
    at: usize,
    tokens: Vec<Token>,
    comments: Vec<Range<usize>>,
    frames: Vec<Frame>,
    /// The end of the here-documents that the present line has opened, which are read already.
    skip_to: Option<usize>,
}

/// The tokens of `text`, in which every pair is closed, and the places of its comments.
pub fn read(language: Language, text: &str) -> (Vec<Token>, Vec<Range<usize>>) {
    let at = if language == Language::Php { text.find("<?").unwrap_or(0) } else { 0 };
    let mut lexer = Lexer { language, text, at, tokens: vec![], comments: vec![], frames: vec![], skip_to: None };
    while lexer.at < text.len() {
        match lexer.frames.last() {
            Some(Frame { string: Some(quoting), resume, .. }) => lexer.string(&quoting.clone(), *resume),
            _ => lexer.code(),
        }
    }
    while !lexer.frames.is_empty() {
        lexer.close(0);
    }
    (lexer.tokens, lexer.comments)
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(text.len())
}

impl<'t> Lexer<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn push(&mut self, kind: Kind, length: usize) {
        let parent = self.frames.last().map(|frame| frame.opener);
        self.tokens.push(Token { kind, span: self.at..self.at + length, parent, partner: self.tokens.len() });
        self.at += length;
    }

    fn open(&mut self, length: usize, string: Option<Quoting>, resume: Option<usize>) {
        self.push(if string.is_some() { Kind::Quote } else { Kind::Open }, length);
        self.frames.push(Frame { opener: self.tokens.len() - 1, string, resume });
    }

    fn close(&mut self, length: usize) {
        let Some(Frame { opener, .. }) = self.frames.pop() else { return };
        let closer = self.tokens.len();
        self.push(Kind::Close, length);
        (self.tokens[opener].partner, self.tokens[closer].partner) = (closer, opener);
    }

    fn spelling(&self, token: &Token) -> &'t str {
        &self.text[token.span.clone()]
    }

    /// The last character of the innermost open bracket.
    fn bracket(&self) -> Option<char> {
        self.spelling(&self.tokens[self.frames.last()?.opener]).chars().next_back()
    }

    fn expects_operand(&self) -> bool {
        self.tokens.last().is_none_or(|last| match last.kind {
            Kind::Symbol => self.spelling(last) != "<",
            Kind::Name => matches!(self.spelling(last), "return" | "when" | "puts" | "if" | "unless" | "in"),
            kind => matches!(kind, Kind::Open | Kind::End),
        })
    }

    fn code(&mut self) {
        let (rest, language) = (self.rest(), self.language);
        let Some(first) = rest.chars().next() else { return };
        if first == '\n' {
            self.newline();
        } else if first.is_whitespace() || first == '\u{feff}' {
            self.at += first.len_utf8();
        } else if first == '\\' && language != Language::Php {
            let escaped =
                if rest.starts_with("\\\r\n") { 2 } else { rest[1..].chars().next().map_or(0, char::len_utf8) };
            self.at += 1 + escaped;
        } else if let Some(length) = language.comment(self.text, self.at) {
            self.comments.push(self.at..self.at + length);
            // Leaving PHP ends a statement.
            if first == '?' { self.push(Kind::End, length) } else { self.at += length }
        } else if let Some((length, quoting)) = language.string(rest, self.expects_operand()) {
            self.open(length, Some(quoting), None);
        } else if language == Language::Shell && rest.starts_with("<<<") {
            self.push(Kind::Symbol, 3);
        } else if let Some((length, quoting)) = language.heredoc(rest) {
            let resume = (language != Language::Php).then_some(self.at + length);
            self.open(length, Some(quoting), resume.or(Some(usize::MAX)));
            let line_end = || self.rest().find('\n').map_or(self.text.len(), |end| self.at + end);
            self.at = self.skip_to.unwrap_or_else(line_end);
        } else if language == Language::Shell && first == '$' {
            self.expansion();
        } else if first.is_ascii_digit() {
            self.push(Kind::Number, self.word_length());
        } else if name_length(&rest[..first.len_utf8()]) > 0 {
            self.push(Kind::Name, self.word_length());
        } else {
            self.punctuation(first);
        }
    }

    fn word_length(&self) -> usize {
        let rest = self.rest();
        let length = name_length(rest);
        match self.language {
            Language::Shell => rest[..length].find('$').unwrap_or(length),
            Language::Ruby if ["$`", "$'", "$\""].iter().any(|global| rest.starts_with(global)) => 2,
            Language::Ruby if rest[length..].starts_with(['?', '!']) && !rest[length..].starts_with("!=") => length + 1,
            _ => length,
        }
    }

    fn punctuation(&mut self, first: char) {
        let length = OPERATORS.iter().find(|operator| self.rest().starts_with(**operator)).map(|found| found.len());
        let length = length.unwrap_or(first.len_utf8());
        let redirects = || self.text[..self.at].ends_with('>') || self.rest().starts_with("&>");
        match (first, self.bracket()) {
            ('(' | '[' | '{', _) => self.open(1, None, None),
            (')', Some('(')) | (']', Some('[')) | ('}', Some('{')) => self.close(1),
            (';', _) => self.push(Kind::End, 1),
            ('|' | '&' | ')', _) if self.language == Language::Shell && !redirects() => self.push(Kind::End, length),
            _ => self.push(Kind::Symbol, length),
        }
    }

    fn newline(&mut self) {
        let ends = self.language == Language::Shell || {
            let dangles = self.tokens.last().is_some_and(|last| {
                last.kind == Kind::Symbol && !matches!(self.spelling(last), ":" | "|" | ">" | "*" | "!")
            });
            let next = self.rest()[1..].trim_start_matches([' ', '\t']);
            self.language.breaks_at_newline()
                && self.bracket().is_none_or(|bracket| bracket == '{')
                && !dangles
                && !next.starts_with(['.', '+', '?', ':'])
        };
        if ends && self.tokens.last().is_some_and(|last| last.kind != Kind::End) {
            self.push(Kind::End, 0);
        }
        self.at = self.skip_to.take().unwrap_or(0).max(self.at + 1);
    }

    /// Reads what starts with `$`, in the shell or inside one of PHP's strings.
    fn expansion(&mut self) {
        let tail = &self.rest()[1..];
        let shell = self.language == Language::Shell;
        let name = tail.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(tail.len());
        match tail.bytes().next() {
            Some(b'{') => self.open(2, None, None),
            Some(b'(') if shell => self.open(2, None, None),
            Some(b'@' | b'*' | b'#' | b'?' | b'$') if shell => self.push(Kind::Name, 2),
            _ if name > 0 && !shell => self.php_variable(1 + name),
            _ if name > 0 => self.push(Kind::Name, 1 + name),
            _ => self.push(Kind::Text, 1),
        }
    }

    /// Reads `$name` or `$name->field` in one of PHP's strings, as a hole that has no brackets.
    fn php_variable(&mut self, length: usize) {
        self.open(0, None, None);
        self.push(Kind::Name, length);
        if let Some(field @ 1..) = self.rest().strip_prefix("->").map(name_length) {
            self.push(Kind::Symbol, 2);
            self.push(Kind::Name, field);
        }
        self.close(0);
    }

    /// Reads a string's text as far as its next hole or its end.
    fn string(&mut self, quoting: &Quoting, resume: Option<usize>) {
        let rest = self.rest();
        let mut chars = rest.char_indices();
        while let Some((offset, c)) = chars.next() {
            let here = &rest[offset..];
            let closer = match resume {
                Some(_) => heredoc_closer(here, &quoting.closer),
                None if c == '\n' && !quoting.multiline => Some(0),
                None => here.starts_with(&quoting.closer).then_some(quoting.closer.len()),
            };
            let hole = match quoting.holes {
                Holes::Braced("{") if here.starts_with("{{") => chars.next().and(None),
                Holes::Braced(opener) => here.starts_with(opener).then_some(opener.len()),
                Holes::Dollar if self.language == Language::Php && here.starts_with("{$") => Some(1),
                Holes::Dollar => (c == '$').then_some(0),
                Holes::None => None,
            };
            if c == '\\' && quoting.escapes {
                chars.next();
            }
            if closer.or(hole).is_none() {
                continue;
            }
            if offset > 0 {
                self.push(Kind::Text, offset);
            }
            match (closer, hole) {
                (Some(length), _) => self.end_string(length, resume),
                (_, Some(length @ 1..)) => self.open(length, None, None),
                _ => self.expansion(),
            }
            return;
        }
        self.push(Kind::Text, rest.len());
    }

    fn end_string(&mut self, length: usize, resume: Option<usize>) {
        self.close(length);
        if let Some(resume) = resume.filter(|&resume| resume < self.at) {
            (self.skip_to, self.at) = (Some(self.at), resume);
        }
    }
}

/// The length of the line break and the tag that end a here-document, if `text` starts with them.
fn heredoc_closer(text: &str, tag: &str) -> Option<usize> {
    let after = text.strip_prefix('\n')?.trim_start_matches([' ', '\t']).strip_prefix(tag)?;
    (after.is_empty() || after.starts_with(['\r', '\n', ';', ')', ','])).then_some(text.len() - after.len())
}
