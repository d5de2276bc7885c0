//! Interpreters, and the short programs that they are given on the command line or in a heredoc.
//!
//! The languages are read alike and loosely: data comes from the environment and from files that are opened by name,
//! travels through assignments and calls, and ends in a call that prints, sends, writes or runs it.

mod calls;
mod tokens;

use std::collections::HashMap;

use shell::expand::UNKNOWN;
use shell::{Dialect, Scope};

use super::Flow;
use super::invoke::Call;
use crate::hosts::{self, Destination};
use crate::lines::{self, Syntax};
use crate::mark::{self, Data, Origin};
use crate::programs::Role;
use crate::vocabulary::{CODE_ENVIRONMENTS, CODE_PRINTS};
use tokens::Token::{self, Group, Name, Sign};

/// One program that is being read.
struct Reading<'f, 'a, 'w> {
    flow: &'f mut Flow<'a, 'w>,
    program: &'f str,
    variables: HashMap<String, Data>,
    /// The hosts of all the URLs in it.
    destinations: Vec<Destination>,
    printed: Data,
}

impl Flow<'_, '_> {
    pub(super) fn interpret(&mut self, call: &Call) -> Data {
        let mut files: Vec<_> = call.args.with(Role::Read).chain(&call.args.rest).cloned().collect();
        let from_stdin =
            !call.args.any(Role::Code) && !call.args.has("-m") && files.first().is_none_or(|file| file.text == "-");
        let code = if from_stdin { (**call.stdin).clone() } else { Data::joined(call.args.with(Role::Code), "\n") };
        if !from_stdin && !call.args.any(Role::Code) {
            return self.run_program(call, &files);
        }
        if mark::is_downloaded(&code) && code.text.trim() == UNKNOWN {
            self.guard.run_download();
        }
        if call.args.has("-i") && matches!(call.name, "perl" | "ruby") {
            self.within(self.child(Dialect::Bash, call.environment), |flow| flow.read_code(call, &code, &[]));
            return self.edit_in_place(call, &code);
        }
        files.retain(|file| file.text != "-");
        let mut output =
            self.within(self.child(Dialect::Bash, call.environment), |flow| flow.read_code(call, &code, &files));
        if matches!(call.name, "perl" | "ruby")
            && (call.args.has("-p") || (call.args.has("-n") && !output.text.is_empty()))
        {
            let input = self.input(call);
            let edited = self.edit_stream(&input, &code, Syntax::Extended, call.args.has("-n"));
            output.mark(&edited.marks);
        }
        output
    }

    /// A program in a file is not read, unless this same command has fetched or written it.
    fn run_program(&mut self, call: &Call, words: &[Data]) -> Data {
        self.consume(call);
        self.guard.hand_over(Data::joined(words, " "));
        if call.name == "deno" && words.first().is_some_and(|word| hosts::is_url(&word.text)) {
            self.guard.run_download();
        }
        let Some(file) = words.first().filter(|_| !call.args.has("-m")) else { return Data::unknown(Vec::new()) };
        let code = self.read(file);
        self.run_file(&code, file, |flow| {
            if mark::is_downloaded(&code) {
                flow.guard.run_download();
            }
            flow.within(flow.child(Dialect::Bash, call.environment), |flow| flow.read_code(call, &code, &words[1..]))
        })
    }

    /// What `code` prints.
    fn read_code(&mut self, call: &Call, code: &Data, args: &[Data]) -> Data {
        self.spend(code.text.len());
        let is_script = matches!(call.name, "node" | "nodejs" | "deno" | "bun" | "tsx" | "ts-node" | "php");
        let tokens = tokens::read(&code.text, if is_script { "//" } else { "#" });
        let words = code.text.split(['"', '\'', '`', ' ']).chain(args.iter().map(|arg| arg.text.as_str()));
        let destinations = words.filter(|word| hosts::is_url(word)).take(16).map(hosts::parse).collect();
        let mut input = (**call.stdin).clone();
        args.iter()
            .filter(|_| ["ARGF", "fileinput", "<>"].iter().any(|name| code.text.contains(name)))
            .for_each(|file| input.append(&self.read(file)));
        let mut variables: HashMap<_, _> = ["stdin", "STDIN", "ARGF", "fileinput"]
            .map(|name| (name.to_owned(), Data::unknown(input.marks.clone())))
            .into();
        variables.extend(["argv", "ARGV"].map(|name| (name.to_owned(), Data::joined(args.last(), " "))));
        let outer = std::mem::replace(&mut self.frame.embedded, code.marks.clone());
        let mut reading = Reading { flow: self, program: call.name, variables, destinations, printed: Data::default() };
        let last = reading.block(&tokens);
        let mut printed = reading.printed;
        self.frame.embedded = outer;
        if is_script && call.args.has("-p --print") {
            printed.append(&last);
        }
        self.guard.hand_over(Data::joined(args.iter().chain([code]), " "));
        Data { exact: false, ..printed }
    }
}

