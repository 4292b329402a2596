//! Evaluates the plain expressions in which settings are written. What cannot be worked out
//! becomes [`Value::Unknown`] with the reason, and spoils only the values that depend on it.

use std::collections::BTreeMap;

use hcl::edit::expr::{BinaryOperator, Expression, ObjectKey, TraversalOperator, UnaryOperator};
use hcl::edit::template::{Element, Template};

use crate::value::limits::TEXT_BYTES;

/// It may hold a credential, so it implements neither `Debug` nor `Display`.
#[derive(Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    /// In the form that Terraform gives it as text: `1.10` is `1.1`.
    Number(String),
    String(String),
    List(Vec<Value>),
    Object(BTreeMap<String, Value>),
    /// Names what stood in the way, such as `run_cmd()` or `var.region`.
    Unknown(String),
}

impl Value {
    pub fn number(text: &str) -> Self {
        Self::Number(
            text.parse::<f64>()
                .map_or_else(|_| text.to_owned(), |number| number.to_string()),
        )
    }

    /// The value converted to a string, or what stands in the way.
    pub fn text(&self) -> Result<String, String> {
        match self {
            Self::Bool(value) => Ok(value.to_string()),
            Self::Number(text) | Self::String(text) => Ok(text.clone()),
            Self::Unknown(why) => Err(why.clone()),
            Self::Null | Self::List(_) | Self::Object(_) => {
                Err("a value that is not a string".into())
            }
        }
    }

    pub fn truth(&self) -> Option<bool> {
        self.text().ok().and_then(|text| match text.as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        })
    }

    pub fn get(&self, key: &str) -> Self {
        let found = match self {
            Self::Unknown(_) => Some(self),
            Self::Object(entries) => entries.get(key),
            Self::List(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
            _ => None,
        };
        found
            .cloned()
            .unwrap_or_else(|| Self::Unknown(MISSING.into()))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(_))
    }

    /// How many bytes it holds, roughly.
    pub fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Null | Self::Bool(_) => 0,
                Self::Number(text) | Self::String(text) | Self::Unknown(text) => text.len(),
                Self::List(items) => items.iter().map(Self::size).sum(),
                Self::Object(entries) => entries
                    .iter()
                    .map(|(key, value)| key.len() + value.size())
                    .sum(),
            }
    }
}

/// The reason given for something that is certainly absent, and so lets `try()` move on.
pub const MISSING: &str = "an attribute or file that does not exist";

impl From<Result<String, String>> for Value {
    fn from(text: Result<String, String>) -> Self {
        text.map_or_else(Self::Unknown, Self::String)
    }
}

/// Gives meaning to variables and functions.
pub trait Scope {
    /// The value of `root.name`.
    fn variable(&self, root: &str, name: &str) -> Value {
        unknown_variable(root, name)
    }

    fn call(&self, name: &str, _arguments: Vec<Value>) -> Value {
        Value::Unknown(format!("{name}()"))
    }
}

/// Only a real reference is named: a bare word is more likely a credential that lacks its quotes.
pub fn unknown_variable(root: &str, name: &str) -> Value {
    let is_reference = [
        "var",
        "local",
        "include",
        "dependency",
        "values",
        "feature",
        "path",
        "terraform",
    ]
    .contains(&root);
    Value::Unknown(if is_reference {
        format!("{root}.{name}")
    } else {
        "a word that is not in quotes".into()
    })
}

struct Nothing;

impl Scope for Nothing {}

pub fn constant(expression: &Expression) -> Value {
    evaluate(expression, &Nothing)
}

