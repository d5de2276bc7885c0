//! Works out what a search or an edit leaves of a credential file or the environment: names, harmless lines or secrets.

use std::path::Path;

use regex::bytes::{Regex, RegexBuilder};
use shell::pattern;

use crate::exits::Guard;
use crate::mark::{Data, Mark, Origin};
use crate::vocabulary::{SENSITIVE_SEARCHES, names_secret};
use crate::{Variable, paths};

/// Stands in for lines that cannot be read.
const SAMPLE: &str = "SAMPLE_NAME=value";

/// A search for lines, as `grep` makes.
#[derive(Default)]
pub struct Search<'a> {
    pub patterns: Vec<&'a str>,
    pub syntax: Syntax,
    pub ignores_case: bool,
    /// It prints only the parts that match.
    pub only_matches: bool,
    /// It prints other lines than those that match.
    pub prints_others: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Extended,
    Basic,
    Fixed,
}

/// Whether every line of `text` that says anything is `NAME=value`.
pub fn are_pairs(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';', '[']));
    lines.all(|line| line.trim_end_matches('=').contains('=') || (line.ends_with('=') && line.len() < 48))
}

fn name_in(line: &str) -> &str {
    line.split('=').next().and_then(|head| head.split_whitespace().next_back()).unwrap_or_default()
}

pub fn compile(pattern: &str, syntax: Syntax, ignores_case: bool) -> Option<Regex> {
    let mut extended = String::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next().filter(|_| syntax == Syntax::Basic) {
        let is_operator = |c: &char| matches!(c, '(' | ')' | '{' | '}' | '|' | '+' | '?');
        match chars.next_if(|_| c == '\\') {
            Some(operator) if is_operator(&operator) => extended.push(operator),
            Some(other) => extended.extend([c, other]),
            None if is_operator(&c) => extended.extend(['\\', c]),
            None => extended.push(c),
        }
    }
    let pattern = match syntax {
        // The regex crate has no look-ahead, and the one that is usual here shows no more than the sign.
        Syntax::Extended => pattern.replace("(?==)", "="),
        Syntax::Basic => extended,
        Syntax::Fixed => regex::escape(pattern),
    };
    RegexBuilder::new(&pattern).unicode(false).case_insensitive(ignores_case).size_limit(1 << 18).build().ok()
}

impl Search<'_> {
    /// Whether a file of this name is searched, given globs that select files or, after a `!`, leave them out.
    pub fn admits(globs: &[&str], name: &str) -> bool {
        let fits = |glob: &str| {
            let glob = paths::last_name(glob);
            let (head, rest) = glob.split_once('{').unwrap_or((glob, "}"));
            let (choices, tail) = rest.split_once('}').unwrap_or((rest, ""));
            choices.split(',').any(|choice| pattern::matches(&format!("{head}{choice}{tail}"), name))
        };
        let (excluding, including): (Vec<&str>, Vec<&str>) = globs.iter().partition(|glob| glob.starts_with('!'));
        !excluding.iter().any(|glob| fits(&glob[1..])) && (including.is_empty() || including.into_iter().any(fits))
    }

    fn regexes(&self) -> Option<Vec<Regex>> {
        let compiled = self.patterns.iter().map(|pattern| compile(pattern, self.syntax, self.ignores_case));
        compiled
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty() && !self.patterns.iter().any(|pattern| pattern.contains("$(…")))
    }

    fn choices(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().flat_map(|pattern| pattern.split('|'))
    }

    fn is_sensitive(&self) -> bool {
        self.choices().any(|choice| SENSITIVE_SEARCHES.fit(choice))
    }

    /// It looks for words, as `NODE_ENV` does, and not for any line.
    fn is_specific(&self) -> bool {
        self.choices().all(|choice| choice.chars().filter(char::is_ascii_alphabetic).count() >= 2)
    }

    /// The lines of `text` that it prints.
    pub fn lines_of(&self, text: &str) -> String {
        let regexes = self.regexes().unwrap_or_default();
        let is_printed =
            |line: &&str| regexes.iter().any(|regex| regex.is_match(line.as_bytes())) != self.prints_others;
        text.split_inclusive('\n').filter(is_printed).collect()
    }
}

