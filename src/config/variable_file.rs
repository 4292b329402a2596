//! Reads a file of values for input variables, such as `terraform.tfvars`.

use std::collections::BTreeMap;

use crate::syntax::eval::{self, Value};
use crate::syntax::native;
use crate::syntax::view::{Attribute, Expr, SyntaxTree};
use crate::value::source::Source;

pub type VariableValues = BTreeMap<String, Value>;

/// None if it does not parse.
pub fn parse(source: &Source) -> Option<VariableValues> {
    let tree = SyntaxTree::parse(source).ok()?;

    let read = |attribute: Attribute| {
        let value = match attribute.value {
            Expr::Native(_) => value_of(&source.text[attribute.value.range()]),
            json => json.constant(),
        };
        (attribute.name.to_owned(), value)
    };
    Some(tree.body().attributes().into_iter().map(read).collect())
}

/// The value of a constant in native syntax.
pub fn value_of(text: &str) -> Value {
    match native::parse_value(text) {
        Some(expression) => eval::constant(&expression),
        None => Value::unknown("a value that cannot be read"),
    }
}
