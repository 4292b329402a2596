//! Changes to configuration that rules share. Each keeps the comments, and gives edits or a reason.

use crate::syntax::comments;
use crate::value::edit::Edit;
use crate::value::source::Span;

/// Words that follow "because".
pub type Refusal = &'static str;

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
