//! The ways in which sensitivity is certain to reach the value of an expression.
//!
//! Terraform marks a sensitive value, and hands the mark on to whatever is computed from it. A
//! [`Flow`] keeps only the steps that do so for any value. A loop, a splat or `try` may drop the
//! mark, so nothing flows through them.

use hcl::edit::expr::{BinaryOperator, Expression, FuncCall, TraversalOperator};
use hcl::edit::template::{Element, Template};

use crate::config::block_address::BlockAddress;
use crate::syntax::json::JsonValue;
use crate::syntax::native;
use crate::syntax::view::{Expr, names};

/// The functions whose result is sensitive if any part of an argument is.
const ENCODING_FUNCTIONS: [&str; 6] = [
    "format",
    "formatlist",
    "join",
    "jsonencode",
    "toset",
    "yamlencode",
];

/// The functions whose result is sensitive if a whole argument is.
const DERIVING_FUNCTIONS: [&str; 27] = [
    "base64decode",
    "base64encode",
    "base64gzip",
    "base64sha256",
    "base64sha512",
    "bcrypt",
    "chomp",
    "coalesce",
    "jsondecode",
    "keys",
    "length",
    "lower",
    "md5",
    "replace",
    "sha1",
    "sha256",
    "sha512",
    "split",
    "substr",
    "tolist",
    "tomap",
    "tonumber",
    "tostring",
    "trimspace",
    "upper",
    "urlencode",
    "yamldecode",
];

pub enum Flow {
    /// Nothing is certain to reach the value.
    Nothing,
    /// A call of `sensitive()`.
    Marked,
    Reference(FlowReference),
    /// The value is sensitive as a whole if one of these is.
    Derived(Vec<Flow>),
    /// The value is sensitive as a whole if any part of one of these is.
    Encoded(Vec<Flow>),
    /// The value is an object or a list, of which these are parts.
    Collection(Vec<Flow>),
    /// The condition, and then the two results.
    Conditional(Box<[Flow; 3]>),
}

pub struct FlowReference {
    pub to: BlockAddress,
    /// The names that follow the address.
    pub attributes: Vec<String>,
    /// Whether it has an index anywhere.
    pub is_indexed: bool,
}

impl Flow {
    pub fn of(value: Expr) -> Self {
        match value {
            Expr::Native(expression) => Self::of_expression(expression),
            Expr::Json(json) => match &json.kind {
                JsonValue::String(text) if text.contains("${") => native::parse_template(text)
                    .map_or(Self::Nothing, |template| Self::of_template(&template)),
                _ => Self::Nothing,
            },
        }
    }

    fn of_expression(expression: &Expression) -> Self {
        match expression {
            Expression::Parenthesis(parenthesis) => Self::of_expression(parenthesis.inner()),
            Expression::StringTemplate(template) => Self::of_template(template),
            Expression::HeredocTemplate(heredoc) => Self::of_template(&heredoc.template),
            Expression::Array(items) => Self::Collection(Self::of_each(items.iter())),
            Expression::Object(object) => {
                Self::Collection(Self::of_each(object.iter().map(|(_, value)| value.expr())))
            }
            Expression::FuncCall(call) => Self::of_call(call),
            Expression::Traversal(_) => {
                FlowReference::read(expression).map_or(Self::Nothing, Self::Reference)
            }
            Expression::Conditional(conditional) => {
                let parts = [
                    &conditional.cond_expr,
                    &conditional.true_expr,
                    &conditional.false_expr,
                ];
                Self::Conditional(Box::new(parts.map(Self::of_expression)))
            }
            // Newer releases may skip the right side of `&&` and `||`.
            Expression::BinaryOp(operation)
                if !matches!(
                    operation.operator.value(),
                    BinaryOperator::And | BinaryOperator::Or
                ) =>
            {
                Self::Derived(Self::of_each([&operation.lhs_expr, &operation.rhs_expr]))
            }
            _ => Self::Nothing,
        }
    }

    fn of_each<'a>(expressions: impl IntoIterator<Item = &'a Expression>) -> Vec<Self> {
        let flows = expressions.into_iter().map(Self::of_expression);
        flows
            .filter(|flow| !matches!(flow, Self::Nothing))
            .collect()
    }

    fn of_template(template: &Template) -> Self {
        // `"${x}"` has the value of `x`, even if that is not a string.
        if let Some(Element::Interpolation(only)) = template.as_single_element() {
            return Self::of_expression(&only.expr);
        }

        let interpolations = template.iter().filter_map(Element::as_interpolation);
        Self::Derived(Self::of_each(interpolations.map(|part| &part.expr)))
    }

    fn of_call(call: &FuncCall) -> Self {
        let name = call.name.name.as_str();

        if call.name.is_namespaced() || call.args.expand_final() {
            Self::Nothing
        } else if name == "sensitive" {
            Self::Marked
        } else if name == "concat" {
            Self::Collection(Self::of_each(call.args.iter()))
        } else if name == "merge" {
            // A later argument may replace what an earlier one holds.
            Self::Collection(Self::of_each(call.args.iter().last()))
        } else if ENCODING_FUNCTIONS.contains(&name) {
            Self::Encoded(Self::of_each(call.args.iter()))
        } else if DERIVING_FUNCTIONS.contains(&name) {
            Self::Derived(Self::of_each(call.args.iter()))
        } else {
            Self::Nothing
        }
    }
}

impl FlowReference {
    fn read(expression: &Expression) -> Option<Self> {
        let traversal = expression
            .as_traversal()
            .filter(|traversal| traversal.expr.is_variable())?;
        let mut is_indexed = false;
        for operator in &traversal.operators {
            match operator.value() {
                TraversalOperator::GetAttr(_) => {}
                TraversalOperator::Index(_) | TraversalOperator::LegacyIndex(_) => {
                    is_indexed = true
                }
                TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => return None,
            }
        }

        let names = names(expression);
        let to = BlockAddress::of_reference(&names)?;
        let attributes = &names[to.names_in_reference()..];
        Some(Self {
            attributes: attributes.iter().map(|name| name.to_string()).collect(),
            to,
            is_indexed,
        })
    }
}
