//! Reads roots again with other modules than they call, to tell the user what would happen then.
//!
//! All of this is advice. No version of a module is ever changed, since a new one may replace resources.

mod defaults;
mod search;
mod upgrades;

use crate::load::Session;
use crate::model::Model;
use crate::model::finding::Finding;

pub fn advise(session: &Session, model: &Model, findings: &mut Vec<Finding>) {
    upgrades::name_clearing_versions(session, findings);
    findings.extend(defaults::warnings(session, model, findings));
}
