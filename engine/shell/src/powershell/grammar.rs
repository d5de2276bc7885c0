//! Reads a PowerShell skeleton's statements and expressions into the command model.

use std::rc::Rc;

use tree_sitter::Node as Syntax;

use super::tokens::Skeleton;
use crate::skeleton::{self, chain, named_children};
use crate::{Assignment, Command, Gate, MAX_NESTING, Node, Part, Word};

/// The tree that a skeleton makes, and whether it follows the grammar.
pub(super) fn assemble(Skeleton { text, pieces }: Skeleton) -> (Node, bool) {
    let is_plain = |line: &str| line.split('|').all(|stage| is_command(stage.trim()));
    if text.split([';', '\n']).all(|line| line.trim().is_empty() || is_plain(line)) {
        return (flat(&text, pieces), true);
    }
    let Some(tree) = skeleton::parse(&tree_sitter_powershell::LANGUAGE.into(), &text) else {
        return (flat(&text, pieces), false);
    };
    let mut lowering = Lowering { text: &text, pieces, depth: 0, sound: true };
    (lowering.node(tree.root_node()), lowering.sound)
}

fn is_command(text: &str) -> bool {
    text.strip_prefix('c').is_some_and(|number| number.parse::<usize>().is_ok())
}

/// The commands in order, joined by their pipes. A value counts only where it is piped into a command.
fn flat(text: &str, mut pieces: Vec<Node>) -> Node {
    let mut take = |name: &str| {
        let number: usize = name.strip_prefix(['c', 'v'])?.parse().ok()?;
        Some(std::mem::replace(pieces.get_mut(number)?, Node::EMPTY))
    };
    let statements = text.split([';', '\n']).map(|line| {
        let stages = line.split('|').map(|stage| {
            let pieces = stage.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(&mut take);
            let quiet = |piece| match piece {
                Node::Emit(word) if !line.contains('|') => Node::Emit(Word(vec![Part::Computed(word)])),
                other => other,
            };
            Node::sequence(pieces.map(quiet).collect())
        });
        Node::pipeline(stages.collect())
    });
    Node::sequence(statements.collect())
}

struct Lowering<'a> {
    text: &'a str,
    pieces: Vec<Node>,
    depth: usize,
    sound: bool,
}

