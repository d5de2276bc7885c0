//! Words to the arguments that a shell would pass, with what cannot be known left as written.

use crate::{Edit, Index, Node, Part, Word, braces, pattern};

/// Stands for text that only running a command would tell.
pub const UNKNOWN: &str = "$(…)";
/// Trimming tries every length, so it is worked out only for a value of about a path's size.
const LONGEST_TRIMMED: usize = 512;

/// Text, with marks that say what it was made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Value<M> {
    pub text: String,
    /// False if some of the text only stands for the real thing, as `$1` does.
    pub exact: bool,
    pub marks: Vec<M>,
}

impl<M> Default for Value<M> {
    fn default() -> Self {
        Self { text: String::new(), exact: true, marks: Vec::new() }
    }
}

impl<M: Clone + PartialEq> Value<M> {
    pub fn exact(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn unknown(marks: Vec<M>) -> Self {
        Self { text: UNKNOWN.to_owned(), exact: false, marks }
    }

    /// Other text of the same origin, such as a part of this one.
    #[must_use]
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), exact: self.exact, marks: self.marks.clone() }
    }

    pub fn joined<'a>(values: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self
    where
        M: 'a,
    {
        let mut whole = Self::default();
        for (at, value) in values.into_iter().enumerate() {
            whole.text.push_str(if at == 0 { "" } else { separator });
            whole.append(value);
        }
        whole
    }

    pub fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.exact &= other.exact;
        self.mark(&other.marks);
    }

    pub fn mark(&mut self, marks: &[M]) {
        /// Looking further back for a twin would make merging quadratic.
        const RECENT: usize = 32;
        for mark in marks {
            if !self.marks.iter().rev().take(RECENT).any(|had| had == mark) {
                self.marks.push(mark.clone());
            }
        }
    }
}

/// What expansion asks of the shell that it happens in.
pub trait Scope {
    type Mark: Clone + PartialEq;

    /// A variable's elements, or `None` if it is not set.
    fn variable(&mut self, name: &str) -> Option<Vec<Value<Self::Mark>>>;

    /// What stands for a variable that is not set.
    fn unset(&mut self, name: &str) -> Value<Self::Mark>;

    fn assign(&mut self, name: &str, value: Value<Self::Mark>);

    /// What `body` prints.
    fn output(&mut self, body: &Node) -> Value<Self::Mark>;

    /// The path that stands for a process substitution.
    fn pipe(&mut self, body: &std::rc::Rc<Node>, writable: bool) -> Value<Self::Mark>;

    /// The paths that fit a pattern, in order. None leaves the pattern as it is.
    fn glob(&mut self, pattern: &str) -> Vec<Value<Self::Mark>>;

    /// What is left of `NAME=value` text once all from the first `=` is cut off.
    fn names_of(&mut self, pairs: Value<Self::Mark>) -> Value<Self::Mark>;

    /// Accounts for text that expansion makes. False means that there has been too much, and it stops.
    fn spend(&mut self, bytes: usize) -> bool;
}

/// Whether `text` can name a variable.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
}

/// The arguments that `word` becomes: braces, substitutions, splitting and globs.
pub fn fields<S: Scope>(word: &Word, scope: &mut S) -> Vec<Value<S::Mark>> {
    let mut fields = Fields::new(scope, true);
    for word in braces::expand(word).as_deref().unwrap_or(std::slice::from_ref(word)) {
        fields.word(word, false);
        fields.close();
    }
    fields.done
}

/// The one value that `word` becomes where nothing is split, as in an assignment.
pub fn single<S: Scope>(word: &Word, scope: &mut S) -> Value<S::Mark> {
    let mut fields = Fields::new(scope, false);
    fields.word(word, false);
    fields.current.unwrap_or_default()
}

struct Fields<'a, S: Scope> {
    scope: &'a mut S,
    splits: bool,
    done: Vec<Value<S::Mark>>,
    current: Option<Value<S::Mark>>,
    /// The current field as a pattern, with its quoted characters escaped.
    pattern: String,
    globs: bool,
}

impl<'a, S: Scope> Fields<'a, S> {
    fn new(scope: &'a mut S, splits: bool) -> Self {
        Self { scope, splits, done: Vec::new(), current: None, pattern: String::new(), globs: false }
    }

    /// `substituted` says that the word is the result of an expansion, so that its plain text is split too.
    fn word(&mut self, word: &Word, substituted: bool) {
        for part in &word.0 {
            if !self.scope.spend(1) {
                return;
            }
            match part {
                Part::Text { text, quoted } if substituted => self.substitute(&Value::exact(text), *quoted),
                Part::Text { text, quoted } => self.push(&Value::exact(text), *quoted),
                Part::Variable { name, index, edit, quoted } => self.variable(name, *index, edit, *quoted),
                Part::Output { body, quoted } => {
                    let mut output = self.scope.output(body);
                    output.text.truncate(output.text.trim_end_matches('\n').len());
                    self.substitute(&output, *quoted);
                }
                Part::Block(body) => {
                    let output = self.scope.output(body);
                    self.push(&output, true);
                }
                Part::Pipe { body, writable } => {
                    let path = self.scope.pipe(body, *writable);
                    self.push(&path, true);
                }
                Part::Computed(operands) => {
                    single(operands, self.scope);
                    self.push(&Value::unknown(Vec::new()), true);
                }
            }
        }
    }

