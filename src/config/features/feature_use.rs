//! One use of a feature about which the releases differ.

use crate::known::features::{Feature, Form};
use crate::value::edit::Edit;
use crate::value::source::Span;

#[derive(Clone)]
pub struct FeatureUse {
    pub feature: Feature<'static>,
    pub span: Span,
    /// The name that a form is about, such as that of a function which the table does not have.
    pub name: Option<String>,
    pub evaluation: Evaluation,
    /// For an argument that is written as a block of a `module` block, the name of that call.
    pub module_call: Option<String>,
    /// The edits that bring it up to date. There are none unless the rewrite is mechanical.
    pub edits: Vec<Edit>,
}

/// What decides whether Terraform evaluates an expression. A use that Terraform refuses without
/// evaluating anything has the default.
#[derive(Clone, Default)]
pub struct Evaluation {
    /// What may keep Terraform from evaluating it, in the words of a report: "a conditional".
    pub guard: Option<&'static str>,
    /// Whether it stands anywhere inside `try` or `can`.
    pub is_caught: bool,
    /// Whether it stands anywhere inside a branch of a conditional.
    pub is_in_branch: bool,
    /// In native syntax, the name of the argument in which it stands.
    pub argument: Option<String>,
}

impl FeatureUse {
    pub fn new(feature: Feature<'static>, span: Span) -> Self {
        Self {
            feature,
            span,
            name: None,
            evaluation: Evaluation::default(),
            module_call: None,
            edits: Vec::new(),
        }
    }

    pub fn of_form(form: Form, span: Span) -> Self {
        Self::new(Feature::Form(form), span)
    }

    pub fn named(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..self
        }
    }

    pub fn with_edits(self, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self {
            edits: edits.into_iter().collect(),
            ..self
        }
    }
}

impl Evaluation {
    /// That of an expression in a template, when `call` is that of the call that reads the template.
    pub fn inside(&self, call: &Self) -> Self {
        Self {
            guard: call.guard.or(self.guard),
            is_caught: call.is_caught || self.is_caught,
            is_in_branch: call.is_in_branch || self.is_in_branch,
            argument: call.argument.clone(),
        }
    }
}
