//! Finds where a variable got its value, by reading back from where it is used.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::source::{Kind, Language, Run, Source};
use crate::tables::{
    FUNCTION_WORDS, ITERATORS, NUMERIC_TYPES, OUTSIDE_PARAMETERS, OUTSIDE_READERS, ROUTE_WORDS, VALIDATORS,
};

/// How many earlier mentions of a name are looked at.
const MAX_MENTIONS: usize = 60;
/// How many tokens of a condition are read.
const MAX_CONDITION: usize = 80;
/// How many tokens may part a parameter from a use that follows at once.
const AT_ONCE: usize = 30;

/// One thing that happened to a variable.
pub enum Binding {
    Assigned(Run),
    Appended(Run),
    Parameter,
    /// A parameter of a function that has done other work since.
    DistantParameter,
    /// A parameter of a block, which most often goes through the program's own data.
    Item,
    /// Read from a terminal, or filled in by a web framework.
    Outside,
    /// A number by its type, or checked against a list or a pattern.
    Checked,
    /// Imported, or given a value in a way that is not followed.
    Opaque,
}

pub struct Bindings<'s, 't> {
    source: &'s Source<'t>,
    mentions: OnceCell<HashMap<&'t str, Vec<usize>>>,
}

impl<'s, 't> Bindings<'s, 't> {
    pub fn new(source: &'s Source<'t>) -> Self {
        Self { source, mentions: OnceCell::new() }
    }

    /// What made the value of `name` at the token `usage`, the earliest first. A field is one of `self` or `this`.
    pub fn of(&self, name: &str, usage: usize, field: bool) -> Vec<Binding> {
        let source = self.source;
        let all = self.mentions(name);
        let earlier = all[..all.partition_point(|&token| token < usage)].iter().rev().take(MAX_MENTIONS);
        let mut found = Vec::new();
        for &token in earlier.filter(|&&token| source.is_member_access(token.wrapping_sub(1)) == field) {
            match self.binding(token) {
                Some(Binding::Assigned(run) | Binding::Appended(run)) if run.contains(&usage) => {}
                Some(Binding::Assigned(_) | Binding::Appended(_))
                    if !field && !source.is_short() && self.has_left_function(token, usage, 0) => {}
                Some(binding @ Binding::Appended(_)) => found.push(binding),
                // An assignment in a branch may not have run.
                Some(binding @ Binding::Assigned(_)) if self.is_in_branch(token, usage) => found.push(binding),
                Some(Binding::Parameter) if self.has_left_function(token, usage, 1) => {}
                Some(binding) => {
                    let is_distant = matches!(binding, Binding::Parameter) && usage - token > AT_ONCE;
                    found.push(if is_distant { Binding::DistantParameter } else { binding });
                    break;
                }
                None => {}
            }
        }
        found.reverse();
        found
    }

    fn mentions(&self, name: &str) -> &[usize] {
        let source = self.source;
        let mentions = self.mentions.get_or_init(|| {
            let mut mentions: HashMap<_, Vec<_>> = HashMap::new();
            for token in source.all().filter(|&token| source.kind(token) == Kind::Name) {
                mentions.entry(source.word(token).trim_start_matches('$')).or_default().push(token);
            }
            mentions
        });
        mentions.get(name.trim_start_matches('$')).map_or(&[][..], Vec::as_slice)
    }

    /// Whether the file calls the function that has this parameter, and only ever with literals.
    fn is_given_literals(&self, parameter: usize) -> bool {
        let source = self.source;
        let Some(name) = source.parent(parameter).map(|list| list.wrapping_sub(1)) else { return false };
        let is_literal = |at: usize| match source.kind(at) {
            Kind::Quote => source.inside(at).len() <= 1 && source.inside(at).all(|at| source.kind(at) == Kind::Text),
            kind => kind == Kind::Number || source.word(at) == ",",
        };
        let has_literals = |&call: &usize| {
            source.word(call + 1) == "("
                && source.top_level(source.inside(call + 1)).take(MAX_CONDITION).all(is_literal)
        };
        let mentions = self.mentions(source.word(name));
        (2..MAX_MENTIONS).contains(&mentions.len()) && mentions.iter().filter(|&&at| at != name).all(has_literals)
    }

    /// Whether another function, and none inside it, has begun since the one that holds `mention`.
    /// `slack` is 1 if the mention is in that function's head, and so as deep as the next head is.
    fn has_left_function(&self, mention: usize, usage: usize, slack: usize) -> bool {
        let indent = |token| self.source.indent(self.source.statement(token).start);
        FUNCTION_WORDS.words().any(|word| {
            let heads = self.mentions(word);
            let later = heads[heads.partition_point(|&head| head < mention)..].iter().take(MAX_MENTIONS);
            let starts_function =
                |head: usize| self.source.kind(head + 1) == Kind::Name && indent(head) < indent(mention) + slack;
            later.take_while(|&&head| head < usage).any(|&head| starts_function(head))
        })
    }

