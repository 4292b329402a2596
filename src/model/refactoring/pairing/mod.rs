//! Finds the new address of an object that would be destroyed, and the `moved` block that takes it there.
//!
//! A wrong move turns a destroy into an update of the wrong object. So a pair needs evidence, must be the only
//! match in both directions, and is never made by order.

mod case;
mod likeness;
mod matching;
mod proposals;
mod vacancies;

pub use self::case::{Case, Witness};
use crate::model::outlook::{Fate, Outlook};

/// Adds the proposals to an outlook, and to each loss its new address or its candidates.
pub fn propose(case: &Case, outlook: &mut Outlook) {
    let orphans = case.orphans(outlook);
    if orphans.is_empty() {
        return;
    }

    let matches = matching::find(case, &orphans);
    let (proposals, proposal_of) = proposals::make(case, outlook, &orphans, &matches.pairs);
    outlook.proposals = proposals;

    for (index, orphan) in orphans.iter().enumerate() {
        let Fate::Destroyed(loss) = &mut outlook.outcomes[orphan.outcome].fate else {
            continue;
        };
        if let Some(import) = matches.imports.get(&index) {
            loss.imported_by = Some(import.value.clone());
            loss.basis.add(&import.basis);
        }
        match matches.pairs.get(&index) {
            Some(pair) => {
                loss.saved_at = Some((pair.to.clone(), proposal_of[&index]));
                loss.basis.add(&pair.basis);
            }
            None => loss.candidates = matches.candidates.get(&index).cloned().unwrap_or_default(),
        }
    }
}
