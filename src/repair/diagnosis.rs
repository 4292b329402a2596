//! One loading of the model, with what the rules say about it and which of their fixes are held.

use super::decisions::Decisions;
use super::{holds, module_trials};
use crate::load::{Overlay, Session};
use crate::model::Model;
use crate::model::finding::Finding;
use crate::model::fix::Step;
use crate::rules;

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
        if session.policy.move_pins || !overlay.texts.is_empty() || steps.any(Step::changes_text) {
            session.add_neighbours(&mut model, overlay);
        }

        holds::review(session, &model, decisions, &mut findings);
        Self { model, findings }
    }
}
