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

/// Follows a value through local values and the outputs of modules, which may lead in a circle.
fn is_structural(root: &Root, output: &str) -> bool {
    let mut node = &root.tree.nodes[0];
    let mut block = BlockAddress::Output(output.to_owned());

    for _ in 0..NESTING {
        let Some(value) = node.module.index().argument(&block, "value") else {
            return false;
        };

        match Shape::of(&value.span) {
            Shape::Structural => return true,
            Shape::Unknown => return false,
            Shape::OfLocal(name) => block = BlockAddress::Local(name),
            Shape::OfOutput { call, name } => {
                let Some(&child) = node.children.get(&call) else {
                    return false;
                };
                node = &root.tree.nodes[child];
                block = BlockAddress::Output(name);
            }
        }
    }
    false
}
