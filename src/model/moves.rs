//! Decides which providers of a root the user has asked to move to another address.
//!
//! A provider that installs today never moves of its own accord. It takes `--map`, or one of the
//! rules named here selected by its whole id. A provider has at most one move.

use super::destination::Move;
use super::evidence::Hashes;
use super::finding::RuleId;
use super::implied::{self, ImpliedProvider};
use super::policy::Policy;
use super::resolve::{self, ResolvedProvider};
use super::root::Root;
use super::whole::Model;
use crate::value::addr::Provider;

/// Selecting it moves each provider with no `source` to where it lives now.
pub const SOURCE_MISSING: RuleId = RuleId("provider-source-missing");
/// Selecting it does the same for a provider that another module needs at the other address.
pub const DUPLICATE_TYPE: RuleId = RuleId("provider-duplicate-type");
/// Selecting it lets the lock entry and the states follow a `source` that was changed by hand.
pub const STATE_MISMATCH: RuleId = RuleId("state-provider-mismatch");

/// The moves that were asked for in a root. Their hashes are still to be looked up.
pub fn requested(model: &Model, policy: &Policy, root: &Root) -> Vec<Move> {
    let mut moves = mapped(policy, root);
    moves.extend(
        implied::providers_of(root)
            .iter()
            .filter_map(|implied| of_implied(model, policy, implied)),
    );
    if policy.is_chosen(STATE_MISMATCH) {
        moves.extend(locked(root).filter_map(|provider| after_changed_source(root, provider)));
    }

    // The sort is stable, so `--map` wins.
    moves.sort_by(|a, b| a.from.cmp(&b.from));
    moves.dedup_by(|a, b| a.from == b.from);
    moves
}

fn mapped(policy: &Policy, root: &Root) -> Vec<Move> {
    let mut moves = Vec::new();
    for from in root.needs.keys().chain(locked(root)) {
        if let Some(to) = resolve::mapped_need(policy, root, from) {
            moves.push(new_move(from, to));
        }
    }
    moves
}

fn of_implied(model: &Model, policy: &Policy, implied: &ImpliedProvider) -> Option<Move> {
    let is_asked_for = implied.is_mapped(policy) || policy.is_chosen(SOURCE_MISSING);
    if !is_asked_for && !policy.is_chosen(DUPLICATE_TYPE) {
        return None;
    }

    let mut to = implied.actual_address(model, policy)?;
    to.provider = implied.root.translate(to.provider);

    let is_duplicate = implied.root.needs.contains_key(&to.provider);
    (is_asked_for || is_duplicate).then(|| new_move(implied.address, to))
}

/// The move of a locked provider that is no longer needed, if exactly one of its type is.
fn after_changed_source(root: &Root, from: &Provider) -> Option<Move> {
    if root.needs.contains_key(&root.translate(from.clone())) {
        return None;
    }

    let needed = root.needs.keys();
    let same_type: Vec<&Provider> = needed.filter(|to| to.name() == from.name()).collect();
    let [to] = same_type[..] else {
        return None;
    };

    let to = ResolvedProvider::new(to.clone(), "the source in the configuration");
    Some(new_move(from, to))
}

fn locked(root: &Root) -> impl Iterator<Item = &Provider> {
    let entries = root.lock.iter().flat_map(|lock| &lock.entries);
    entries.map(|entry| &entry.provider)
}

fn new_move(from: &Provider, to: ResolvedProvider) -> Move {
    Move {
        from: from.clone(),
        to: to.provider,
        basis: to.basis,
        hashes: Hashes::new(),
    }
}