impl Guard<'_> {
    /// The lines behind `mark`, if they can be read.
    fn lines_of(&self, mark: &Mark) -> Option<Vec<String>> {
        match &mark.origin {
            Origin::Store { path, remote: false, .. } => {
                Some(self.world.read(path)?.lines().map(str::to_owned).collect())
            }
            Origin::Environment { remote: false } => {
                Some(self.world.environment().into_iter().map(|(name, value)| format!("{name}={value}")).collect())
            }
            Origin::Named(name) => Some(vec![format!("{name}=value")]),
            _ => None,
        }
    }

    pub(crate) fn is_secret_line(&self, line: &str) -> bool {
        let has_value = line.split_once('=').is_some_and(|(_, value)| !value.trim_matches([' ', '"', '\'']).is_empty());
        (has_value
            && (names_secret(name_in(line)) || matches!(self.world.variable(name_in(line)), Variable::Secret(_))))
            || !self.world.secrets_in(line).is_empty()
    }

    /// What is left of `mark` once only these lines are kept. A single known secret is then one that is used by name.
    fn narrowed<'l>(&self, mark: &Mark, lines: impl Iterator<Item = &'l String>) -> Vec<Mark> {
        let names: Vec<_> = lines.filter(|line| self.is_secret_line(line)).map(|line| name_in(line)).collect();
        match names[..] {
            [] => Vec::new(),
            [name] if matches!(self.world.variable(name), Variable::Secret(_)) => {
                vec![Mark { origin: Origin::Named(name.into()), ..mark.clone() }]
            }
            _ => vec![mark.clone()],
        }
    }

    /// What `search` prints of `data`.
    pub(crate) fn search(&self, data: &Data, search: &Search) -> Data {
        let mut found = Data::unknown(Vec::new());
        let regexes = std::cell::LazyCell::new(|| search.regexes());
        for mark in &data.marks {
            let left = (mark.pairs && !search.prints_others)
                .then(|| self.search_pairs(mark, search, regexes.as_ref()?))
                .flatten();
            found.mark(
                &left.unwrap_or_else(|| vec![Mark { pairs: mark.pairs && !search.only_matches, ..mark.clone() }]),
            );
        }
        found
    }

    fn search_pairs(&self, mark: &Mark, search: &Search, regexes: &[Regex]) -> Option<Vec<Mark>> {
        let ends = |line: &str| {
            regexes.iter().flat_map(|regex| regex.find_iter(line.as_bytes()).map(|found| found.end())).max()
        };
        let shows_value = |line: &str| {
            ends(line).is_some_and(|end| !search.only_matches || line.find('=').is_none_or(|sign| end > sign + 1))
        };
        let known = self.lines_of(mark);
        let lines = known.clone().unwrap_or_else(|| vec![SAMPLE.to_owned()]);
        if !lines.iter().any(|line| ends(line).is_some()) {
            // Nothing matches in what can be seen from here, so the pattern must say what it is after.
            let is_read = known.is_some() && !matches!(mark.origin, Origin::Environment { .. });
            let names_line = matches!(mark.origin, Origin::Environment { .. })
                || search.patterns.iter().all(|pattern| pattern.ends_with('='));
            return (!search.is_sensitive() && (is_read || (names_line && search.is_specific()))).then(Vec::new);
        }
        let left = self.narrowed(mark, lines.iter().filter(|line| shows_value(line)));
        let is_sure = known.is_some() || (search.only_matches && !shows_value(SAMPLE));
        is_sure.then(|| left.into_iter().map(|mark| Mark { pairs: !search.only_matches, ..mark }).collect())
    }

    /// What `search` prints of the credential files below `folder` whose names it `admits`.
    pub(crate) fn search_folder(
        &mut self,
        folder: &Path,
        search: &Search,
        skip_ignored: bool,
        admits: &dyn Fn(&str) -> bool,
    ) -> Data {
        self.keep_private(folder);
        let mut found = Data::unknown(Vec::new());
        for file in self.files_of_note(folder, skip_ignored).iter().filter(|file| admits(&paths::file_name(file))) {
            found.mark(&self.search_in_passing(file, search).marks);
        }
        found
    }

    /// What `search` prints of one file among many. It was not singled out, so only a real match counts.
    pub(crate) fn search_in_passing(&mut self, file: &Path, search: &Search) -> Data {
        let content = self.read(file);
        let Some(text) = content.marks.iter().any(Mark::is_secret).then(|| self.world.read(file)).flatten() else {
            return self.search(&content, search);
        };
        let is_hit =
            |regexes: Vec<Regex>| text.lines().any(|line| regexes.iter().any(|regex| regex.is_match(line.as_bytes())));
        let is_shown =
            search.regexes().is_none_or(is_hit) && self.search(&content, search).marks.iter().any(Mark::is_secret);
        // The file is what the agent must hear of, so that it can leave that out.
        if is_shown { content } else { Data::unknown(Vec::new()) }
    }

    /// What is left of `data` after `edit` has changed each line, if it gives the same whatever the value was.
    pub(crate) fn edited(&self, data: &Data, edit: &dyn Fn(&str) -> Vec<u8>) -> Data {
        let hides = |mark: &Mark| {
            let mut lines = self.lines_of(mark).unwrap_or_default();
            lines.retain(|line| self.is_secret_line(line));
            lines.extend(lines.is_empty().then(|| SAMPLE.to_owned()));
            lines.iter().all(|line| {
                let name = line.split('=').next().unwrap_or(line);
                edit(line) == edit(&format!("{name}=Zq9-7kXw.3_Jp:5/Vb@2Zq97kXw3Jp5Vb2"))
            })
        };
        Data::unknown(data.marks.iter().filter(|mark| !(mark.pairs && hides(mark))).cloned().collect())
    }

    /// What is left of `data` if only the lines whose names `script` mentions are printed.
    pub(crate) fn mentioned(&self, data: &Data, script: &str) -> Data {
        let words: Vec<_> =
            script.split(|c: char| c != '_' && !c.is_ascii_alphanumeric()).filter(|word| word.len() > 2).collect();
        let mut left = Data::unknown(Vec::new());
        for mark in &data.marks {
            let lines = self.lines_of(mark).filter(|_| mark.pairs).unwrap_or_default();
            let mut chosen = lines
                .iter()
                .filter(|line| line.contains('=') && words.iter().any(|word| name_in(line).contains(word)))
                .peekable();
            left.mark(&if chosen.peek().is_some() { self.narrowed(mark, chosen) } else { vec![mark.clone()] });
        }
        left
    }
}

/// What is left of `data` when each line is cut off at its first `=`.
pub fn names_only(data: &Data) -> Data {
    Data::unknown(data.marks.iter().filter(|mark| !mark.pairs).cloned().collect())
}
