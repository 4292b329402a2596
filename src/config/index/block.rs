//! The top-level blocks of a file, with what their arguments say before anything is evaluated.

use std::ops::Range;
use std::sync::Arc;

use super::flow::Flow;
use crate::config::block_address::{BLOCK_TYPES, BlockAddress};
use crate::syntax::eval::Value;
use crate::syntax::view::{Attribute, Body};
use crate::value::edit::Edit;
use crate::value::source::{Source, Span};

/// A top-level block, or a local value.
pub struct IndexedBlock {
    pub address: BlockAddress,
    /// The block's type and labels, or the name of the local value.
    pub span: Span,
    /// The block's own arguments, without those of nested blocks. A local value has one, `value`.
    arguments: Vec<IndexedArgument>,
    /// Where the names of its arguments and nested blocks are written.
    names: Vec<Range<usize>>,
    /// Where it ends.
    end: usize,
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
    pub flow: Flow,
}

impl IndexedBlock {
    pub fn argument(&self, name: &str) -> Option<&IndexedArgument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    /// Whether it has an argument or a nested block of this name.
    pub fn has(&self, name: &str) -> bool {
        let text = &self.span.source.text;
        self.names
            .iter()
            .any(|range| text[range.clone()].trim_matches('"') == name)
    }

    /// The edits that add `lines` at the end of the block. There are none for JSON.
    pub fn append(&self, lines: &[&str]) -> Vec<Edit> {
        let source = &self.span.source;
        let Some(first_name) = self
            .names
            .iter()
            .map(|name| name.start)
            .min()
            .filter(|_| !self.span.is_json())
        else {
            return Vec::new();
        };

        let outer = source.indent(self.span.range.start);
        let inner = format!("{outer}  ");
        let lines: Vec<String> = lines.iter().map(|line| line.to_string()).collect();
        let brace = self.end - 1;
        let brace_line = source.line(source.position(brace).line);
        if source.text[brace_line.start..brace].trim().is_empty() {
            let text = source.lines_of(source.indent(first_name), &lines);
            return vec![Edit::insert(brace_line.start, text)];
        }

        // A block on one line has room for only one argument, so it is opened up.
        let newline = source.newline();
        let before_first = source.text[..first_name].trim_end().len()..first_name;
        let before_brace = source.text[..brace].trim_end().len()..brace;
        vec![
            Edit::replace(before_first, format!("{newline}{inner}")),
            Edit::replace(
                before_brace,
                format!("{newline}{}{outer}", source.lines_of(&inner, &lines)),
            ),
        ]
    }
}

impl IndexedArgument {
    fn read(source: &Arc<Source>, attribute: Attribute) -> Self {
        Self {
            span: source.span(attribute.value.range()),
            name: attribute.name.to_owned(),
            value: attribute.value.constant(),
            address_names: attribute.value.reference(),
            flow: Flow::of(attribute.value),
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
                names: block.body.names(),
                end: block.range.end,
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
            span: source.span(local.name_range.clone()),
            names: Vec::new(),
            end: local.range().end,
            arguments: vec![IndexedArgument::read(
                source,
                Attribute {
                    name: "value",
                    ..local
                },
            )],
        });
    }

    blocks.sort_by(|a, b| a.address.cmp(&b.address));
    blocks
}