pub fn evaluate(expression: &Expression, scope: &dyn Scope) -> Value {
    let value = |expression| evaluate(expression, scope);
    let unsupported = |what: &str| Value::Unknown(what.to_owned());
    let decided = |condition: Value, then: &dyn Fn(bool) -> Value| match condition.truth() {
        Some(truth) => then(truth),
        None if condition.is_unknown() => condition,
        None => unsupported("a condition that is not true or false"),
    };
    match expression {
        Expression::Null(_) => Value::Null,
        Expression::Bool(flag) => Value::Bool(*flag.value()),
        Expression::Number(number) => Value::number(&number.value().to_string()),
        Expression::String(text) => Value::String(text.value().clone()),
        Expression::Array(items) => Value::List(items.iter().map(value).collect()),
        Expression::Object(object) => {
            let entries = object.iter().map(|(key, item)| match key {
                ObjectKey::Ident(name) => Ok((name.as_str().to_owned(), value(item.expr()))),
                ObjectKey::Expression(key) => Ok((value(key).text()?, value(item.expr()))),
            });
            entries
                .collect::<Result<_, _>>()
                .map_or_else(Value::Unknown, Value::Object)
        }
        Expression::StringTemplate(template) => match template.as_single_element() {
            Some(Element::Interpolation(only)) => value(&only.expr),
            _ => render(template, scope).into(),
        },
        Expression::HeredocTemplate(heredoc) => render(&heredoc.template, scope).into(),
        Expression::Parenthesis(inner) => value(inner.inner()),
        Expression::Variable(name) => scope.variable(name.as_str(), ""),
        Expression::Conditional(choice) => decided(value(&choice.cond_expr), &|truth| {
            value(if truth {
                &choice.true_expr
            } else {
                &choice.false_expr
            })
        }),
        Expression::FuncCall(call) if call.args.expand_final() => {
            unsupported("an argument expanded with ...")
        }
        Expression::FuncCall(call) => scope.call(
            call.name.name.as_str(),
            call.args.iter().map(value).collect(),
        ),
        Expression::Traversal(traversal) => {
            let mut keys = traversal
                .operators
                .iter()
                .map(|operator| match operator.value() {
                    TraversalOperator::GetAttr(name) => Ok(name.as_str().to_owned()),
                    TraversalOperator::Index(key) => value(key).text(),
                    TraversalOperator::LegacyIndex(index) => Ok(index.value().to_string()),
                    _ => Err("a splat expression".to_owned()),
                });
            let start = match traversal.expr.as_variable() {
                Some(root) => keys
                    .next()
                    .unwrap_or(Ok(String::new()))
                    .map(|name| scope.variable(root.as_str(), &name)),
                None => Ok(value(&traversal.expr)),
            };
            start
                .and_then(|start| keys.try_fold(start, |value, key| Ok(value.get(&key?))))
                .unwrap_or_else(Value::Unknown)
        }
        Expression::UnaryOp(operation) if *operation.operator.value() == UnaryOperator::Not => {
            decided(value(&operation.expr), &|truth| Value::Bool(!truth))
        }
        Expression::BinaryOp(operation) => {
            let (left, right) = (value(&operation.lhs_expr), value(&operation.rhs_expr));
            match operation.operator.value() {
                _ if left.is_unknown() => left,
                _ if right.is_unknown() => right,
                BinaryOperator::Eq => Value::Bool(left == right),
                BinaryOperator::NotEq => Value::Bool(left != right),
                BinaryOperator::And => decided(left, &|truth| {
                    if truth {
                        right.clone()
                    } else {
                        Value::Bool(false)
                    }
                }),
                BinaryOperator::Or => decided(left, &|truth| {
                    if truth {
                        Value::Bool(true)
                    } else {
                        right.clone()
                    }
                }),
                _ => unsupported("arithmetic"),
            }
        }
        Expression::UnaryOp(_) => unsupported("arithmetic"),
        Expression::ForExpr(_) => unsupported("a for expression"),
    }
}

fn render(template: &Template, scope: &dyn Scope) -> Result<String, String> {
    let mut text = String::new();
    for element in template.iter() {
        match element {
            Element::Literal(literal) => text += literal.value(),
            Element::Interpolation(part) => text += &evaluate(&part.expr, scope).text()?,
            Element::Directive(_) => return Err("a template directive".into()),
        }
        if text.len() as u64 > TEXT_BYTES {
            return Err("a string that is too long".into());
        }
    }
    Ok(text)
}
