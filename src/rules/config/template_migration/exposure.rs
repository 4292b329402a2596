//! Looks for a sensitive value among all that a block is computed from.
//!
//! The provider's result was never sensitive, and that of `templatefile()` is if any input is. That
//! shows as an update, or fails in an output. So unlike `sensitivity`, which must be certain, this
//! follows every reference, whatever is done with its value.

use std::collections::HashSet;

use crate::config::index::{BlockAddress, Flow, FlowReference, Reference, Usage};
use crate::model::Model;
use crate::model::root::Root;
use crate::rules::config::sensitivity::Tracer;
use crate::syntax::tokens::tokenize;
use crate::value::addr::ResourceAddr;

/// How the attributes end that providers nearly always mark, and of which the table has only a few.
const SECRET_ENDINGS: [&str; 8] = [
    "access_key",
    "connection_string",
    "password",
    "private_key",
    "private_key_pem",
    "secret",
    "secret_key",
    "token",
];

/// One argument of a block in a module of the root's tree. A local value has the one called `value`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Value {
    node: usize,
    block: BlockAddress,
    argument: String,
}

impl Value {
    fn new(node: usize, block: BlockAddress, argument: &str) -> Self {
        let argument = argument.to_owned();
        Self {
            node,
            block,
            argument,
        }
    }

    fn holds(&self, reference: &Reference) -> bool {
        let argument = reference
            .argument
            .first()
            .filter(|_| !matches!(self.block, BlockAddress::Local(_)));
        reference.from == self.block && argument.is_none_or(|name| *name == self.argument)
    }
}

/// What may be sensitive, such as `var.password`, if any input of the block may.
pub fn sensitive_input(
    model: &Model,
    root: &Root,
    node: usize,
    block: &ResourceAddr,
) -> Option<String> {
    let block = BlockAddress::Resource(block.clone());
    let mut waiting = vec![
        Value::new(node, block.clone(), "vars"),
        Value::new(node, block, "count"),
    ];
    let mut seen = HashSet::new();

    while let Some(value) = waiting.pop() {
        if !seen.insert(value.clone()) {
            continue;
        }

        let index = root.tree.nodes[value.node].module.index();
        let written = index.argument(&value.block, &value.argument);
        if written.is_some_and(|argument| calls_sensitive(argument.span.text())) {
            return Some("a call of `sensitive()`".to_owned());
        }

        for reference in index
            .references()
            .filter(|reference| value.holds(reference))
        {
            if is_unmarked(reference) {
                continue;
            }
            if let Some(origin) = origin(model, root, value.node, reference) {
                return Some(origin);
            }
            waiting.extend(sources(root, value.node, reference));
        }
    }
    None
}

fn calls_sensitive(code: &str) -> bool {
    let tokens = tokenize(code);
    tokens
        .array_windows()
        .any(|[name, open]| name.is("sensitive") && open.is("("))
}

fn is_unmarked(reference: &Reference) -> bool {
    matches!(&reference.usage, Usage::FunctionArgument { function, .. } if function == "nonsensitive")
}

/// The reference in words, if what it reads is sensitive in itself.
fn origin(model: &Model, root: &Root, node: usize, reference: &Reference) -> Option<String> {
    if let (BlockAddress::Resource(resource), Some(attribute)) =
        (&reference.to, reference.attributes.last())
        && root.tree.nodes[node]
            .module
            .resources
            .contains_key(resource)
        && SECRET_ENDINGS
            .iter()
            .any(|ending| attribute.ends_with(ending))
    {
        return Some(format!("{resource}.{attribute}"));
    }

    // With an index, the tracer also looks into a module or a resource that has several instances.
    [false, true].into_iter().find_map(|is_indexed| {
        let flow = Flow::Reference(FlowReference {
            to: reference.to.clone(),
            attributes: reference.attributes.clone(),
            is_indexed,
        });
        Some(Tracer::trace(model, root, node, &flow)?.origin)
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
        BlockAddress::Resource(_) => {
            let attribute = reference.attributes.first();
            Vec::from_iter(attribute.map(|name| Value::new(node, reference.to.clone(), name)))
        }
        _ => Vec::new(),
    }
}
