//! A script with its simple commands taken out, for tree-sitter to read.

use std::ops::ControlFlow;

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

/// The tree of a skeleton, or `None` if it breaks the grammar. Recovery from errors is slow, so none is waited for.
pub(crate) fn parse(language: &Language, skeleton: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    let mut go_on =
        |state: &ParseState| if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let options = ParseOptions::new().progress_callback(&mut go_on);
    let mut read = |offset: usize, _| skeleton.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options)).filter(|tree| !tree.root_node().has_error())
}

/// The number in a placeholder such as `c12`.
pub(crate) fn placeholder(node: Node, skeleton: &str) -> Option<usize> {
    skeleton[node.byte_range()].trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()
}

pub(crate) fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

pub(crate) fn named_children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// The operands and operators of a chain such as `a && b || c`, in order. The tree nests a level for each link.
pub(crate) fn chain(node: Node) -> Vec<Node> {
    let (mut links, mut pending) = (Vec::new(), vec![node]);
    while let Some(next) = pending.pop() {
        if next.kind_id() == node.kind_id() {
            pending.extend(children(next).into_iter().rev());
        } else {
            links.push(next);
        }
    }
    links
}
