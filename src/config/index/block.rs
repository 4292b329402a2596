//! The top-level blocks of a file, with what their arguments say before anything is evaluated.

use std::sync::Arc;

use super::address::{BLOCK_TYPES, BlockAddress};
use crate::syntax::eval::Value;
use crate::syntax::view::{Attribute, Body};
use crate::value::source::{Source, Span};

/// A top-level block, or a local value.
pub struct IndexedBlock {
    pub address: BlockAddress,
    /// The block's type and labels, or the name of the local value.
    pub span: Span,
    /// The block's own arguments, without those of nested blocks. A local value has none.
    arguments: Vec<IndexedArgument>,
}

/// An argument of a top-level block.
pub struct IndexedArgument {
    name: String,
    /// Its value as it is written.
    pub span: Span,
    /// `Value::Unknown` unless it is a constant. It may be a credential.
    pub value: Value,
    /// The value read as an address, name by name, as Terraform reads `from = module.a.b_c.d`.
    /// It is empty if the value is neither a reference nor a string.
    pub address_names: Vec<String>,
}

impl IndexedBlock {
    pub fn argument(&self, name: &str) -> Option<&IndexedArgument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }
}

impl IndexedArgument {
    fn read(source: &Arc<Source>, attribute: Attribute) -> Self {
        Self {
            span: source.span(attribute.value.range()),
            name: attribute.name.to_owned(),
            value: attribute.value.constant(),
            address_names: attribute.value.reference(),
        }
    }
}

/// The blocks of a file, sorted by address. Those that share one stay in the order of the file.
pub fn read_sorted(source: &Arc<Source>, body: Body) -> Vec<IndexedBlock> {
    let mut blocks = Vec::new();

    for (block_type, labels) in BLOCK_TYPES {
        for block in body.blocks(block_type, labels) {
            let attributes = block.body.attributes();
            blocks.push(IndexedBlock {
                address: BlockAddress::of_block(block_type, &block.labels),
                span: source.span(block.header),
                arguments: attributes
                    .into_iter()
                    .map(|attribute| IndexedArgument::read(source, attribute))
                    .collect(),
            });
        }
    }

    for local in body.nested("locals").flat_map(Body::attributes) {
        blocks.push(IndexedBlock {
            address: BlockAddress::Local(local.name.to_owned()),
            span: source.span(local.name_range),
            arguments: Vec::new(),
        });
    }

    blocks.sort_by(|a, b| a.address.cmp(&b.address));
    blocks
}
