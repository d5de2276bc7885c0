//! What is particular to PowerShell: aliases, the `env:` drive, objects in a pipeline, and its own command line.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use shell::{Dialect, Scope};

use super::Flow;
use super::invoke::Call;
use super::wrappers::Finding;
use crate::lines::{self, Search, Syntax};
use crate::mark::{self, Data, Origin};
use crate::programs::Role;
use crate::vocabulary::{CMDLET_ALIASES, CMDLET_VERBS};

pub(super) fn is_cmdlet(name: &str) -> bool {
    name.split_once('-').is_some_and(|(verb, _)| CMDLET_VERBS.has(verb))
}

/// The cmdlet that `name` stands for. `curl` and `wget` are not always aliases, so their options decide.
pub(super) fn alias(name: &str, args: &[Data]) -> Option<&'static str> {
    let is_parameter = |arg: &Data| {
        matches!(
            arg.text.to_ascii_lowercase().as_str(),
            "-uri" | "-method" | "-body" | "-infile" | "-outfile" | "-headers"
        )
    };
    if matches!(name, "curl" | "wget") {
        return args.iter().any(is_parameter).then_some("invoke-webrequest");
    }
    CMDLET_ALIASES.iter().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

/// The script that `pwsh`, `powershell` or `cmd` is given on its command line.
pub(super) fn inline_script(call: &Call) -> Option<Data> {
    let is_option = |word: &Data, full: &str| word.text.len() > 1 && full.starts_with(&word.text.to_ascii_lowercase());
    let after = |fits: &dyn Fn(&Data) -> bool| {
        call.words.iter().position(fits).map(|at| Data::joined(&call.words[at + 1..], " "))
    };
    if call.name == "cmd" {
        // cmd's commands are close enough to PowerShell's aliases, once `%NAME%` is spelled as a variable.
        let script = after(&|word| matches!(word.text.to_ascii_lowercase().as_str(), "/c" | "/k" | "//c"))?;
        let pieces = script
            .text
            .split('%')
            .enumerate()
            .map(|(at, piece)| if at % 2 == 1 { format!("${{env:{piece}}}") } else { piece.replace(" & ", "; ") });
        let text: String = pieces.collect();
        return Some(script.with_text(if text.trim().eq_ignore_ascii_case("set") {
            "dir env:".to_owned()
        } else {
            text
        }));
    }
    if let Some(encoded) = after(&|word| is_option(word, "-encodedcommand") || word.text == "-ec") {
        let bytes = BASE64_STANDARD.decode(encoded.text.trim()).ok()?;
        let units: Vec<_> = bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
        return Some(encoded.with_text(String::from_utf16_lossy(&units)));
    }
    let bare = || call.words.last().filter(|word| word.text.contains(' ') && !word.text.ends_with(".ps1")).cloned();
    after(&|word| is_option(word, "-command")).or_else(bare).filter(|script| script.text != "-")
}

