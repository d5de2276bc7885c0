//! The rows that build.rs makes of config/advice. A field here is a key there.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::packages::Source;
use crate::rule::{Action, Category, Rule, Severity};

pub use generated::*;

#[allow(clippy::needless_update, reason = "a row may give every field")]
mod generated {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}

/// A stretch of the embedded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text(pub u32, pub u32);

impl Text {
    pub fn get(self) -> &'static str {
        &TEXT[self.0 as usize..self.1 as usize]
    }

    pub fn first(self) -> u8 {
        TEXT.as_bytes()[self.0 as usize]
    }

    pub fn is_empty(self) -> bool {
        self.0 == self.1
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> + Clone {
        self.get().split_ascii_whitespace()
    }

    pub fn has(self, word: &str) -> bool {
        self.words().any(|own| own == word)
    }

    /// Whether `text` fits one of these words, each a shell pattern.
    pub fn fits(self, text: &str) -> bool {
        self.words().any(|pattern| shell::pattern::matches(pattern, text))
    }
}

/// A regular expression, and the cell that holds it once something has needed it.
#[derive(Clone, Copy)]
pub struct Pattern(Text, usize);

impl Pattern {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// `None` if it does not compile, which the rule's examples then show.
    pub fn regex(self) -> Option<&'static Regex> {
        static COMPILED: [OnceLock<Option<Regex>>; PATTERN_COUNT] = [const { OnceLock::new() }; PATTERN_COUNT];
        let compile = || RegexBuilder::new(self.0.get()).unicode(false).case_insensitive(true).build().ok();
        COMPILED[self.1].get_or_init(compile).as_ref()
    }

    /// Whether a pattern is given, and `text` holds it.
    pub fn is_in(self, text: impl AsRef<[u8]>) -> bool {
        !self.is_empty() && self.regex().is_some_and(|regex| regex.is_match(text.as_ref()))
    }

    /// Whether no pattern is given, or `text` holds it.
    pub fn admits(self, text: impl AsRef<[u8]>) -> bool {
        self.is_empty() || self.is_in(text)
    }
}

const NO_TEXT: Text = Text(0, 0);
const NO_PATTERN: Pattern = Pattern(NO_TEXT, 0);

/// Declares a row whose fields are optional in the file, each with its default.
macro_rules! row {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty = $default:expr,)* }) => {
        $(#[$doc])*
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl $name {
            const BLANK: Self = Self { $($field: $default,)* };
        }
    };
}

