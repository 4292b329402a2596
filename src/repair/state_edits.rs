//! Works out what a state holds once some edits are made. No bytes are touched.

use std::collections::BTreeMap;

use crate::model::fix::StateEdit;
use crate::model::stored::Snapshot;
use crate::state::Content;
use crate::value::source::Encoding;

pub fn edit_snapshot(snapshot: &mut Snapshot, edit: &StateEdit) {
    match (edit, &mut snapshot.document.content) {
        (StateEdit::ReplaceProvider { replacements, .. }, Content::State(state)) => {
            for replacement in replacements {
                state.replace_provider(replacement.entry, &replacement.from.text, &replacement.to);
            }
        }
        (StateEdit::Prune, Content::State(state)) => state.drop_empty_entries(),
        (
            StateEdit::Convert {
                counted,
                structural_outputs,
            },
            Content::State(state),
        ) => {
            state.convert(counted, structural_outputs);
        }
        (StateEdit::DropData(entries), Content::State(state)) => state.drop_data(entries),
        (StateEdit::Unflatten(entries), Content::State(state)) => state.unflatten(entries),
        (StateEdit::Mend, _) => snapshot.document.mend(),
        (StateEdit::Reencode, _) => snapshot.document.encoding = Encoding::Utf8,
        (StateEdit::Digest, _) => {
            if let Some(digests) = snapshot.digest_mut() {
                digests.stored = digests.computed;
            }
        }
        (StateEdit::DropDigest, _) => {
            if let Some(digests) = snapshot.digest_mut() {
                digests.stored = None;
            }
        }
        // The other edits are of entries, which only a readable state has.
        _ => {}
    }
}

/// Notes, for each new provider string, where its address came from.
pub fn record_bases(bases: &mut BTreeMap<String, String>, edit: &StateEdit) {
    let StateEdit::ReplaceProvider {
        replacements,
        basis,
    } = edit
    else {
        return;
    };
    for replacement in replacements {
        // Thousands of entries may get the same string.
        if bases.get(&replacement.to.text) != Some(basis) {
            bases.insert(replacement.to.text.clone(), basis.clone());
        }
    }
}
