//! Warns of the pipeline jobs that install a release which cannot run the result of a plan.
//!
//! A job's version holds no repair, since it is often changed in the same commit.

use std::collections::BTreeSet;

use super::plan::Plan;
use crate::model::Model;
use crate::model::finding::Location;
use crate::value::path::FilePath;
use crate::value::release::Tool;

/// `after` is the model once the plan is carried out. `--move-pins` speaks for the `moved` roots.
pub fn notices(plan: &Plan, after: &Model, moved: &BTreeSet<FilePath>) -> BTreeSet<String> {
    let mut notices = BTreeSet::new();

    for root in after.roots.iter().filter(|root| !moved.contains(&root.dir)) {
        let Some(needed) = plan.needed_by(after, root) else {
            continue;
        };

        let jobs = after.jobs.iter().filter(|job| job.runs_in(&root.dir));
        for pin in jobs.flat_map(|job| &job.pins) {
            if pin.tool == Tool::Terraform && pin.allowed.lowest_from(needed).is_none() {
                notices.insert(format!(
                    "{} installs Terraform {}, but the repairs need {needed} or later",
                    Location::unquoted(&pin.span),
                    pin.label()
                ));
            }
        }
    }
    notices
}