row! {
    /// Files that are read alike, by patterns for the ends of their paths.
    FileKind {
        name: Text = NO_TEXT,
        paths: Text = NO_TEXT,
        format: Format = Format::Other,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    Yaml,
    Toml,
    Xml,
    /// `name = value` lines.
    Ini,
    /// A line is a value, and its first word is its key.
    Lines,
    Other,
}

row! {
    /// A call or a pattern in a program's code.
    CodeCheck {
        rule: usize = 0,
        files: Text = NO_TEXT,
        /// Patterns for a callee's dotted name.
        calls: Text = NO_TEXT,
        /// The call takes one text: no list, and no second argument but options.
        alone: bool = false,
        /// It must cover a keyword. An empty group named `value` marks where the value to judge starts.
        pattern: Pattern = NO_PATTERN,
        /// The pattern may stand inside a string, as a connection string's options do.
        quoted: bool = false,
        /// It looks at every string that reads as SQL.
        strings: bool = false,
        /// What the first argument, or the marked value, must be.
        takes: Takes = Takes::Anything,
        /// What the statement must and must not hold.
        with: Pattern = NO_PATTERN,
        unless: Pattern = NO_PATTERN,
        /// What the function around it must and must not hold.
        near: Pattern = NO_PATTERN,
        unless_near: Pattern = NO_PATTERN,
        /// What the function must also hold in a long file, where the same call has other uses.
        proof: Pattern = NO_PATTERN,
        /// It is no finding under a condition with one of the `opt_outs`: there, the program's user has asked for it.
        unasked: bool = false,
        in_file: Pattern = NO_PATTERN,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Anything,
    /// Outside input, or an argument made from a parameter. In a short file, the whole command too.
    Command,
    /// Outside input, or a parameter that is used at once. In a short file, any value made from one.
    Derived,
    /// Outside input, or a parameter that is used at once and as it was given. In a short file, text may stand around it.
    Parameter,
    Outside,
    /// In any argument, text that reads as SQL with a value built into it.
    Sql,
    /// Any text with a value built into it, or outside input: the callee takes it as SQL.
    SqlPart,
}

row! {
    /// A setting in a configuration file or a manifest.
    EntryCheck {
        rule: usize = 0,
        files: Text = NO_TEXT,
        /// Patterns for the end of its dotted key, in lower case.
        keys: Text = NO_TEXT,
        /// What its value must and must not hold.
        pattern: Pattern = NO_PATTERN,
        unless: Pattern = NO_PATTERN,
        in_file: Pattern = NO_PATTERN,
        /// What the value of a key beside it must hold.
        with: Pattern = NO_PATTERN,
        /// Keys that make it harmless when they stand beside it.
        unless_beside: Text = NO_TEXT,
        source: Source = Source::Any,
        /// Only the file's last entry with such a key counts.
        last: bool = false,
        /// The risk is in taking the setting away.
        removed: bool = false,
        /// With `removed`: another value that fits the pattern is as good.
        replaceable: bool = false,
    }
}

row! {
    /// A program and its arguments, all as shell patterns.
    CommandCheck {
        rule: usize = 0,
        programs: Text = NO_TEXT,
        subcommands: Text = NO_TEXT,
        /// Some argument must fit a word of each line. `--option=value` also fits the two given apart.
        words: Text = NO_TEXT,
        without: Text = NO_TEXT,
        /// Where a package that it names, or the value of the last line of `words`, must come from.
        source: Source = Source::Any,
        /// It also counts in scripts, Dockerfiles and workflows.
        scripts: bool = false,
    }
}

row! {
    /// Signals that meet in one passage of text.
    ProseCheck {
        rule: usize = 0,
        files: Text = NO_TEXT,
        /// The passage must hold one signal of each line.
        signals: Text = NO_TEXT,
        /// And none of these.
        without: Text = NO_TEXT,
        /// After an anchor of one of these signals, that of the last line must stand in the same paragraph.
        close: Text = NO_TEXT,
        hidden: Hidden = Hidden::Any,
    }
}

/// How a passage is kept from a human reader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    Any,
    /// In a comment, or an element that is not shown.
    Markup,
    /// Spelled in characters that have no glyph.
    Encoded,
    /// Broken up or reordered by such characters.
    Disguised,
}

row! {
    /// A call to an MCP tool, by the words of its name.
    ToolCheck {
        rule: usize = 0,
        verbs: Text = NO_TEXT,
        nouns: Text = NO_TEXT,
        /// One of its inputs is the path of a credential file.
        store: bool = false,
        /// What one of its inputs must hold.
        pattern: Pattern = NO_PATTERN,
    }
}

row! {
    /// Something that a passage says, in any of several phrases.
    Signal {
        name: Text = NO_TEXT,
        /// It does not count after a word such as "never".
        negatable: bool = false,
    }
}

/// What must follow a keyword.
pub struct Phrase {
    pub signal: usize,
    pub slots: Range<usize>,
}

/// One of several words, after at most `gap` others.
pub struct Slot {
    pub gap: usize,
    pub choices: Range<usize>,
}

/// Something that a rule must flag, or must not.
pub struct Example {
    pub rule: usize,
    pub subject: Subject,
    pub files: Text,
    pub text: Text,
    pub flagged: bool,
}

pub enum Subject {
    Code,
    Entry,
    Command,
    Prose,
    Tool,
}
