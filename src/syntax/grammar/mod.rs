//! The languages that are read with tree-sitter. Each is one file with a [`Grammar`]: its parser,
//! and a function that declares whatever one node stands for.

mod c;
mod csharp;
mod deadline;
mod go;
mod java;
mod macros;
mod php;
mod reader;
mod repair;
mod rust;

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::guard::with_stack_for;
use super::{Detail, Language, Outline, Refusal};
use deadline::Deadline;
use reader::{Item, Reader};

struct Grammar {
    parser: fn() -> tree_sitter::Language,
    declare: for<'s> fn(&mut Reader<'s>, Item<'s, '_>),
    /// The kinds of node that hold a function's statements. An error in one hides no declaration.
    bodies: &'static [&'static str],
    is_doc: fn(comment: &str) -> bool,
    /// Runs once all declarations are known.
    finish: fn(&mut Reader),
}

pub(super) fn outline(language: Language, text: &str, detail: Detail) -> Result<Outline<'_>, Refusal> {
    let grammar = match language {
        Language::Rust => &rust::GRAMMAR,
        Language::Go => &go::GRAMMAR,
        Language::Java => &java::GRAMMAR,
        Language::CSharp => &csharp::GRAMMAR,
        Language::Php => &php::GRAMMAR,
        Language::C if !c::is_cpp_header(text) => &c::C,
        _ => &c::CPP,
    };
    // What is parsed may be a changed copy, which always has the same length as `text`.
    let read = |parsed: &[u8]| {
        let tree = parse(grammar, parsed)?;
        let outline = Reader::read(grammar, language, text, tree.root_node(), detail);
        Ok((outline, tree.root_node().has_error()))
    };
    with_stack_for(text, || {
        let plain = matches!(language, Language::C | Language::Cpp).then(|| macros::hide(text.as_bytes()));
        let source = plain.as_deref().unwrap_or(text.as_bytes());
        let (outline, has_error) = read(source)?;
        let repaired = has_error.then(|| repair::balance(language, source)).flatten();
        let Some(repaired) = repaired else { return Ok(outline) };
        let second = read(&repaired)
            .ok()
            .filter(|(second, has_error)| !has_error || second.declarations.len() >= outline.declarations.len());
        Ok(Outline { partial: true, ..second.map_or(outline, |(second, _)| second) })
    })
}

fn parse(grammar: &Grammar, source: &[u8]) -> Result<Tree, Refusal> {
    let mut parser = Parser::new();
    parser.set_language(&(grammar.parser)()).map_err(|_| Refusal::TooSlow)?;
    deadline::check_angle_brackets(source)?;
    let deadline = Deadline::start();
    let mut check = |state: &ParseState| match deadline.is_past(state.current_byte_offset()) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let options = ParseOptions::new().progress_callback(&mut check);
    parser
        .parse_with_options(&mut |offset, _| source.get(offset..).unwrap_or_default(), None, Some(options))
        .ok_or(Refusal::TooSlow)
}

fn named_children<'t>(node: Node<'t>) -> Vec<Node<'t>> {
    node.named_children(&mut node.walk()).collect()
}

fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

fn fields<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}
