//! Recognises a fix that would leave every file as it is. No finding may offer one.

use crate::lockfile::change;
use crate::model::fix::{Fix, StateEdit, Step};

pub fn changes_nothing(fix: &Fix) -> bool {
    fix.steps.iter().all(is_idle)
}

fn is_idle(step: &Step) -> bool {
    match step {
        Step::Edit { source, edits } => edits
            .iter()
            .all(|edit| source.text[edit.range.clone()] == edit.text),
        Step::Lock {
            source,
            tool,
            changes,
        } => source.encode(&change::apply(source, changes, *tool)) == source.bytes(),
        Step::State {
            edit: StateEdit::ReplaceProvider { replacements, .. },
            ..
        } => replacements
            .iter()
            .all(|replacement| replacement.from.text == replacement.to.text),
        Step::Declare { declaration, .. } => {
            declaration.source.is_none() && declaration.versions.is_empty()
        }
        Step::Append { blocks, .. } => blocks.is_empty(),
        Step::Reencode(_) | Step::State { .. } | Step::MakeExecutable { .. } => false,
    }
}
