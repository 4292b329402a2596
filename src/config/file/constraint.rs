//! Reads a version constraint from an expression, and keeps the reason if Terraform refuses it.

use std::sync::Arc;

use crate::syntax::eval::Value;
use crate::syntax::view::Expr;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::source::{Source, Spanned};

/// A constraint where it was written, or the reason why Terraform refuses it.
pub type WrittenConstraint = Spanned<Result<Constraint, String>>;

const NOT_A_STRING: &str = "it must be a constant string";

/// Reads a constraint. As in Terraform, a number is converted to a string.
pub fn read(source: &Arc<Source>, expr: Expr, dialect: Dialect) -> WrittenConstraint {
    Spanned {
        value: constant_text(expr).and_then(|text| Constraint::parse(&text, dialect)),
        span: source.span(expr.range()),
    }
}

/// Reads a constraint outside `required_providers`, where `null` means that there is none.
pub fn read_optional(
    source: &Arc<Source>,
    expr: Expr,
    dialect: Dialect,
) -> Option<WrittenConstraint> {
    if expr.constant() == Value::Null {
        return None;
    }
    Some(read(source, expr, dialect))
}

/// Reads the `version` of an object in `required_providers`, where Terraform converts nothing.
pub fn read_string_only(source: &Arc<Source>, expr: Expr) -> WrittenConstraint {
    let value = match expr.constant() {
        Value::String(text) => Constraint::parse(&text, Dialect::Provider),
        _ => Err(NOT_A_STRING.to_owned()),
    };

    Spanned {
        value,
        span: source.span(expr.range()),
    }
}

/// The text of an expression that must be a constant, or the reason to refuse it.
pub fn constant_text(expr: Expr) -> Result<String, String> {
    expr.constant().text().map_err(|_| NOT_A_STRING.to_owned())
}
