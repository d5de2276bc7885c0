//! Takes the commands, strings and variables out of PowerShell text, and leaves its expressions and statements.

use std::fmt::Write;

use super::words::{self, is_name_char};
use crate::cursor::Cursor;
use crate::{Command, Node, Part, TooDeep, Word};

const KEYWORDS: &[&str] = &[
    "if", "elseif", "else", "foreach", "for", "while", "do", "until", "switch", "function", "filter", "try", "catch",
    "finally", "trap", "return", "throw", "exit", "break", "continue", "param", "begin", "process", "end", "in",
];

/// Text in which `c1` stands for the command and `$v2` for the value with that number.
#[derive(Default)]
pub(super) struct Skeleton {
    pub text: String,
    pub pieces: Vec<Node>,
}

struct Reader<'a, 'b> {
    cursor: &'a mut Cursor<'b>,
    skeleton: Skeleton,
    /// The brackets that are open, each with whether commands may stand in it.
    open: Vec<(&'static str, bool)>,
    /// A bare word here would start a command.
    at_start: bool,
    /// The text so far ends in a pipe.
    piped: bool,
}

pub(super) fn read(cursor: &mut Cursor, opener: Option<&'static str>) -> Result<Skeleton, TooDeep> {
    let mut reader = Reader { cursor, skeleton: Skeleton::default(), open: Vec::new(), at_start: true, piped: false };
    if opener == Some("@{") {
        reader.opening("@{")?;
    }
    let outermost = reader.open.len();
    loop {
        let before = reader.cursor.rest.len();
        words::skip_blanks(reader.cursor);
        if reader.cursor.rest.len() < before {
            reader.skeleton.text.push(' ');
        }
        if reader.cursor.rest.is_empty() {
            reader.cursor.sound &= opener.is_none();
            break;
        }
        if opener.is_some() && reader.open.len() == outermost && reader.cursor.eat_any(&[")", "}"]).is_some() {
            break;
        }
        reader.token()?;
    }
    reader.skeleton.text.push_str(if outermost > 0 { "}\n" } else { "\n" });
    Ok(reader.skeleton)
}

impl Reader<'_, '_> {
    fn piece(&mut self, prefix: &str, node: Node) {
        _ = write!(self.skeleton.text, "{prefix}{}", self.skeleton.pieces.len());
        self.skeleton.pieces.push(node);
    }

    fn opening(&mut self, bracket: &'static str) -> Result<(), TooDeep> {
        // A method's arguments and a table's keys are never commands.
        let is_call = bracket == "(" && self.skeleton.text.ends_with(is_name_char) && !self.after_keyword();
        self.at_start = !is_call && !matches!(bracket, "@{" | "[");
        self.open.push((bracket, self.at_start));
        self.skeleton.text.push_str(bracket);
        self.cursor.descend()
    }

    fn after_keyword(&self) -> bool {
        let before = self.skeleton.text.trim_end_matches(is_name_char);
        !before.ends_with(['.', ':']) && KEYWORDS.contains(&&self.skeleton.text[before.len()..])
    }

    fn token(&mut self) -> Result<(), TooDeep> {
        let (at_start, piped) = (std::mem::take(&mut self.at_start), std::mem::take(&mut self.piped));
        let holds_commands = self.open.last().is_none_or(|(_, holds_commands)| *holds_commands);
        if let Some(bracket) = self.cursor.eat_any(&["$(", "@(", "@{", "(", "{", "["]) {
            self.opening(bracket)?;
        } else if let Some(bracket) = self.cursor.eat_any(&[")", "}", "]"]) {
            if self.open.pop().is_some() {
                self.cursor.ascend();
            }
            self.skeleton.text.push_str(bracket);
            self.at_start = bracket == "}";
        } else if piped && self.cursor.eat("\n") {
            (self.at_start, self.piped) = (true, true);
        } else if let Some(operator) = self.cursor.eat_any(&["\n", ";", "&&", "||", "|", "+=", "="]) {
            self.skeleton.text.extend([if operator.ends_with('=') { " " } else { "" }, operator, " "]);
            self.at_start = holds_commands || operator.ends_with('=');
            self.piped = matches!(operator, "|" | "&&" | "||");
        } else if let Some(text) = words::string(self.cursor)? {
            self.piece("$v", Node::Emit(text));
        } else if self.cursor.eat("$") {
            let name = words::variable_name(self.cursor);
            self.piece("$v", Node::Emit(Word(vec![Part::variable(&name, true)])));
        } else if let Some(redirect) = words::redirect(self.cursor)? {
            // The grammar has no place for it after an expression, so a command that passes its input on takes it.
            let command =
                Command { words: vec![Word::quoted("out-default")], redirects: vec![redirect], ..Command::default() };
            self.piece(" | c", Node::Command(command));
        } else {
            self.bare_word(at_start, piped)?;
        }
        Ok(())
    }

    fn bare_word(&mut self, at_start: bool, piped: bool) -> Result<(), TooDeep> {
        let rest = self.cursor.rest;
        let (name, after) = rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
        let is_member = self.skeleton.text.ends_with(['.', ':', '-']);
        let keyword = KEYWORDS.iter().find(|keyword| keyword.eq_ignore_ascii_case(name));
        let in_table = !at_start && self.open.last().is_some_and(|(bracket, _)| *bracket == "@{");
        if let Some(keyword) = keyword.filter(|_| !piped && !is_member && !in_table && !after.starts_with(['-', '.'])) {
            self.cursor.take(name.len());
            self.skeleton.text.push_str(keyword);
            self.at_start = matches!(*keyword, "return" | "throw" | "in");
        } else if at_start && starts_command(rest) {
            self.cursor.eat("&");
            let command = words::command(self.cursor)?;
            self.piece("c", Node::Command(command));
        } else if name.is_empty() {
            self.skeleton.text.push_str(self.cursor.take_char());
        } else {
            self.skeleton.text.push_str(&self.cursor.take(name.len()).to_lowercase());
        }
        Ok(())
    }
}

fn starts_command(text: &str) -> bool {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    after_number.starts_with(char::is_alphabetic) || text.starts_with(['&', '.', '/', '\\', '~', '%', '?', '_'])
}
