//! Finds the references that a destroy provisioner may not make.
//!
//! From Terraform 0.13, a provisioner with `when = destroy` and the connections that it uses may
//! refer only to `self`, `count.index`, `each.key`, `path` and `terraform`.

use std::ops::Range;

use super::references::Dependencies;
use crate::syntax::view::{Block, Body, Expr};

/// How the references start that are allowed. `tofu` is judged as a named value.
const ALLOWED: [&[&str]; 6] = [
    &["self"],
    &["path"],
    &["terraform"],
    &["tofu"],
    &["count", "index"],
    &["each", "key"],
];

/// `when` and `on_failure` hold keywords. `connection` is a block, which JSON lists as an argument.
const NOT_EXPRESSIONS: [&str; 3] = ["when", "on_failure", "connection"];

/// The first forbidden reference in each argument that is evaluated when `resource` is destroyed.
pub fn forbidden_references(resource: Body, provisioners: &[Block]) -> Vec<Range<usize>> {
    let mut bodies = Vec::new();
    for provisioner in provisioners {
        if runs_on_destroy(provisioner.body) {
            bodies.push(provisioner.body);
            bodies.extend(provisioner.body.nested("connection"));
        }
    }
    if bodies.is_empty() {
        return Vec::new();
    }
    bodies.extend(resource.nested("connection"));

    bodies
        .into_iter()
        .flat_map(Body::attributes)
        .filter(|attribute| !NOT_EXPRESSIONS.contains(&attribute.name))
        .filter_map(|attribute| first_in_value(attribute.value))
        .collect()
}

fn runs_on_destroy(provisioner: Body) -> bool {
    provisioner
        .attribute("when")
        .is_some_and(|when| when.value.reference() == ["destroy"])
}

fn first_in_value(value: Expr) -> Option<Range<usize>> {
    let mut references = Dependencies::of(value).references.into_iter();
    let forbidden =
        references.find(|reference| !ALLOWED.iter().any(|start| reference.starts_with(start)))?;
    Some(forbidden.range)
}