fn position(tokens: &[Token], words: &[&str]) -> Option<usize> {
    tokens.iter().position(|token| match token {
        Name(name) => words.contains(&name.as_str()),
        Sign(sign) => words.contains(sign),
        _ => false,
    })
}

/// The names that `tokens` bind, also inside brackets.
fn names(tokens: &[Token]) -> Vec<&str> {
    let each = tokens.iter().flat_map(|token| match token {
        Name(name) if !matches!(name.as_str(), "const" | "let" | "var" | "my" | "async" | "function") => {
            vec![name.as_str()]
        }
        Group(_, inner) => names(inner),
        _ => Vec::new(),
    });
    each.collect()
}

impl Reading<'_, '_, '_> {
    /// Reads statements, and gives the value of the last.
    fn block(&mut self, tokens: &[Token]) -> Data {
        let statements =
            tokens.split(|token| matches!(token, Sign(";" | "\n"))).filter(|statement| !statement.is_empty());
        statements.fold(Data::default(), |_, statement| self.expression(statement))
    }

    /// Of two names for a line or an entry, the first is its key.
    fn bind(&mut self, targets: &[&str], value: &Data) {
        for (at, name) in targets.iter().enumerate() {
            let is_key = at == 0 && targets.len() > 1 && !matches!(*name, "e" | "err");
            self.variables.insert((*name).to_owned(), if is_key { lines::names_only(value) } else { value.clone() });
        }
    }

    fn expression(&mut self, tokens: &[Token]) -> Data {
        if !self.flow.spend(tokens.len() * 8) || self.flow.depth > 3 * shell::MAX_NESTING {
            return Data::default();
        }
        self.flow.depth += 1;
        let value = self.construct(tokens).unwrap_or_else(|| self.operation(tokens));
        self.flow.depth -= 1;
        value
    }

    /// Reads what binds a name or starts with a keyword.
    fn construct(&mut self, tokens: &[Token]) -> Option<Data> {
        let split = |words: &[&str]| position(tokens, words).map(|at| (&tokens[..at], &tokens[at + 1..]));
        let keyword = if let Some(Name(name)) = tokens.first() { name.as_str() } else { "" };
        if let ("for" | "foreach" | "while" | "if", [_, Group('(', header), body @ ..]) = (keyword, tokens)
            && position(body, &["in"]).is_none()
        {
            if self.iterate(header).is_none() {
                self.block(header);
            }
            return Some(self.expression(body));
        }
        if let ("for" | "with" | "if" | "elif" | "else" | "while" | "try" | "def", Some((header, body))) =
            (keyword, split(&[":"]))
        {
            if self.iterate(&header[1..]).is_none() {
                self.expression(&header[1..]);
            }
            return Some(self.expression(body));
        }
        if let Some((result, header)) = split(&["for"]).filter(|(result, _)| !result.is_empty()) {
            let header = &header[..position(header, &["if"]).unwrap_or(header.len())];
            if self.iterate(header).is_none() {
                let value = self.expression(header);
                self.bind(&["_"], &value);
            }
            return Some(self.expression(result));
        }
        if let [Name(from), .., Name(imported), Name(word), Name(alias)] = tokens
            && (from.as_str(), imported.as_str(), word.as_str()) == ("from", "environ", "as")
        {
            self.bind(&[alias], &self.flow.environment());
        }
        if let Some((target, value)) = split(&["=", "+="]) {
            let value = self.expression(value);
            self.assign(target, &value);
            return Some(Data::unknown(value.marks));
        }
        if (CODE_PRINTS.has(keyword) || (keyword == "p" && self.program == "ruby"))
            && !matches!(tokens.get(1), Some(Group('(', _) | Sign("." | "=" | "::")))
        {
            let value = self.expression(&tokens[1..]);
            self.printed.append(&Data::unknown(value.marks));
            return Some(Data::default());
        }
        None
    }

    fn assign(&mut self, target: &[Token], value: &Data) {
        let is_environment = value.marks.iter().any(|mark| matches!(mark.origin, Origin::Environment { .. }));
        match target {
            [.., Group('{', fields)] if is_environment => {
                for name in names(fields) {
                    let value = self.flow.exported(name);
                    self.bind(&[name], &value);
                }
            }
            // Setting an element or a member adds to what the variable holds.
            [Name(name), Group('[', _) | Sign("."), ..] if !matches!(name.as_str(), "os" | "process" | "ENV") => {
                self.variables.entry(name.clone()).or_default().mark(&value.marks);
            }
            [Name(_), Group(..) | Sign("."), ..] if !names(&target[..1]).is_empty() => {}
            _ => self.bind(&names(target), value),
        }
    }

    /// Binds the names in `x in items`, `x of items` or `value as x`.
    fn iterate(&mut self, header: &[Token]) -> Option<()> {
        let at = position(header, &["in", "of", "as"])?;
        let is_as = header[at] == Name("as".to_owned());
        let (targets, items) =
            if is_as { (&header[at + 1..], &header[..at]) } else { (&header[..at], &header[at + 1..]) };
        let mut value = self.expression(items);
        // Going through a table gives its keys.
        if !is_as && matches!(items.last(), Some(Name(name)) if name == "env" || CODE_ENVIRONMENTS.has(name)) {
            value = lines::names_only(&value);
        }
        self.bind(&names(targets), &value);
        Some(())
    }

    /// A test shows nothing of its operands, and a choice shows only what it chooses from.
    fn operation(&mut self, tokens: &[Token]) -> Data {
        if let Some(at) = position(tokens, &["?"]) {
            self.expression(&tokens[..at]);
            return self.expression(&tokens[at + 1..]);
        }
        if let Some(at) = position(tokens, &["if", "unless"]) {
            let end = position(tokens, &["else"]).filter(|end| *end > at).unwrap_or(tokens.len());
            self.expression(&tokens[at + 1..end]);
            return Data::joined(&[self.expression(&tokens[..at]), self.expression(&tokens[end..])], "");
        }
        let value = self.chains(tokens);
        let tests = [
            "===", "!==", "==", "!=", "<=", ">=", "=~", "!", ">", "in", "is", "not", "typeof", "defined", "exists",
            "keys", "length",
        ];
        let is_member = |at: usize| at > 0 && tokens[at - 1] == Sign(".");
        let is_test = position(tokens, &tests).is_some_and(|at| !is_member(at)) && position(tokens, &["<"]).is_none();
        if is_test { Data::unknown(Vec::new()) } else { value }
    }

    /// The values that commas part. Names are bound for a function among them, which gets `given` and what came before.
    fn arguments(&mut self, tokens: &[Token], given: &Data) -> Vec<Data> {
        let mut values: Vec<Data> = Vec::new();
        if let [Sign("|"), rest @ ..] = tokens {
            let end = position(rest, &["|"]).unwrap_or(0);
            self.bind(&names(&rest[..end]), given);
            return vec![self.block(rest.get(end + 1..).unwrap_or_default())];
        }
        if position(tokens, &["for"]).is_some() || position(tokens, &[";"]).is_some() {
            return vec![self.block(tokens)];
        }
        for argument in tokens.split(|token| *token == Sign(",")) {
            let arrow = position(argument, &["=>"]).filter(|_| !matches!(self.program, "ruby" | "perl" | "php"));
            let keyword = (position(argument, &["function"]) == Some(0)).then(|| argument.len() - 1);
            if let Some(at) = arrow.or(keyword) {
                let mut passed = given.clone();
                values.iter().for_each(|value| passed.mark(&value.marks));
                self.bind(&names(&argument[..at]), &passed);
            }
            let value = match argument {
                [Name(_), Sign("="), value @ ..] => self.block(value),
                _ => self.block(&argument[arrow.or(keyword).unwrap_or(0)..]),
            };
            values.extend((!argument.is_empty()).then_some(value));
        }
        values
    }

    fn text(&mut self, text: &str, interpolated: &[Token]) -> Data {
        let mut value = Data::exact(text);
        // The shell has put something of its own into the code here.
        let is_embedded = |mark: &&mark::Mark| match &mark.origin {
            Origin::Named(name) => text.contains(&format!("${name}")),
            _ => text.contains(UNKNOWN),
        };
        value.mark(&self.flow.frame.embedded.iter().filter(is_embedded).cloned().collect::<Vec<_>>());
        for part in interpolated.chunks(1) {
            value.mark(&self.expression(part).marks);
            value.exact = false;
        }
        value
    }
}
