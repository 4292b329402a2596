//! One way to read both syntaxes. JSON cannot tell a block from an attribute, so, as in Terraform,
//! the caller says which it expects and how many labels a block has.

use std::ops::Range;

use hcl::edit::expr::{Expression, ObjectKey, TraversalOperator};
use hcl::edit::structure;

use super::eval::{self, Value};
use super::json::{self, Json, JsonValue, Member};
use super::{SyntaxError, native, range_of};
use crate::value::source::Source;

pub enum SyntaxTree {
    Native(structure::Body),
    Json(Json),
}

impl SyntaxTree {
    /// Parses a file in the syntax that its name implies.
    pub fn parse(source: &Source) -> Result<Self, SyntaxError> {
        if source.path.name().ends_with(".json") {
            json::parse(&source.text).map(Self::Json)
        } else {
            native::parse(&source.text).map(Self::Native)
        }
    }

    pub fn body(&self) -> Body<'_> {
        match self {
            Self::Native(body) => Body::Native(body),
            Self::Json(json) => Body::Json(json),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Native(&'a structure::Body),
    Json(&'a Json),
}

pub struct Block<'a> {
    pub labels: Vec<&'a str>,
    /// The type and the labels.
    pub header: Range<usize>,
    pub range: Range<usize>,
    pub body: Body<'a>,
}

pub struct Attribute<'a> {
    pub name: &'a str,
    pub name_range: Range<usize>,
    pub value: Expr<'a>,
}

impl Attribute<'_> {
    pub fn range(&self) -> Range<usize> {
        self.name_range.start..self.value.range().end
    }
}

#[derive(Clone, Copy)]
pub enum Expr<'a> {
    Native(&'a Expression),
    Json(&'a Json),
}

/// The members of an object, or of every object in an array. `"//"` is a comment.
fn members(json: &Json) -> Vec<&Member> {
    match &json.kind {
        JsonValue::Object(members) => members.iter().filter(|member| member.key != "//").collect(),
        JsonValue::Array(items) => items.iter().flat_map(members).collect(),
        _ => Vec::new(),
    }
}

fn json_blocks<'a>(member: &'a Member, labels: Vec<&'a str>, wanted: usize) -> Vec<Block<'a>> {
    if labels.len() < wanted {
        let deeper =
            |inner: &'a Member| json_blocks(inner, [&labels[..], &[&inner.key]].concat(), wanted);
        return members(&member.value)
            .into_iter()
            .flat_map(deeper)
            .collect();
    }
    let bodies = match &member.value.kind {
        JsonValue::Array(items) => items.iter().collect(),
        JsonValue::Object(_) => vec![&member.value],
        _ => Vec::new(),
    };
    let block = |body: &'a Json| Block {
        labels: labels.clone(),
        header: member.key_range.clone(),
        range: body.range.clone(),
        body: Body::Json(body),
    };
    bodies.into_iter().map(block).collect()
}

impl<'a> Block<'a> {
    pub fn native(block: &'a structure::Block) -> Self {
        let ident = range_of(&block.ident);
        Self {
            labels: block.labels.iter().map(|label| label.as_str()).collect(),
            header: ident.start
                ..block
                    .labels
                    .last()
                    .map_or(ident.end, |label| range_of(label).end),
            range: range_of(block),
            body: Body::Native(&block.body),
        }
    }
}

impl<'a> Attribute<'a> {
    fn native(attribute: &'a structure::Attribute) -> Self {
        Self {
            name: attribute.key.as_str(),
            name_range: range_of(&attribute.key),
            value: Expr::Native(&attribute.value),
        }
    }

    fn json(member: &'a Member) -> Self {
        Self {
            name: &member.key,
            name_range: member.key_range.clone(),
            value: Expr::Json(&member.value),
        }
    }
}

