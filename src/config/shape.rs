//! Tells from the way in which an expression is written whether its value is a tuple or an object.

use hcl::edit::expr::{Expression, Traversal, TraversalOperator};
use hcl::edit::parser::parse_expr;
use hcl::edit::template::Element;

use crate::syntax::view::names;
use crate::value::source::Span;

pub enum Shape {
    /// A tuple or an object.
    Structural,
    /// That of the local value with this name.
    OfLocal(String),
    /// That of the input variable with this name.
    OfVariable(String),
    /// That of an output of a called module.
    OfOutput {
        call: String,
        name: String,
    },
    Unknown,
}

impl Shape {
    /// A value in a JSON file is nearly always valid in the native syntax, and means the same there.
    pub fn of(value: &Span) -> Self {
        parse_expr(value.text()).map_or(Self::Unknown, |parsed| Self::of_expression(&parsed))
    }

    fn of_expression(expression: &Expression) -> Self {
        match expression {
            Expression::Array(_) | Expression::Object(_) | Expression::ForExpr(_) => {
                Self::Structural
            }
            Expression::Parenthesis(parenthesis) => Self::of_expression(parenthesis.inner()),
            Expression::StringTemplate(template) => match template.as_single_element() {
                Some(Element::Interpolation(only)) => Self::of_expression(&only.expr),
                _ => Self::Unknown,
            },
            Expression::FuncCall(call) => match call.name.name.as_str() {
                "flatten" => Self::Structural,
                // These give a list or a map only if all their arguments are one.
                "concat" | "merge" if call.args.iter().any(is_structural) => Self::Structural,
                _ => Self::Unknown,
            },
            Expression::Traversal(traversal) => Self::of_reference(&names(expression), traversal),
            _ => Self::Unknown,
        }
    }

    fn of_reference(names: &[&str], traversal: &Traversal) -> Self {
        let operators = &traversal.operators;
        let is_only_names = operators.len() + 1 == names.len();

        let after_resource = match names {
            ["local", name] if is_only_names => return Self::OfLocal(name.to_string()),
            ["var", name] if is_only_names => return Self::OfVariable(name.to_string()),
            ["module", call, name] if is_only_names => {
                return Self::OfOutput {
                    call: call.to_string(),
                    name: name.to_string(),
                };
            }
            [] | ["local" | "module" | "var", ..] => return Self::Unknown,
            ["data", ..] => operators.get(2),
            _ => operators.get(1),
        };

        // The instances of a resource are a tuple, and so is a splat of them.
        match after_resource.map(|operator| operator.value()) {
            Some(TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_)) => {
                Self::Structural
            }
            _ => Self::Unknown,
        }
    }
}

fn is_structural(expression: &Expression) -> bool {
    matches!(Shape::of_expression(expression), Shape::Structural)
}
