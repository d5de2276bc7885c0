//! Text tools, whose patterns and scripts decide whether a secret is left in what they print.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use shell::expand;

use super::Flow;
use super::invoke::Call;
use crate::lines::{self, Search, Syntax};
use crate::mark::{self, Data, Mark};
use crate::programs::Role;
use crate::vocabulary::{COMPOSE_FILES, HARMLESS_FIELDS, SUMMARIES};
use crate::{Change, FileKind};

impl Flow<'_, '_> {
    pub(super) fn filter(&mut self, call: &Call) -> Data {
        let input = self.input(call);
        // A command that is decoded and then run must be read like any other.
        if call.name == "base64" && call.args.has("-d -D --decode") && input.exact {
            let decoded =
                BASE64_STANDARD.decode(input.text.trim()).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            if let Some(text) = decoded {
                return input.with_text(text);
            }
        }
        if call.name == "rev" && input.exact && !input.text.trim_end().contains('\n') {
            let typed = self.guard.scanned(input);
            return typed.with_text(typed.text.trim_end().chars().rev().collect::<String>());
        }
        let mut input = self.guard.scanned(input);
        call.args.with(Role::Text).for_each(|text| input.mark(&self.guard.scanned(text.clone()).marks));
        // `tr` is mostly used to change the line ends.
        if call.name == "tr" && !call.words.iter().any(|word| word.text.contains(['=', '-']) && word.text != "-d") {
            return Data::unknown(input.marks);
        }
        mark::transformed(&input)
    }

    pub(super) fn grep(&mut self, call: &Call) -> Data {
        let args = &call.args;
        let syntax = match call.name {
            _ if args.has("-F --fixed-strings -simplematch") || call.name == "fgrep" => Syntax::Fixed,
            "grep" | "zgrep" | "ggrep" | "git" if !args.has("-E -P --extended-regexp --perl-regexp") => Syntax::Basic,
            _ => Syntax::Extended,
        };
        let search = Search {
            patterns: args.with(Role::Pattern).map(|pattern| pattern.text.as_str()).collect(),
            syntax,
            ignores_case: args.has("-i -S --ignore-case --smart-case")
                || matches!(call.name, "select-string" | "findstr" | "ag"),
            only_matches: args.has("-o --only-matching") && !args.has("--replace"),
            prints_others: args.has("-v -A -B -C -z -f --invert-match --file --passthru -notmatch")
                || args.has("--context --after-context --before-context -context"),
        };
        let is_ripgrep = matches!(call.name, "rg" | "ag" | "ack" | "ugrep");
        let recurses = args.any(Role::Recursive) || is_ripgrep || call.name == "git";
        let mut files: Vec<_> = args.with(Role::Read).cloned().collect();
        let mut piped = call.stdin.text.lines().take(1024);
        let is_listing = files.is_empty() && piped.any(|line| line != expand::UNKNOWN && self.names_store(line));
        if is_listing && call.name == "select-string" {
            files = call.stdin.text.lines().map(Data::exact).collect();
        } else if is_listing {
            return call.stdin.with_text(search.lines_of(&call.stdin.text));
        }
        if files.is_empty() && recurses && (call.stdin.text.is_empty() || !is_ripgrep) {
            files.push(Data::exact("."));
        }
        if args.any(Role::Quiet) || files.is_empty() {
            self.touch_operands(call);
            return self.guard.search(&self.guard.scanned((**call.stdin).clone()), &search);
        }
        let excluded: Vec<_> = args.values("--exclude").map(|glob| format!("!{}", glob.text)).collect();
        let globs: Vec<_> = args
            .values("--include -g --glob --iglob")
            .map(|glob| glob.text.as_str())
            .chain(excluded.iter().map(String::as_str))
            .collect();
        let unrestricted = args.values("-u").count();
        let sees_hidden = !is_ripgrep
            || unrestricted > 1
            || args.has("--hidden -.")
            || globs.iter().any(|glob| glob.starts_with('.'));
        let skips_ignored = is_ripgrep
            && unrestricted == 0
            && !args.has("--no-ignore --no-ignore-vcs")
            && globs.iter().all(|glob| glob.starts_with('!'));
        let admits = |name: &str| {
            Search::admits(&globs, name) && (sees_hidden || !name.starts_with('.')) && !args.has("-t --type")
        };
        let mut found = Data::unknown(Vec::new());
        for file in &files {
            let mut is_searched = false;
            let content = self.read_with(file, |flow, path| {
                is_searched = true;
                match flow.guard.world.kind(path) {
                    Some(FileKind::Folder) if recurses => {
                        flow.guard.search_folder(path, &search, skips_ignored, &admits)
                    }
                    Some(FileKind::File) if files.len() > 1 => flow.guard.search_in_passing(path, &search),
                    _ => {
                        let content = flow.guard.read(path);
                        flow.guard.search(&content, &search)
                    }
                }
            });
            found.mark(&if is_searched { content } else { self.guard.search(&content, &search) }.marks);
        }
        found
    }