    fn is_in_branch(&self, token: usize, usage: usize) -> bool {
        let indent = |token| self.source.indent(self.source.statement(token).start);
        indent(token) > indent(usage)
    }

    fn binding(&self, token: usize) -> Option<Binding> {
        let source = self.source;
        if source.language == Language::Shell {
            return self.shell_binding(token);
        }
        let parameter = self.parameter(token).map(|binding| self.item(token).unwrap_or(binding));
        if let Some(binding) = parameter.or_else(|| self.appended(token)) {
            return Some(binding);
        }
        let reader = source.parent(token).filter(|_| matches!(source.word_before(token), "&" | "mut"));
        if reader.is_some_and(|open| OUTSIDE_READERS.fits(&source.word_before(open).to_ascii_lowercase())) {
            return Some(Binding::Outside);
        }
        let statement = source.statement(token);
        if matches!(source.word(statement.start), "import" | "from" | "use" | "global") {
            return Some(Binding::Opaque);
        }
        self.assigned(token).or_else(|| self.is_checked(token, statement).then_some(Binding::Checked))
    }

    fn shell_binding(&self, token: usize) -> Option<Binding> {
        let source = self.source;
        let statement = source.statement(token);
        if source.word(token).starts_with('$') || source.word_before(token) == "${" {
            let text = &source.text[source.bytes(&statement)];
            return (text.contains("=~") || text.starts_with("case ")).then_some(Binding::Checked);
        }
        let value = token + 2..source.clause(token).end;
        match source.word(token + 1) {
            "=" | "in" => Some(Binding::Assigned(value)),
            "+=" => Some(Binding::Appended(value)),
            _ if !source.top_level(statement.clone()).any(|at| source.word(at) == "read") => None,
            // A loop reads a file or a command's output, and no terminal.
            _ if source.top_level(statement).any(|at| source.word(at) == "while") => Some(Binding::Item),
            _ => Some(Binding::Outside),
        }
    }

    fn parameter(&self, token: usize) -> Option<Binding> {
        let source = self.source;
        let (before, next) = (source.word_before(token), source.word(token + 1));
        let is_lambda = matches!((source.language, next), (Language::JavaScript, "=>") | (Language::Java, "->"));
        let follows_def =
            source.language == Language::Ruby && source.word(source.clause(token).start) == "def" && before != "def";
        if is_lambda || follows_def || before == "lambda" {
            return Some(Binding::Parameter);
        }
        if next == "|" && matches!(before, "|" | ",") {
            return Some(Binding::Item);
        }
        // A parameter may stand in a pattern: `({ id })`, `Path(id): Path<String>`.
        let outward = std::iter::successors(Some(token), |&at| source.parent(at)).take(2);
        let outer =
            outward.into_iter().find(|&at| source.parent(at).is_some_and(|list| self.lists_parameters(list)))?;
        let mut declaration = source.expression(outer);
        // In Go, names share the type that follows the last of them.
        while source.language == Language::Go && declaration.len() == 1 && source.word(declaration.end) == "," {
            declaration = source.expression(declaration.end + 1);
        }
        let words = || declaration.clone().take(40).map(|at| source.word(at));
        Some(if words().any(|word| NUMERIC_TYPES.has(word)) {
            Binding::Checked
        } else if words().any(|word| OUTSIDE_PARAMETERS.has(word)) || self.is_in_route(outer) {
            Binding::Outside
        } else if !source.is_short() && self.is_given_literals(outer) {
            Binding::Checked
        } else {
            Binding::Parameter
        })
    }

    /// The list that a callback goes through, if `parameter` is the callback's, as in `list.map((item) => …)`.
    fn item(&self, parameter: usize) -> Option<Binding> {
        let source = self.source;
        let outward = std::iter::successors(source.parent(parameter), |&at| source.parent(at)).take(3);
        let mut calls = outward.take_while(|&open| parameter - open < 8).filter_map(|open| open.checked_sub(1));
        let method = calls.find(|&name| ITERATORS.has(source.word(name)))?;
        let mut start = method;
        while source.is_member_access(start.wrapping_sub(1)) && method - start < MAX_CONDITION {
            let before = start.checked_sub(2)?;
            start = if source.kind(before) == Kind::Close { source.partner(before).checked_sub(1)? } else { before };
        }
        Some(if start < method { Binding::Assigned(start..method - 1) } else { Binding::Item })
    }

    /// Whether a decorator such as `@app.get("/…")` stands above the function that has this parameter.
    fn is_in_route(&self, parameter: usize) -> bool {
        let source = self.source;
        let open = source.partner(source.statement(parameter).start.saturating_sub(2));
        ROUTE_WORDS.has(source.word_before(open)) && source.word(source.statement(open).start).starts_with('@')
    }

