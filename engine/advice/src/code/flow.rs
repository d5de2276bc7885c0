//! Works out what an expression is made of: which literal text, and values from where.

use super::bindings::{self, Binding, Bindings};
use super::{sql, template};
use crate::source::{Kind, Language, Run, Source};
use crate::tables::{
    CARRIERS, FILE_READERS, FORMATTERS, FRAGMENT_NAMES, JOINERS, KEYWORDS, LOOKUPS, NAMESPACES, OUTSIDE_NAMES,
    OUTSIDE_SOURCES, SAFE_NAMES, SANITIZERS, WRAPPERS,
};

/// How deeply brackets and variables are followed, and how many operands one question may cost.
const MAX_DEPTH: usize = 24;
const MAX_OPERANDS: usize = 400;

/// Where a value comes from, by rising suspicion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A constant, a number, or something escaped or checked.
    Safe,
    Unknown,
    /// Computed from a parameter.
    Derived,
    Parameter,
    /// A parameter that is used at once, or in a short file, so that nothing can have made it safe.
    Straight,
    /// Outside input that has been through a function of the program's own, which may have quoted it.
    Reworked,
    /// A request, the command line, a socket or a terminal.
    Outside,
}

#[derive(Clone, Copy, Debug)]
pub enum Part<'t> {
    Text(&'t str),
    /// A value, and the token at which it enters the text.
    Value(Origin, usize),
    /// The edge between two items of a list, which are not joined.
    Comma,
}

pub type Parts<'t> = Vec<Part<'t>>;

pub fn worst(parts: &[Part]) -> Origin {
    let origins = parts.iter().map(|part| if let Part::Value(origin, _) = part { *origin } else { Origin::Safe });
    origins.max().unwrap_or(Origin::Safe)
}

pub fn has_text(parts: &[Part]) -> bool {
    parts.iter().any(|part| matches!(part, Part::Text(_)))
}

pub struct Flow<'s, 't> {
    pub source: &'s Source<'t>,
    bindings: Bindings<'s, 't>,
    depth: usize,
    operands: usize,
    /// What all questions so far have cost.
    pub work: usize,
}

impl<'s, 't> Flow<'s, 't> {
    pub fn new(source: &'s Source<'t>) -> Self {
        Self { source, bindings: Bindings::new(source), depth: 0, operands: 0, work: 0 }
    }

