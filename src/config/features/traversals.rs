//! Says which feature one reference uses: a named value, or an output of `terraform_remote_state`
//! that is read as Terraform 0.11 read it.

use std::sync::Arc;

use hcl::edit::expr::{Expression, Traversal, TraversalOperator};
use hcl::edit::{Decorated, Ident};

use super::feature_use::FeatureUse;
use crate::known::features::{self, Feature, Form};
use crate::syntax::range_of;
use crate::value::edit::Edit;
use crate::value::source::Source;

/// All that the data source has from 0.12 on.
const REMOTE_STATE_ATTRIBUTES: [&str; 5] =
    ["backend", "config", "defaults", "outputs", "workspace"];

/// `root` is the name with which `traversal` starts.
pub fn use_in(source: &Arc<Source>, root: &Ident, traversal: &Traversal) -> Option<FeatureUse> {
    match root.as_str() {
        "path" | "terraform" | "tofu" => named_value(source, root, traversal),
        "data" => remote_state_attribute(source, traversal),
        _ => None,
    }
}

fn named_value(source: &Arc<Source>, root: &Ident, traversal: &Traversal) -> Option<FeatureUse> {
    let first = traversal.operators.first()?;
    let name = format!("{root}.{}", attribute_name(first)?);
    let range = range_of(&traversal.expr).start..range_of(first).end;

    let Some(known) = features::known(Feature::NamedValue(&name)) else {
        return Some(FeatureUse::of_form(Form::UnknownValue, source.span(range)).named(&name));
    };
    if !known.has_changed {
        return None;
    }

    let edit =
        (name == "terraform.env").then(|| Edit::replace(range.clone(), "terraform.workspace"));
    Some(FeatureUse::new(known.feature, source.span(range)).with_edits(edit))
}

fn remote_state_attribute(source: &Arc<Source>, traversal: &Traversal) -> Option<FeatureUse> {
    let [kind, _name, rest @ ..] = &traversal.operators[..] else {
        return None;
    };
    if attribute_name(kind)? != "terraform_remote_state" {
        return None;
    }

    let (index, attribute) = match rest {
        [attribute, ..] if attribute_name(attribute).is_some() => (None, attribute),
        [index, attribute, ..] => (Some(index.value()), attribute),
        _ => return None,
    };
    let name = attribute_name(attribute)?;
    if REMOTE_STATE_ATTRIBUTES.contains(&name) {
        return None;
    }

    let end = range_of(attribute).end;
    let range = end.checked_sub(name.len())?..end;
    let edit = Edit::insert(range.start, "outputs.");
    let mut found = FeatureUse::of_form(Form::RemoteStateAttribute, source.span(range));
    if !index.is_none_or(is_constant_index) {
        found.evaluation.guard = Some("a list of data sources that may be empty");
    }
    Some(found.with_edits([edit]))
}

fn attribute_name(operator: &Decorated<TraversalOperator>) -> Option<&str> {
    match operator.value() {
        TraversalOperator::GetAttr(name) => Some(name.as_str()),
        _ => None,
    }
}

/// Terraform checks what follows such an index before it evaluates anything.
fn is_constant_index(operator: &TraversalOperator) -> bool {
    matches!(
        operator,
        TraversalOperator::LegacyIndex(_)
            | TraversalOperator::Index(Expression::Number(_) | Expression::String(_))
    )
}