impl Lowering<'_> {
    fn spelling(&self, syntax: Syntax) -> &str {
        &self.text[syntax.byte_range()]
    }

    fn all(&mut self, parts: &[Syntax]) -> Node {
        Node::sequence(parts.iter().map(|part| self.node(*part)).collect())
    }

    fn word(&mut self, syntax: Syntax) -> Word {
        match self.node(syntax) {
            Node::Emit(word) => word,
            other => Word::output(other),
        }
    }

    fn variable_name(&mut self, syntax: Syntax) -> Option<String> {
        let mut pending = vec![syntax];
        while let Some(next) = pending.pop() {
            if next.kind() == "variable" {
                return self
                    .word(next)
                    .0
                    .into_iter()
                    .find_map(|part| if let Part::Variable { name, .. } = part { Some(name) } else { None });
            }
            pending.extend(named_children(next).into_iter().rev());
        }
        None
    }

    fn node(&mut self, mut syntax: Syntax) -> Node {
        // Every operand sits below one node for each level of precedence.
        while let Some(only) = syntax.named_child(0).filter(|_| syntax.child_count() == 1 && syntax.kind() != "command")
        {
            syntax = only;
        }
        // Operators and member accesses nest without any bracket.
        if self.depth > 4 * MAX_NESTING {
            self.sound = false;
            return Node::EMPTY;
        }
        self.depth += 1;
        let node = self.statement(syntax, &named_children(syntax));
        self.depth -= 1;
        node
    }

    fn statement(&mut self, syntax: Syntax, parts: &[Syntax]) -> Node {
        match (syntax.kind(), parts) {
            ("command" | "variable", _) => {
                let piece = skeleton::placeholder(syntax, self.text).and_then(|number| self.pieces.get_mut(number));
                piece.map_or(Node::EMPTY, |piece| std::mem::replace(piece, Node::EMPTY))
            }
            ("pipeline_chain", _) => Node::pipeline(parts.iter().map(|stage| self.node(*stage)).collect()),
            ("pipeline", _) => {
                let (mut steps, mut gate) = (Vec::new(), Gate::Always);
                for part in parts {
                    match self.spelling(*part).trim() {
                        "&&" => gate = Gate::OnSuccess,
                        "||" => gate = Gate::OnFailure,
                        _ => steps.push((gate, self.node(*part))),
                    }
                }
                Node::List(steps)
            }
            ("assignment_expression", [target, operator, value]) => {
                // Setting a member or an element adds to what the variable holds.
                let append = self.spelling(*operator) != "="
                    || self.spelling(*target).trim_start_matches('[').contains(['.', '[']);
                let name = self.variable_name(*target).unwrap_or_default();
                let assignments = vec![Assignment { name, values: vec![self.word(*value)], array: false, append }];
                Node::Command(Command { assignments, ..Command::default() })
            }
            ("if_statement" | "elseif_clause" | "while_statement" | "switch_statement", [test, body, others @ ..]) => {
                Node::Branches(vec![(self.test(*test), self.node(*body)), (Node::EMPTY, self.all(others))])
            }
            ("foreach_statement", [.., variable, items, body]) => {
                let name = self.variable_name(*variable).unwrap_or_default();
                Node::For { name, items: vec![self.word(*items)], body: Box::new(self.node(*body)) }
            }
            ("function_statement", [name, .., body]) => {
                Node::Function { name: self.spelling(*name).to_owned(), body: Rc::new(self.node(*body)) }
            }
            ("param_block", _) => Node::EMPTY,
            _ => self.expression(syntax, parts),
        }
    }

    /// A condition, whose value is not printed.
    fn test(&mut self, syntax: Syntax) -> Node {
        let negated = ["-not", "!"].iter().any(|not| self.spelling(syntax).trim_start().starts_with(not));
        let test = Node::Emit(Word(vec![Part::Computed(self.word(syntax))]));
        if negated { Node::Not(Box::new(test)) } else { test }
    }

    fn expression(&mut self, syntax: Syntax, parts: &[Syntax]) -> Node {
        match (syntax.kind(), parts) {
            ("member_access" | "invokation_expression", [receiver, member, arguments @ ..]) => {
                let lists = arguments.iter().flat_map(|list| named_children(*list)).flat_map(named_children);
                let arguments: Vec<_> =
                    lists.collect::<Vec<_>>().into_iter().map(|argument| self.word(argument)).collect();
                let (receiver_text, member) = (self.spelling(*receiver), self.spelling(*member).to_owned());
                if receiver.kind() == "type_literal" {
                    return Node::call(&format!("{}::{member}", receiver_text.replace("[system.", "[")), arguments);
                }
                Node::Pipeline(vec![self.node(*receiver), Node::call(&format!(".{member}"), arguments)])
            }
            ("element_access", [value, index])
                if self.spelling(*index) == "0" && self.spelling(*value).contains("split") =>
            {
                Node::Pipeline(vec![self.node(*value), Node::call(".first", None)])
            }
            ("element_access", [value, index]) => Node::sequence(vec![self.node(*value), self.computed(&[*index])]),
            ("hash_entry", [key, value]) => {
                let mut entry = if self.spelling(*key).starts_with('$') {
                    self.word(*key)
                } else {
                    Word::quoted(self.spelling(*key))
                };
                entry.push("=", true);
                entry.0.extend(self.word(*value).0);
                Node::Emit(entry)
            }
            ("additive_expression", _) => {
                let operands = chain(syntax).into_iter().filter(Syntax::is_named);
                Node::Emit(Word(operands.flat_map(|operand| self.word(operand).0).collect()))
            }
            ("comparison_expression", [left, operator, right]) => {
                match self.spelling(*operator).trim_start_matches(['-', 'c', 'i']) {
                    operator @ ("replace" | "split" | "join" | "as" | "match" | "like" | "notmatch" | "notlike") => {
                        let name = format!("-{operator}");
                        let operands: Vec<_> =
                            named_operands(*right).into_iter().map(|operand| self.word(operand)).collect();
                        Node::Pipeline(vec![self.node(*left), Node::call(&name, operands)])
                    }
                    _ => self.computed(parts),
                }
            }
            ("logical_expression", _) => self.computed(parts),
            ("expression_with_unary_operator", _)
                if !self.spelling(syntax).starts_with([',']) && !self.spelling(syntax).starts_with("-join") =>
            {
                self.computed(parts)
            }
            ("cast_expression", [kind, _]) if matches!(self.spelling(*kind), "[bool]" | "[void]") => {
                self.computed(parts)
            }
            ("decimal_integer_literal", _) => Node::Emit(Word::quoted(self.spelling(syntax))),
            _ => self.all(parts),
        }
    }

    fn computed(&mut self, operands: &[Syntax]) -> Node {
        Node::Emit(Word(vec![Part::Computed(Word::output(self.all(operands)))]))
    }
}

/// The elements of `a, b`, or the one operand.
fn named_operands(mut syntax: Syntax) -> Vec<Syntax> {
    while let Some(only) = syntax.named_child(0).filter(|_| syntax.child_count() == 1) {
        syntax = only;
    }
    if syntax.kind() == "array_literal_expression" { named_children(syntax) } else { vec![syntax] }
}
