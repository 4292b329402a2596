//! A file in the native syntax, parsed for the edits that need more than its outline.

use std::sync::Arc;

use hcl::edit::structure::{Attribute, Block, Body};

use crate::syntax::range_of;
use crate::syntax::view::SyntaxTree;
use crate::value::source::{Source, Span};

/// Words that follow "because".
pub type Refusal = &'static str;

pub struct NativeFile {
    pub(super) source: Arc<Source>,
    body: Body,
}

impl NativeFile {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Refusal> {
        match SyntaxTree::parse(source) {
            Ok(SyntaxTree::Native(body)) => Ok(Self {
                source: Arc::clone(source),
                body,
            }),
            Ok(SyntaxTree::Json(_)) => Err("the file is JSON"),
            Err(_) => Err("the file does not parse"),
        }
    }

    /// The body in which an argument or a nested block has its name at `name`.
    pub(super) fn body_around(&self, name: &Span) -> &Body {
        let offset = name.range.start;
        let mut body = &self.body;

        while let Some(block) = body.blocks().find(|block| {
            let header_end = block
                .labels
                .last()
                .map_or(range_of(&block.ident), range_of)
                .end;
            (header_end..range_of(*block).end).contains(&offset)
        }) {
            body = &block.body;
        }
        body
    }

    pub fn argument(&self, name: &Span) -> Option<&Attribute> {
        self.body_around(name).get_attribute(name.name())
    }

    /// Whether the body around `name` has an argument or a block that is called `other`.
    pub fn has_beside(&self, name: &Span, other: &str) -> bool {
        let body = self.body_around(name);
        body.has_attribute(other) || body.blocks().any(|block| type_of(block) == other)
    }

    /// The whole of the argument or block whose name is at `name`.
    pub fn whole(&self, name: &Span) -> Option<Span> {
        let mut ranges = self.body_around(name).iter().map(range_of);
        let range = ranges.find(|range| range.contains(&name.range.start))?;
        Some(self.source.span(range))
    }
}

/// For a `dynamic` block, the type of the blocks that it makes.
pub(super) fn type_of(block: &Block) -> &str {
    match block.labels.first() {
        Some(label) if block.has_ident("dynamic") => label.as_str(),
        _ => block.ident.as_str(),
    }
}
