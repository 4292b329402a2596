//! The one fix that takes a state from format 3 to format 4.
//!
//! A converted state with legacy addresses, or with flat attributes that its provider refuses, would
//! suit no release. So the fix has all three parts, whichever rule offers it.

use super::legacy_entries::LegacyEntries;
use super::{advice, flat_entries, new_address, output_types};
use crate::model::finding::Location;
use crate::model::fix::{Fix, StateEdit, Step};
use crate::model::hold::Hold;
use crate::model::resolve::{self, WriteBlocker};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::state::{Obstacle, Resource, State};

/// The fix, or why there is none. None unless the state has format 3.
pub fn of(cx: &Context, file: &StateFile, legacy: &LegacyEntries) -> Option<Result<Fix, Hold>> {
    let state = file.state().filter(|state| state.format == 3)?;
    Some(check(cx, file, state).and_then(|()| fix(cx, file, state, legacy)))
}

/// A clause that follows "because", with the way out.
pub fn explain(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::WithAndWithoutIndex(address) => format!(
            "the state has both {address} and {address}[0], and a plan would destroy one of them; \
             settle which is in use with Terraform 0.11 first"
        ),
        Obstacle::InvalidName(address) => format!(
            "later releases cannot address {address}, whose name is no identifier; rename it in \
             the configuration and with `state mv` of Terraform 0.11 first"
        ),
        Obstacle::Repeated(address) => {
            format!("the state has two entries for {address}; remove the one that is out of date")
        }
        Obstacle::NotUtf8 => "the state holds bytes that are not UTF-8, which would be lost".into(),
    }
}

fn check(cx: &Context, file: &StateFile, state: &State) -> Result<(), Hold> {
    match resolve::conversion_blocker(cx.model, cx.policy, file) {
        // The planner holds every fix that a pin stands against.
        None | Some(WriteBlocker::PinnedBefore013(_)) => {}
        Some(blocker) => return Err(advice::hold_for(&blocker)),
    }
    if file.snapshot.document.lossy {
        return Err(Hold::because(explain(&Obstacle::NotUtf8)));
    }
    if let Some(obstacle) = state.obstacles.first() {
        return Err(Hold::because(explain(obstacle)));
    }

    let mut fields = state.fields();
    match fields.find(|(_, field)| field.reference().is_none() || field.value.text.contains('[')) {
        Some((resource, field)) => {
            let reason = format!(
                "the provider string of {} is not one that 0.11 writes; correct it first",
                resource.address
            );
            Err(Hold::because(reason).at(Location::provider_field(&file.path, field)))
        }
        None => Ok(()),
    }
}

fn fix(cx: &Context, file: &StateFile, state: &State, legacy: &LegacyEntries) -> Result<Fix, Hold> {
    let root = cx.model.root(file.root);
    let mut steps = Vec::new();
    let mut edits = vec![StateEdit::Convert {
        counted: root
            .map(|root| counted(root, file, state))
            .unwrap_or_default(),
        structural_outputs: root.map(output_types::structural).unwrap_or_default(),
    }];

    for (provider, entries) in legacy {
        // A name with no address has got this far only if `--prune-empty` drops all its entries.
        if let Some(to) = &provider.resolved {
            steps.extend(new_address::steps_before(cx, file, entries, &to.provider)?);
            edits.push(advice::move_entries(entries, to));
        }
    }
    for flat in flat_entries::of(cx, file) {
        edits.extend(flat.edit());
    }

    steps.extend(edits.into_iter().map(|edit| Step::State {
        path: file.path.clone(),
        edit,
    }));
    Ok(Fix::of_steps(steps, Since::SOURCE_ADDRESSES))
}

/// 0.11 stored the one instance of `count = 1` with no index.
fn counted(root: &Root, file: &StateFile, state: &State) -> Vec<usize> {
    let resources = state.resources.iter();
    resources
        .filter(|resource| resource.lacks_index() && has_count(root, file, resource))
        .map(|resource| resource.index)
        .collect()
}

/// A `moved` block may give the instance another index, so it is left to that.
fn has_count(root: &Root, file: &StateFile, resource: &Resource) -> bool {
    let address = &resource.address.resource;
    let Some(path) = resource.address.module_path() else {
        return false;
    };
    let Some(module) = root.module_at(&path) else {
        return false;
    };

    let block = module.blocks().at(&address.to_string());
    let mut outcomes = file.outlook.of_entry(resource.index).iter();
    block.is_some_and(|block| block.argument("count").is_some())
        && !outcomes.any(|outcome| outcome.is_moved_by_block)
}
