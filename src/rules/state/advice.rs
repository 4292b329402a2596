//! Builds the fixes that state rules offer.
//!
//! A state is not written while something blocks that (see [`WriteBlocker`]). A finding then has
//! no fix, and its help says what to do first.

use std::collections::HashMap;
use std::sync::Arc;

use super::grouping::StateEntry;
use crate::model::finding::{Finding, Location};
use crate::model::fix::{Fix, ProviderReplacement, StateEdit};
use crate::model::resolve::{self, ResolvedProvider, WriteBlocker};
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::state::{ProviderField, ProviderText};
use crate::value::addr::Provider;

/// The edit that gives entries another provider. Each keeps its module and its alias.
pub fn move_entries(entries: &[StateEntry], to: &ResolvedProvider) -> StateEdit {
    // Making a provider string means parsing it, so each distinct one is made only once.
    let mut new_strings: HashMap<&str, Option<Arc<ProviderText>>> = HashMap::new();
    let mut replacements = Vec::new();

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

/// Gives a finding `edit` as its fix, or else says why the state may not be written.
pub fn fix_unless_blocked(
    cx: &Context,
    file: &StateFile,
    finding: Finding,
    edit: StateEdit,
) -> Finding {
    match resolve::write_blocker(cx.model, cx.policy, file) {
        None => finding.fix(Fix::state(&file.path, edit)),
        Some(blocker) => explain_blocker(finding, &blocker),
    }
}

/// Replaces a finding's help with what must happen before its state can be written.
pub fn explain_blocker(finding: Finding, blocker: &WriteBlocker) -> Finding {
    match blocker {
        WriteBlocker::DigestMismatch => {
            finding.help("settle its digest mismatch first; until then the state is not written")
        }
        WriteBlocker::UnresolvedName(name) => finding.help(format!(
            "give an address for {name} with --map; until then the state is not written"
        )),
        WriteBlocker::UnreadableFile(span) => finding
            .related(Location::unquoted(span), "this may hold a pin or a source")
            .help(format!(
                "make {} readable first; until then the state is not written",
                span.source.path
            )),
        WriteBlocker::PinnedBefore013(span) => finding
            .related(*span, "this allows no release from 0.13 on")
            .help(format!(
                "lift the pin in {} first: no release that it allows could read the rewritten \
                 state",
                span.source.path
            )),
        WriteBlocker::OldFormat => finding.help(
            "this format is never rewritten; apply with 0.12.31 and 0.13.7, or let Terraform \
             convert it",
        ),
    }
}
