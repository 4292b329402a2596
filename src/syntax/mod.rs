//! HCL in its native and JSON forms, and YAML, with nothing in it that is particular to Terraform.

pub mod eval;
pub mod json;
pub mod lexical;
pub mod mask;
pub mod native;
pub mod view;
pub mod yaml;

use std::ops::Range;

/// Why a file did not parse. The message never quotes the file.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub offset: usize,
}

/// The bytes from which a node was parsed.
pub fn range_of(node: &impl hcl::edit::Span) -> Range<usize> {
    node.span().unwrap_or_default()
}
