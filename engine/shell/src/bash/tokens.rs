//! Cuts Bash text into simple commands and the operators and reserved words between them.

use super::words::{self, ends_word, starts_word};
use crate::cursor::Cursor;
use crate::expand::is_name;
use crate::{Assignment, Command, Part, Redirect, Stream, TooDeep, Word};

pub(super) enum Token {
    /// A simple command. After `for`, its words are the name and the items; after `case`, the subject or the patterns.
    Command(Command),
    /// The redirections of the compound command that has just closed.
    Redirects(Command),
    /// An operator or a reserved word.
    Syntax(&'static str),
}

const OPERATORS: &[&str] = &["&&", "||", ";;&", ";;", ";&", "|&", "|", ";", "&!", "&"];
const RESERVED: &[&str] = &[
    "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "for", "select", "case", "esac", "function",
    "{", "}", "!", "[[",
];

/// A heredoc whose body starts on the next line.
struct Heredoc {
    token: usize,
    redirect: usize,
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
}

struct Reader<'a, 'b> {
    cursor: &'a mut Cursor<'b>,
    tokens: Vec<Token>,
    heredocs: Vec<Heredoc>,
    /// The compound commands that are open, by the word that opened each.
    open: Vec<&'static str>,
    /// Patterns of a `case` come next.
    at_patterns: bool,
}

pub(super) fn read(cursor: &mut Cursor, enclosed: bool) -> Result<Vec<Token>, TooDeep> {
    let mut reader = Reader { cursor, tokens: Vec::new(), heredocs: Vec::new(), open: Vec::new(), at_patterns: false };
    loop {
        reader.skip_blanks();
        if reader.cursor.rest.is_empty() {
            reader.cursor.sound &= !enclosed;
            return Ok(reader.tokens);
        }
        if enclosed && !reader.open.contains(&"(") && reader.cursor.eat(")") {
            return Ok(reader.tokens);
        }
        reader.token()?;
    }
}

impl Reader<'_, '_> {
    fn skip_blanks(&mut self) {
        while self.cursor.eat_any(&[" ", "\t", "\r", "\\\n", "\\\r\n"]).is_some() {}
        if self.cursor.rest.starts_with('#') {
            self.cursor.take_until(|c| c == '\n');
        }
    }

