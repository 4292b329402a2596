//! Makes the edits that a row of the table of migrations describes, for one place.

use hcl::edit::expr::Expression;

use crate::config::edit::{self, IS_JSON, ParsedFile, Refusal};
use crate::known::migrations::Change;
use crate::model::schema::{Misfit, MisfitKind};
use crate::syntax::view::{Expr, names};
use crate::value::edit::Edit;
use crate::value::source::Span;

const NO_ARGUMENT: Refusal = "it is not written as an argument";

/// `file` is that of the misfit.
pub fn edits(
    change: &Change,
    misfit: &Misfit,
    file: Result<&ParsedFile, Refusal>,
) -> Result<Vec<Edit>, Refusal> {
    let name = &misfit.span;

    match (&misfit.kind, change) {
        (MisfitKind::UnknownAttribute { is_ignored_change }, _) => {
            let keeps_its_value = *is_ignored_change || matches!(change, Change::Rename(_));
            let new = change
                .new_name()
                .filter(|_| keeps_its_value)
                .ok_or("a reference to it has no equal in the new version")?;
            if name.name() != misfit.name() {
                return Err("a reference to it stands in a JSON file");
            }
            Ok(edit::rename(name, new))
        }
        (MisfitKind::UnknownArgument | MisfitKind::UnknownBlock, Change::Remove) => {
            edit::remove(&file?.whole(name)?)
        }
        (MisfitKind::UnknownArgument | MisfitKind::Retired, _) => of_argument(change, name, file),
        _ => Err(NO_ARGUMENT),
    }
}

fn of_argument(
    change: &Change,
    name: &Span,
    file: Result<&ParsedFile, Refusal>,
) -> Result<Vec<Edit>, Refusal> {
    let file = file?;
    let new = change.new_name().ok_or(NO_ARGUMENT)?;
    if file.has_beside(name, new) {
        return Err("the block sets its successor too; keep one of the two");
    }

    let value = file.argument(name)?.value;
    let range = value.range();
    let native = || match value {
        Expr::Native(expression) => Ok(expression),
        Expr::Json(_) => Err(IS_JSON),
    };
    let mut edits = edit::rename(name, new);

    match change {
        Change::TrueBecomes { value: text, .. } if value.constant().as_bool() == Some(true) => {
            edits.push(Edit::replace(range, format!("\"{text}\"")));
        }
        Change::TrueBecomes { .. } => return Err("its value is not plainly `true`"),
        Change::IntoList(_) => {
            let value = native()?;
            // The old argument took `null` and the empty string for none.
            let is_never_empty = value.as_str().is_some_and(|text| !text.is_empty())
                || names(value).last() == Some(&"json");
            let (open, close) = if is_never_empty {
                ("[", "]")
            } else {
                ("compact([", "])")
            };
            let line_break = if matches!(value, Expression::HeredocTemplate(_)) {
                name.source.newline()
            } else {
                ""
            };
            edits.extend([
                Edit::insert(range.start, open),
                Edit::insert(range.end, format!("{line_break}{close}")),
            ]);
        }
        Change::NameToArn { resource_type, .. } => match names(native()?)[..] {
            [kind, _, last @ ("name" | "id")]
                if kind == *resource_type && name.source.text[range.clone()].ends_with(last) =>
            {
                edits.push(Edit::replace(range.end - last.len()..range.end, "arn"));
            }
            _ => return Err("its value is not the name of a resource, so the ARN is not known"),
        },
        Change::ListToBlocks { keys, .. } => return edit::list_to_blocks(file, name, new, keys),
        Change::Rename(_) | Change::Remove | Change::ByHand(_) => {}
    }
    Ok(edits)
}
