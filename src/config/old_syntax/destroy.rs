//! Finds the references that a destroy provisioner may not make.
//!
//! From Terraform 0.13, a provisioner with `when = destroy` and the connections that it uses may
//! refer only to `self`, `count.index`, `each.key`, `path` and `terraform`.

use std::ops::Range;

use hcl::edit::expr::{Expression, ForExpr, TraversalOperator};
use hcl::edit::template::ForDirective;
use hcl::edit::visit::{self, Visit};
use hcl::edit::{Decorated, Ident};

use crate::config::json_templates::for_each_template;
use crate::syntax::range_of;
use crate::syntax::view::{Block, Body, Expr, names};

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

/// The range of the first forbidden reference. In JSON it is that of the string that holds it.
fn first_in_value(value: Expr) -> Option<Range<usize>> {
    let json = match value {
        Expr::Native(expression) => return first_in_expression(expression),
        Expr::Json(json) => json,
    };

    let mut first = None;
    for_each_template(json, &mut |template| {
        if first.is_none() && first_in_expression(template.expression).is_some() {
            first = Some(template.range);
        }
    });
    first
}

fn first_in_expression(expression: &Expression) -> Option<Range<usize>> {
    let mut finder = ForbiddenReferenceFinder::default();
    finder.visit_expr(expression);
    finder.first
}

#[derive(Default)]
struct ForbiddenReferenceFinder {
    /// The variables of every `for` loop that has been entered so far.
    loop_variables: Vec<String>,
    first: Option<Range<usize>>,
}

impl ForbiddenReferenceFinder {
    fn enter_loop(&mut self, key: Option<&Decorated<Ident>>, value: &Decorated<Ident>) {
        for variable in key.into_iter().chain([value]) {
            self.loop_variables.push(variable.as_str().to_owned());
        }
    }

    /// Whether a reference that starts with this name is allowed, whatever follows.
    fn allows(&self, root: &str) -> bool {
        ["null", "self", "path", "terraform"].contains(&root)
            || self.loop_variables.iter().any(|name| name == root)
    }
}

impl Visit for ForbiddenReferenceFinder {
    fn visit_expr(&mut self, expression: &Expression) {
        let names = names(expression);
        // Going deeper would find the bare `count` or `each`, which is not allowed.
        if matches!(names[..], ["count", "index"] | ["each", "key"]) {
            return;
        }

        if self.first.is_none() && names.first().is_some_and(|root| !self.allows(root)) {
            self.first = Some(range_before_first_index(expression));
        }
        visit::visit_expr(self, expression);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        self.enter_loop(node.intro.key_var.as_ref(), &node.intro.value_var);
        visit::visit_for_expr(self, node);
    }

    fn visit_for_directive(&mut self, node: &ForDirective) {
        self.enter_loop(node.for_expr.key_var.as_ref(), &node.for_expr.value_var);
        visit::visit_for_directive(self, node);
    }
}

/// The range of a reference up to its first index, which may be a literal that must not be shown.
fn range_before_first_index(reference: &Expression) -> Range<usize> {
    let Some(traversal) = reference.as_traversal() else {
        return range_of(reference);
    };

    let root = range_of(&traversal.expr);
    let last_name = traversal
        .operators
        .iter()
        .take_while(|operator| matches!(operator.value(), TraversalOperator::GetAttr(_)))
        .last();
    root.start..last_name.map_or(root.end, |name| range_of(name).end)
}
