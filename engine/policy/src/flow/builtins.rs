//! The commands that change the shell itself, print their operands, or work out a path.

use shell::{Dialect, Scope, escapes, expand};

use super::Flow;
use super::invoke::Call;
use crate::mark::{self, Data, Mark, Origin};
use crate::programs::Role;
use crate::{Variable, lines, paths};

impl Flow<'_, '_> {
    pub(super) fn builtin(&mut self, call: &Call) -> Data {
        let first = call.args.operands().next();
        let line = |text: &str| Data::exact(format!("{text}\n"));
        match (call.name, first) {
            (name, _) if shell::declares(name) => return self.declare(call),
            ("cd" | "pushd" | "set-location" | "push-location", _) => {
                let target = first.or(call.args.values("-path -literalpath").next());
                let folder = target.map_or_else(|| self.home().to_owned(), |folder| self.path(&folder.text));
                let before = std::mem::replace(&mut self.frame.folder, folder);
                if first.is_some_and(|folder| folder.text == "-") {
                    self.go_back();
                }
                self.set("OLDPWD", vec![Data::exact(before.to_string_lossy())]);
            }
            ("popd" | "pop-location", _) => self.go_back(),
            ("set", None) if call.words.is_empty() => return self.environment(),
            ("set", _) => self.set_options(call),
            ("shopt", _) => {
                self.globs_hidden |= call.args.has("-s") && call.args.operands().any(|name| name.text == "dotglob")
            }
            ("unset", _) => call.args.operands().for_each(|name| self.set(&name.text, Vec::new())),
            ("shift", _) => {
                let rest = self.variable("@").map(|all| all.into_iter().skip(1).collect());
                rest.into_iter().for_each(|rest| self.set("@", rest));
            }
            ("read" | "mapfile" | "readarray", _) => self.read_line(call),
            ("source" | ".", Some(file)) => return self.source(call, file),
            ("eval" | "invoke-expression", _) => {
                let words: Vec<_> =
                    call.words.iter().filter(|word| !word.text.eq_ignore_ascii_case("-command")).collect();
                let script = if words.is_empty() { (**call.stdin).clone() } else { Data::joined(words, " ") };
                return self.evaluate(&script, call.stdin);
            }
            ("trap", Some(script)) => return self.evaluate(script, call.stdin),
            ("alias", _) => self.alias(call),
            ("test" | "[" | "[[" | "test-path", _) => self.test(call),
            ("printf", _) => return self.printf(call),
            ("pwd" | "get-location", _) => return line(&self.frame.folder.to_string_lossy()),
            ("mktemp" | "new-temporaryfile", _) => {
                return line(&format!("/tmp/tmp.{}", self.guard.judgement.commands.len()));
            }
            ("basename", Some(path)) if call.words.len() == 1 => return path.with_text(paths::last_name(&path.text)),
            ("dirname", Some(path)) if path.exact => {
                return line(
                    path.text.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder }),
                );
            }
            ("realpath" | "readlink" | "resolve-path", Some(path)) if path.exact => {
                return line(&self.path(&path.text).to_string_lossy());
            }
            ("which", Some(name)) => return name.with_text(format!("/usr/bin/{}", name.text)),
            ("basename" | "dirname" | "realpath" | "readlink" | "resolve-path", _) => {
                return mark::transformed(&call.message());
            }
            _ => {}
        }
        Data::default()
    }

    fn go_back(&mut self) {
        if let Some(folder) = self.variable("OLDPWD").and_then(|mut folder| folder.pop()) {
            self.frame.folder = folder.text.into();
        }
    }

    fn declare(&mut self, call: &Call) -> Data {
        if call.args.has("-f -F") {
            return Data::unknown(Vec::new());
        }
        if call.words.iter().all(|word| word.text.starts_with('-'))
            && !call.args.has("-a -A")
            && (call.name != "local")
            && (call.name != "readonly" || call.args.has("-p"))
        {
            return self.environment();
        }
        let mut printed = Data::default();
        for operand in call.args.operands() {
            match operand.text.split_once('=') {
                Some((name, value)) => self.keep(name.trim_end_matches('+'), vec![operand.with_text(value)]),
                None if !operand.exact => self.load(operand),
                None if call.args.has("-p") => printed.append(&self.exported(&operand.text)),
                None if call.name == "export" || call.args.has("-x") => _ = self.exported(&operand.text),
                None => self.set(&operand.text, vec![Data::unknown(Vec::new())]),
            }
        }
        printed
    }

    /// Takes the assignments in credential files into the shell.
    pub(super) fn load(&mut self, content: &Data) {
        for mark in content.marks.iter().filter(|mark| mark.is_secret()) {
            if self.frame.traces {
                self.guard.show(content);
            }
            if !self.loaded.contains(mark) {
                self.loaded.push(mark.clone());
            }
            let Origin::Store { path, remote: false, .. } = &mark.origin else { continue };
            for line in self.guard.world.read(path).unwrap_or_default().lines().filter(|line| !line.starts_with('#')) {
                let Some((name, value)) = line.trim().trim_start_matches("export ").split_once('=') else { continue };
                if !expand::is_name(name) || matches!(self.guard.world.variable(name), Variable::Secret(_)) {
                    continue;
                }
                let named = Data {
                    text: format!("${name}"),
                    exact: false,
                    marks: vec![Mark::from(Origin::Named(name.into()))],
                };
                self.set(
                    name,
                    vec![if self.guard.is_secret_line(line) {
                        named
                    } else {
                        Data::exact(value.trim_matches(['"', '\'']))
                    }],
                );
            }
        }
    }

    fn source(&mut self, call: &Call, file: &Data) -> Data {
        let content = self.read(file);
        if file.text.starts_with("/dev/") || self.guard.written_to(&self.path(&file.text)).is_some() {
            return self.run_file(&content, file, |flow| flow.evaluate(&content, call.stdin));
        }
        self.load(&content);
        // It may set any variable, so none is known to be unset from here on.
        self.loaded.extend(
            content.marks.into_iter().filter(|mark| !mark.is_secret()).take(usize::from(self.loaded.is_empty())),
        );
        Data::unknown(Vec::new())
    }

    fn set_options(&mut self, call: &Call) {
        for (at, word) in call.words.iter().enumerate() {
            match word.text.as_str() {
                "--" => return self.set("@", call.words[at + 1..].to_vec()),
                "xtrace" => self.frame.traces = at > 0 && call.words[at - 1].text.starts_with('-'),
                option if option.starts_with(['-', '+']) && option.contains('x') => {
                    self.frame.traces = option.starts_with('-')
                }
                _ => {}
            }
        }
    }

    fn alias(&mut self, call: &Call) {
        for (name, text) in call.words.iter().filter_map(|word| word.text.split_once('=')) {
            if let Ok(script) = shell::parse(Dialect::Bash, &format!("{text} \"$@\"")) {
                self.functions.insert(name.to_owned(), script.root.into());
            }
        }
    }

    fn read_line(&mut self, call: &Call) {
        let descriptor = call.args.text("-u").and_then(|number| self.variable(&format!("&{number}"))?.pop());
        let input = descriptor.map_or_else(|| (**call.stdin).clone(), |path| self.read(&path));
        // The loop's body is followed once, so it gets the line that matters most.
        let lines: Vec<_> = input.text.lines().take(1024).map(|line| input.with_text(line)).collect();
        let line = lines.iter().find(|line| self.guard.store_at(&self.path(&line.text)).is_some());
        let line = line
            .or(lines.first().filter(|_| lines.len() == 1))
            .cloned()
            .unwrap_or_else(|| Data::unknown(input.marks.clone()));
        let names: Vec<_> = call.args.operands().chain(call.args.values("-a")).map(|name| name.text.as_str()).collect();
        let splits_pairs =
            names.len() > 1 && call.environment.iter().any(|(name, value)| name == "IFS" && value.text.contains('='));
        for (at, name) in names.iter().chain(names.is_empty().then_some(&"REPLY")).enumerate() {
            let value = match (splits_pairs, at) {
                (true, 0) => lines::names_only(&line),
                (true, _) => mark::transformed(&line),
                _ => line.clone(),
            };
            self.set(name, vec![value]);
        }
    }

    fn test(&mut self, call: &Call) {
        let words: Vec<_> = call.words.iter().map(|word| word.text.as_str()).filter(|word| *word != "]").collect();
        self.tested = match words[..] {
            ["-f" | "-e" | "-s" | "-r" | "-Path", path] => Some((self.path(path), true)),
            ["!", "-f" | "-e" | "-s" | "-r", path] => Some((self.path(path), false)),
            [path] if call.name == "test-path" => Some((self.path(path), true)),
            _ => None,
        };
        let named = words.windows(2).filter(|pair| pair[0] == "-v").map(|pair| pair[1]);
        named
            .chain(words.iter().filter_map(|word| self.environment_item(word)).collect::<Vec<_>>())
            .for_each(|name| _ = self.variable(name));
    }

    pub(super) fn print(&mut self, call: &Call) -> Data {
        let is_flag = |word: &&Data| {
            call.name == "echo"
                && word
                    .text
                    .strip_prefix('-')
                    .is_some_and(|flags| !flags.is_empty() && flags.chars().all(|c| "neE".contains(c)))
        };
        let flags: String = call.words.iter().take_while(is_flag).map(|word| word.text.as_str()).collect();
        let mut output = Data::joined(call.args.with(Role::Text).skip_while(is_flag), " ");
        if self.frame.dialect == Dialect::PowerShell && output.text.is_empty() {
            output.append(call.stdin);
        }
        if flags.contains('e') {
            output.text = escapes::decode(&output.text);
        }
        // It writes past the pipeline.
        if call.name == "write-host" {
            self.guard.show(&output);
        }
        output.text.extend((!flags.contains('n')).then_some('\n'));
        output
    }

    fn printf(&mut self, call: &Call) -> Data {
        let (variable, words) = match call.words {
            [option, name, rest @ ..] if option.text == "-v" => (Some(&name.text), rest),
            [option, rest @ ..] if option.text == "--" => (None, rest),
            all => (None, all),
        };
        let Some((format, values)) = words.split_first() else { return Data::default() };
        let (mut output, mut values) = (format.with_text(""), values.iter().peekable());
        let format = escapes::decode(&format.text).replace("%%", "\0");
        while self.spend(format.len()) {
            let mut pieces = format.split('%');
            output.text.extend(pieces.next());
            for piece in pieces {
                values.next().into_iter().for_each(|value| output.append(value));
                output.text.extend(piece.split_once(|c: char| c.is_ascii_alphabetic()).map(|(_, rest)| rest));
            }
            if values.peek().is_none() || !format.contains('%') {
                break;
            }
        }
        output.text = output.text.replace('\0', "%");
        let Some(name) = variable else { return output };
        self.keep(name, vec![output]);
        Data::default()
    }
}
