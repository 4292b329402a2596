//! Reads a file of values for input variables, such as `terraform.tfvars`.

use std::collections::BTreeMap;

use crate::syntax::eval::{self, Value};
use crate::syntax::view::{Attribute, Expr, SyntaxTree};
use crate::syntax::{SyntaxError, native};
use crate::value::source::Source;

pub type VariableValues = BTreeMap<String, Value>;

pub fn parse(source: &Source) -> Result<VariableValues, SyntaxError> {
    let tree = SyntaxTree::parse(source)?;

    let read = |attribute: Attribute| {
        let value = match attribute.value {
            Expr::Native(_) => value_of(&source.text[attribute.value.range()]),
            json => json.constant(),
        };
        (attribute.name.to_owned(), value)
    };
    Ok(tree.body().attributes().into_iter().map(read).collect())
}

/// The value of a constant in native syntax.
pub fn value_of(text: &str) -> Value {
    match native::parse_value(text) {
        Some(expression) => eval::constant(&expression),
        None => Value::unknown("a value that cannot be read"),
    }
}
