//! Recognises a test for `null` that is meant to protect the other side of `&&` or `||`.
//!
//! Older releases evaluate both sides, so `x != null && x.a` fails on them whenever `x` is null.

use hcl::edit::expr::{BinaryOp, BinaryOperator, Conditional, Expression, FuncCall};
use hcl::edit::visit::{self, Visit};

use crate::syntax::view::names;

/// The guard of such a test: only evaluation can tell whether the value is ever null.
pub const MAY_BE_NULL: &str = "a test for null";

pub fn is_relied_on(operation: &BinaryOp) -> bool {
    let protecting_test = match operation.operator.value() {
        BinaryOperator::And => BinaryOperator::NotEq,
        BinaryOperator::Or => BinaryOperator::Eq,
        _ => return false,
    };
    let Some(test) = without_parentheses(&operation.lhs_expr).as_binary_op() else {
        return false;
    };
    if *test.operator.value() != protecting_test || !test.rhs_expr.is_null() {
        return false;
    }

    let mut finder = AttributeReadFinder {
        tested: names(&test.lhs_expr),
        is_read: false,
    };
    finder.visit_expr(&operation.rhs_expr);
    finder.is_read && !finder.tested.is_empty()
}

fn without_parentheses(mut expression: &Expression) -> &Expression {
    while let Expression::Parenthesis(parenthesis) = expression {
        expression = parenthesis.inner();
    }
    expression
}

/// Looks for a place that certainly reads an attribute of the tested value.
struct AttributeReadFinder<'a> {
    tested: Vec<&'a str>,
    is_read: bool,
}

impl Visit for AttributeReadFinder<'_> {
    fn visit_expr(&mut self, expression: &Expression) {
        let names = names(expression);
        self.is_read |= names.len() > self.tested.len() && names.starts_with(&self.tested);
        visit::visit_expr(self, expression);
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        if !["try", "can"].contains(&call.name.name.as_str()) {
            self.visit_func_args(&call.args);
        }
    }

    fn visit_conditional(&mut self, conditional: &Conditional) {
        self.visit_expr(&conditional.cond_expr);
    }
}
