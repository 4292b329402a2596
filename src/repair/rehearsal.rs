//! Has the real binary run the result of a plan, and holds the repairs of each root that does not pass.

use std::collections::HashMap;
use std::sync::Arc;

use super::decisions::{Decisions, Moved};
use super::plan::Plan;
use super::users::Users;
use crate::load::Session;
use crate::model::Model;
use crate::model::hold::{Hold, HoldKind};
use crate::model::root::Root;
use crate::model::verification::{Depth, Verification};
use crate::value::path::FilePath;
use crate::verify::Verifier;

pub type Verifications = HashMap<FilePath, Arc<Verification>>;

pub struct Rehearsal<'a> {
    pub session: &'a Session<'a>,
    pub verifier: &'a Verifier<'a>,
    pub plan: &'a Plan,
    /// The model once the plan is carried out.
    pub after: &'a Model,
}

impl Rehearsal<'_> {
    /// Adds a decision for each root that the plan reaches and that does not pass.
    pub fn check(&self, moved: &Moved, decisions: &mut Decisions) {
        let Some(depth) = self.session.policy.verify else {
            return;
        };

        for (dir, verification) in self.verify(&self.reached()) {
            let Some(hold) = why_held(&verification, depth) else {
                continue;
            };
            let hold = match hold.place {
                Some(_) => hold,
                None => hold.at(&dir),
            };

            decisions.take_back(moved, &dir, &hold.reason);
            decisions.held.insert(dir.clone(), hold);
            decisions.failed_rehearsals.insert(dir, verification);
        }
    }

    /// What to report for each root. For one that was held, that is the rehearsal which held it.
    pub fn results(&self, decisions: &Decisions) -> Verifications {
        let mut roots = self.reached();
        roots.extend(self.asked_about());
        roots.sort_by_key(|root| &root.dir);
        roots.dedup_by_key(|root| &root.dir);
        roots.retain(|root| !decisions.failed_rehearsals.contains_key(&root.dir));

        let mut results = self.verify(&roots);
        results.extend(decisions.failed_rehearsals.clone());
        results
    }

    /// The roots that are among the inputs, or that have a state which is.
    pub fn asked_about(&self) -> Vec<&Root> {
        let roots = self.after.roots.iter();
        roots
            .filter(|root| self.after.is_asked_about(root))
            .collect()
    }

    fn reached(&self) -> Vec<&Root> {
        Users::new(self.after).roots(self.plan.changes.keys())
    }

    fn verify(&self, roots: &[&Root]) -> Verifications {
        let overlay = self.plan.overlay();
        let results = self
            .verifier
            .verify(self.session, self.after, &overlay, roots);

        let dirs = roots.iter().map(|root| root.dir.clone());
        dirs.zip(results).collect()
    }
}

/// None if the root has passed.
fn why_held(verification: &Verification, depth: Depth) -> Option<Hold> {
    let binary = &verification.binary;

    if let Some(refusal) = verification.refusals.first() {
        let reason = format!("{binary} refuses the result ({})", refusal.summary);
        return Some(Hold::new(HoldKind::Unverified, reason).at(refusal.location.clone()));
    }

    if let Some((state, misfit)) = verification.misfits.first() {
        let reason = format!("{binary} refuses the result ({})", misfit.describe());
        return Some(Hold::new(HoldKind::Unverified, reason).at(state));
    }

    let reason = match (verification.first_loss(), &verification.obstacle) {
        (Some(loss), _) => format!(
            "the plan of {binary} would then {} {}",
            loss.action.verb(),
            loss.address
        ),
        (None, _) if verification.passed == Some(depth) => return None,
        (None, Some(obstacle)) => format!("the result was not verified: {}", obstacle.cause),
        (None, None) => "the result was not verified".to_owned(),
    };
    Some(Hold::new(HoldKind::Unverified, reason))
}
