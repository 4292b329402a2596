//! Changes to configuration that rules share. Each keeps the comments, and gives edits or a reason.

use hcl::edit::structure::{Block, Body};

use crate::syntax::{comments, range_of};
use crate::value::edit::Edit;
use crate::value::source::Span;

/// Words that follow "because".
pub type Refusal = &'static str;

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

/// Turns `block` into an argument of `parent` whose value is an object.
pub fn block_to_object(parent: &Body, block: &Block) -> Result<Vec<Edit>, Refusal> {
    let name = block.ident.as_str();

    if parent.get_blocks(name).count() > 1 || parent.has_attribute(name) {
        Err("its name is used twice")
    } else if !block.labels.is_empty() || block.body.blocks().next().is_some() {
        Err("it has labels or nested blocks")
    } else if block.body.has_attribute("for") {
        Err("an object that starts with the key `for` would be read as a loop")
    } else {
        Ok(vec![Edit::insert(range_of(&block.ident).end, " =")])
    }
}

/// Removes a whole block or argument. The comments inside it stay in its place.
pub fn remove(whole: &Span) -> Result<Vec<Edit>, Refusal> {
    if whole.is_json() {
        return Err("the file is JSON");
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
