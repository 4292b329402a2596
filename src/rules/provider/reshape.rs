//! Makes the edits that follow from a schema alone, where blocks have become an argument.

use crate::config::edit::{self, IS_JSON, ParsedFile, Refusal, Takes};
use crate::model::schema::{Misfit, MisfitKind, Shapes, Type, TypeId};
use crate::value::edit::Edit;

/// Whether the misfit is of a kind that [`edits`] knows.
pub fn applies_to(shapes: &Shapes, misfit: &Misfit) -> bool {
    match misfit.kind {
        MisfitKind::BlockForArgument => {
            type_of(shapes, misfit).and_then(|id| takes(shapes, id, &[])) != Some(Takes::Other)
        }
        MisfitKind::WrongStep {
            is_first_of_object, ..
        } => is_first_of_object,
        _ => false,
    }
}

/// `file` is that of the misfit.
pub fn edits(
    shapes: &Shapes,
    misfit: &Misfit,
    file: Result<&ParsedFile, Refusal>,
) -> Result<Vec<Edit>, Refusal> {
    if misfit.span.is_json() {
        return Err(IS_JSON);
    } else if misfit.kind != MisfitKind::BlockForArgument {
        return Ok(vec![Edit::delete(misfit.span.range.clone())]);
    }

    let wanted = type_of(shapes, misfit).ok_or("the schema does not have it")?;
    edit::blocks_to_value(file?, &misfit.span, &|path| takes(shapes, wanted, path))
}

fn type_of(shapes: &Shapes, misfit: &Misfit) -> Option<TypeId> {
    Some(shapes.field(misfit.parent?, misfit.name())?.type_id)
}

/// What the argument takes to which `path` leads from one of this type.
fn takes(shapes: &Shapes, id: TypeId, path: &[&str]) -> Option<Takes> {
    match (&shapes[id], path) {
        (Type::Map(element), [_, rest @ ..]) if shapes[*element].is_primitive() => {
            takes(shapes, *element, rest)
        }
        (_, [name, rest @ ..]) => takes(
            shapes,
            shapes.field(shapes.element(id), name)?.type_id,
            rest,
        ),
        (Type::Object(_), []) => Some(Takes::Object),
        (Type::Map(element), []) if shapes[*element].is_primitive() => Some(Takes::Object),
        (Type::List(element) | Type::Set(element), []) if shapes.is_object(*element) => {
            Some(Takes::ListOfObjects)
        }
        (_, []) => Some(Takes::Other),
    }
}
