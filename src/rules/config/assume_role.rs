//! Rewrites the S3 backend's flat role arguments, such as `role_arn` and `session_name`, as the
//! one `assume_role` object that Terraform requires from 1.10 on.
//!
//! Either all of the arguments are dealt with, or none. A flat argument that is empty had no
//! effect, but is refused in the object, so it is deleted.

use std::sync::Arc;

use semver::Version;

use crate::config::backend::{Argument, ArgumentSpans, BackendConfig};
use crate::known::successors::{self, Successor};
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::since::Since;
use crate::syntax::comments::Commented;
use crate::syntax::eval::Value;
use crate::value::edit::Edit;
use crate::value::source::{Source, Span};

/// The first releases in which the S3 backend has arguments that are objects.
pub const OBJECT_SINCE: Since = Since::terraform(Version::new(1, 6, 0));

/// A flat argument, and what it becomes in the object.
struct RoleArgument {
    written: Commented,
    key: &'static str,
    /// As HCL text. None if it is empty.
    value: Option<String>,
}

/// The fix for the flat arguments, one of which is written in `file`.
pub fn fix(backend: &BackendConfig, file: &Arc<Source>) -> Result<Fix, Hold> {
    if let Some(fix) = wrap_lone_role(backend, file) {
        return Ok(fix);
    }

    let arguments = role_arguments(backend, file)?;
    let (moved, empty): (Vec<_>, Vec<_>) = arguments
        .iter()
        .partition(|argument| argument.value.is_some());

    let mut edits: Vec<Edit> = empty
        .iter()
        .map(|argument| leave_only_comments(file, argument))
        .collect();
    let mut since = Since::ALWAYS;
    if !moved.is_empty() {
        check_object(backend, &moved)?;
        edits.extend(gather(file, &moved));
        since = OBJECT_SINCE;
    }

    let source = Arc::clone(file);
    Ok(Fix::of(Step::Edit { source, edits }, since))
}

/// Where `role_arn` shares its line and is the only flat argument, the object goes around it.
fn wrap_lone_role(backend: &BackendConfig, file: &Arc<Source>) -> Option<Fix> {
    let names = backend.arguments.keys();
    let flat = names.filter(|name| matches!(successors::successor(name), Successor::Role(_)));
    if flat.count() > 1 || backend.arguments.contains_key("assume_role") {
        return None;
    }

    let argument = backend.arguments.get("role_arn")?;
    let ArgumentSpans { name, value } = argument.written.as_ref()?;
    let has_own_line = Commented::find(file, name.range.start, &value.range).stands_alone;
    if has_own_line
        || !is_certainly_set("role_arn", argument, value)
        || !value.text().ends_with('"')
    {
        return None;
    }

    let edits = vec![
        Edit::insert(name.range.start, "assume_role = { "),
        Edit::insert(value.range.end, " }"),
    ];
    Fix::edits(file, edits, OBJECT_SINCE)
}

/// Whether a value is not empty. A template that starts with plain text never is.
fn is_certainly_set(key: &str, argument: &Argument, written: &Span) -> bool {
    if !argument.value.is_unknown() {
        return !is_empty(key, &argument.value);
    }

    let inside = written.text().strip_prefix('"');
    inside.is_some_and(|text| {
        text.starts_with(char::is_alphanumeric) && text.contains("${") && text.ends_with('"')
    })
}

/// The flat arguments in the order of their lines.
fn role_arguments(backend: &BackendConfig, file: &Source) -> Result<Vec<RoleArgument>, Hold> {
    let mut arguments = Vec::new();
    for (name, argument) in &backend.arguments {
        let Successor::Role(key) = successors::successor(name) else {
            continue;
        };

        match &argument.written {
            Some(spans) if spans.name.source.path == file.path => {
                arguments.push(role_argument(name, key, argument, spans)?);
            }
            // The cached backend lists every argument, whether or not it was set.
            Some(_) if is_empty(key, &argument.value) => {}
            _ => {
                return Err(Hold::because(format!(
                    "`{name}` is set somewhere else, and `assume_role` must be given whole in one place"
                )));
            }
        }
    }

    arguments.sort_by_key(|argument| argument.written.removal.start);
    Ok(arguments)
}

