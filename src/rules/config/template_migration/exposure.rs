//! Looks for a sensitive value among all that a block is computed from.
//!
//! The provider's result was never sensitive, and that of `templatefile()` is if any input is. That
//! shows as an update, or fails in an output. So unlike `sensitivity`, which must be certain, this
//! follows every reference, whatever is done with its value. Only a provider knows which of its attributes
//! are sensitive, so without its schema any of them may be.

use std::collections::HashSet;

use crate::config::index::{BlockAddress, Flow, FlowReference, Reference, Usage};
use crate::model::Model;
use crate::model::root::Root;
use crate::rules::config::sensitivity::Tracer;
use crate::syntax::tokens::{Token, tokenize};
use crate::value::addr::ResourceAddr;

const MARKED_VALUE: &str = "the result of `sensitive()`";

/// An argument of a block in a module of the root's tree. A local value has the one called `value`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Value {
    node: usize,
    block: BlockAddress,
    /// None stands for all its arguments.
    argument: Option<String>,
}

impl Value {
    fn new(node: usize, block: BlockAddress, argument: &str) -> Self {
        let argument = Some(argument.to_owned());
        Self {
            node,
            block,
            argument,
        }
    }

    fn holds(&self, reference: &Reference) -> bool {
        let is_local = matches!(self.block, BlockAddress::Local(_));
        let is_in_argument =
            self.argument.is_none() || reference.argument.first() == self.argument.as_ref();
        reference.from == self.block && (is_local || is_in_argument)
    }
}

/// Each holds words for the origin, such as `var.password`.
pub enum Exposure {
    /// Something that the argument is computed from is known to be sensitive.
    Known(String),
    /// It is computed from something of which that is not known.
    Possible(String),
}

/// None if nothing in an argument of the block can be sensitive.
pub fn of_argument(
    model: &Model,
    root: &Root,
    node: usize,
    block: &ResourceAddr,
    argument: &str,
) -> Option<Exposure> {
    let mut search = Search {
        model,
        root,
        waiting: vec![Value::new(
            node,
            BlockAddress::Resource(block.clone()),
            argument,
        )],
        unknown: None,
    };
    let mut seen = HashSet::new();

    while let Some(value) = search.waiting.pop() {
        if seen.insert(value.clone())
            && let Some(origin) = search.visit(&value)
        {
            return Some(Exposure::Known(origin));
        }
    }
    search.unknown.map(Exposure::Possible)
}

struct Search<'a> {
    model: &'a Model,
    root: &'a Root,
    waiting: Vec<Value>,
    /// The first thing that was read, and that may be sensitive.
    unknown: Option<String>,
}

impl Search<'_> {
    /// What is sensitive in the value itself. What it is computed from is left for later.
    fn visit(&mut self, value: &Value) -> Option<String> {
        let index = self.root.tree.nodes[value.node]
            .module
            .index_of(&value.block);
        let argument = value.argument.as_deref();
        let written = argument.and_then(|name| index.argument(&value.block, name));
        let tokens = tokenize(written.map_or("", |argument| argument.span.text()));

        if calls_sensitive(&tokens) {
            return Some(MARKED_VALUE.to_owned());
        }
        if tokens.iter().any(|token| token.text.contains("each")) {
            let collection = Value::new(value.node, value.block.clone(), "for_each");
            self.waiting.push(collection);
        }

        let mut references = index
            .references()
            .filter(|reference| value.holds(reference) && !is_unmarked(reference));
        references.find_map(|reference| self.follow(value.node, reference))
    }

    fn follow(&mut self, node: usize, reference: &Reference) -> Option<String> {
        if let Some(origin) = origin(self.model, self.root, node, reference) {
            return Some(origin);
        }

        if self.unknown.is_none() {
            self.unknown = unknown_origin(self.root, node, reference);
        }

        self.waiting.extend(sources(self.root, node, reference));
        None
    }
}

/// The reference in words, if a provider or an unread module decides whether its value is sensitive.
fn unknown_origin(root: &Root, index: usize, reference: &Reference) -> Option<String> {
    let node = &root.tree.nodes[index];
    match &reference.to {
        BlockAddress::Module(call) if !node.children.contains_key(call) => {
            Some(format!("module.{call}"))
        }
        BlockAddress::Resource(address) if node.module.resources.contains_key(address) => {
            let is_counted = matches!(&reference.usage, Usage::FunctionArgument { function, .. } if function == "length");
            let is_plain = match reference.attributes.first() {
                Some(name) => {
                    name == "id"
                        || is_plain_in_schema(root, index, address, name)
                        || (&*address.kind == "template_file" && name == "rendered")
                }
                None => is_counted,
            };
            (!is_plain).then(|| address.to_string())
        }
        _ => None,
    }
}

fn is_plain_in_schema(root: &Root, node: usize, resource: &ResourceAddr, name: &str) -> bool {
    let schema = root
        .provider_of(node, resource)
        .and_then(|provider| root.schema_of(&provider));

    schema.is_some_and(|schema| {
        let shapes = &schema.shapes;
        let field = shapes
            .resource_type(resource.mode, &resource.kind)
            .and_then(|known| shapes.field(known.body, name));
        field.is_some_and(|field| !shapes.has_sensitive_part(field))
    })
}

fn calls_sensitive(tokens: &[Token]) -> bool {
    tokens
        .array_windows()
        .any(|[name, open]| name.is("sensitive") && open.is("("))
}

fn is_unmarked(reference: &Reference) -> bool {
    matches!(&reference.usage, Usage::FunctionArgument { function, .. } if function == "nonsensitive")
}

/// The reference in words, if what it reads is sensitive in itself.
fn origin(model: &Model, root: &Root, node: usize, reference: &Reference) -> Option<String> {
    // With an index, the tracer also looks into a module or a resource that has several instances.
    [false, true].into_iter().find_map(|is_indexed| {
        let flow = Flow::Reference(FlowReference {
            to: reference.to.clone(),
            attributes: reference.attributes.clone(),
            is_indexed,
        });
        let origin = Tracer::trace(model, root, node, &flow)?.origin;
        Some(origin.replace("sensitive()", MARKED_VALUE))
    })
}

/// The values from which that of a reference is computed.
fn sources(root: &Root, node: usize, reference: &Reference) -> Vec<Value> {
    match &reference.to {
        BlockAddress::Local(_) => vec![Value::new(node, reference.to.clone(), "value")],
        BlockAddress::Variable(name) => {
            let calls = root.tree.calls().filter(|call| call.callee == Some(node));
            calls
                .map(|call| {
                    Value::new(
                        call.caller,
                        BlockAddress::Module(call.block.name.clone()),
                        name,
                    )
                })
                .collect()
        }
        BlockAddress::Module(call) => {
            let Some(&callee) = root.tree.nodes[node].children.get(call) else {
                return Vec::new();
            };

            let outputs = root.tree.nodes[callee].module.outputs().into_keys();
            outputs
                .filter(|name| {
                    reference.attributes.is_empty()
                        || reference.attributes.iter().any(|read| read == name)
                })
                .map(|name| Value::new(callee, BlockAddress::Output(name.to_owned()), "value"))
                .collect()
        }
        // A resource hands on the mark of a value that it was given.
        BlockAddress::Resource(_) => vec![Value {
            node,
            block: reference.to.clone(),
            argument: reference.attributes.first().cloned(),
        }],
        _ => Vec::new(),
    }
}
