//! One loading of the model, with what the rules say about it.

use crate::load::{Overlay, Session};
use crate::model::Model;
use crate::model::finding::Finding;
use crate::rules;

pub struct Diagnosis {
    pub model: Model,
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    /// Judges the inputs as they are.
    pub fn of(session: &Session) -> Self {
        Self::with_overlay(session, &Overlay::default())
    }

    /// Judges the inputs as they would be with `overlay` written.
    pub fn with_overlay(session: &Session, overlay: &Overlay) -> Self {
        let model = session.load(overlay);
        let findings = rules::run(&model, session.policy);
        Self { model, findings }
    }
}
