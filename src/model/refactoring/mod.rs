//! What the next plan does with the addresses in a state: which objects move, and which are then kept,
//! forgotten or destroyed.
//!
//! This is the only resolver of `moved` and `removed` blocks. It follows `internal/refactoring` of both tools.

mod agreement;
mod fates;
mod faults;
mod imports;
mod ledger;
mod order;
mod pairing;
mod pattern;
mod statements;

pub use self::pairing::Witness;
pub use self::statements::Statements;

use super::evaluation::Evaluator;
use super::outlook::{Fault, Outlook};
use crate::state::State;

impl Statements<'_> {
    /// What keeps a plan from following the blocks.
    pub fn faults(&self, evaluator: &Evaluator) -> Vec<Fault> {
        let mut found = faults::of_moves_and_removals(self, evaluator);
        found.extend(imports::faults(evaluator));
        found
    }

    /// With a `witness`, it also looks for the moves that would save what is destroyed.
    pub fn outlook(
        &self,
        evaluator: &Evaluator,
        state: &State,
        witness: Option<&dyn Witness>,
    ) -> Outlook {
        let ledger = ledger::Ledger::after_moves(self, state);
        let mut outlook = Outlook {
            outcomes: fates::judge(self, evaluator, state, &ledger),
            proposals: Vec::new(),
        };

        if let Some(witness) = witness {
            let case = pairing::Case {
                statements: self,
                evaluator,
                state,
                ledger: &ledger,
                witness,
            };
            pairing::propose(&case, &mut outlook);
        }
        outlook
    }
}
