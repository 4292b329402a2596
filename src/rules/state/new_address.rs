//! The fix that gives entries of one state a new address, with all that this address needs.
//!
//! An address that replaces a legacy name comes with its `source` in each module that has none.
//! Without that, neither Terraform 0.12 nor a later release could run the root.

use super::grouping::StateEntry;
use super::{advice, provider_move, sources, unbounded};
use crate::model::finding::Finding;
use crate::model::fix::{Fix, Step};
use crate::model::hold::{Hold, HoldKind};
use crate::model::resolve::{self, ResolvedProvider};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::tree::ModuleLookup;
use crate::rules::Context;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;

/// Gives a finding the fix that moves `entries`, which share one provider, to `to`.
pub fn offer(
    cx: &Context,
    file: &StateFile,
    finding: Finding,
    entries: &[StateEntry],
    to: &ResolvedProvider,
) -> Finding {
    let mut fix = Fix::state(&file.path, advice::move_entries(entries, to));

    match steps_before(cx, file, entries, &to.provider) {
        Ok(mut steps) => {
            steps.append(&mut fix.steps);
            advice::fix_unless_blocked(cx, file, finding, Fix { steps, ..fix })
        }
        // With the fix, the planner knows to hold the state's other addresses too.
        Err(hold) => finding.fix(fix).hold(first_hold(cx, file, hold)),
    }
}

/// What blocks the state itself must be settled before `hold`, but for a pin, which can be moved.
fn first_hold(cx: &Context, file: &StateFile, hold: Hold) -> Hold {
    resolve::write_blocker(cx.model, cx.policy, file)
        .map(|blocker| advice::hold_for(&blocker))
        .filter(|of_state| of_state.kind != HoldKind::Pin)
        .unwrap_or(hold)
}

/// The steps in other files without which the state must not get the address.
pub fn steps_before(
    cx: &Context,
    file: &StateFile,
    entries: &[StateEntry],
    to: &Provider,
) -> Result<Vec<Step>, Hold> {
    let Some(root) = cx.model.root(file.root) else {
        return Ok(Vec::new());
    };
    let destination = root.translate(to.clone());

    let Some(name) = resolve::intended(entries[0].field).and_then(ProviderRef::legacy_name) else {
        sources::check_version(root, &destination, &destination)?;
        return Ok(Vec::new());
    };
    let implied = Provider::implied(name, root.release.tool);
    if destination != implied {
        provider_move::check_mirror_has_it(root, &implied, &destination)?;
        check_modules_were_read(root, entries, &destination)?;
    }

    let mut steps = Vec::new();
    for requested in &root.moves {
        if requested.to == destination && is_settled_in_configuration(root, &requested.from) {
            steps.extend(provider_move::fix(cx, root, requested)?.steps);
        }
    }
    if steps.is_empty() {
        steps = sources::for_legacy_name(cx, root, name, to)?;
        steps.extend(unbounded::bound(cx, file, name, &destination)?);
    }

    // The states go last here, since the legacy entries need their source first.
    steps.sort_by_key(|step| matches!(step, Step::State { .. }));
    Ok(steps)
}

/// Whether a module names `provider` in a `source`, or the lock file has it. Declaring the missing
/// sources would then leave something behind at the old address.
fn is_settled_in_configuration(root: &Root, provider: &Provider) -> bool {
    root.lock_entry(provider).is_some() || root.uses(provider).any(|(_, local)| local.has_source())
}

/// Holds an address that needs a `source` in a module of which nothing is known.
fn check_modules_were_read(root: &Root, entries: &[StateEntry], to: &Provider) -> Result<(), Hold> {
    if root.tree.gaps.is_empty() {
        return Ok(());
    }

    let mut modules = entries
        .iter()
        .filter_map(|entry| entry.resource.address.module_path());
    let Some(unread) = modules.find(|path| matches!(root.tree.find(path), ModuleLookup::NotSeen))
    else {
        return Ok(());
    };

    Err(Hold::because(format!(
        "{unread} was not read, and must give the source {}; run `{} get` first",
        to.short(),
        root.tool.command()
    )))
}
