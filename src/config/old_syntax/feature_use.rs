//! One use of a feature that some release deprecated or removed.

use crate::known::removals::Feature;
use crate::value::edit::Edit;
use crate::value::source::Span;

pub struct FeatureUse {
    pub feature: Feature<'static>,
    pub span: Span,
    /// What may keep Terraform from evaluating it, in the words of a report: "a conditional".
    pub guard: Option<&'static str>,
    /// Whether it stands anywhere inside `try` or `can`.
    pub is_caught: bool,
    /// Whether it stands anywhere inside a branch of a conditional.
    pub is_in_branch: bool,
    /// For an argument that is written as a block of a `module` block, the name of that call.
    pub module_call: Option<String>,
    /// For a function call in native syntax, the name of the argument in which it stands.
    pub argument: Option<String>,
    /// The edits that bring it up to date. There are none unless the rewrite is mechanical.
    pub edits: Vec<Edit>,
}