    fn lists_parameters(&self, open: usize) -> bool {
        let source = self.source;
        if source.word(open) != "(" {
            return false;
        }
        let next = source.word(source.after(open));
        let is_method = || !matches!(source.word_before(open), "if" | "for" | "while" | "switch" | "catch" | "try");
        match source.language {
            Language::JavaScript => next == "=>" || (matches!(next, "{" | ":") && is_method()),
            Language::Java => matches!(next, "{" | "throws" | "->") && is_method(),
            _ => {
                let head = source.top_level(source.clause(open).start..open);
                head.map(|at| source.word(at))
                    .filter(|word| *word == "{" || FUNCTION_WORDS.has(word))
                    .last()
                    .is_some_and(|word| word != "{")
            }
        }
    }

    fn appended(&self, token: usize) -> Option<Binding> {
        let source = self.source;
        let from = |start| Some(Binding::Appended(start..source.clause(token).end));
        let next = token + 1;
        match (source.word(next), source.word(next + 1)) {
            ("+=" | ".=" | "<<", _) => from(next + 1),
            ("[", _) if source.word(source.after(next)) == "=" => from(source.after(next) + 1),
            (_, "append" | "push" | "push_str" | "add" | "extend" | "WriteString") if source.is_member_access(next) => {
                from(next + 1)
            }
            _ => None,
        }
    }

    fn assigned(&self, token: usize) -> Option<Binding> {
        let source = self.source;
        let clause = source.clause(token);
        if source.word_before(token) == "as" || (source.word_before(token) == "=>" && source.language == Language::Php)
        {
            let keyword = source.top_level(clause.clone()).find(|&at| source.word(at) == "as")?;
            return Some(Binding::Assigned(clause.start..keyword));
        }
        if source.is_member_access(token + 1) || matches!(source.word(token + 1), "(" | "[") {
            return None;
        }
        let in_call = source.parent(token).is_some_and(|open| {
            source.word(open) == "(" && !matches!(source.word_before(open), "for" | "try" | "while" | "if")
        });
        // A name may stand in a pattern: `const { id } = …`, `let Some(id) = …`.
        let pattern = source.parent(token).filter(|&open| {
            let indexes = source.word(open) == "[" && source.word(source.clause(open).start) != "const";
            !indexes && source.word(source.after(open)) == "="
        });
        if in_call && pattern.is_none() {
            return None;
        }
        let target = pattern.unwrap_or(token);
        let clause = source.clause(target);
        let first = source.word(clause.start);
        let looped = first == "for" || source.parent(target).is_some_and(|open| source.word_before(open) == "for");
        let is_operator = |&at: &usize| match source.word(at) {
            "=" | ":=" => true,
            "in" | "of" | ":" => looped,
            _ => false,
        };
        let operator = source.top_level(clause.clone()).find(is_operator).filter(|&operator| operator > target)?;
        if source.top_level(clause.start..operator).any(|at| at != target && NUMERIC_TYPES.has(source.word(at))) {
            return Some(Binding::Checked);
        }
        let block = source.top_level(operator + 2..clause.end).find(|&at| source.word(at) == "{");
        let end = block.filter(|_| matches!(first, "for" | "if" | "while")).unwrap_or(clause.end);
        Some(Binding::Assigned(operator + 1..end))
    }

    /// Whether this mention is in a condition that tests the value against a list or a pattern.
    fn is_checked(&self, token: usize, statement: Run) -> bool {
        let source = self.source;
        let body = source.top_level(token..statement.end).find(|&at| source.word(at) == "{");
        let condition = statement.start..body.unwrap_or(statement.end).min(statement.start + MAX_CONDITION);
        let mut words = condition.clone().map(|at| source.word(at));
        let first = source.word(statement.start);
        let is_conditional = words.any(|word| matches!(word, "if" | "elif" | "unless" | "assert"));
        // `"x" in value` tests the value's content, and leaves the rest of it free.
        let is_haystack = source.word_before(token) == "in"
            || (source.is_member_access(token + 1) && !source.word(token + 2).starts_with(['i', 'm', 'c']))
            || matches!(source.word(token + 2), "includes" | "include?" | "contains");
        let looks_up = source.word_before(token) == "[" && is_conditional;
        matches!(first, "switch" | "case" | "match")
            || first.to_ascii_lowercase().split('_').any(|word| word.starts_with("validate"))
            || looks_up
            || (is_conditional && !is_haystack && validates(source, condition))
    }
}

/// Whether a condition tests against a list or a pattern. To look in a cache or the like is no such test.
pub fn validates(source: &Source, condition: Run) -> bool {
    condition.take(MAX_CONDITION).any(|at| match source.word(at) {
        "in" => source.word_before(at) == "not" || !source.word(at + 1).starts_with(char::is_lowercase),
        word => VALIDATORS.fits(&word.to_ascii_lowercase()),
    })
}