impl Flow<'_, '_> {
    /// The name in a path on the `env:` drive.
    pub(super) fn environment_item<'t>(&self, path: &'t str) -> Option<&'t str> {
        let (drive, name) = path.split_at_checked(4).filter(|_| self.frame.dialect == Dialect::PowerShell)?;
        drive.eq_ignore_ascii_case("env:").then(|| name.trim_start_matches(['/', '\\']))
    }

    /// The variables whose names fit a wildcard.
    pub(super) fn environment_like(&mut self, wildcard: &str) -> Data {
        self.matching(&self.environment(), wildcard)
    }

    fn matching(&self, data: &Data, wildcard: &str) -> Data {
        let pattern = wildcard.replace('*', "");
        self.guard.search(data, &Search { patterns: vec![&pattern], ignores_case: true, ..Search::default() })
    }

    pub(super) fn cmdlet(&mut self, call: &Call) -> Data {
        let input: &Data = call.stdin;
        let texts: Vec<_> = call.args.with(Role::Text).collect();
        let is_name = |word: &&Data| matches!(word.text.to_ascii_lowercase().as_str(), "name" | "key");
        match call.name {
            "get-childitem" | "get-item" => self.items(call),
            "get-content" if !call.args.any(Role::Read) => self.read(input),
            "get-content" => self.input(call),
            "select-object" | "format-table" | "format-list" | "foreach-object"
                if !texts.is_empty() && texts.iter().all(is_name) =>
            {
                lines::names_only(input)
            }
            "foreach-object" | "invoke-command" | "start-job" | "measure-command" => {
                let output = Data::joined(texts, "\n");
                if let Some(host) = call.args.with(Role::Host).next() {
                    self.guard.send(
                        Data::joined(call.args.with(Role::Data), " "),
                        &[crate::hosts::parse(&host.text)],
                        call.name,
                    );
                }
                output
            }
            "where-object" => match call.words {
                [property, _, wanted] if is_name(&property) => self.matching(input, &wanted.text),
                // A block that matches on the name has left what it looks for.
                _ => self
                    .variable("matched")
                    .and_then(|mut all| all.pop())
                    .map_or_else(|| input.clone(), |wanted| self.matching(input, &wanted.text)),
            },
            "-match" | "-like" => {
                self.set("matched", call.words.to_vec());
                self.set("matches", vec![mark::transformed(input)]);
                let mut lines =
                    call.words.first().map_or_else(|| input.clone(), |wanted| self.matching(input, &wanted.text));
                // A single value gives only true or false.
                lines.marks.retain(|mark| !(matches!(mark.origin, Origin::Named(_)) && input.marks.contains(mark)));
                lines
            }
            ".name" | ".key" | ".keys" => Data { marks: lines::names_only(input).marks, ..input.clone() },
            ".first" => lines::names_only(input),
            "-split" | ".split" if call.words.first().is_some_and(|separator| separator.text == "=") => {
                Data::unknown(input.marks.clone())
            }
            "-replace" | ".replace" => {
                let [pattern, with] = [0, 1].map(|at| call.words.get(at).cloned().unwrap_or_default());
                let script = with.with_text(format!("s~{}~{}~", pattern.text, with.text.replace('$', "\\")));
                self.edit_stream(input, &script, Syntax::Extended, false)
            }
            "join-path" | "[io.path]::combine" => Data::joined(texts, "/"),
            "[environment]::getenvironmentvariable" => {
                call.words.first().map(|name| self.exported(&name.text)).unwrap_or_default()
            }
            "[environment]::setenvironmentvariable" | "set-variable" | "new-variable" => {
                if let [name, value, ..] = texts[..] {
                    self.keep(&name.text, vec![value.clone()]);
                }
                Data::default()
            }
            "get-variable" => texts
                .first()
                .and_then(|name| self.variable(&name.text.to_lowercase()))
                .map(|all| Data::joined(&all, " "))
                .unwrap_or_default(),
            "start-process" => {
                let lists =
                    call.args.operands().chain(call.args.values("-filepath")).chain(call.args.values("-argumentlist"));
                let words: Vec<_> =
                    lists.flat_map(|list| list.text.split_whitespace().map(|word| list.with_text(word))).collect();
                self.invoke(&words, call.environment, call.stdin)
            }
            "-split" | ".split" => mark::transformed(input),
            _ => input.clone(),
        }
    }

    /// The paths that `Get-ChildItem` passes on, or the variables.
    fn items(&mut self, call: &Call) -> Data {
        let mut items = Vec::new();
        let here = Data::exact(".");
        for place in call.args.with(Role::Read).chain((!call.args.any(Role::Read)).then_some(&here)) {
            if self.environment_item(&place.text).is_some() {
                items.push(self.read(place));
                continue;
            }
            let mut search = Finding::default();
            search.names = call.args.values("-filter -include").map(|name| name.text.clone()).collect();
            let path = self.path(&place.text);
            if call.name == "get-item"
                || shell::pattern::has_wildcard(&place.text)
                || self.guard.store_at(&path).is_some()
            {
                items.push(place.clone());
                continue;
            }
            let below = self.found_below(&place.text, &search).into_iter();
            items.extend(below.filter(|file| {
                call.args.any(Role::Recursive) || std::path::Path::new(&file.text).parent() == Some(&path)
            }));
            let marks =
                search.names.is_empty().then(|| Origin::AllOf(path.as_path().into()).into()).into_iter().collect();
            items.push(Data { text: format!("{}/$file", path.display()), exact: false, marks });
        }
        Data::joined(&items, "\n")
    }
}
