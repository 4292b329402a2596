//! Keeps a move to the other tool whole: a root's pins, version files and lock entries go together.

use super::move_pins::pins_in_the_way;
use crate::lockfile::change::LockChange;
use crate::model::finding::Location;
use crate::model::fix::{Fix, Step};
use crate::model::hold::{Hold, HoldKind};
use crate::model::root::Root;
use crate::value::addr::Provider;

/// Whether the fix locks a provider for the target's tool, in a root that still uses the other.
pub fn is_part_of_move(fix: &Fix, root: &Root) -> bool {
    let mut changes = fix.steps.iter().flat_map(Step::lock_changes);
    changes.any(
        |change| matches!(change, LockChange::Add(new) if is_for_other_tool(root, &new.provider)),
    )
}

/// A hold on such a fix while a pin keeps the root from the target.
pub fn hold_for_pins(fix: &Fix, root: &Root) -> Option<Hold> {
    if !is_part_of_move(fix, root) {
        return None;
    }

    let pin = pins_in_the_way(root).into_iter().next()?;
    let reason = format!(
        "the entry is for {}, but a root is pinned to {}",
        root.release.tool, root.tool
    );
    Some(Hold::new(HoldKind::Pin, reason).at(Location::unquoted(pin.span)))
}

/// Whether a plan gives the root such an entry.
pub fn has_begun(before: &Root, after: &Root) -> bool {
    let entries = after.lock.iter().flat_map(|lock| &lock.entries);
    let mut providers = entries.map(|entry| &entry.provider);
    providers.any(|provider| is_for_other_tool(before, provider) && !is_locked(before, provider))
}

/// Why the lock file has not come along, as a clause that follows "because".
pub fn why_lock_is_behind(after: &Root) -> Option<String> {
    let mut needed = after.needs.keys();
    let provider = needed
        .find(|provider| !is_locked(after, provider) && after.lock_entry(provider).is_some())?;
    Some(format!(
        "the lock entry of {} cannot move to {} with the rest",
        provider.short(),
        provider.host()
    ))
}

/// A provider whose `source` names a host is needed there by both tools.
fn is_for_other_tool(root: &Root, provider: &Provider) -> bool {
    let mut sources = root.uses(provider).filter_map(|(_, local)| local.source());
    root.tool != root.release.tool
        && provider.host() == root.release.tool.registry()
        && !sources.any(|source| source.resolve(root.tool) == *provider)
}

fn is_locked(root: &Root, provider: &Provider) -> bool {
    let mut lock = root.lock.iter();
    lock.any(|lock| lock.entry(provider).is_some())
}