    fn variable(&mut self, name: &str, index: Index, edit: &Edit, quoted: bool) {
        let elements = self.scope.variable(name).and_then(|mut elements| match index {
            Index::At(at) if at < elements.len() => Some(vec![elements.swap_remove(at)]),
            Index::At(_) => None,
            Index::Each if self.splits => Some(elements),
            Index::Each | Index::Joined => Some(vec![Value::joined(&elements, " ")]),
        });
        let is_set =
            |colon: bool| elements.as_ref().is_some_and(|all| !colon || all.iter().any(|one| !one.text.is_empty()));
        match edit {
            Edit::Default { word, colon, assign } if !is_set(*colon) => {
                if *assign {
                    let value = single(word, self.scope);
                    self.substitute(&value, quoted);
                    return self.scope.assign(name, value);
                }
                self.substitute(&Value::default(), quoted);
                return self.word(word, true);
            }
            Edit::Alternative { word, colon } => {
                self.substitute(&Value::default(), quoted);
                return if is_set(*colon) {
                    self.word(word, true)
                };
            }
            Edit::Required if elements.is_none() => return self.push(&Value::unknown(Vec::new()), true),
            _ => {}
        }
        for (at, element) in elements.unwrap_or_else(|| vec![self.scope.unset(name)]).into_iter().enumerate() {
            if at > 0 {
                self.close();
            }
            let value = self.edited(element, edit, index);
            self.substitute(&value, quoted);
        }
    }

    fn edited(&mut self, mut value: Value<S::Mark>, edit: &Edit, index: Index) -> Value<S::Mark> {
        match edit {
            Edit::Length if value.exact && matches!(index, Index::At(_)) => {
                Value::exact(value.text.chars().count().to_string())
            }
            Edit::Length => Value::unknown(Vec::new()),
            Edit::Indirect if matches!(index, Index::At(_)) => match self.scope.variable(&value.text) {
                Some(elements) => Value::joined(&elements, " "),
                None => self.scope.unset(&value.text),
            },
            Edit::Indirect => Value::unknown(Vec::new()),
            Edit::Trim { pattern, suffix, longest } => {
                let pattern = single(pattern, self.scope);
                if value.exact && pattern.exact && value.text.len().max(pattern.text.len()) <= LONGEST_TRIMMED {
                    value.text = trimmed(&value.text, &pattern.text, *suffix, *longest).to_owned();
                    value
                } else if *suffix && pattern.text == "=*" {
                    self.scope.names_of(value)
                } else {
                    Value { exact: false, ..value }
                }
            }
            Edit::Other(word) => {
                value.mark(&single(word, self.scope).marks);
                Value::unknown(value.marks)
            }
            // What is not known may be empty.
            Edit::Default { word, .. } if !value.exact => {
                value.mark(&single(word, self.scope).marks);
                value
            }
            Edit::None | Edit::Required | Edit::Default { .. } | Edit::Alternative { .. } => value,
        }
    }

    /// Adds the result of an expansion, which is split at white space unless it is quoted.
    fn substitute(&mut self, value: &Value<S::Mark>, quoted: bool) {
        if quoted || !self.splits {
            return self.push(value, quoted);
        }
        for (at, piece) in value.text.split([' ', '\t', '\n']).enumerate() {
            if at > 0 {
                self.close();
            }
            if !piece.is_empty() {
                self.push(&value.with_text(piece), false);
            }
        }
    }

    fn push(&mut self, value: &Value<S::Mark>, quoted: bool) {
        if !self.scope.spend(value.text.len() + value.marks.len()) {
            return;
        }
        self.current.get_or_insert_default().append(value);
        if self.splits && quoted {
            pattern::escape_into(&mut self.pattern, &value.text);
        } else if self.splits {
            self.pattern.push_str(&value.text);
            self.globs |= value.text.contains(['*', '?', '[']);
        }
    }

    fn close(&mut self) {
        let (pattern, globs) = (std::mem::take(&mut self.pattern), std::mem::take(&mut self.globs));
        let Some(field) = self.current.take() else { return };
        let mut paths = if globs { self.scope.glob(&pattern) } else { Vec::new() };
        paths.iter_mut().for_each(|path| path.mark(&field.marks));
        self.done.extend(if paths.is_empty() { vec![field] } else { paths });
    }
}

fn trimmed<'a>(text: &'a str, pattern: &str, suffix: bool, longest: bool) -> &'a str {
    let splits = (0..=text.len()).filter_map(|at| text.split_at_checked(at));
    let mut kept = splits.filter_map(|(head, tail)| {
        let (cut, kept) = if suffix { (tail, head) } else { (head, tail) };
        pattern::matches(pattern, cut).then_some(kept)
    });
    if suffix == longest { kept.next() } else { kept.next_back() }.unwrap_or(text)
}