impl<'a> Body<'a> {
    /// The blocks of one type that have exactly `labels` labels.
    pub fn blocks(self, kind: &str, labels: usize) -> Vec<Block<'a>> {
        match self {
            Self::Native(body) => body
                .blocks()
                .filter(|block| block.has_ident(kind) && block.labels.len() == labels)
                .map(Block::native)
                .collect(),
            Self::Json(json) => {
                let of_kind = members(json)
                    .into_iter()
                    .filter(|member| member.key == kind);
                of_kind
                    .flat_map(|member| json_blocks(member, Vec::new(), labels))
                    .collect()
            }
        }
    }

    /// The bodies of the blocks of one type that have no labels.
    pub fn nested(self, kind: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.blocks(kind, 0).into_iter().map(|block| block.body)
    }

    pub fn attributes(self) -> Vec<Attribute<'a>> {
        match self {
            Self::Native(body) => body.attributes().map(Attribute::native).collect(),
            Self::Json(json) => members(json).into_iter().map(Attribute::json).collect(),
        }
    }

    pub fn attribute(self, name: &str) -> Option<Attribute<'a>> {
        match self {
            Self::Native(body) => body.get_attribute(name).map(Attribute::native),
            Self::Json(json) => members(json)
                .into_iter()
                .find(|member| member.key == name)
                .map(Attribute::json),
        }
    }

    /// The value of an attribute, if it is a constant string.
    pub fn string(self, name: &str) -> Option<String> {
        self.attribute(name)?.value.constant().text().ok()
    }
}

impl<'a> Expr<'a> {
    pub fn range(self) -> Range<usize> {
        match self {
            Self::Native(expression) => range_of(expression),
            Self::Json(json) => json.range.clone(),
        }
    }

    /// The value, where it needs no variable and no function.
    pub fn constant(self) -> Value {
        match self {
            Self::Native(expression) => eval::constant(expression),
            Self::Json(json) => match &json.kind {
                JsonValue::Null => Value::Null,
                JsonValue::Bool(value) => Value::Bool(*value),
                JsonValue::Number(text) => Value::number(text),
                JsonValue::String(text) => Value::String(text.clone()),
                JsonValue::Array(_) => Value::List(
                    self.items()
                        .unwrap_or_default()
                        .into_iter()
                        .map(Self::constant)
                        .collect(),
                ),
                JsonValue::Object(members) => Value::Object(
                    members
                        .iter()
                        .map(|m| (m.key.clone(), Self::Json(&m.value).constant()))
                        .collect(),
                ),
            },
        }
    }

    pub fn items(self) -> Option<Vec<Self>> {
        match self {
            Self::Native(Expression::Array(items)) => {
                Some(items.iter().map(Self::Native).collect())
            }
            Self::Json(Json {
                kind: JsonValue::Array(items),
                ..
            }) => Some(items.iter().map(Self::Json).collect()),
            _ => None,
        }
    }

    /// The entries of an object that have plain keys.
    pub fn entries(self) -> Option<Vec<Attribute<'a>>> {
        match self {
            Self::Native(Expression::Object(object)) => {
                let entries = object.iter().filter_map(|(key, value)| {
                    let name = match key {
                        ObjectKey::Ident(name) => name.as_str(),
                        ObjectKey::Expression(expression) => expression.as_str()?,
                    };
                    Some(Attribute {
                        name,
                        name_range: range_of(key),
                        value: Self::Native(value.expr()),
                    })
                });
                Some(entries.collect())
            }
            Self::Json(
                json @ Json {
                    kind: JsonValue::Object(_),
                    ..
                },
            ) => Some(Body::Json(json).attributes()),
            _ => None,
        }
    }

    /// The names in a reference such as `aws.west`, which may be quoted, up to its first index.
    pub fn reference(self) -> Vec<String> {
        let quoted = match self {
            Self::Native(Expression::String(text)) => text.value(),
            Self::Native(expression) => {
                return names(expression).into_iter().map(str::to_owned).collect();
            }
            Self::Json(Json {
                kind: JsonValue::String(text),
                ..
            }) => text,
            Self::Json(_) => return Vec::new(),
        };
        let path = quoted
            .trim_start_matches("${")
            .split(['[', '}'])
            .next()
            .unwrap_or_default();
        path.split('.').map(str::to_owned).collect()
    }
}

/// The names in a variable or traversal, with indexes and splats left out.
pub fn names(expression: &Expression) -> Vec<&str> {
    match expression {
        Expression::Variable(name) => vec![name.as_str()],
        // `null.two` is a reference to a provider, whatever the keyword means elsewhere.
        Expression::Null(_) => vec!["null"],
        Expression::Traversal(traversal) => {
            let mut found = names(&traversal.expr);
            if !found.is_empty() {
                found.extend(traversal.operators.iter().filter_map(
                    |operator| match operator.value() {
                        TraversalOperator::GetAttr(name) => Some(name.as_str()),
                        _ => None,
                    },
                ));
            }
            found
        }
        _ => Vec::new(),
    }
}
