//! Finds the outputs to which a root's configuration gives a tuple or an object.
//!
//! Format 3 does not record an output's type. Terraform takes it for a list or a map, and its first
//! plan then exits with 2 over an output that shows no change.

use crate::config::index::BlockAddress;
use crate::config::shape::Shape;
use crate::model::root::Root;
use crate::value::limits::NESTING;

/// Their names.
pub fn structural(root: &Root) -> Vec<String> {
    let names = root.module().outputs().into_keys().map(str::to_owned);
    names.filter(|name| is_structural(root, name)).collect()
}

/// An argument of a block in a module of the root's tree.
struct Place {
    node: usize,
    block: BlockAddress,
    argument: String,
}

impl Place {
    fn value_of(node: usize, block: BlockAddress) -> Self {
        let argument = "value".to_owned();
        Self {
            node,
            block,
            argument,
        }
    }
}

/// Follows a value through local values, variables and the outputs of modules, which may lead in a circle.
fn is_structural(root: &Root, output: &str) -> bool {
    let mut place = Place::value_of(0, BlockAddress::Output(output.to_owned()));

    for _ in 0..NESTING {
        let node = &root.tree.nodes[place.node];
        let Some(value) = node.module.index().argument(&place.block, &place.argument) else {
            return false;
        };

        let next = match Shape::of(&value.span) {
            Shape::Structural => return true,
            Shape::Unknown => None,
            Shape::OfLocal(name) => Some(Place::value_of(place.node, BlockAddress::Local(name))),
            Shape::OfOutput { call, name } => {
                let child = node.children.get(&call);
                child.map(|&child| Place::value_of(child, BlockAddress::Output(name)))
            }
            Shape::OfVariable(name) => value_of_untyped_variable(root, place.node, name),
        };
        match next {
            Some(next) => place = next,
            None => return false,
        }
    }
    false
}

/// Where a variable gets its value, unless a `type` converts that: in the call, or from its default.
fn value_of_untyped_variable(root: &Root, node: usize, name: String) -> Option<Place> {
    let variable = BlockAddress::Variable(name.clone());
    let written_type = root.tree.nodes[node]
        .module
        .index()
        .argument(&variable, "type");
    if written_type.is_some_and(|written| written.span.name() != "any") {
        return None;
    }

    let mut calls = root.tree.calls().filter(|call| call.callee == Some(node));
    let setting = calls.find(|call| call.block.inputs.iter().any(|input| input.name() == name));
    Some(match setting {
        Some(call) => Place {
            node: call.caller,
            block: BlockAddress::Module(call.block.name.clone()),
            argument: name,
        },
        None => Place {
            node,
            block: variable,
            argument: "default".to_owned(),
        },
    })
}
