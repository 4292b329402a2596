//! Calls of other modules, from a configuration file or from a test.

use std::sync::Arc;

use crate::syntax::view::Block;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::source::{Source, Span};

/// A `module` block, at the top level of a file or inside a test's `run` block.
#[derive(Clone)]
pub struct ModuleCall {
    /// The block's label. In a test it is the label of the `run` block.
    pub name: String,
    pub span: Span,
    /// None if it is not a constant. It may hold a token, so it is never printed unless it is
    /// local.
    pub source: Option<String>,
    /// None if it is missing or not valid.
    pub version: Option<Constraint>,
    /// Whether the block has a `providers` argument.
    pub passes_providers: bool,
}

impl ModuleCall {
    pub(super) fn read(file: &Arc<Source>, name: &str, block: &Block) -> Self {
        let version = block.body.string("version");

        Self {
            name: name.to_owned(),
            span: file.span(block.header.clone()),
            source: block.body.string("source"),
            version: version.and_then(|text| Constraint::parse(&text, Dialect::Core).ok()),
            passes_providers: block.body.attribute("providers").is_some(),
        }
    }
}
