//! Constraints on the version of Terraform or OpenTofu itself, which Terraform calls the core.

use std::sync::Arc;

use super::constraint::{self, WrittenConstraint};
use crate::syntax::view::Body;
use crate::value::constraint::Dialect;
use crate::value::source::Source;

#[derive(Clone)]
pub struct CoreVersion {
    pub constraint: WrittenConstraint,
    pub origin: CoreOrigin,
}

/// Where a core constraint is written, which decides the releases that check it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CoreOrigin {
    /// `required_version` in a file that both tools can read.
    TerraformFile,
    /// `required_version` in a file that only OpenTofu reads.
    TofuFile,
    /// `language { compatible_with { opentofu = "..." } }`
    LanguageBlock,
}

impl CoreVersion {
    /// The constraint in the body of a `terraform` or `compatible_with` block, if it has one.
    pub(super) fn read(source: &Arc<Source>, body: Body, origin: CoreOrigin) -> Option<Self> {
        let name = match origin {
            CoreOrigin::TerraformFile | CoreOrigin::TofuFile => "required_version",
            CoreOrigin::LanguageBlock => "opentofu",
        };

        let constraint =
            constraint::read_optional(source, body.attribute(name)?.value, Dialect::Core)?;
        Some(Self { constraint, origin })
    }
}
