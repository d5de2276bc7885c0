//! Puts Bash tokens together into lists, pipelines and compound commands.

use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

use tree_sitter::Node as Syntax;

use super::tokens::Token;
use crate::skeleton::{self, chain, children, named_children};
use crate::{Command, Gate, Node, Redirect, Word};

/// The tree that `tokens` make, and whether they follow the grammar.
pub(super) fn assemble(tokens: Vec<Token>) -> (Node, bool) {
    // Most command lines are one flat list, for which starting a parser would be most of the cost.
    if tokens.iter().all(|token| matches!(token, Token::Command(_) | Token::Syntax("\n" | ";" | "&&" | "||" | "|"))) {
        return (flat(tokens), true);
    }
    let (text, ends) = spelled(&tokens);
    let Some(tree) = skeleton::parse(&tree_sitter_bash::LANGUAGE.into(), &text) else { return (flat(tokens), false) };
    let mut lowering = Lowering { text: &text, commands: Vec::new(), redirects: HashMap::new() };
    for (token, end) in tokens.into_iter().zip(ends) {
        lowering.commands.push(match token {
            Token::Command(command) => command,
            Token::Redirects(command) => {
                lowering.redirects.insert(end, command.redirects);
                Command::default()
            }
            Token::Syntax(_) => Command::default(),
        });
    }
    (lowering.node(tree.root_node()), true)
}

/// The commands in order, joined by their pipes and gates. Any other syntax only parts them.
fn flat(tokens: Vec<Token>) -> Node {
    let (mut steps, mut stages) = (Vec::new(), Vec::new());
    let (mut gate, mut next_gate, mut piped) = (Gate::Always, Gate::Always, false);
    for token in tokens {
        match token {
            Token::Command(command) | Token::Redirects(command) => {
                if !std::mem::take(&mut piped) {
                    if !stages.is_empty() {
                        steps.push((gate, Node::pipeline(std::mem::take(&mut stages))));
                    }
                    gate = std::mem::replace(&mut next_gate, Gate::Always);
                }
                stages.push(Node::Command(command));
            }
            Token::Syntax("|") => piped = true,
            Token::Syntax("&&") => next_gate = Gate::OnSuccess,
            Token::Syntax("||") => next_gate = Gate::OnFailure,
            Token::Syntax(_) => {}
        }
    }
    steps.push((gate, Node::pipeline(stages)));
    if steps.len() == 1 { steps.remove(0).1 } else { Node::List(steps) }
}

/// The skeleton, and where in it each token ends.
fn spelled(tokens: &[Token]) -> (String, Vec<usize>) {
    let mut text = String::new();
    let mut spell = |(number, token): (usize, &Token)| {
        _ = match token {
            Token::Command(_) => write!(text, " c{number}"),
            Token::Syntax("for") => write!(text, " for each in"),
            Token::Syntax(syntax) => write!(text, " {syntax}"),
            Token::Redirects(_) => Ok(()),
        };
        text.len()
    };
    let ends = tokens.iter().enumerate().map(&mut spell).collect();
    (text + "\n", ends)
}

struct Lowering<'a> {
    text: &'a str,
    commands: Vec<Command>,
    /// By where their compound command ends in the skeleton.
    redirects: HashMap<usize, Vec<Redirect>>,
}

impl Lowering<'_> {
    fn command(&mut self, syntax: Option<Syntax>) -> Command {
        let number = syntax.and_then(|syntax| skeleton::placeholder(syntax, self.text));
        number.and_then(|number| self.commands.get_mut(number)).map(std::mem::take).unwrap_or_default()
    }

    fn all(&mut self, parts: &[Syntax]) -> Node {
        Node::sequence(parts.iter().filter(|part| part.is_named()).map(|part| self.node(*part)).collect())
    }

    fn field(&mut self, syntax: Syntax, name: &str) -> Node {
        self.all(syntax.child_by_field_name(name).as_slice())
    }

    fn node(&mut self, syntax: Syntax) -> Node {
        // An outer node may end at the same place, so only the compound command itself takes its redirections.
        let compound = matches!(
            syntax.kind(),
            "subshell" | "compound_statement" | "if_statement" | "while_statement" | "for_statement" | "case_statement"
        );
        let node = self.bare(syntax);
        match compound.then(|| self.redirects.remove(&syntax.end_byte())).flatten() {
            Some(redirects) => Node::Redirected(Box::new(node), redirects),
            None => node,
        }
    }

    fn bare(&mut self, syntax: Syntax) -> Node {
        match syntax.kind() {
            "command" => {
                let parts = named_children(syntax).into_iter().map(|part| match part.kind() {
                    "subshell" => self.node(part),
                    _ => Node::Command(self.command(Some(part))),
                });
                Node::sequence(parts.collect())
            }
            "pipeline" => Node::Pipeline(
                chain(syntax).into_iter().filter(Syntax::is_named).map(|stage| self.node(stage)).collect(),
            ),
            "list" => self.list(syntax),
            "negated_command" => Node::Not(Box::new(self.all(&children(syntax)))),
            "subshell" => Node::Subshell(Box::new(self.all(&children(syntax)))),
            "if_statement" | "while_statement" => {
                let mut branches = Vec::new();
                self.branches(syntax, &mut branches);
                Node::Branches(branches)
            }
            "case_statement" => self.case(syntax),
            "for_statement" => {
                let mut items = self.command(syntax.child_by_field_name("value")).words.into_iter();
                let name = items.next().as_ref().and_then(Word::literal).unwrap_or_default();
                Node::For { name, items: items.collect(), body: Box::new(self.field(syntax, "body")) }
            }
            "function_definition" => {
                let name = self.command(syntax.child_by_field_name("name")).words.first().and_then(Word::literal);
                Node::Function { name: name.unwrap_or_default(), body: Rc::new(self.field(syntax, "body")) }
            }
            _ => self.all(&children(syntax)),
        }
    }

    fn list(&mut self, syntax: Syntax) -> Node {
        let (mut steps, mut gate) = (Vec::new(), Gate::Always);
        for link in chain(syntax) {
            match link.kind() {
                "&&" => gate = Gate::OnSuccess,
                "||" => gate = Gate::OnFailure,
                _ => steps.push((gate, self.node(link))),
            }
        }
        Node::List(steps)
    }

    fn branches(&mut self, syntax: Syntax, branches: &mut Vec<(Node, Node)>) {
        let (clauses, parts): (Vec<_>, Vec<_>) =
            children(syntax).into_iter().partition(|part| part.kind().ends_with("_clause"));
        let (test, body) =
            parts.split_at(parts.iter().position(|part| matches!(part.kind(), "then" | "do_group")).unwrap_or(0));
        branches.push((self.all(test), self.all(body)));
        clauses.into_iter().for_each(|clause| self.branches(clause, branches));
    }

    fn case(&mut self, syntax: Syntax) -> Node {
        let mut branches = vec![(Node::Command(self.command(syntax.child_by_field_name("value"))), Node::EMPTY)];
        for item in named_children(syntax).into_iter().filter(|item| item.kind() == "case_item") {
            let parts = named_children(item);
            branches.push((
                Node::Command(self.command(parts.first().copied())),
                self.all(parts.get(1..).unwrap_or_default()),
            ));
        }
        Node::Branches(branches)
    }
}
