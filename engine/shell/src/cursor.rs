//! A position in a command line, with the nesting reached so far.

use crate::{MAX_NESTING, TooDeep};

pub(crate) struct Cursor<'a> {
    pub rest: &'a str,
    depth: usize,
    /// No broken syntax has been met.
    pub sound: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, depth: 0, sound: true }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    /// The next character, or nothing at the end.
    pub fn take_char(&mut self) -> &'a str {
        self.take(self.peek().map_or(0, char::len_utf8))
    }

    pub fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(stop).unwrap_or(self.rest.len()))
    }

    /// The text before `end`, which is passed over too.
    pub fn take_through(&mut self, end: &str) -> &'a str {
        let text = self.take(self.rest.find(end).unwrap_or(self.rest.len()));
        self.expect(end);
        text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Passes over the first of `options` that comes next.
    pub fn eat_any(&mut self, options: &[&'static str]) -> Option<&'static str> {
        options.iter().copied().find(|option| self.eat(option))
    }

    pub fn expect(&mut self, text: &str) {
        self.sound &= self.eat(text);
    }

    pub fn descend(&mut self) -> Result<(), TooDeep> {
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(TooDeep) } else { Ok(()) }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Runs `read` one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, TooDeep>) -> Result<T, TooDeep> {
        let depth = self.depth;
        self.descend()?;
        let result = read(self);
        self.depth = depth;
        result
    }

    /// Runs `read` one level deeper on other text, such as a heredoc's body.
    pub fn within<T>(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Cursor) -> Result<T, TooDeep>,
    ) -> Result<T, TooDeep> {
        let mut inner = Cursor { rest: text, depth: self.depth, sound: true };
        let result = inner.nested(read);
        self.sound &= inner.sound;
        result
    }
}
