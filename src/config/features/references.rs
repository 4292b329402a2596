//! Lists what one expression refers to and what it calls.
//!
//! A variable of a `for` loop is no reference, inside that loop.

use std::ops::Range;

use hcl::edit::expr::{Expression, ForExpr, FuncCall, TraversalOperator};
use hcl::edit::template::ForTemplateExpr;
use hcl::edit::visit::{self, Visit};
use hcl::edit::{Decorated, Ident};

use crate::config::json_templates::for_each_template;
use crate::syntax::range_of;
use crate::syntax::view::{Expr, names};

#[derive(Default)]
pub struct Dependencies {
    /// In the order in which they are written.
    pub references: Vec<FreeReference>,
    /// The names of the functions that are called.
    pub calls: Vec<String>,
}

pub struct FreeReference {
    /// Such as `["var", "a"]`. It is never empty.
    pub names: Vec<String>,
    /// The reference up to its first index, which may be a literal that must not be shown. In JSON
    /// it is the whole string.
    pub range: Range<usize>,
}

impl Dependencies {
    pub fn of(value: Expr) -> Self {
        let mut finder = DependencyFinder::default();
        match value {
            Expr::Native(expression) => finder.visit_expr(expression),
            Expr::Json(json) => for_each_template(json, &mut |template| {
                finder.json_string = Some(template.range);
                finder.visit_expr(template.expression);
            }),
        }
        finder.found
    }

    pub fn is_empty(&self) -> bool {
        self.references.is_empty() && self.calls.is_empty()
    }
}

impl FreeReference {
    pub fn starts_with(&self, names: &[&str]) -> bool {
        self.names.iter().take(names.len()).eq(names)
    }
}

#[derive(Default)]
struct DependencyFinder {
    json_string: Option<Range<usize>>,
    loop_variables: Vec<String>,
    found: Dependencies,
}

impl DependencyFinder {
    fn record(&mut self, reference: &Expression, names: &[&str]) {
        if names[0] == "null" || self.loop_variables.iter().any(|name| name == names[0]) {
            return;
        }

        let in_native_syntax = range_before_first_index(reference);
        self.found.references.push(FreeReference {
            names: names.iter().map(|name| name.to_string()).collect(),
            range: self.json_string.clone().unwrap_or(in_native_syntax),
        });
    }

    /// Runs `read_body` with the variables of a `for` loop in scope.
    fn in_loop(
        &mut self,
        key: Option<&Decorated<Ident>>,
        value: &Decorated<Ident>,
        read_body: impl FnOnce(&mut Self),
    ) {
        let outer = self.loop_variables.len();
        self.loop_variables.extend(loop_variables(key, value));
        read_body(self);
        self.loop_variables.truncate(outer);
    }
}

impl Visit for DependencyFinder {
    fn visit_expr(&mut self, expression: &Expression) {
        let names = names(expression);
        if names.is_empty() {
            visit::visit_expr(self, expression);
            return;
        }

        self.record(expression, &names);
        if let Some(traversal) = expression.as_traversal() {
            for operator in &traversal.operators {
                self.visit_traversal_operator(operator);
            }
        }
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        self.found.calls.push(call.name.name.as_str().to_owned());
        self.visit_func_args(&call.args);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        let intro = &node.intro;
        self.visit_expr(&intro.collection_expr);

        self.in_loop(intro.key_var.as_ref(), &intro.value_var, |finder| {
            for part in loop_body(node) {
                finder.visit_expr(part);
            }
        });
    }

    // The default method of hcl-rs leaves out the collection.
    fn visit_for_template_expr(&mut self, node: &ForTemplateExpr) {
        self.visit_expr(&node.collection_expr);

        self.in_loop(node.key_var.as_ref(), &node.value_var, |finder| {
            finder.visit_template(&node.template);
        });
    }
}

/// The names that a `for` loop defines.
pub fn loop_variables(key: Option<&Decorated<Ident>>, value: &Decorated<Ident>) -> Vec<String> {
    let variables = key.into_iter().chain([value]);
    variables.map(|name| name.as_str().to_owned()).collect()
}

/// The parts of a `for` expression that are evaluated for each element.
pub fn loop_body(node: &ForExpr) -> impl Iterator<Item = &Expression> {
    let condition = node.cond.as_ref().map(|condition| &condition.expr);
    node.key_expr
        .iter()
        .chain([&node.value_expr])
        .chain(condition)
}

pub fn range_before_first_index(reference: &Expression) -> Range<usize> {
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
