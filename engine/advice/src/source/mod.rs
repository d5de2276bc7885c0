//! A program as tokens, and ways to find the statement, expression or call around one.

mod language;
mod lexer;

use std::ops::Range;

pub use language::Language;
pub use lexer::Kind;
use lexer::Token;

use crate::tables::{BRANCH_WORDS, FUNCTION_WORDS, KEYWORDS};

/// How many tokens or lines a search for an edge goes through. It keeps the work linear on generated code.
const REACH: usize = 200;
/// The most tokens in a short file, which is about twenty lines.
const SHORT: usize = 160;

/// A run of tokens, by their numbers.
pub type Run = Range<usize>;

pub struct Source<'t> {
    pub language: Language,
    pub text: &'t str,
    /// The text with its comments blanked.
    pub code: Vec<u8>,
    tokens: Vec<Token>,
    /// Token numbers in the order of the text. A here-document is read before the rest of its line.
    by_place: Vec<usize>,
}

impl<'t> Source<'t> {
    pub fn new(language: Language, text: &'t str) -> Self {
        let (tokens, comments) = lexer::read(language, text);
        let mut code = text.as_bytes().to_vec();
        for comment in comments {
            code[comment].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        let mut by_place: Vec<_> = (0..tokens.len()).collect();
        by_place.sort_by_key(|&token| tokens[token].span.start);
        Self { language, text, code, tokens, by_place }
    }

    pub fn all(&self) -> Run {
        0..self.tokens.len()
    }

    /// Whether the file is too short to be an interpreter, a generator or a driver, or to hide a value's way in.
    pub fn is_short(&self) -> bool {
        self.tokens.len() <= SHORT
    }

    /// Past either end of the text there are only statement ends.
    pub fn kind(&self, token: usize) -> Kind {
        self.tokens.get(token).map_or(Kind::End, |token| token.kind)
    }

    pub fn span(&self, token: usize) -> Range<usize> {
        self.tokens.get(token).map_or(0..0, |token| token.span.clone())
    }

    pub fn spelling(&self, token: usize) -> &'t str {
        &self.text[self.span(token)]
    }

