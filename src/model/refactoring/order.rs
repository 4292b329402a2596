//! The order in which moves are made, whatever the order of their blocks.

use std::collections::{BTreeMap, HashMap};

use super::pattern::Pattern;
use super::statements::Move;
use crate::value::addr::InstanceKey;

/// The indexes of the moves, each after those that it depends on. The error has those of a cycle.
pub fn of(moves: &[&Move]) -> Result<Vec<usize>, Vec<usize>> {
    let dependencies = dependencies(moves);
    let mut waiting_for: Vec<usize> = dependencies.iter().map(Vec::len).collect();
    let mut followers = vec![Vec::new(); moves.len()];
    for (index, earlier) in dependencies.iter().enumerate() {
        earlier
            .iter()
            .for_each(|&earlier| followers[earlier].push(index));
    }

    let mut order: Vec<usize> = (0..moves.len())
        .filter(|&index| waiting_for[index] == 0)
        .collect();
    let mut next = 0;
    while let Some(&made) = order.get(next) {
        for &follower in &followers[made] {
            waiting_for[follower] -= 1;
            if waiting_for[follower] == 0 {
                order.push(follower);
            }
        }
        next += 1;
    }

    let is_left = |index: &usize| waiting_for[*index] > 0;
    match (0..moves.len()).find(is_left) {
        None => Ok(order),
        Some(start) => Err(cycle_from(start, |index| {
            dependencies[index].iter().copied().find(is_left)
        })),
    }
}

fn cycle_from(start: usize, earlier_than: impl Fn(usize) -> Option<usize>) -> Vec<usize> {
    let mut positions = HashMap::new();
    let mut chain = Vec::new();

    for index in std::iter::successors(Some(start), |&index| earlier_than(index)) {
        if let Some(position) = positions.insert(index, chain.len()) {
            return chain.split_off(position);
        }
        chain.push(index);
    }
    chain
}

fn dependencies(moves: &[&Move]) -> Vec<Vec<usize>> {
    let sources = Ends::of(moves.iter().map(|statement| &statement.from));
    let destinations = Ends::of(moves.iter().map(|statement| &statement.to));

    let of_one = |(index, statement): (usize, &&Move)| {
        let related = destinations
            .near(&statement.from)
            .chain(destinations.near(&statement.to))
            .chain(sources.near(&statement.from));
        related
            .filter(|&other| other != index && depends_on(statement, moves[other]))
            .collect()
    };
    moves.iter().enumerate().map(of_one).collect()
}

/// The indexes of some ends, by the name and then the key with which each starts.
struct Ends<'a>(HashMap<&'a str, BTreeMap<Option<&'a InstanceKey>, Vec<usize>>>);

impl<'a> Ends<'a> {
    fn of(patterns: impl Iterator<Item = &'a Pattern>) -> Self {
        let mut ends = Self(HashMap::new());
        for (index, (name, key)) in patterns.map(Pattern::start).enumerate() {
            ends.0
                .entry(name)
                .or_default()
                .entry(key)
                .or_default()
                .push(index);
        }
        ends
    }

    /// Those that may have to do with `pattern`.
    fn near(&self, pattern: &'a Pattern) -> impl Iterator<Item = usize> {
        let (name, key) = pattern.start();
        let by_key = self.0.get(name);
        let with_any_key = by_key
            .filter(|_| key.is_none())
            .into_iter()
            .flat_map(BTreeMap::values);
        let with_own_key = by_key
            .filter(|_| key.is_some())
            .into_iter()
            .flat_map(move |by_key| [by_key.get(&None), by_key.get(&key)]);
        with_any_key
            .chain(with_own_key.flatten())
            .flatten()
            .copied()
    }
}

/// A part leaves before its whole moves, and arrives after that.
fn depends_on(own: &Move, other: &Move) -> bool {
    if own.from.chains_from(&other.to) {
        return true;
    }

    let is_nested = own.from.is_nested_in(&other.to)
        || own.to.is_nested_in(&other.to)
        || other.from.is_nested_in(&own.from)
        || other.to.is_nested_in(&own.from);
    // The moves inside a call match both its old and its new keys, and would otherwise form a cycle with it.
    is_nested && (own.home.0.len() >= other.home.0.len() || !own.only_changes_keys_of_call())
}
