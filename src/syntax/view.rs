//! One way to read HCL in both its native and its JSON syntax.
//!
//! JSON cannot tell a block from an attribute, so, as in Terraform, the caller says which it
//! expects and how many labels a block has. Whatever does not have the expected shape is passed
//! over.

use std::ops::Range;

use hcl::edit::expr::{Expression, ObjectKey, ObjectValue, TraversalOperator};
use hcl::edit::structure;

use super::error::SyntaxError;
use super::eval;
use super::json::{self, Json, JsonValue, Member};
use super::native::{self, range_of};
use super::value::Value;
use crate::value::source::Source;

/// A parsed file. The other types here borrow from it.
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

/// The contents of a file or of a block.
#[derive(Clone, Copy)]
pub enum Body<'a> {
    Native(&'a structure::Body),
    Json(&'a Json),
}

impl<'a> Body<'a> {
    /// The blocks of one type that have exactly `label_count` labels.
    pub fn blocks(self, block_type: &str, label_count: usize) -> Vec<Block<'a>> {
        match self {
            // The parser's own iterators are boxed, and a file is searched for some thirty types.
            Self::Native(body) => (0..body.len())
                .filter_map(|index| body.get(index)?.as_block())
                .filter(|block| block.has_ident(block_type) && block.labels.len() == label_count)
                .map(Block::native)
                .collect(),
            Self::Json(json) => members(json)
                .into_iter()
                .filter(|member| member.key == block_type)
                .flat_map(|member| json_blocks(member, &[], label_count))
                .collect(),
        }
    }

    /// The bodies of the blocks of one type that have no labels.
    pub fn nested(self, block_type: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.blocks(block_type, 0)
            .into_iter()
            .map(|block| block.body)
    }

    /// All the attributes. In JSON that is every key, including those that hold blocks.
    pub fn attributes(self) -> Vec<Attribute<'a>> {
        match self {
            Self::Native(body) => body.attributes().map(Attribute::native).collect(),
            Self::Json(json) => members(json).into_iter().map(Attribute::json).collect(),
        }
    }

    /// Where the name of each attribute and the type of each block is written.
    pub fn names(self) -> Vec<Range<usize>> {
        let mut names: Vec<_> = self
            .attributes()
            .into_iter()
            .map(|found| found.name_range)
            .collect();
        if let Self::Native(body) = self {
            names.extend(body.blocks().map(|block| range_of(&block.ident)));
        }
        names
    }

    /// The first attribute with this name.
    pub fn attribute(self, name: &str) -> Option<Attribute<'a>> {
        match self {
            Self::Native(body) => body.get_attribute(name).map(Attribute::native),
            Self::Json(json) => members(json)
                .into_iter()
                .find(|member| member.key == name)
                .map(Attribute::json),
        }
    }

    /// The value of an attribute, if it is a constant that converts to a bool.
    pub fn flag(self, name: &str) -> Option<bool> {
        self.attribute(name)?.value.constant().as_bool()
    }

    /// The value of an attribute, if it is a constant that converts to a string.
    pub fn string(self, name: &str) -> Option<String> {
        self.attribute(name)?.value.constant().text().ok()
    }
}

/// The members of an object, or of every object in an array. The key `"//"` marks a comment.
fn members(json: &Json) -> Vec<&Member> {
    match &json.kind {
        JsonValue::Object(members) => members.iter().filter(|member| member.key != "//").collect(),
        JsonValue::Array(items) => items.iter().flat_map(members).collect(),
        _ => Vec::new(),
    }
}

/// The blocks under `member`, which `labels` have led to. In JSON each label is one more level of
/// objects, and the last level holds one body or an array of them.
fn json_blocks<'a>(member: &'a Member, labels: &[&'a str], label_count: usize) -> Vec<Block<'a>> {
    if labels.len() < label_count {
        let mut blocks = Vec::new();
        for inner in members(&member.value) {
            let mut inner_labels = labels.to_vec();
            inner_labels.push(&inner.key);
            blocks.extend(json_blocks(inner, &inner_labels, label_count));
        }
        return blocks;
    }

    let bodies = match &member.value.kind {
        JsonValue::Array(items) => items.as_slice(),
        JsonValue::Object(_) => std::slice::from_ref(&member.value),
        _ => &[],
    };
    bodies
        .iter()
        .map(|body| Block {
            labels: labels.to_vec(),
            header: member.key_range.clone(),
            range: body.range.clone(),
            body: Body::Json(body),
        })
        .collect()
}

pub struct Block<'a> {
    pub labels: Vec<&'a str>,
    /// The type and the labels. In JSON it is the innermost of those keys.
    pub header: Range<usize>,
    /// The whole block. In JSON it is only the body.
    pub range: Range<usize>,
    pub body: Body<'a>,
}