    /// How a token is spelled, unless it is a string's text.
    pub fn word(&self, token: usize) -> &'t str {
        if self.kind(token) == Kind::Text { "" } else { self.spelling(token) }
    }

    pub fn word_before(&self, token: usize) -> &'t str {
        self.word(token.wrapping_sub(1))
    }

    pub fn parent(&self, token: usize) -> Option<usize> {
        self.tokens.get(token)?.parent
    }

    pub fn partner(&self, token: usize) -> usize {
        self.tokens.get(token).map_or(token, |token| token.partner)
    }

    /// The token after this one, or after the pair that it opens.
    pub fn after(&self, token: usize) -> usize {
        self.partner(token).max(token) + 1
    }

    pub fn inside(&self, opener: usize) -> Run {
        opener + 1..self.partner(opener)
    }

    pub fn token_at(&self, offset: usize) -> Option<usize> {
        let later = self.by_place.partition_point(|&token| self.tokens[token].span.start <= offset);
        Some(self.by_place[later.checked_sub(1)?]).filter(|&token| self.span(token).contains(&offset))
    }

    pub fn token_from(&self, offset: usize) -> Option<usize> {
        self.by_place.get(self.by_place.partition_point(|&token| self.tokens[token].span.start < offset)).copied()
    }

    /// The tokens of a run that stand in none of its brackets or strings.
    pub fn top_level(&self, run: Run) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(run.start), |&token| Some(self.after(token))).take_while(move |&at| at < run.end)
    }

    pub fn bytes(&self, run: &Run) -> Range<usize> {
        let start = self.span(run.start).start;
        let ends = (run.start.max(run.end.saturating_sub(REACH))..run.end).map(|token| self.span(token).end);
        start..ends.max().unwrap_or(start).max(start)
    }

    pub fn is_member_access(&self, token: usize) -> bool {
        match self.word(token) {
            "." => !matches!(self.language, Language::Php | Language::Shell),
            "->" => self.language == Language::Php,
            word => matches!(word, "::" | "?."),
        }
    }

    /// Whether a token opens a block of statements, and not a hole in a string.
    fn is_block(&self, token: usize) -> bool {
        let in_string = || self.parent(token).is_some_and(|parent| self.kind(parent) == Kind::Quote);
        match self.word(token) {
            "{" => self.kind(token) == Kind::Open && !in_string(),
            word => self.language == Language::Shell && matches!(word, "$(" | "("),
        }
    }

    /// The run around `token`, at its own depth, up to the nearest tokens that `is_edge` takes.
    fn between(&self, token: usize, is_edge: impl Fn(usize) -> bool) -> Run {
        let inner = |at: usize| !matches!(self.kind(at), Kind::End) && !is_edge(at);
        let mut start = token;
        for _ in 0..REACH {
            let previous = start.wrapping_sub(1);
            let ends_block = !self.language.breaks_at_newline() && self.is_block(self.partner(previous));
            if matches!(self.kind(previous), Kind::Open | Kind::Quote) || ends_block || !inner(previous) {
                break;
            }
            start = self.partner(previous);
        }
        let later = self.top_level(token..self.tokens.len()).take(REACH);
        let last = later.take_while(|&at| self.kind(at) != Kind::Close && inner(at)).last();
        start..last.map_or(token, |last| self.after(last))
    }

    /// What stands with `token` between two commas, or at one side of an assignment.
    pub fn expression(&self, token: usize) -> Run {
        self.between(token, |at| matches!(self.word(at), "," | "=" | ":=" | "+=" | ".=" | "return"))
    }

    /// What stands with `token` in its own brackets, as far as the statement goes.
    pub fn clause(&self, token: usize) -> Run {
        self.between(token, |_| false)
    }

    pub fn statement(&self, token: usize) -> Run {
        let outward = std::iter::successors(Some(token), |&at| self.parent(at).filter(|&up| !self.is_block(up)));
        self.clause(outward.take(REACH).last().unwrap_or(token))
    }

    pub fn split_at_commas(&self, run: Run) -> Vec<Run> {
        let (mut pieces, mut start) = (Vec::new(), run.start);
        for comma in self.top_level(run.clone()).take(REACH).filter(|&at| self.word(at) == ",") {
            pieces.push(start..comma);
            start = comma + 1;
        }
        pieces.extend(Some(start..run.end).filter(|last| !last.is_empty()));
        pieces
    }

    /// The arguments of the call whose callee ends at `name`. Ruby and the shell need no brackets.
    pub fn arguments(&self, name: usize) -> Option<Vec<Run>> {
        let next = name + 1 + usize::from(self.word(name + 1) == "!");
        let rest = || next..self.clause(name).end;
        match (self.language, self.kind(next)) {
            (Language::Shell, _) => (self.command_start(name) == name).then(|| vec![rest()]),
            (_, Kind::Open) if self.word(next) == "(" => Some(self.split_at_commas(self.inside(next))),
            (Language::Ruby, Kind::Name | Kind::Quote)
                if !KEYWORDS.has(self.word(next)) && self.word_before(name) != ":" =>
            {
                Some(self.split_at_commas(rest()))
            }
            _ => None,
        }
    }

    /// The first word of the shell command around `token`, after any `if`, `then` or the like.
    pub fn command_start(&self, token: usize) -> usize {
        let is_keyword = |&at: &usize| matches!(self.word(at), "if" | "then" | "else" | "elif" | "do" | "while" | "!");
        self.clause(token).find(|at| !is_keyword(at)).unwrap_or(token)
    }

    /// The dotted name that ends at `name`, in lower case and without the brackets of calls on the way.
    pub fn callee(&self, name: usize) -> String {
        let (mut names, mut at) = (vec![self.word(name)], name);
        while self.is_member_access(at.wrapping_sub(1)) && names.len() < 8 {
            at = at.wrapping_sub(2);
            if self.kind(at) == Kind::Close {
                at = self.partner(at).wrapping_sub(1);
            }
            names.push(if self.kind(at) == Kind::Name { self.word(at) } else { "_" });
        }
        names.reverse();
        names.join(".").replace('$', "").to_ascii_lowercase()
    }

    /// The width of the space before the line that `token` is on.
    pub fn indent(&self, token: usize) -> usize {
        let end = self.span(token).start;
        let window = &self.code[end.saturating_sub(REACH)..end];
        indent_of(window.rsplit(|&byte| byte == b'\n').next().unwrap_or_default())
    }

    /// The conditions that decide whether `token` is reached, as far as indentation shows them.
    /// In a long file the head of its function is one, since another part of the file chooses whether to call that.
    pub fn conditions(&self, token: usize) -> impl Iterator<Item = &[u8]> {
        let here = self.span(token).start;
        let rest = self.code[here..].iter().take(REACH).take_while(|&&byte| byte != b'\n').count();
        let lines = self.code[here.saturating_sub(REACH * 10)..here + rest].rsplit(|&byte| byte == b'\n');
        let mut depth = usize::MAX;
        let mut outward = std::iter::successors(Some(token), |&at| self.parent(at)).take(3);
        let branch = outward.find(|&at| self.word_before(at) == "?");
        let ternary = branch.map(|at| &self.code[self.bytes(&(self.expression(at).start..at))]);
        ternary.into_iter().chain(lines.filter_map(move |line| {
            let mut words =
                line.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty());
            let first = words.clone().next().filter(|_| indent_of(line) < depth)?;
            // The earlier branches of an `else` stand at its own depth.
            depth = indent_of(line) + usize::from(matches!(first, b"else" | b"elif" | b"elsif" | b"elseif"));
            let openers = || BRANCH_WORDS.words().chain(FUNCTION_WORDS.words().filter(|_| !self.is_short()));
            let keyword = words.find(|word| openers().any(|own| own.as_bytes() == *word))?;
            Some(&line[memchr::memmem::find(line, keyword)?..])
        }))
    }

    /// The code of the function around `token`, as far as indentation shows it. At the top level, its paragraph.
    pub fn surroundings(&self, token: usize) -> &[u8] {
        let (here, depth) = (self.span(token).start, self.indent(self.statement(token).start));
        let is_outside = |line: &[u8]| match line.trim_ascii() {
            [] => depth == 0,
            _ => indent_of(line) < depth,
        };
        let reach = REACH * 5;
        let (mut start, mut end) = (here, here);
        let earlier = self.code[here.saturating_sub(reach)..here].rsplit(|&byte| byte == b'\n');
        for (number, line) in earlier.enumerate() {
            start = start.saturating_sub(line.len() + 1);
            let opens_branch = ["if", "for", "try", "with", "else", "while", "}", "{", "begin"]
                .iter()
                .any(|word| line.trim_ascii().starts_with(word.as_bytes()));
            if number > 0 && is_outside(line) && !opens_branch {
                break;
            }
        }
        let later = self.code[here..self.code.len().min(here + reach)].split_inclusive(|&byte| byte == b'\n');
        for (_, line) in later.enumerate().take_while(|(number, line)| *number == 0 || !is_outside(line)) {
            end += line.len();
        }
        &self.code[start..end]
    }
}

fn indent_of(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}
