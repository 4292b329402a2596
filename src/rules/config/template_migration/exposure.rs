//! Looks for a sensitive value among all that a block is computed from.
//!
//! The provider's result was never sensitive, and that of `templatefile()` is if any input is. That
//! shows as an update, or fails in an output. So unlike `sensitivity`, which must be certain, this
//! follows every reference, whatever is done with its value.

use std::collections::HashSet;

use crate::config::index::{BlockAddress, Flow, FlowReference, Reference, Usage};
use crate::known;
use crate::model::Model;
use crate::model::root::Root;
use crate::rules::config::sensitivity::Tracer;
use crate::syntax::tokens::{Token, tokenize};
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

/// What may be sensitive, such as `var.password`, if any input of the block may.
pub fn sensitive_input(
    model: &Model,
    root: &Root,
    node: usize,
    block: &ResourceAddr,
) -> Option<String> {
    let block = BlockAddress::Resource(block.clone());
    let mut search = Search {
        model,
        root,
        waiting: vec![
            Value::new(node, block.clone(), "vars"),
            Value::new(node, block, "count"),
        ],
        whole_resource: None,
        secret_attribute: None,
    };

    let mut seen = HashSet::new();
    while let Some(value) = search.waiting.pop() {
        if seen.insert(value.clone())
            && let Some(origin) = search.visit(&value)
        {
            return Some(origin);
        }
    }

    let (resource, attribute) = search.whole_resource.zip(search.secret_attribute)?;
    Some(format!("the {attribute} of {resource}"))
}

struct Search<'a> {
    model: &'a Model,
    root: &'a Root,
    waiting: Vec<Value>,
    /// A resource that was handed on whole, as to a loop. Any attribute of it may be read later.
    whole_resource: Option<ResourceAddr>,
    /// An attribute with the name of a secret, which was read of anything at all.
    secret_attribute: Option<String>,
}

impl Search<'_> {
    /// What is sensitive in the value itself. What it is computed from is left for later.
    fn visit(&mut self, value: &Value) -> Option<String> {
        let index = self.root.tree.nodes[value.node].module.index();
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
        if let Some([_, name]) = tokens
            .array_windows()
            .find(|[dot, name]| dot.is(".") && is_secret(name.text))
        {
            self.secret_attribute = Some(name.text.to_owned());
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

        let module = &self.root.tree.nodes[node].module;
        if let BlockAddress::Resource(address) = &reference.to
            && reference.attributes.is_empty()
            && let Some(block) = module.resources.get(address)
        {
            let provider = module.provider(block.local_name(), self.root.release.tool);
            let known = provider.as_ref().and_then(known::sensitive::of);
            if let Some(attribute) = known.and_then(|known| known.in_resource(address).pop()) {
                return Some(format!("{address}.{attribute}"));
            }
            self.whole_resource = Some(address.clone());
        }

        self.waiting.extend(sources(self.root, node, reference));
        None
    }
}

fn is_secret(attribute: &str) -> bool {
    SECRET_ENDINGS
        .iter()
        .any(|ending| attribute.ends_with(ending))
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
    if let (BlockAddress::Resource(resource), Some(attribute)) =
        (&reference.to, reference.attributes.last())
        && root.tree.nodes[node]
            .module
            .resources
            .contains_key(resource)
        && is_secret(attribute)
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
