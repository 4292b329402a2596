//! Keeps a proposal from being written for one state if another state of the root would be moved by it too.

use std::collections::HashSet;

use super::faults;
use super::ledger::Ledger;
use super::statements::{Move, Statements};
use crate::model::evaluation::Evaluator;
use crate::model::outlook::{Outlook, Proposal};
use crate::state::State;
use crate::value::addr::Endpoint;

const NOT_SHARED: &str = "another state of the root has or declares the old address, and nothing shows that the same \
    move is right for that";

impl Statements<'_> {
    /// The blocks serve every workspace and environment.
    pub fn doubt_what_is_not_shared(&self, states: Vec<(&State, Evaluator, &mut Outlook)>) {
        let proposed: HashSet<_> = states
            .iter()
            .flat_map(|(_, _, outlook)| &outlook.proposals)
            .map(ends)
            .collect();
        if proposed.is_empty() || states.len() == 1 {
            return;
        }

        let mut doubted = HashSet::new();
        for (state, evaluator, outlook) in &states {
            let own: HashSet<_> = outlook
                .proposals
                .iter()
                .filter(|proposal| proposal.doubt.is_none())
                .map(ends)
                .collect();
            let ledger = Ledger::after_moves(self, state);

            for (from, to) in proposed.difference(&own) {
                let statement = Move::in_root(from.clone(), to.clone());
                if !ledger.covered_by(&statement).is_empty()
                    || faults::declaration(evaluator, from, statement.is_whole).is_some()
                {
                    doubted.insert((from.clone(), to.clone()));
                }
            }
        }

        for proposal in states
            .into_iter()
            .flat_map(|(_, _, outlook)| &mut outlook.proposals)
        {
            // Another state may still need an import.
            proposal.replaces = None;
            if doubted.contains(&ends(proposal)) {
                proposal.doubt = proposal.doubt.or(Some(NOT_SHARED));
            }
        }
    }
}

fn ends(proposal: &Proposal) -> (Endpoint, Endpoint) {
    (proposal.from.clone(), proposal.to.clone())
}
