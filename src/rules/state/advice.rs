//! Builds the fixes that state rules offer.
//!
//! A state is not written while something blocks that (see [`WriteBlocker`]). A finding then has
//! a hold, which says what to do first.

use std::collections::HashMap;
use std::sync::Arc;

use super::grouping::StateEntry;
use crate::model::finding::{Finding, Location};
use crate::model::fix::{Fix, ProviderReplacement, StateEdit};
use crate::model::hold::{Hold, HoldKind};
use crate::model::resolve::{self, ResolvedProvider, WriteBlocker};
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::state::{ProviderField, ProviderText};
use crate::value::addr::Provider;

/// The edit that gives entries another provider. Each keeps its module and its alias.
pub fn move_entries(entries: &[StateEntry], to: &ResolvedProvider) -> StateEdit {
    // Making a provider string means parsing it, so each distinct one is made only once.
    let mut new_strings: HashMap<&str, Option<Arc<ProviderText>>> = HashMap::new();
    let mut replacements = Vec::with_capacity(entries.len());

    for entry in entries {
        let old_string = &entry.field.value;
        let new_string = new_strings
            .entry(&old_string.text)
            .or_insert_with(|| string_with_provider(entry.field, &to.provider));
        if let Some(new_string) = new_string {
            replacements.push(ProviderReplacement {
                entry: entry.resource.index,
                from: Arc::clone(old_string),
                to: Arc::clone(new_string),
            });
        }
    }

    StateEdit::ReplaceProvider {
        replacements,
        basis: to.basis.clone(),
    }
}

/// The field's string with another provider in it, unless its meaning is unknown.
fn string_with_provider(field: &ProviderField, provider: &Provider) -> Option<Arc<ProviderText>> {
    let moved = resolve::intended(field)?.moved_to(provider);
    Some(ProviderText::new(moved.to_string()))
}

/// Gives a finding `fix`, and holds that if the state may not be written.
pub fn fix_unless_blocked(cx: &Context, file: &StateFile, finding: Finding, fix: Fix) -> Finding {
    let finding = finding.fix(fix);
    match resolve::write_blocker(cx.model, cx.policy, file) {
        // The planner holds every fix that a pin stands against.
        None | Some(WriteBlocker::PinnedBefore013(_)) => finding,
        Some(blocker) => finding.hold(hold_for(&blocker)),
    }
}

/// What must happen before a state can be written.
pub fn hold_for(blocker: &WriteBlocker) -> Hold {
    match blocker {
        WriteBlocker::DigestMismatch => {
            Hold::because("the state may not be the latest; settle its digest mismatch first")
        }
        WriteBlocker::OldFormat(3) => Hold::because(
            "the state has format 3, and must be converted first; see state-old-format",
        ),
        WriteBlocker::OldFormat(format) => Hold::new(
            HoldKind::Terraform011,
            format!("format {format} is never rewritten; Terraform 0.11 turns it into format 3"),
        ),
        WriteBlocker::UnreadableFile(span) => Hold::because(format!(
            "{} may hold a pin or a source; make it readable first",
            span.source.path
        ))
        .at(Location::unquoted(span)),
        WriteBlocker::UnresolvedName(name) => Hold::because(format!(
            "the state also uses {name}, which has no known address; give one with --map"
        )),
        WriteBlocker::PinnedBefore013(span) => {
            let reason = format!(
                "the pin in {} allows no release that could read the rewritten state",
                span.source.path
            );
            Hold::new(HoldKind::Pin, reason).at(span)
        }
    }
}
