//! Turns an argument whose value is a list of objects into nested blocks.

use hcl::edit::expr::Expression;

use super::parsed_file::{IS_JSON, ParsedFile, Refusal};
use crate::syntax::eval::Value;
use crate::syntax::view::Expr;
use crate::syntax::{comments, range_of};
use crate::value::edit::Edit;
use crate::value::source::{Source, Span};

/// The functions whose result is never `null`, which no `dynamic` block accepts.
const LIST_FUNCTIONS: [&str; 4] = ["concat", "distinct", "flatten", "setunion"];

/// Each object has `keys`, and becomes a block of the type `block_type`. A list that is computed, or has
/// comments, becomes one `dynamic` block.
pub fn list_to_blocks(
    file: &ParsedFile,
    name: &Span,
    block_type: &str,
    keys: &[&str],
) -> Result<Vec<Edit>, Refusal> {
    let source = &file.source;
    let Expr::Native(list) = file.argument(name)?.value else {
        return Err(IS_JSON);
    };
    let whole = file.whole(name)?.range;
    let lines = source
        .whole_lines(whole.clone())
        .ok_or("it shares a line with other code or a comment")?;

    if has_incomplete_item(list, keys) {
        return Err("an item lacks a value that the new block requires");
    }
    let blocks = match written_out(source, list, block_type, keys) {
        Some(blocks) => blocks,
        None => dynamic(source, list, block_type, keys)?,
    };
    Ok(vec![Edit::replace(
        lines,
        source.lines_of(source.indent(whole.start), &blocks),
    )])
}

/// Only the objects that are written in the expression itself are seen.
fn has_incomplete_item(list: &Expression, keys: &[&str]) -> bool {
    match list {
        Expression::Array(items) => items.iter().any(|item| has_incomplete_item(item, keys)),
        Expression::FuncCall(call) if LIST_FUNCTIONS.contains(&call.name.name.as_str()) => call
            .args
            .iter()
            .any(|argument| has_incomplete_item(argument, keys)),
        Expression::Object(_) => {
            let object = Expr::Native(list).constant();
            keys.iter()
                .map(|key| object.get(key))
                .any(|value| value.is_missing() || value == Value::Null)
        }
        _ => false,
    }
}

fn written_out(
    source: &Source,
    list: &Expression,
    block_type: &str,
    keys: &[&str],
) -> Option<Vec<String>> {
    if !comments::within(&source.text[range_of(list)]).is_empty() {
        return None;
    }

    let mut lines = Vec::new();
    for item in list.as_array()? {
        let entries = Expr::Native(item)
            .entries()
            .filter(|entries| entries.len() == keys.len())?;
        lines.push(format!("{block_type} {{"));
        for key in keys {
            let entry = entries.iter().find(|entry| entry.name == *key)?;
            lines.push(format!("  {key} = {}", &source.text[entry.value.range()]));
        }
        lines.push("}".to_owned());

        if item.as_object()?.len() > keys.len() {
            return None;
        }
    }
    Some(lines)
}

fn dynamic(
    source: &Source,
    list: &Expression,
    block_type: &str,
    keys: &[&str],
) -> Result<Vec<String>, Refusal> {
    let text = &source.text[range_of(list)];
    let collection = match list {
        Expression::Array(_) | Expression::ForExpr(_) => text.to_owned(),
        Expression::FuncCall(call) if LIST_FUNCTIONS.contains(&call.name.name.as_str()) => {
            text.to_owned()
        }
        Expression::Null(_) => return Err("it is `null`; delete it"),
        // `coalesce` and a conditional would need all the items to have one type.
        _ => format!("[for item in flatten([{text}]) : item if item != null]"),
    };

    let mut lines = vec![
        format!("dynamic \"{block_type}\" {{"),
        format!("  for_each = {collection}"),
        "  content {".to_owned(),
    ];
    lines.extend(
        keys.iter()
            .map(|key| format!("    {key} = {block_type}.value.{key}")),
    );
    lines.extend(["  }".to_owned(), "}".to_owned()]);
    Ok(lines)
}
