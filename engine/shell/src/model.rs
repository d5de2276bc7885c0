//! The command model that both shells are read into.

use std::rc::Rc;

/// A whole command line.
#[derive(Debug)]
pub struct Script {
    pub root: Node,
    /// False if some of the text broke the grammar, so that the model may miss what a shell would do with it.
    pub sound: bool,
}

#[derive(Clone, Debug)]
pub enum Node {
    Command(Command),
    Pipeline(Vec<Node>),
    List(Vec<(Gate, Node)>),
    Not(Box<Node>),
    /// Its variables and working directory do not outlive it.
    Subshell(Box<Node>),
    Redirected(Box<Node>, Vec<Redirect>),
    /// Tests, each with the body that it guards: `if`, `case` and `while` alike. `else` has an empty test.
    Branches(Vec<(Node, Node)>),
    For {
        name: String,
        items: Vec<Word>,
        body: Box<Node>,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    /// A PowerShell expression, whose value is its output.
    Emit(Word),
}

/// When a step of a list runs, given the step before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    Always,
    OnSuccess,
    OnFailure,
}

/// A simple command. In PowerShell a method call is one too: `[io.file]::readalltext` with its arguments, or `.trim`
/// with its receiver piped in.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: String,
    /// One word, or the elements of an array.
    pub values: Vec<Word>,
    pub array: bool,
    pub append: bool,
}

#[derive(Clone, Debug)]
pub struct Redirect {
    pub descriptor: u32,
    pub stream: Stream,
    pub target: Word,
}

/// What a descriptor is connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Read,
    Write,
    Append,
    /// Another descriptor, whose number is the target.
    Duplicate,
    /// A heredoc or a here-string, whose text is the target.
    Text,
}

#[derive(Clone, Debug, Default)]
pub struct Word(pub Vec<Part>);

#[derive(Clone, Debug)]
pub enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    Variable {
        name: String,
        index: Index,
        edit: Edit,
        quoted: bool,
    },
    /// The output of commands: `$(…)`.
    Output {
        body: Rc<Node>,
        quoted: bool,
    },
    /// A path that leads from commands, `<(…)`, or into them, `>(…)`.
    Pipe {
        body: Rc<Node>,
        writable: bool,
    },
    /// A number or a truth value. Its operands are expanded, and do not show in it.
    Computed(Word),
    /// A PowerShell script block, which the command that gets it runs.
    Block(Rc<Node>),
}

/// Which elements of a variable are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    At(usize),
    /// `[@]`: each as a word of its own.
    Each,
    /// `[*]`, or a subscript that is not known.
    Joined,
}

/// What `${…}` does with a variable's value.
#[derive(Clone, Debug)]
pub enum Edit {
    None,
    /// `${#name}`
    Length,
    /// `${!name}`
    Indirect,
    /// `${name:-word}`, and with `assign`, `${name:=word}`. Without the colon an empty value counts as set.
    Default {
        word: Word,
        colon: bool,
        assign: bool,
    },
    /// `${name:+word}`
    Alternative {
        word: Word,
        colon: bool,
    },
    /// `${name:?message}`
    Required,
    /// `${name#pattern}` and its kin.
    Trim {
        pattern: Word,
        suffix: bool,
        longest: bool,
    },
    /// Any other: the result is made from the value and this word.
    Other(Word),
}

impl Node {
    pub(crate) const EMPTY: Self = Self::List(Vec::new());

    /// The first word of a simple command, if it is literal.
    pub fn program(&self) -> Option<String> {
        if let Self::Command(command) = self { command.words.first()?.literal() } else { None }
    }

    /// The nodes, one after another.
    pub(crate) fn sequence(mut nodes: Vec<Self>) -> Self {
        match nodes.len() {
            1 => nodes.remove(0),
            _ => Self::List(nodes.into_iter().map(|node| (Gate::Always, node)).collect()),
        }
    }

    pub(crate) fn pipeline(mut stages: Vec<Self>) -> Self {
        if stages.len() == 1 { stages.remove(0) } else { Self::Pipeline(stages) }
    }

    /// A call of `program` with these arguments.
    pub(crate) fn call(program: &str, arguments: impl IntoIterator<Item = Word>) -> Self {
        let words = std::iter::once(Word::quoted(program)).chain(arguments).collect();
        Self::Command(Command { words, ..Command::default() })
    }
}

impl Word {
    pub(crate) fn quoted(text: &str) -> Self {
        Self(vec![Part::Text { text: text.to_owned(), quoted: true }])
    }

    pub(crate) fn output(body: Node) -> Self {
        Self(vec![Part::Output { body: Rc::new(body), quoted: true }])
    }

    /// Its text without the quotes, if nothing in it is substituted.
    pub fn literal(&self) -> Option<String> {
        self.0.iter().map(|part| if let Part::Text { text, .. } = part { Some(text.as_str()) } else { None }).collect()
    }

    /// The name, if the word starts with an unquoted `name=`.
    pub fn assigned_name(&self) -> Option<&str> {
        let Some(Part::Text { text, quoted: false }) = self.0.first() else { return None };
        let name = text.split_once('=')?.0;
        crate::expand::is_name(name.strip_suffix('+').unwrap_or(name)).then_some(name)
    }

    pub(crate) fn push(&mut self, more: &str, is_quoted: bool) {
        match self.0.last_mut() {
            Some(Part::Text { text, quoted }) if *quoted == is_quoted => text.push_str(more),
            _ => self.0.push(Part::Text { text: more.to_owned(), quoted: is_quoted }),
        }
    }
}

impl Part {
    pub(crate) fn variable(name: &str, quoted: bool) -> Self {
        let index = match name {
            "@" => Index::Each,
            "*" => Index::Joined,
            _ => Index::At(0),
        };
        Self::Variable { name: name.to_owned(), index, edit: Edit::None, quoted }
    }
}