    pub(super) fn cut(&mut self, call: &Call) -> Data {
        let input = self.input(call);
        let keeps_names = call.args.text("-d --delimiter") == Some("=") && call.args.text("-f --fields") == Some("1");
        if keeps_names && !call.args.has("--complement") {
            lines::names_only(&input)
        } else {
            mark::transformed(&self.guard.scanned(input))
        }
    }

    pub(super) fn sed(&mut self, call: &Call) -> Data {
        let script = Data::joined(call.args.with(Role::Pattern), "\n");
        let syntax = if call.args.has("-E -r --regexp-extended") { Syntax::Extended } else { Syntax::Basic };
        if call.args.has("-i --in-place") {
            return self.edit_in_place(call, &script);
        }
        let mut input = self.input(call);
        input.mark(&self.files_named_in(&script.text).marks);
        self.edit_stream(&input, &script, syntax, call.args.has("-n --quiet --silent"))
    }

    /// The credential files that a script reads by itself, as `r FILE` and `getline < "FILE"` do.
    fn files_named_in(&mut self, script: &str) -> Data {
        let named = script.split([' ', '"', '<']).skip(1).filter(|word| self.names_store(word)).collect::<Vec<_>>();
        Data::joined(&named.into_iter().map(|file| self.read(&Data::exact(file))).collect::<Vec<_>>(), "")
    }

    /// What a `sed` script prints of `input`. With `is_silent`, it prints only the lines that it picks.
    pub(super) fn edit_stream(&mut self, input: &Data, script: &Data, syntax: Syntax, is_silent: bool) -> Data {
        let mut output = Data::unknown(self.guard.scanned(input.clone()).marks);
        if output.marks.iter().any(|mark| mark.pairs) {
            let compiled = |(pattern, replacement): (&str, &str)| {
                Some((lines::compile(pattern, syntax, false)?, replacement.replace('&', "${0}").replace('\\', "$")))
            };
            let steps: Vec<_> = substitutions(&script.text).into_iter().filter_map(compiled).collect();
            let edit = |line: &str| {
                steps.iter().fold(line.as_bytes().to_vec(), |line, (regex, with)| {
                    regex.replace_all(&line, with.as_bytes()).into_owned()
                })
            };
            output = self.guard.edited(&output, &edit);
            if is_silent {
                output = self.guard.mentioned(&output, &script.text);
            }
            // A script may have taken the names away.
            output.marks.iter_mut().for_each(|mark| mark.pairs &= edit("NAME=value").starts_with(b"NAME="));
        }
        output.mark(&self.guard.scanned(added_by(script)).marks);
        output
    }

