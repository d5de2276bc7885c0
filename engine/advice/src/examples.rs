//! Runs the examples and counter-examples that the rules carry.

use policy::Config;

use crate::tables::{EXAMPLES, Example, FILE_KINDS, RULES, Subject};
use crate::{Advisor, Edit, Finding, commands};

/// In an example, this line parts a file before an edit from the file after it.
const EDIT_MARK: &str = "\n=>\n";

/// An example on which its rule does the wrong thing.
#[derive(Debug, thiserror::Error)]
#[error("{rule} {fault}: {example:?}")]
pub struct Failure {
    pub rule: &'static str,
    pub fault: &'static str,
    pub example: &'static str,
}

/// The examples that fail. A rule that lacks either kind fails too.
pub fn run_examples() -> Vec<Failure> {
    let config = Config::default();
    let mut failures = Vec::new();
    for (number, rule) in RULES.iter().enumerate() {
        let mut fail = |fault, example| failures.push(Failure { rule: rule.id(), fault, example });
        let examples = || EXAMPLES.iter().filter(|example| example.rule == number);
        if examples().all(|example| example.flagged) || !examples().any(|example| example.flagged) {
            fail("needs both `flags` and `passes`", "");
        }
        for example in examples() {
            if findings(Advisor::new(&config), example).iter().any(|finding| finding.rule == rule) != example.flagged {
                fail(if example.flagged { "misses" } else { "flags" }, example.text.get());
            }
        }
    }
    failures
}

/// An example is read as the first kind of file that its check names.
fn findings(advisor: Advisor, example: &Example) -> Vec<Finding> {
    let (text, kind) = (example.text.get(), example.files.words().next().unwrap_or_default());
    let patterns = FILE_KINDS.iter().find(|own| own.name.get() == kind).and_then(|kind| kind.paths.words().next());
    let path = &patterns.unwrap_or("notes.txt").replace('*', "app");
    match example.subject {
        Subject::Command => advisor.commands(&commands::parse(text), &|| Some("main".into())),
        Subject::Tool => {
            let (tool, input) = text.split_once(' ').unwrap_or((text, ""));
            advisor.call(tool, &[input]).into_iter().collect()
        }
        Subject::Prose if kind == "prompt" => advisor.prompt(text),
        Subject::Code | Subject::Entry | Subject::Prose => {
            let (before, after) = text.split_once(EDIT_MARK).unwrap_or(("", text));
            advisor.edit(&Edit { path, before, after }).0
        }
    }
}
