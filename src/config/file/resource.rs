//! The blocks of a file that need a provider: resources of every mode, and `import` blocks.

use std::sync::Arc;

use crate::syntax::view::{Block, Body};
use crate::value::addr::{Mode, ResourceAddr};
use crate::value::source::{Source, Span};

const RESOURCE_BLOCKS: [(&str, Mode); 4] = [
    ("resource", Mode::Managed),
    ("data", Mode::Data),
    ("ephemeral", Mode::Ephemeral),
    ("action", Mode::Action),
];

/// A block that needs a provider: a resource of any mode, or an `import`.
#[derive(Clone)]
pub struct ResourceBlock {
    /// For an `import`, the resource that it imports to.
    pub address: ResourceAddr,
    /// The local name in the `provider` argument, without its alias.
    pub provider: Option<Box<str>>,
    pub span: Span,
    pub is_import: bool,
    pub has_count: bool,
}

impl ResourceBlock {
    /// The local name of its provider: the one that it names, or else the one that its type
    /// implies.
    pub fn local_name(&self) -> &str {
        self.provider
            .as_deref()
            .unwrap_or(self.address.implied_provider())
    }

    fn read_resource(source: &Arc<Source>, mode: Mode, block: Block) -> Self {
        Self {
            address: ResourceAddr::new(mode, block.labels[0], block.labels[1]),
            provider: named_provider(block.body),
            span: source.span(block.header),
            is_import: false,
            has_count: block.body.attribute("count").is_some(),
        }
    }

    /// Reads an `import` block, unless its target lies in another module.
    fn read_import(source: &Arc<Source>, block: Block) -> Option<Self> {
        let target = block.body.attribute("to")?.value.reference();
        let [kind, name] = &target[..] else {
            return None;
        };
        if kind == "module" {
            return None;
        }

        Some(Self {
            address: ResourceAddr::new(Mode::Managed, kind, name),
            provider: named_provider(block.body),
            span: source.span(block.header),
            is_import: true,
            has_count: false,
        })
    }
}

/// The resources of a file mode by mode, then the data sources in `check` blocks, then the imports.
pub fn read_all(source: &Arc<Source>, body: Body) -> Vec<ResourceBlock> {
    let mut resources = Vec::new();

    for (block_type, mode) in RESOURCE_BLOCKS {
        for block in body.blocks(block_type, 2) {
            resources.push(ResourceBlock::read_resource(source, mode, block));
        }
    }

    for check in body.blocks("check", 1) {
        for block in check.body.blocks("data", 2) {
            resources.push(ResourceBlock::read_resource(source, Mode::Data, block));
        }
    }

    for block in body.blocks("import", 0) {
        if let Some(import) = ResourceBlock::read_import(source, block) {
            resources.push(import);
        }
    }
    resources
}

/// The `aws` of `provider = aws.west`.
fn named_provider(body: Body) -> Option<Box<str>> {
    let names = body.attribute("provider")?.value.reference();
    names.into_iter().next().map(Into::into)
}