    pub(super) fn edit_in_place(&mut self, call: &Call, script: &Data) -> Data {
        let added = added_by(script);
        for file in call.args.with(Role::Read).filter(|file| !file.text.is_empty()) {
            let path = self.path(&file.text);
            let is_noted = self.guard.judgement.writes.len();
            self.change(path, Change::Edit, &added, None, false);
            self.guard.judgement.writes.iter_mut().skip(is_noted).for_each(|write| write.text.clone_from(&script.text));
        }
        Data::default()
    }

    pub(super) fn awk(&mut self, call: &Call) -> Data {
        let script = Data::joined(call.args.with(Role::Pattern), "\n");
        let compact: String = script.text.split_whitespace().collect();
        let mut input = self.input(call);
        if compact.contains("getline") {
            input.mark(&self.files_named_in(&script.text).marks);
        }
        let mut output = self.guard.scanned(input);
        let splits_pairs = call.args.text("-F") == Some("=") || compact.contains("FS=\"=\"");
        // Only what follows a `print` shows, and `length` shows nothing of a value.
        let mut printed = compact
            .split("print")
            .skip(1)
            .map(|rest| rest.split([';', '}']).next().unwrap_or(rest).replace("length($2)", ""))
            .peekable();
        let has_print = printed.peek().is_some();
        let is_name = |text: String| {
            let shown = text.split_once('?').map_or(text.clone(), |(_, choices)| choices.to_owned());
            !text.is_empty()
                && shown.split('$').skip(1).all(|field| field.starts_with('1'))
                && (text.contains('$') || text.contains(['"', 'N']))
        };
        if has_print && splits_pairs && printed.all(is_name) {
            output = lines::names_only(&output);
        } else if compact.starts_with("END{") && !compact.contains('$') {
            output.marks.clear();
        } else if compact.starts_with('/') || compact.starts_with("$1==") {
            output = self.guard.mentioned(&output, script.text.split('{').next().unwrap_or_default());
        }
        output = mark::transformed(&output);
        for access in compact.split("ENVIRON").skip(1) {
            let name = access.strip_prefix("[\"").and_then(|rest| rest.split('"').next());
            match name {
                Some(name) => output.mark(&self.exported(name).marks),
                None if access.starts_with('[') => output.mark(&self.environment().marks),
                None => {}
            }
        }
        for command in script.text.split("system(\"").skip(1).filter_map(|rest| rest.split('"').next()) {
            output.mark(&self.evaluate(&script.with_text(command), call.stdin).marks);
        }
        output.mark(&script.marks);
        call.args.with(Role::Text).for_each(|value| output.mark(&value.marks));
        output
    }

    /// `jq` and its kin.
    pub(super) fn query(&mut self, call: &Call) -> Data {
        // `--arg name value` takes two words, which moves the query among the files.
        let skipped = call.args.values("--arg --argjson --slurpfile --rawfile").count();
        let query = Data::joined(call.args.with(Role::Pattern).chain(call.args.with(Role::Read).take(skipped)), " ");
        let mut input = self.input(call);
        input.mark(&self.files_named_in(&format!(" {}", query.text)).marks);
        let words: Vec<_> = query
            .text
            .split(|c: char| !c.is_ascii_alphanumeric() && !"_.$-".contains(c))
            .filter(|word| !word.is_empty())
            .collect();
        for word in &words {
            match word.trim_start_matches('$').split_once('.').unwrap_or((word.trim_start_matches('$'), "")) {
                ("env" | "ENV", "") => input.mark(&self.environment().marks),
                ("env" | "ENV", name) => input.mark(&self.exported(name).marks),
                _ => {}
            }
        }
        let last = query.text.rsplit('|').next().unwrap_or_default().trim();
        let is_summary = SUMMARIES.has(last.split(['(', '[', ' ']).next().unwrap_or(last)) && !query.text.contains(',');
        let mut fields =
            last.split([',', ' ', '{', '}', '(', ')', '"']).filter(|field| field.starts_with('.')).peekable();
        let is_harmless = fields.peek().is_some()
            && fields.all(|field| HARMLESS_FIELDS.fit(field.rsplit('.').next().unwrap_or(field)));
        if is_summary || (is_harmless && !query.text.contains('=')) {
            input.marks.retain(|mark| !mark.is_secret());
        }
        let given = Data::joined(call.args.with(Role::Text).chain([&query]), " ");

        if call.args.has("-i --inplace") {
            return self.edit_in_place(call, &given);
        }
        input.mark(&self.guard.scanned(given).marks);
        mark::transformed(&self.guard.scanned(input))
    }

