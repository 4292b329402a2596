//! One use of a feature that some release deprecated or removed.

use crate::known::removals::Feature;
use crate::value::edit::Edit;
use crate::value::source::Span;

pub struct FeatureUse {
    pub feature: Feature<'static>,
    pub span: Span,
    /// What may keep Terraform from evaluating it, in the words of a report: "a conditional".
    pub guard: Option<&'static str>,
    /// For a function call in native syntax, the name of the argument in which it stands.
    pub argument: Option<String>,
    /// The edits that bring it up to date. There are none unless the rewrite is mechanical.
    pub edits: Vec<Edit>,
}
