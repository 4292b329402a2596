//! One loading of the model, with what the rules say about it and which of their fixes are held.

use std::collections::HashMap;

use super::decisions::Decisions;
use super::outcome::Outcome;
use super::plan::Plan;
use super::rehearsal::{Rehearsal, Verifications};
use super::users::Users;
use super::{holds, module_trials, move_pins};
use crate::load::{Overlay, Session};
use crate::model::Model;
use crate::model::finding::Finding;
use crate::model::fix::Step;
use crate::model::hold::Hold;
use crate::rules;
use crate::value::path::FilePath;
use crate::verify::Verifier;

pub struct Diagnosis {
    pub model: Model,
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    /// Judges the inputs as they are, and reads nothing else. A plan may therefore hold more.
    pub fn of(session: &Session) -> Self {
        let model = session.load(&Overlay::default());
        let mut findings = rules::run(&model, session.policy);

        holds::review(session, &model, &Decisions::default(), &mut findings);
        Self { model, findings }.for_report(session)
    }

    /// Judges the inputs once a plan was carried out. Of `rehearsed`, only what the binary said of a
    /// root whose changes were all written still holds.
    pub fn after_writing(
        session: &Session,
        decisions: &Decisions,
        outcomes: &[Outcome],
        mut rehearsed: Verifications,
    ) -> Self {
        let mut left = Self::for_plan(session, &Overlay::default(), decisions).for_report(session);
        move_pins::explain(&left.model, &decisions.unmoved, &mut left.findings);
        move_pins::arrivals::explain(&decisions.not_upgraded, &mut left.findings);
        left.add_holds_of(outcomes);
        if rehearsed.is_empty() {
            return left;
        }

        let failed = outcomes.iter().filter(|outcome| outcome.written.is_none());
        for root in Users::new(&left.model).roots(failed.map(|outcome| &outcome.path)) {
            rehearsed.remove(&root.dir);
        }
        left.add_verifications(session, rehearsed);
        left
    }

    fn add_holds_of(&mut self, outcomes: &[Outcome]) {
        let holds: HashMap<&FilePath, &Hold> = outcomes
            .iter()
            .filter_map(|outcome| Some((&outcome.path, outcome.hold.as_ref()?)))
            .collect();

        for finding in &mut self.findings {
            let mut steps = finding.offered_fix().into_iter().flat_map(|fix| &fix.steps);
            if let Some(&hold) = steps.find_map(|step| holds.get(step.path())) {
                finding.hold = Some(hold.clone());
            }
        }
    }

    /// Has the real binary run the roots as they are, and adds what it says.
    pub fn verify(&mut self, session: &Session, verifier: &Verifier) {
        let rehearsal = Rehearsal {
            session,
            verifier,
            plan: &Plan::default(),
            after: &self.model,
        };
        let results = rehearsal.results(&Decisions::default());

        self.add_verifications(session, results);
    }

    pub fn add_verifications(&mut self, session: &Session, results: Verifications) {
        self.model.verifications = results;
        rules::add_verification(&self.model, session.policy, &mut self.findings);
    }

    /// Adds the advice about remote modules. It costs too much for each round of a plan.
    pub fn for_report(mut self, session: &Session) -> Self {
        module_trials::advise(session, &self.model, &mut self.findings);
        self
    }

    /// Judges the inputs as they would be with `overlay` written. If a file that other roots may
    /// share is to be edited, the model also gets the roots outside the inputs that use them.
    pub fn for_plan(session: &Session, overlay: &Overlay, decisions: &Decisions) -> Self {
        let mut model = session.load(overlay);
        let mut findings = rules::run(&model, session.policy);

        let mut steps = findings
            .iter()
            .filter_map(Finding::offered_fix)
            .flat_map(|fix| &fix.steps);
        if session.policy.move_constraints
            || !overlay.texts.is_empty()
            || steps.any(Step::changes_text)
        {
            session.add_neighbours(&mut model, overlay);
        }

        holds::review(session, &model, decisions, &mut findings);
        Self { model, findings }
    }
}
