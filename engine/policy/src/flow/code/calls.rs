//! Reads chains such as `os.environ.get("NAME").strip()`, and does what each call does.

use std::rc::Rc;

use super::Reading;
use super::tokens::Token::{self, Group, Name, Sign, Text};
use crate::hosts::{self, Destination};
use crate::mark::{self, Data, Origin};
use crate::vocabulary::{
    CODE_CLIENTS, CODE_ENVIRONMENTS, CODE_HIDES, CODE_PASSES, CODE_PRINTS, CODE_READS, CODE_REMOVES, CODE_RUNS,
    CODE_SENDS, CODE_TOKENS, CODE_WRITES, HARMLESS_FIELDS, Words,
};
use crate::{Change, lines};

/// A chain, as far as it has been read.
#[derive(Default)]
struct Chain<'t> {
    names: Vec<&'t str>,
    value: Data,
    /// It is the table of the environment itself.
    is_environment: bool,
}

impl Reading<'_, '_, '_> {
    /// All the operands in `tokens`, joined.
    pub(super) fn chains(&mut self, tokens: &[Token]) -> Data {
        let (mut all, mut chain) = (Data::default(), Chain::default());
        let concatenates = matches!(self.program, "perl" | "php");
        let mut previous = None;
        for token in tokens {
            let is_member =
                matches!(previous, Some(&Sign("?." | "::" | "->"))) || (previous == Some(&Sign(".")) && !concatenates);
            let follows_value = matches!(previous, Some(Name(_) | Group(..) | Text(..)));
            match token {
                Sign("." | "?." | "::" | "->") => {}
                Name(name) if is_member => self.member(&mut chain, name),
                Group(bracket, inner) if follows_value => self.apply(&mut chain, *bracket, inner),
                _ => {
                    all.append(&std::mem::take(&mut chain).value);
                    self.start(&mut chain, token);
                }
            }
            previous = Some(token);
        }
        all.append(&chain.value);
        all
    }

    fn start<'t>(&mut self, chain: &mut Chain<'t>, token: &'t Token) {
        match token {
            Name(name) => {
                chain.value = self.variables.get(name).cloned().unwrap_or_default();
                self.member(chain, name);
            }
            Text(text, interpolated) => chain.value = self.text(text, interpolated),
            Group(_, inner) => chain.value = Data::joined(&self.arguments(inner, &Data::default()), " "),
            Sign("/") => chain.value = Data::exact("/"),
            Sign(_) => {}
        }
    }

    fn member<'t>(&mut self, chain: &mut Chain<'t>, name: &'t str) {
        let owner = chain.names.last().copied().unwrap_or_default();
        if CODE_ENVIRONMENTS.has(name) || CODE_ENVIRONMENTS.has(&format!("{owner}.{name}")) {
            (chain.value, chain.is_environment) = (self.flow.environment(), true);
        } else if CODE_HIDES.has(name) {
            (chain.value, chain.is_environment) = (Data::unknown(Vec::new()), false);
        } else if matches!(name, "keys" | "each_key" | "sections") {
            (chain.value, chain.is_environment) = (self.keys_of(&chain.value), false);
        } else if chain.is_environment
            && (!name.contains(char::is_lowercase)
                || name.contains('_') && !name.starts_with("to_") && !name.starts_with("each"))
        {
            (chain.value, chain.is_environment) = (self.flow.exported(name), false);
        } else if matches!(name, "stdin" | "argv") {
            chain.value = self.variables.get(name).cloned().unwrap_or_default();
        } else if name == "parsed" && chain.value.text == "dotenv" {
            chain.value = self.flow.read(&Data::exact(".env"));
        } else if matches!(name, "home" | "homedir") {
            chain.value = Data::exact("~");
        }
        chain.names.push(name);
    }

    /// A table has been parsed by now, so its keys hold no value whatever its source was.
    fn keys_of(&self, table: &Data) -> Data {
        Data::unknown(table.marks.iter().filter(|mark| !mark.is_secret()).cloned().collect())
    }

    fn apply(&mut self, chain: &mut Chain, bracket: char, inner: &[Token]) {
        let name = chain.names.last().copied().unwrap_or_default();
        let is_lookup = bracket != '(' || matches!(name, "get" | "fetch");
        if name == "getenv" || (chain.is_environment && is_lookup && !name.starts_with("each")) {
            let key = match inner {
                [Name(bare)] if bracket == '{' => Some(Data::exact(bare)),
                _ => self
                    .arguments(inner, &Data::default())
                    .into_iter()
                    .next()
                    .filter(|key| key.exact && !key.text.is_empty()),
            };
            chain.value = match key {
                Some(key) => self.flow.exported(&key.text),
                None => mark::transformed(&self.flow.environment()),
            };
            chain.is_environment = false;
        } else if bracket == '[' {
            self.arguments(inner, &Data::default());
            let is_first = matches!(inner, [Name(index)] if index == "0") && matches!(name, "split" | "partition");
            chain.value = match inner {
                _ if is_first => lines::names_only(&chain.value),
                [Text(key, _)] => self.field(&chain.value, key),
                _ => chain.value.clone(),
            };
        } else {
            chain.is_environment = false;
            chain.value = self.call(chain, name, inner);
        }
    }

    /// One entry of a table that was read from a credential file.
    fn field(&self, table: &Data, key: &str) -> Data {
        if HARMLESS_FIELDS.fit(key) { self.keys_of(table) } else { self.flow.guard.mentioned(table, key) }
    }

    fn call(&mut self, chain: &Chain, name: &str, inner: &[Token]) -> Data {
        let receiver = &chain.value;
        // A callback of a call that reads gets the file's content.
        let first = inner
            .split(|token| *token == Sign(","))
            .next()
            .filter(|first| CODE_READS.has(name) && matches!(first, [Text(..)]));
        let opened = first.map(|first| self.chains(first)).map(|path| self.flow.read(&path));
        let args = self.arguments(inner, opened.as_ref().unwrap_or(receiver));
        let given = Data::joined(&args, " ");
        let mut both = Data::unknown(receiver.marks.clone());
        both.mark(&given.marks);
        let has = |names: &[&str]| chain.names.iter().any(|name| names.contains(name));
        let is_client = chain.names.iter().any(|name| CODE_CLIENTS.has(name))
            || mark::is_downloaded(receiver)
            || receiver.text.contains("http");
        if CODE_PRINTS.has(name) || has(&["console", "stdout", "stderr", "STDOUT"]) {
            self.printed.append(&Data::unknown(opened.unwrap_or(given).marks));
        } else if inner.contains(&Name("stdout".to_owned())) && matches!(name, "dump" | "pipe" | "copyfileobj") {
            self.printed.append(&both);
        } else if CODE_TOKENS.has(name) {
            return mark::from(Origin::Token { command: name.into(), hosts: Words("") });
        } else if name == "then" && inner == [Name("eval".to_owned())] && mark::is_downloaded(receiver) {
            self.flow.guard.run_download();
        } else if CODE_SENDS.has(name)
            || (is_client
                && matches!(name, "get" | "post" | "put" | "patch" | "delete" | "write" | "end" | "request" | "open"))
            || (CODE_READS.has(name) && hosts::is_url(&given.text))
        {
            return self.send(&given, args.first());
        } else if CODE_WRITES.has(name) {
            self.write(name, receiver, &args);
        } else if CODE_READS.has(name) {
            return self.open(chain, inner, &args);
        } else if CODE_REMOVES.has(name) {
            args.first()
                .into_iter()
                .filter(|path| !path.text.is_empty())
                .for_each(|path| self.flow.guard.wipe(&self.flow.path(&path.text)));
        } else if matches!(name, "eval" | "exec" | "Function" | "runInThisContext") && mark::is_downloaded(&given) {
            self.flow.guard.run_download();
        } else if CODE_RUNS.has(name) && (chain.names.len() > 1 || name != "exec") {
            let output = self.flow.evaluate(
                &Data::joined(
                    args.iter().take(if name.contains("pawn") || name.contains("File") { 2 } else { 1 }),
                    " ",
                ),
                &Rc::default(),
            );
            if matches!(name, "system" | "run" | "call" | "check_call" | "passthru")
                && !inner.contains(&Name("capture_output".to_owned()))
            {
                self.printed.append(&output);
            }
            return output;
        } else if CODE_HIDES.has(name) {
        } else if name == "keys"
            || (matches!(name, "list" | "sorted")
                && matches!(inner.last(), Some(Name(table)) if CODE_ENVIRONMENTS.has(table)))
        {
            return self.keys_of(&both);
        } else if matches!(name, "get" | "getProperty") && args.first().is_some_and(|key| key.exact) {
            return self.field(receiver, &args[0].text);
        } else if matches!(name, "map" | "then") && !args.is_empty() {
            return given;
        } else if matches!(name, "join" | "expanduser" | "expand_path" | "resolve" | "joinpath")
            && both.marks.is_empty()
        {
            return Data::joined(std::iter::once(receiver).filter(|path| !path.text.is_empty()).chain(&args), "/");
        } else if name == "require" {
            return if self.flow.names_store(&given.text) { self.flow.read(&given) } else { given };
        } else {
            // A secret that is handed to any other function is used by it, and is not its result.
            return if CODE_PASSES.has(name) { both } else { Data { exact: false, ..receiver.clone() } };
        }
        Data::unknown(Vec::new())
    }

    fn send(&mut self, sent: &Data, first: Option<&Data>) -> Data {
        let own = first.filter(|url| hosts::is_url(&url.text)).map(|url| vec![hosts::parse(&url.text)]);
        let mut destinations = own.unwrap_or_else(|| self.destinations.clone());
        destinations.extend(destinations.is_empty().then_some(Destination::Unknown));
        self.flow.guard.send(sent.clone(), &destinations, self.program);
        mark::from(Origin::Download)
    }

    /// Opens the file that the arguments or the receiver name. Its text stays the path, for a later write.
    fn open(&mut self, chain: &Chain, inner: &[Token], args: &[Data]) -> Data {
        let is_mode = |arg: &&Data| {
            arg.text.len() <= 3 && arg.text.chars().all(|c| "rwabxt+<>".contains(c)) || arg.text.starts_with("utf")
        };
        let mut paths = args
            .iter()
            .filter(|arg| !is_mode(arg) && arg.text != shell::expand::UNKNOWN)
            .map(|arg| arg.text.trim_start_matches(['<', '>', ' ']));
        let is_default = args.is_empty() && chain.names.iter().any(|name| name.starts_with("dotenv"));
        let path = match paths.next() {
            Some(first) if chain.names.last() == Some(&"Path") => {
                paths.fold(first.to_owned(), |path, name| format!("{path}/{name}"))
            }
            Some("0") => "-".to_owned(),
            Some(first) => first.to_owned(),
            None if is_default => ".env".to_owned(),
            None if inner.first() == Some(&Name("0".to_owned())) => "-".to_owned(),
            None => chain.value.text.clone(),
        };
        let mut file = chain.value.with_text(&path);
        if path.is_empty()
            || args.iter().filter(is_mode).any(|mode| mode.text.contains(['w', 'a', 'x', '>']))
            || chain.names.last() == Some(&"Path")
        {
            return file;
        }
        file.mark(&self.flow.read(&Data::exact(path)).marks);
        // `parser.read(path)` and Perl's `open(HANDLE, path)` leave the content in a variable.
        let holder =
            if self.program == "perl" { super::names(inner).first().copied() } else { chain.names.first().copied() };
        if let Some(holder) = holder.filter(|name| {
            self.program == "perl" || self.variables.get(*name).is_some_and(|value| !value.exact && !args.is_empty())
        }) {
            self.variables.entry(holder.to_owned()).or_default().mark(&file.marks);
        }
        file
    }

    fn write(&mut self, name: &str, receiver: &Data, args: &[Data]) {
        let (path, content) = match args {
            [content, file, ..] if name == "dump" => (file, content),
            [path, content, ..] if name != "write_text" => (path, content),
            [content, ..] => (receiver, content),
            [] => return,
        };
        let content = if name.starts_with("copy") { (content, self.flow.read(path)) } else { (path, content.clone()) };
        if !content.0.text.is_empty() && content.0.text != shell::expand::UNKNOWN {
            let mut text = content.1;
            // What was read from a file and goes back into it is not new there.
            let target = self.flow.path(&content.0.text);
            text.marks.retain(|mark| !matches!(&mark.origin, Origin::Store { path, .. } if **path == *target));
            self.flow.write(content.0, if name.starts_with("append") { Change::Append } else { Change::Edit }, &text);
        }
    }
}
