//! A file that is parsed again, for the edits that need more than its outline.

use std::sync::Arc;

use hcl::edit::structure::{self, Block};

use crate::syntax::json::{Json, JsonValue};
use crate::syntax::range_of;
use crate::syntax::view::{Attribute, Body, SyntaxTree};
use crate::value::source::{Source, Span};

/// Words that follow "because".
pub type Refusal = &'static str;

pub const IS_JSON: Refusal = "the file is JSON";

pub struct ParsedFile {
    pub(super) source: Arc<Source>,
    tree: SyntaxTree,
}

impl ParsedFile {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Refusal> {
        let tree = SyntaxTree::parse(source).map_err(|_| "the file does not parse")?;
        Ok(Self {
            source: Arc::clone(source),
            tree,
        })
    }

    /// The body in which an argument or a nested block has its name at `name`.
    fn body_around(&self, name: &Span) -> Body<'_> {
        match &self.tree {
            SyntaxTree::Native(body) => Body::Native(innermost_body(body, name.range.start)),
            SyntaxTree::Json(json) => Body::Json(innermost_object(json, name.range.start)),
        }
    }

    pub(super) fn native_body_around(&self, name: &Span) -> Result<&structure::Body, Refusal> {
        match self.body_around(name) {
            Body::Native(body) => Ok(body),
            Body::Json(_) => Err(IS_JSON),
        }
    }

    pub fn argument(&self, name: &Span) -> Result<Attribute<'_>, Refusal> {
        self.body_around(name)
            .attribute(name.name())
            .ok_or("it is not written as an argument")
    }

    /// Whether the body around `name` has an argument or a block that is called `other`.
    pub fn has_beside(&self, name: &Span, other: &str) -> bool {
        let mut blocks = self
            .native_body_around(name)
            .into_iter()
            .flat_map(structure::Body::blocks);
        self.body_around(name).attribute(other).is_some()
            || blocks.any(|block| type_of(block) == other)
    }

    /// The whole of the argument or block whose name is at `name`.
    pub fn whole(&self, name: &Span) -> Result<Span, Refusal> {
        let mut ranges = self.native_body_around(name)?.iter().map(range_of);
        let range = ranges.find(|range| range.contains(&name.range.start));
        range
            .map(|range| self.source.span(range))
            .ok_or("it was not found")
    }
}

fn innermost_body(body: &structure::Body, offset: usize) -> &structure::Body {
    let around = body.blocks().find(|block| {
        let header_end = block
            .labels
            .last()
            .map_or(range_of(&block.ident), range_of)
            .end;
        (header_end..range_of(*block).end).contains(&offset)
    });
    around.map_or(body, |block| innermost_body(&block.body, offset))
}

fn innermost_object(json: &Json, offset: usize) -> &Json {
    let is_around = |part: &&Json| part.range.contains(&offset);
    let around = match &json.kind {
        JsonValue::Object(members) => members.iter().map(|member| &member.value).find(is_around),
        JsonValue::Array(items) => items.iter().find(is_around),
        _ => None,
    };
    around.map_or(json, |part| innermost_object(part, offset))
}

/// For a `dynamic` block, the type of the blocks that it makes.
pub(super) fn type_of(block: &Block) -> &str {
    match block.labels.first() {
        Some(label) if block.has_ident("dynamic") => label.as_str(),
        _ => block.ident.as_str(),
    }
}
