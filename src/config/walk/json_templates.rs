//! Finds the expressions in a `.tf.json` file.
//!
//! The JSON syntax writes every expression inside a string, as a template such as `"${var.name}"`.
//! Each string is parsed by itself, so the offsets in its expression do not fit the file.

use std::ops::Range;

use hcl::edit::expr::Expression;

use crate::syntax::json::{Json, JsonValue};
use crate::syntax::native::parse_template;

/// Terraform takes the strings below these keys literally. `//` is a comment.
const LITERAL_KEYS: [&str; 3] = ["//", "variable", "description"];

/// One string of a JSON file, parsed as a template.
pub struct JsonTemplate<'a> {
    pub expression: &'a Expression,
    /// The range of the whole string in the file, with its quotes.
    pub range: Range<usize>,
    /// The object keys that lead to the string, outermost first.
    pub keys: &'a [&'a str],
}

/// Calls `visit` for each string in `json` that may hold an expression, in the order of the file.
pub fn for_each_template(json: &Json, visit: &mut dyn FnMut(JsonTemplate)) {
    walk(json, &mut Vec::new(), visit);
}

fn walk<'a>(json: &'a Json, keys: &mut Vec<&'a str>, visit: &mut dyn FnMut(JsonTemplate)) {
    match &json.kind {
        JsonValue::String(text) if text.contains('{') => {
            if let Some(template) = parse_template(text) {
                visit(JsonTemplate {
                    expression: &Expression::StringTemplate(template.into()),
                    range: json.range.clone(),
                    keys,
                });
            }
        }
        JsonValue::Array(items) => {
            for item in items {
                walk(item, keys, visit);
            }
        }
        JsonValue::Object(members) => {
            for member in members {
                if !LITERAL_KEYS.contains(&member.key.as_str()) {
                    keys.push(&member.key);
                    walk(&member.value, keys, visit);
                    keys.pop();
                }
            }
        }
        _ => {}
    }
}
