//! Renames and removes an argument or a block.

use super::parsed_file::{IS_JSON, Refusal};
use crate::syntax::comments;
use crate::value::edit::Edit;
use crate::value::source::Span;

/// Gives an argument or a nested block another name, in quotes if the old one is.
pub fn rename(name: &Span, new: &str) -> Vec<Edit> {
    let quote = if name.text().starts_with('"') {
        "\""
    } else {
        ""
    };
    vec![Edit::replace(
        name.range.clone(),
        format!("{quote}{new}{quote}"),
    )]
}

/// Removes a whole block or argument. The comments inside it stay in its place.
pub fn remove(whole: &Span) -> Result<Vec<Edit>, Refusal> {
    if whole.is_json() {
        return Err(IS_JSON);
    }

    let source = &whole.source;
    let kept = comments::within(whole.text());
    if kept.is_empty() {
        return Ok(vec![Edit::delete(source.removal(whole.range.clone()))]);
    }

    let lines = source
        .whole_lines(whole.range.clone())
        .ok_or("it has comments, and shares a line with other code")?;
    Ok(vec![Edit::replace(
        lines,
        source.lines_of(source.indent(whole.range.start), &kept),
    )])
}