fn role_argument(
    name: &str,
    key: &'static str,
    argument: &Argument,
    spans: &ArgumentSpans,
) -> Result<RoleArgument, Hold> {
    let written = Commented::find(
        &spans.name.source,
        spans.name.range.start,
        &spans.value.range,
    );
    if !written.stands_alone {
        return Err(Hold::because(format!(
            "`{name}` shares its line with a comma or with other code"
        )));
    }
    if !written.can_move() {
        return Err(Hold::because(format!("a comment on `{name}` is not UTF-8")));
    }
    if argument.value.is_unknown() && !is_certainly_set(key, argument, &spans.value) {
        return Err(Hold::because(format!(
            "`{name}` is not a constant, or the last `init` was given another value for it"
        )));
    }

    let value = if is_empty(key, &argument.value) {
        None
    } else if key == "duration" {
        Some(duration(name, &argument.value)?)
    } else {
        Some(spans.value.text().to_owned())
    };
    Ok(RoleArgument {
        written,
        key,
        value,
    })
}

/// Whether the flat argument for `key` does the same with this value as it does when left out.
fn is_empty(key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) | Value::Number(text) => {
            text.is_empty() || (key == "duration" && text == "0")
        }
        Value::List(items) | Value::Set(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        Value::Bool(_) | Value::Unknown(_) => false,
    }
}

/// The flat argument was a number of seconds, whereas `duration` is text with a unit.
fn duration(name: &str, value: &Value) -> Result<String, Hold> {
    match value.text().ok().and_then(|text| text.parse::<u32>().ok()) {
        Some(seconds @ 900..=43_200) => Ok(format!("\"{seconds}s\"")),
        _ => Err(Hold::because(format!(
            "`{name}` is not between 15 minutes and 12 hours, as `assume_role` requires"
        ))),
    }
}

/// Whether Terraform would accept an object of these arguments.
fn check_object(backend: &BackendConfig, arguments: &[&RoleArgument]) -> Result<(), Hold> {
    if backend.get("assume_role").is_some() {
        return Err(Hold::because("the backend has an `assume_role` already"));
    }

    // Deleting the others would be wrong wherever the role is given on the command line.
    if !arguments.iter().any(|argument| argument.key == "role_arn") {
        return Err(Hold::because(
            "`assume_role` needs a `role_arn`, and this backend names no role; delete the role \
             arguments, or give the whole object where -backend-config gives the role",
        ));
    }
    Ok(())
}

/// Deletes an empty argument. Its comments have no line to move with, so they stay.
fn leave_only_comments(file: &Source, argument: &RoleArgument) -> Edit {
    let lines = argument.written.removal.clone();
    let comments: Vec<String> = argument.written.comments.all().cloned().collect();

    let text = file.lines_of(file.indent(lines.start), &comments);
    Edit::replace(lines, text)
}

/// Puts the object in the place of the first argument, and deletes the others.
fn gather(file: &Source, arguments: &[&RoleArgument]) -> Vec<Edit> {
    let mut edits: Vec<Edit> = arguments
        .iter()
        .map(|argument| Edit::delete(argument.written.removal.clone()))
        .collect();

    if let Some(first) = edits.first_mut() {
        first.text = file.lines_of(file.indent(first.range.start), &object_lines(arguments));
    }
    edits
}

fn object_lines(arguments: &[&RoleArgument]) -> Vec<String> {
    let key_lengths = arguments.iter().map(|argument| argument.key.len());
    let width = key_lengths.max().unwrap_or_default();

    let mut lines = vec!["assume_role = {".to_owned()];
    for RoleArgument {
        written,
        key,
        value,
    } in arguments
    {
        let field = format!("{key:width$} = {}", value.as_deref().unwrap_or_default());
        for line in written.comments.around(&field) {
            lines.push(format!("  {line}"));
        }
    }
    lines.push("}".to_owned());
    lines
}
