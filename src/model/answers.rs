//! What every repair asks of a root, and what takes a look at each of its modules or states. It is worked out once.

use std::sync::OnceLock;

use semver::Version;

use super::since::Since;
use crate::value::memo::Memo;
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::Span;

#[derive(Default)]
pub struct Answers {
    pub(super) pin_below: Memo<Since, Option<PinBelow>>,
    pub(super) files_show_release: Memo<Version, bool>,
    pub(super) states_show_release: Memo<Version, bool>,
    pub(super) opaque_state: OnceLock<Option<FilePath>>,
}

/// A pin that keeps a root on older releases than some repair needs.
#[derive(Clone)]
pub struct PinBelow {
    pub kind: PinKind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PinKind {
    /// `required_version` in the module with this index in the root's tree.
    RequiredVersion { node: usize },
    /// `terraform_version_constraint`, or `required_version` in a file that Terragrunt generates.
    Terragrunt,
    /// A line of a file such as `.terraform-version`, which names its tool.
    VersionFile(Tool),
}