impl<'a> Block<'a> {
    pub fn native(block: &'a structure::Block) -> Self {
        let mut header = range_of(&block.ident);
        if let Some(last_label) = block.labels.last() {
            header.end = range_of(last_label).end;
        }

        Self {
            labels: block.labels.iter().map(|label| label.as_str()).collect(),
            header,
            range: range_of(block),
            body: Body::Native(&block.body),
        }
    }
}

/// `name = value`, in a body or in an object.
pub struct Attribute<'a> {
    pub name: &'a str,
    pub name_range: Range<usize>,
    pub value: Expr<'a>,
}

impl<'a> Attribute<'a> {
    pub fn native(attribute: &'a structure::Attribute) -> Self {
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

    /// An entry of a native object, if its key is a bare word or a plain string.
    fn object_entry(key: &'a ObjectKey, value: &'a ObjectValue) -> Option<Self> {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(expression) => expression.as_str()?,
        };

        Some(Self {
            name,
            name_range: range_of(key),
            value: Expr::Native(value.expr()),
        })
    }

    /// From the start of the name to the end of the value.
    pub fn range(&self) -> Range<usize> {
        self.name_range.start..self.value.range().end
    }
}

/// An expression that has not been evaluated.
#[derive(Clone, Copy)]
pub enum Expr<'a> {
    Native(&'a Expression),
    Json(&'a Json),
}

impl<'a> Expr<'a> {
    pub fn range(self) -> Range<usize> {
        match self {
            Self::Native(expression) => range_of(expression),
            Self::Json(json) => json.range.clone(),
        }
    }

    /// The value, as far as it needs no variable and no function.
    pub fn constant(self) -> Value {
        match self {
            Self::Native(expression) => eval::constant(expression),
            Self::Json(json) => json_constant(json),
        }
    }

    /// The items, if this is written as a list.
    pub fn items(self) -> Option<Vec<Self>> {
        match self {
            Self::Native(expression) => {
                let items = expression.as_array()?;
                Some(items.iter().map(Self::Native).collect())
            }
            Self::Json(json) => match &json.kind {
                JsonValue::Array(items) => Some(items.iter().map(Self::Json).collect()),
                _ => None,
            },
        }
    }

    /// The entries that have plain keys, if this is written as an object.
    pub fn entries(self) -> Option<Vec<Attribute<'a>>> {
        match self {
            Self::Native(expression) => {
                let entries = expression
                    .as_object()?
                    .iter()
                    .filter_map(|(key, value)| Attribute::object_entry(key, value));
                Some(entries.collect())
            }
            Self::Json(json) => match &json.kind {
                JsonValue::Object(_) => Some(Body::Json(json).attributes()),
                _ => None,
            },
        }
    }

    /// The names in a reference such as `aws.west`, which may be quoted. The list is empty if this
    /// is not a reference.
    pub fn reference(self) -> Vec<String> {
        match self {
            Self::Native(Expression::String(text)) => quoted_names(text.value()),
            Self::Native(expression) => names(expression).into_iter().map(str::to_owned).collect(),
            Self::Json(json) => match &json.kind {
                JsonValue::String(text) => quoted_names(text),
                _ => Vec::new(),
            },
        }
    }
}

/// Strings are taken as they are, and not as templates.
fn json_constant(json: &Json) -> Value {
    match &json.kind {
        JsonValue::Null => Value::Null,
        JsonValue::Bool(value) => Value::Bool(*value),
        JsonValue::Number(text) => Value::number(text),
        JsonValue::String(text) => Value::String(text.clone()),
        JsonValue::Array(items) => Value::List(items.iter().map(json_constant).collect()),
        JsonValue::Object(members) => {
            let entries = members
                .iter()
                .map(|member| (member.key.clone(), json_constant(&member.value)));
            Value::Object(entries.collect())
        }
    }
}

/// The names in a string such as `aws.west` or `${aws.west}`, up to its first index.
fn quoted_names(text: &str) -> Vec<String> {
    let inside = text.trim_start_matches("${");
    let path = inside.split(['[', '}']).next().unwrap_or_default();
    path.split('.').map(str::to_owned).collect()
}

/// The names in a variable or a traversal, with indexes and splats left out. The list is empty for
/// any other expression.
pub fn names(expression: &Expression) -> Vec<&str> {
    match expression {
        Expression::Variable(name) => vec![name.as_str()],
        // `null.two` is a reference to a provider, whatever the keyword means elsewhere.
        Expression::Null(_) => vec!["null"],
        Expression::Traversal(traversal) => {
            let mut found = names(&traversal.expr);
            if found.is_empty() {
                return found;
            }

            for operator in &traversal.operators {
                if let TraversalOperator::GetAttr(name) = operator.value() {
                    found.push(name.as_str());
                }
            }
            found
        }
        _ => Vec::new(),
    }
}
