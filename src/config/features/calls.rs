//! Says which features one function call uses.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::{Expression, FuncCall};

use super::feature_use::FeatureUse;
use super::references::Dependencies;
use super::rewrite;
use crate::known::features::{self, Feature, Form};
use crate::syntax::view::Expr;
use crate::value::source::Source;

/// The uses in the call that covers `range`, without those in its arguments. `can_edit` is false if
/// the range does not fit the file.
pub fn uses(
    source: &Arc<Source>,
    call: &FuncCall,
    range: Range<usize>,
    can_edit: bool,
) -> Vec<FeatureUse> {
    let name = call.name.name.as_str();
    let name_range = range.start..range.start + name.len();

    let Some(known) = features::known(Feature::Function(name)) else {
        let span = source.span(name_range);
        return vec![FeatureUse::of_form(Form::UnknownFunction, span).named(name)];
    };
    if !known.has_changed {
        return Vec::new();
    }

    let span = source.span(name_range);
    let mut found = FeatureUse::new(known.feature, span.clone());
    if name == "list" || name == "map" {
        if call.args.is_empty() {
            found.feature = Feature::Form(Form::EmptyCall);
        }
        if can_edit {
            found.edits = rewrite::edits(&source.text, call, range).unwrap_or_default();
        }
    }

    let mut uses = vec![found];
    uses.extend(form_of_first_argument(call).map(|form| FeatureUse::of_form(form, span)));
    uses
}

fn form_of_first_argument(call: &FuncCall) -> Option<Form> {
    let argument = call.args.get(0)?;

    match call.name.name.as_str() {
        "templatestring" => {
            let is_literal = matches!(argument, Expression::String(_));
            is_literal.then_some(Form::TemplatestringLiteral)
        }
        "nonsensitive" => {
            let is_constant = Dependencies::of(Expr::Native(argument)).is_empty();
            is_constant.then_some(Form::NonsensitiveConstant)
        }
        _ => None,
    }
}

pub fn form_of_namespaced(call: &FuncCall) -> Form {
    let namespace = call.name.namespace.iter().map(|part| part.as_str());

    if namespace.eq(["provider", "terraform"]) {
        Form::BuiltinProviderCall
    } else {
        Form::NamespacedCall
    }
}
