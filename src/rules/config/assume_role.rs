//! Rewrites the S3 backend's flat role arguments, such as `role_arn` and `session_name`, as the
//! one `assume_role` object that Terraform requires from 1.10 on.
//!
//! Either all of the arguments are moved, or none.

use std::ops::Range;

use crate::config::backend::{Argument, ArgumentSpans, BackendConfig};
use crate::known::removals::{self, Successor};
use crate::value::edit::Edit;
use crate::value::source::Span;

/// A flat argument, and what it becomes in the object.
struct RoleArgument<'a> {
    /// Where its name is written.
    name: &'a Span,
    /// The whole lines that it takes up.
    lines: Range<usize>,
    key: &'static str,
    /// As HCL text.
    value: String,
}

impl<'a> RoleArgument<'a> {
    /// None unless the argument was written in a file, and has its lines to itself.
    fn new(argument: &'a Argument, key: &'static str) -> Option<Self> {
        let ArgumentSpans {
            name,
            value: written_value,
        } = argument.written.as_ref()?;
        let whole_argument = name.range.start..written_value.range.end;
        let lines = name.source.whole_lines(whole_argument)?;

        // The flat argument was a number of seconds, whereas `duration` is text with a unit.
        let value = if key == "duration" {
            format!("\"{}s\"", argument.value.text().ok()?)
        } else {
            written_value.text().to_owned()
        };

        Some(Self {
            name,
            lines,
            key,
            value,
        })
    }
}

/// The edits that put the object in the place of the first flat argument, and delete the others.
///
/// There are none if the backend has the object already, or the arguments are in several files.
pub fn gather_arguments(backend: &BackendConfig) -> Option<Vec<Edit>> {
    if backend.get("assume_role").is_some() {
        return None;
    }

    let arguments = role_arguments(backend)?;
    let (first, others) = arguments.split_first()?;
    let path = &first.name.source.path;
    if others.iter().any(|other| other.name.source.path != *path) {
        return None;
    }

    let object = object_text(first.name, &arguments);
    let mut edits = vec![Edit::replace(first.lines.clone(), object)];
    for other in others {
        edits.push(Edit::delete(other.lines.clone()));
    }
    Some(edits)
}

/// The flat arguments that have a value, in the order of their lines. None if one cannot be moved.
fn role_arguments(backend: &BackendConfig) -> Option<Vec<RoleArgument<'_>>> {
    let mut arguments = Vec::new();
    for (name, argument) in &backend.arguments {
        if backend.get(name).is_some()
            && let Successor::Role(key) = removals::successor(name)
        {
            arguments.push(RoleArgument::new(argument, key)?);
        }
    }

    arguments.sort_by_key(|argument| argument.lines.start);
    Some(arguments)
}

/// The lines of the object, indented like the line of `place` and aligned as `terraform fmt` would.
fn object_text(place: &Span, arguments: &[RoleArgument]) -> String {
    let indent = place.source.indent(place.range.start);
    let newline = place.source.newline();
    let key_lengths = arguments.iter().map(|argument| argument.key.len());
    let width = key_lengths.max().unwrap_or_default();

    let mut text = format!("{indent}assume_role = {{{newline}");
    for RoleArgument { key, value, .. } in arguments {
        text += &format!("{indent}  {key:width$} = {value}{newline}");
    }
    text += &format!("{indent}}}{newline}");
    text
}