    /// `envsubst` and `docker compose config`, which fill a template from the environment.
    pub(super) fn template(&mut self, call: &Call) -> Data {
        let mut output = Data::unknown(call.stdin.marks.clone());
        if call.name != "envsubst" {
            let given = call.args.values("-f --file").map(|file| file.text.as_str());
            let files =
                given.chain(COMPOSE_FILES.iter().filter(|_| !call.args.has("-f --file")).map(|name| -> &str { name }));
            let text: String = files.filter_map(|file| self.guard.world.read(&self.path(file))).collect();
            output.mark(&self.files_named_in(&text.replace('\n', " ")).marks);
            output.mark(&self.variables_in(&text).marks);
            return output;
        }
        let files = call.stdin.marks.iter().filter_map(|mark: &Mark| {
            if let mark::Origin::File(path) = &mark.origin { self.guard.world.read(path) } else { None }
        });
        let listed = call.args.operands().next().map(|names| names.text.clone());
        let text = listed.unwrap_or_else(|| files.fold(call.stdin.text.clone(), |all, text| all + &text));
        output.mark(&self.variables_in(&text).marks);
        output
    }

    fn variables_in(&mut self, template: &str) -> Data {
        let mut output = Data::default();
        let names = template.split('$').skip(1).filter_map(|rest| {
            rest.trim_start_matches('{').split(|c: char| c != '_' && !c.is_ascii_alphanumeric()).next()
        });
        names.filter(|name| expand::is_name(name)).for_each(|name| output.mark(&self.exported(name).marks));
        output
    }
}

/// The pattern and the replacement of each `s` command in a `sed` script.
fn substitutions(script: &str) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    let mut rest = script;
    while let Some(command) =
        Some(rest.trim_start_matches([' ', ';', '\n', '{', '}'])).filter(|command| !command.is_empty())
    {
        let substitution = command.strip_prefix('s').and_then(|body| {
            let delimiter = body.chars().next().filter(char::is_ascii_punctuation)?;
            let (pattern, body) = up_to(&body[1..], delimiter)?;
            let (replacement, after) = up_to(body, delimiter)?;
            Some((pattern, replacement, after))
        });
        rest = substitution.map_or(command, |(_, _, after)| after);
        rest = rest.split_once([';', '\n']).map_or("", |(_, next)| next);
        found.extend(substitution.map(|(pattern, replacement, _)| (pattern, replacement)));
    }
    found
}

/// Splits at the first `delimiter` that no backslash escapes.
fn up_to(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let (at, _) = text.match_indices(delimiter).find(|(at, _)| !text[..*at].ends_with('\\'))?;
    Some((&text[..at], &text[at + 1..]))
}

/// The part of an editing script that can end up in the text. A value that it searches for does not.
fn added_by(script: &Data) -> Data {
    let steps = substitutions(&script.text);
    let is_deletion = script.text.starts_with('/') && script.text.trim_end().ends_with("/d");
    if is_deletion {
        return Data::default();
    }
    if steps.is_empty() || steps.len() < script.text.lines().count() {
        return script.clone();
    }
    let mut added = script.with_text(steps.iter().map(|(_, replacement)| *replacement).collect::<Vec<_>>().join("\n"));
    if !added.text.contains('$') {
        added.marks.clear();
    }
    added
}
