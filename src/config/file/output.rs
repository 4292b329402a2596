//! The `output` blocks of a file.

use std::sync::Arc;

use crate::config::index::Flow;
use crate::syntax::view::Block;
use crate::value::source::{Source, Span};

/// A field is None where the block does not say, which matters in an override file.
pub struct Output {
    pub name: String,
    pub span: Span,
    pub is_sensitive: Option<bool>,
    pub value: Option<Flow>,
}

impl Output {
    pub(super) fn read(source: &Arc<Source>, block: &Block) -> Self {
        Self {
            name: block.labels[0].to_owned(),
            span: source.span(block.header.clone()),
            is_sensitive: block.body.flag("sensitive"),
            value: block
                .body
                .attribute("value")
                .map(|value| Flow::of(value.value)),
        }
    }
}