    pub fn parts(&mut self, run: Run) -> Parts<'t> {
        if self.depth == 0 {
            self.operands = 0;
        }
        if self.depth >= MAX_DEPTH || self.operands > MAX_OPERANDS {
            return Vec::new();
        }
        self.depth += 1;
        let parts = if self.source.language == Language::Shell { self.shell_words(run) } else { self.expression(run) };
        self.depth -= 1;
        parts
    }

    fn spend(&mut self) -> bool {
        self.operands += 1;
        self.work += 1;
        self.operands <= MAX_OPERANDS
    }

    fn expression(&mut self, run: Run) -> Parts<'t> {
        let source = self.source;
        let (mut parts, mut item, mut at, mut computes) = (Vec::new(), 0, run.start, false);
        while at < run.end && self.spend() {
            let next = source.after(at);
            let is_label = matches!(source.word(next), "=" | "=>")
                || (source.word(next) == ":" && (at == run.start || source.word_before(at) == ","));
            match (source.kind(at), source.word(at)) {
                (_, "for") if at > run.start => {
                    // The items of a comprehension come from what it goes through.
                    let items = source.top_level(at..run.end).take(8).find(|&at| source.word(at) == "in");
                    let given = items.map_or(Origin::Safe, |word| worst(&self.operand(word + 1, run.end).0));
                    for part in &mut parts {
                        if let Part::Value(origin @ Origin::Unknown, _) = part {
                            *origin = given;
                        }
                    }
                    break;
                }
                // A value that is used only if a list has it is as good as the list.
                (Kind::Symbol, "?") if bindings::validates(source, run.start..at) => {
                    return vec![Part::Value(Origin::Safe, at)];
                }
                (_, "if") if at > run.start && bindings::validates(source, at..run.end) && !has_text(&parts) => {
                    return vec![Part::Value(Origin::Safe, at)];
                }
                // A condition picks a value and is no part of it.
                (_, "if" | "unless" | "match") => {
                    let mut later = source.top_level(next..run.end).take(MAX_OPERANDS);
                    at = later.find(|&at| matches!(source.word(at), "else" | "{")).unwrap_or(run.end);
                    continue;
                }
                (Kind::Symbol, "?") => parts.truncate(item),
                (Kind::Symbol, ",") => {
                    parts.push(Part::Comma);
                    item = parts.len();
                }
                (Kind::Symbol, "*" | "-") if at > run.start && !has_text(&parts) => computes = true,
                (Kind::Symbol, "*") if source.word_before(at) != "," => {
                    at = self.operand(next, run.end).1;
                    continue;
                }
                (Kind::Symbol, "%") if has_text(&parts[item..]) => {
                    let listed = matches!(source.word(next), "(" | "[");
                    let end = self.operand(next, run.end).1;
                    let values = source.split_at_commas(if listed { source.inside(next) } else { next..end });
                    let text = parts.split_off(item);
                    parts.extend(template::fill(self, text, &values, '%', at));
                    at = end;
                    continue;
                }
                (Kind::Name, word) if KEYWORDS.has(word) => {}
                (Kind::Name, word) if self.is_bare_call(at) && SANITIZERS.fits(word) => {
                    parts.push(Part::Value(Origin::Safe, at));
                    break;
                }
                (Kind::Name | Kind::Quote | Kind::Open, _) if is_label && next < run.end => {}
                (Kind::Name | Kind::Number | Kind::Quote | Kind::Open, _) => {
                    let (operand, end) = self.operand(at, run.end);
                    parts.extend(operand);
                    at = end;
                    continue;
                }
                _ => {}
            }
            at = next;
        }
        if computes && !has_text(&parts) { vec![Part::Value(Origin::Safe, run.start)] } else { parts }
    }

    /// A literal, a name or a bracket with every member, call and index after it. Also gives the token after it.
    fn operand(&mut self, start: usize, end: usize) -> (Parts<'t>, usize) {
        let source = self.source;
        let safe = || vec![Part::Value(Origin::Safe, start)];
        let mut at = source.after(start);
        let mut parts = match source.kind(start) {
            Kind::Quote => self.string(start),
            Kind::Open if self.is_numeric_cast(start) && self.spend() => return (safe(), self.operand(at, end).1),
            Kind::Open => self.parts(source.inside(start)),
            Kind::Name => {
                at = start;
                Vec::new()
            }
            _ => safe(),
        };
        while at < end && self.spend() {
            if at == start || (source.is_member_access(at) && source.kind(at + 1) == Kind::Name) {
                let name = if at == start { at } else { at + 1 };
                let open = name + 1 + usize::from(source.word(name + 1) == "!");
                let takes_block = source.word(open) == "{" && source.language == Language::Ruby;
                let called = (source.word(open) == "(" || takes_block).then_some(open);
                parts = self.step(parts, start, name, called);
                at = called.map_or(name + 1, |open| source.after(open));
            } else if source.word(at) == "[" {
                (parts, at) = (vec![Part::Value(worst(&parts), start)], source.after(at));
            } else if source.word(at) == "`" && source.language == Language::JavaScript {
                // A tag gets the values apart from the text.
                (parts, at) = (safe(), source.after(at));
            } else if source.word(at) == "?" && source.language == Language::Rust {
                at += 1;
            } else {
                break;
            }
        }
        (parts, at.max(start + 1))
    }

    /// Whether `name` is called without brackets, as Ruby allows.
    fn is_bare_call(&self, name: usize) -> bool {
        self.source.language == Language::Ruby && self.source.kind(name + 1) == Kind::Name
    }

    /// Whether a field or an item of the variable at `name` is read, and is not itself a piece of a program.
    fn is_record(&self, name: usize) -> bool {
        let source = self.source;
        let is_read =
            source.word(name + 1) == "[" || (source.is_member_access(name + 1) && source.word(name + 3) != "(");
        let key = (name + 2..name + 4).find(|&at| matches!(source.kind(at), Kind::Name | Kind::Text));
        is_read && !key.is_some_and(|key| FRAGMENT_NAMES.fits(&source.spelling(key).to_ascii_lowercase()))
    }

    fn is_numeric_cast(&self, open: usize) -> bool {
        matches!(self.source.word(open + 1), "int" | "integer" | "float" | "long") && self.source.word(open + 2) == ")"
    }

    /// What the member or call `name` makes of its receiver, in an operand that begins at `start`.
    fn step(&mut self, receiver: Parts<'t>, start: usize, name: usize, called: Option<usize>) -> Parts<'t> {
        let source = self.source;
        let value = |origin| vec![Part::Value(origin, start)];
        let path = source.callee(name);
        let own = path.strip_prefix("self.").or_else(|| path.strip_prefix("this."));
        let last = path.rsplit('.').next().unwrap_or_default();
        let spelled = format!("{}{}", own.unwrap_or(&path), if called.is_some() { "()" } else { "" });
        let in_language = format!("{}:{spelled}", source.language.name());
        if OUTSIDE_SOURCES.fits(&spelled) || OUTSIDE_SOURCES.has(&in_language) {
            return value(Origin::Outside);
        }
        let is_variable = called.is_none() && (name == start || own == Some(last));
        if is_variable {
            return self.variable(source.word(name), name, name != start);
        }
        if (SANITIZERS.fits(last) && !last.starts_with("un")) || SANITIZERS.has(&path) {
            return value(Origin::Safe);
        }
        let mut arguments = called.map(|open| source.split_at_commas(source.inside(open))).unwrap_or_default();
        let applied = arguments.first().filter(|first| last.ends_with("map") && first.len() <= 3);
        if applied.is_some_and(|run| run.clone().any(|at| SANITIZERS.fits(&source.spelling(at).to_ascii_lowercase()))) {
            return value(Origin::Safe);
        }
        let doubles_quotes = |run: &Run| source.spelling(run.start + 1) == "''";
        if (last.contains("replace") || last == "gsub") && arguments.iter().any(doubles_quotes) {
            return value(Origin::Safe);
        }
        if FORMATTERS.has(last) && called.is_some() {
            let braces = matches!(source.language, Language::Python | Language::Rust) || path.contains("message");
            let (text, values) = match arguments.split_first() {
                Some((first, values)) if !has_text(&receiver) => (self.parts(first.clone()), values),
                _ => (receiver, &arguments[..]),
            };
            return template::fill(self, text, values, if braces { '{' } else { '%' }, name);
        }
        if WRAPPERS.has(last) && !(receiver.is_empty() && called.is_some()) {
            return receiver;
        }
        if LOOKUPS.has(last) && !receiver.is_empty() {
            return value(worst(&receiver));
        }
        if CARRIERS.has(last) && !(receiver.is_empty() && called.is_none()) {
            let first = arguments.first().map(|first| self.parts(first.clone())).unwrap_or_default();
            // A file is the program's own, unless an outsider names it.
            let is_own = worst(&first) < Origin::Reworked && FILE_READERS.has(last) && !source.is_short();
            let most = if is_own && !first.is_empty() { Origin::Derived } else { Origin::Outside };
            return value(worst(&receiver).max(worst(&first)).clamp(Origin::Unknown, most));
        }
        let is_join = matches!(last, "join" | "implode");
        // A separator comes after the first item, wherever it is written.
        if is_join && arguments.len() > 1 && source.kind(arguments[0].start) == Kind::Quote {
            arguments.rotate_left(1);
        }
        let given: Parts = arguments.into_iter().flat_map(|argument| self.parts(argument)).collect();
        if last == "map" && has_text(&given) {
            return given;
        }
        if JOINERS.has(last) || WRAPPERS.has(last) {
            let (first, then) =
                if is_join && source.language == Language::Python { (given, receiver) } else { (receiver, given) };
            return first.into_iter().chain(then).filter(|part| !matches!(part, Part::Comma)).collect();
        }
        match worst(&receiver).max(worst(&given)) {
            // A namespace and its members say nothing until one is called.
            _ if receiver.is_empty() && called.is_none() && source.is_member_access(name + 1) => receiver,
            // What a function makes of a parameter is its own work.
            Origin::Derived | Origin::Parameter | Origin::Straight
                if worst(&receiver) < Origin::Derived && !source.is_short() =>
            {
                value(Origin::Unknown)
            }
            Origin::Parameter | Origin::Straight => value(Origin::Derived),
            Origin::Outside if worst(&receiver) < Origin::Outside && !source.is_short() => value(Origin::Reworked),
            Origin::Safe if called.is_some() => value(Origin::Unknown),
            origin => value(origin),
        }
    }

    pub fn variable(&mut self, name: &str, token: usize, field: bool) -> Parts<'t> {
        let source = self.source;
        let bare = name.trim_start_matches('$');
        let plain = bare.replace('_', "").to_ascii_lowercase();
        let has_member = source.is_member_access(token + 1);
        if has_member && NAMESPACES.has(bare) {
            return Vec::new();
        }
        if SAFE_NAMES.fits(&plain) {
            return vec![Part::Value(Origin::Safe, token)];
        }
        let given = if OUTSIDE_NAMES.fits(&plain) { Origin::Outside } else { Origin::Straight };
        let bindings = self.bindings.of(name, token, field);
        self.work += bindings.len();
        let mut parts = Vec::new();
        if bindings.is_empty() {
            // A fragment of a program uses names that it never defines.
            let is_constant = bare.trim_start_matches('_').starts_with(char::is_uppercase);
            let is_vague = field || bare.len() < 3 || matches!(bare, "self" | "this") || bare.starts_with("__");
            let origin = match source.language {
                Language::Shell if given != Origin::Outside => Origin::Unknown,
                Language::Shell => given,
                _ if is_constant => Origin::Safe,
                // In a class, a name that Ruby does not know as a variable is a method.
                Language::Ruby if source.indent(source.statement(token).start) > 0 && given != Origin::Outside => {
                    Origin::Unknown
                }
                _ if is_vague || !(source.is_short() || given == Origin::Outside) => Origin::Unknown,
                _ => given,
            };
            parts.push(Part::Value(origin, token));
        }
        for binding in bindings {
            let origin = match binding {
                Binding::Assigned(run) | Binding::Appended(run) => {
                    parts.extend(self.parts(run));
                    continue;
                }
                Binding::Parameter | Binding::DistantParameter if matches!(bare, "self" | "cls") => Origin::Unknown,
                Binding::Parameter | Binding::DistantParameter | Binding::Item
                    if given == Origin::Outside || source.is_short() =>
                {
                    given
                }
                Binding::Parameter | Binding::DistantParameter
                    if FRAGMENT_NAMES.fits(&plain) && !self.is_record(token) =>
                {
                    Origin::Unknown
                }
                Binding::Parameter => Origin::Straight,
                Binding::DistantParameter => Origin::Parameter,
                Binding::Item => Origin::Unknown,
                Binding::Outside => Origin::Outside,
                Binding::Opaque if bare.starts_with(char::is_lowercase) => Origin::Unknown,
                Binding::Checked | Binding::Opaque => Origin::Safe,
            };
            parts.push(Part::Value(origin, token));
        }
        // A finding belongs where a value first meets SQL.
        if !sql::is_sql(&parts) {
            for part in &mut parts {
                if let Part::Value(_, place) = part {
                    *place = token;
                }
            }
        }
        match worst(&parts) {
            _ if has_text(&parts) && !field => parts,
            Origin::Safe if has_text(&parts) => parts,
            // A field is set once, by the code that made the object.
            Origin::Derived | Origin::Parameter | Origin::Straight if field => {
                vec![Part::Value(Origin::Unknown, token)]
            }
            origin => vec![Part::Value(origin, token)],
        }
    }

    fn string(&mut self, quote: usize) -> Parts<'t> {
        let source = self.source;
        let mut parts = vec![Part::Text("")];
        for token in source.top_level(source.inside(quote)).take(MAX_OPERANDS) {
            match source.kind(token) {
                Kind::Text => parts.push(Part::Text(source.spelling(token))),
                Kind::Open if source.language != Language::Shell => {
                    // A conversion or a format follows the expression in Python.
                    let inside = source.inside(token);
                    let is_format =
                        |&at: &usize| source.language == Language::Python && matches!(source.word(at), "!" | ":");
                    let end = source.top_level(inside.clone()).find(is_format).unwrap_or(inside.end);
                    parts.extend(self.parts(inside.start..end));
                }
                _ => parts.extend(self.parts(token..source.after(token))),
            }
        }
        parts
    }

    fn shell_words(&mut self, run: Run) -> Parts<'t> {
        let source = self.source;
        let mut parts = Vec::new();
        for token in source.top_level(run) {
            if !self.spend() {
                break;
            }
            match source.word(token) {
                "${" => parts.extend(self.shell_variable(token + 1)),
                "$(" => parts.push(Part::Value(self.substitution(token), token)),
                word if source.kind(token) == Kind::Name && word.starts_with('$') => {
                    parts.extend(self.shell_variable(token));
                }
                _ if source.kind(token) == Kind::Quote => parts.extend(self.string(token)),
                _ => {}
            }
        }
        parts
    }

    fn shell_variable(&mut self, token: usize) -> Parts<'t> {
        let origin = match self.source.word(token).trim_start_matches('$') {
            "" | "#" | "?" | "0" | "!" => Origin::Safe,
            "QUERY_STRING" | "REPLY" | "OPTARG" => Origin::Outside,
            name if name.starts_with(|c: char| c.is_ascii_digit() || c == '@' || c == '*') => Origin::Straight,
            name => return self.variable(name, token, false),
        };
        vec![Part::Value(origin, token)]
    }

    fn substitution(&mut self, open: usize) -> Origin {
        let inside = self.source.inside(open);
        match self.source.word(inside.start) {
            "curl" | "wget" | "nc" => Origin::Outside,
            "(" => Origin::Safe,
            "printf" if self.source.text[self.source.bytes(&inside)].contains("%q") => Origin::Safe,
            "echo" | "printf" | "cat" => worst(&self.parts(inside)).max(Origin::Unknown),
            _ => Origin::Unknown,
        }
    }
}