    /// Passes over one of `words` if it stands next as a whole word.
    fn eat_word(&mut self, words: &[&'static str]) -> Option<&'static str> {
        self.skip_blanks();
        let rest = self.cursor.rest;
        let is_next =
            |word: &&str| rest.strip_prefix(word).is_some_and(|after| after.chars().next().is_none_or(ends_word));
        words.iter().copied().find(is_next).inspect(|word| _ = self.cursor.eat(word))
    }

    fn syntax(&mut self, text: &'static str) {
        self.tokens.push(Token::Syntax(text));
    }

    fn words(&mut self, words: Vec<Word>) {
        self.tokens.push(Token::Command(Command { words, ..Command::default() }));
    }

    fn token(&mut self) -> Result<(), TooDeep> {
        if self.cursor.eat("\n") {
            self.syntax("\n");
            self.heredoc_bodies()
        } else if self.at_patterns {
            self.patterns()
        } else if let Some(word) = self.eat_word(RESERVED) {
            self.reserved(word)
        } else if words::opens_arithmetic(self.cursor.rest) {
            self.arithmetic()
        } else if self.cursor.eat("(") {
            self.opening("(")
        } else if self.cursor.eat(")") {
            self.closing(")")
        } else if !self.cursor.rest.starts_with("&>")
            && let Some(operator) = self.cursor.eat_any(OPERATORS)
        {
            self.at_patterns = matches!(operator, ";;" | ";&" | ";;&") && self.open.last() == Some(&"case");
            self.syntax(match operator {
                ";&" | ";;&" => ";;",
                "|&" => "|",
                "&" | "&!" => ";",
                other => other,
            });
            Ok(())
        } else {
            // What these two time or start may be a compound command.
            if self.eat_word(&["time", "coproc"]).is_some() {
                self.eat_word(&["-p"]);
                return Ok(());
            }
            self.simple_command()
        }
    }

    fn opening(&mut self, word: &'static str) -> Result<(), TooDeep> {
        self.open.push(word);
        self.syntax(word);
        self.cursor.descend()
    }

    fn closing(&mut self, word: &'static str) -> Result<(), TooDeep> {
        if self.open.pop().is_some() {
            self.cursor.ascend();
        }
        self.syntax(word);
        let mut command = Command::default();
        while self.redirect(&mut command)? {}
        if !command.redirects.is_empty() {
            self.tokens.push(Token::Redirects(command));
        }
        Ok(())
    }

    fn reserved(&mut self, word: &'static str) -> Result<(), TooDeep> {
        match word {
            "if" | "while" | "until" | "{" => self.opening(word)?,
            "fi" | "done" | "esac" | "}" => self.closing(word)?,
            "for" | "select" => self.loop_header()?,
            "case" => {
                self.opening(word)?;
                self.skip_blanks();
                let subject = words::word(self.cursor)?;
                self.words(vec![Word::quoted("[["), subject]);
                self.at_patterns = self.eat_word(&["in"]).is_some();
                self.syntax("in");
            }
            "function" => {
                self.skip_blanks();
                let name = words::word(self.cursor)?;
                self.words(vec![name]);
                self.empty_brackets();
                self.syntax("()");
            }
            "[[" => self.condition()?,
            "!" if matches!(self.tokens.last(), Some(Token::Syntax("!"))) => _ = self.tokens.pop(),
            _ => self.syntax(word),
        }
        Ok(())
    }

    fn empty_brackets(&mut self) -> bool {
        self.skip_blanks();
        self.cursor.eat_any(&["()", "( )"]).is_some()
    }

    fn arithmetic(&mut self) -> Result<(), TooDeep> {
        let operands = Word(vec![words::arithmetic(self.cursor)?]);
        self.words(vec![Word::quoted("[["), operands]);
        Ok(())
    }

    fn loop_header(&mut self) -> Result<(), TooDeep> {
        self.skip_blanks();
        if self.cursor.rest.starts_with("((") {
            self.opening("while")?;
            self.arithmetic()?;
        } else {
            self.opening("for")?;
            let mut header = vec![words::word(self.cursor)?];
            if self.eat_word(&["in"]).is_some() {
                self.skip_blanks();
                while starts_word(self.cursor.rest) {
                    header.push(words::word(self.cursor)?);
                    self.skip_blanks();
                }
            } else {
                header.push(Word(vec![Part::variable("@", true)]));
            }
            self.words(header);
        }
        self.skip_blanks();
        self.cursor.eat(";");
        self.syntax("\n");
        Ok(())
    }

    /// Reads words up to `end`, passing over the operators between them.
    fn words_until(&mut self, end: &'static str) -> Result<Vec<Word>, TooDeep> {
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            if self.cursor.eat(end) {
                return Ok(words);
            } else if starts_word(self.cursor.rest) {
                words.push(words::word(self.cursor)?);
            } else if self.cursor.take_char().is_empty() {
                self.cursor.sound = false;
                return Ok(words);
            }
        }
    }

    fn condition(&mut self) -> Result<(), TooDeep> {
        let mut command = Command { words: self.words_until("]]")?, ..Command::default() };
        command.words.insert(0, Word::quoted("[["));
        while self.redirect(&mut command)? {}
        self.tokens.push(Token::Command(command));
        Ok(())
    }

    fn patterns(&mut self) -> Result<(), TooDeep> {
        self.at_patterns = false;
        if self.eat_word(&["esac"]).is_some() {
            return self.closing("esac");
        }
        let mut patterns = self.words_until(")")?;
        patterns.insert(0, Word::quoted("[["));
        self.words(patterns);
        self.syntax(")");
        Ok(())
    }

    fn simple_command(&mut self) -> Result<(), TooDeep> {
        let mut command = Command::default();
        loop {
            if self.redirect(&mut command)? {
                continue;
            }
            if !starts_word(self.cursor.rest) {
                break;
            }
            let declares = command
                .words
                .first()
                .is_some_and(|first| matches!(&first.0[..], [Part::Text { text, .. }] if crate::declares(text)));
            match assignment_ahead(self.cursor.rest) {
                Some(head) if command.words.is_empty() || (declares && self.cursor.rest[head..].starts_with('(')) => {
                    command.assignments.push(self.assignment(head)?);
                }
                _ => command.words.push(words::word(self.cursor)?),
            }
        }
        let defines = command.words.len() == 1 && self.empty_brackets();
        self.tokens.push(Token::Command(command));
        if defines {
            self.syntax("()");
        }
        Ok(())
    }

    fn assignment(&mut self, head: usize) -> Result<Assignment, TooDeep> {
        let head = self.cursor.take(head);
        let name = head.split(['[', '+', '=']).next().unwrap_or(head).to_owned();
        let element = head.contains('[');
        let array = self.cursor.eat("(");
        let values = if array { self.words_until(")")? } else { vec![words::word(self.cursor)?] };
        Ok(Assignment { name, values, array: array || element, append: element || head.ends_with("+=") })
    }

    /// Reads a redirection into `command`, if one comes next.
    fn redirect(&mut self, command: &mut Command) -> Result<bool, TooDeep> {
        self.skip_blanks();
        let after_number = self.cursor.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        if !(after_number.starts_with(['<', '>']) || self.cursor.rest.starts_with("&>")) || starts_word(after_number) {
            return Ok(false);
        }
        let number = self.cursor.take_until(|c| !c.is_ascii_digit()).parse().ok();
        let operators = ["&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];
        let operator = self.cursor.eat_any(&operators).unwrap_or(">");
        self.skip_blanks();
        self.cursor.sound &= starts_word(self.cursor.rest);
        let mut target = words::word(self.cursor)?;
        let names_file = || target.literal().is_some_and(|text| !text.chars().all(|c| c == '-' || c.is_ascii_digit()));
        let both = operator.starts_with('&') || (operator == ">&" && names_file());
        let stream = match operator {
            "<" | "<>" => Stream::Read,
            ">>" | "&>>" => Stream::Append,
            "<&" | ">&" if !both => Stream::Duplicate,
            "<<<" => {
                target.push("\n", true);
                Stream::Text
            }
            "<<" | "<<-" => {
                self.heredocs.push(Heredoc {
                    token: self.tokens.len(),
                    redirect: command.redirects.len(),
                    delimiter: target.literal().unwrap_or_default(),
                    expands: matches!(target.0[..], [Part::Text { quoted: false, .. }]),
                    strips_tabs: operator == "<<-",
                });
                Stream::Text
            }
            _ => Stream::Write,
        };
        let descriptor = number.unwrap_or(u32::from(!operator.starts_with('<')));
        command.redirects.push(Redirect { descriptor, stream, target });
        if both {
            command.redirects.push(Redirect { descriptor: 2, stream: Stream::Duplicate, target: Word::quoted("1") });
        }
        Ok(true)
    }

    fn heredoc_bodies(&mut self) -> Result<(), TooDeep> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let mut body = String::new();
            while !self.cursor.rest.is_empty() {
                while heredoc.strips_tabs && self.cursor.eat("\t") {}
                // Inside a substitution, its closing bracket may follow the delimiter.
                if self.cursor.rest.strip_prefix(&heredoc.delimiter).is_some_and(|after| after.starts_with(')')) {
                    self.cursor.take(heredoc.delimiter.len());
                    break;
                }
                let line = self.cursor.take_until(|c| c == '\n');
                self.cursor.eat("\n");
                if line.strip_suffix('\r').unwrap_or(line) == heredoc.delimiter {
                    break;
                }
                body.extend([line, "\n"]);
            }
            let text = if heredoc.expands { self.cursor.within(&body, words::heredoc)? } else { Word::quoted(&body) };
            if let Some(Token::Command(command) | Token::Redirects(command)) = self.tokens.get_mut(heredoc.token) {
                command.redirects[heredoc.redirect].target = text;
            }
        }
        Ok(())
    }
}

/// The length of the `name=`, `name+=` or `name[key]=` that `text` starts with.
fn assignment_ahead(text: &str) -> Option<usize> {
    let mut rest = text.trim_start_matches(|c: char| c == '_' || c.is_ascii_alphanumeric());
    if !is_name(&text[..text.len() - rest.len()]) {
        return None;
    }
    if rest.starts_with('[') {
        rest = rest[rest.find([']', ' ', '\n', ';', '`', '('])?..].strip_prefix(']')?;
    }
    let value = rest.strip_prefix('+').unwrap_or(rest).strip_prefix('=')?;
    Some(text.len() - value.len())
}
