//! The pipeline jobs that install a release which cannot run the result of a repair.
//!
//! Such a job holds the repair, unless a target says that the root is to move on. Then it gets a notice,
//! since its version is often changed in the same commit.

use std::collections::BTreeSet;

use semver::Version;

use super::plan::Plan;
use crate::model::Model;
use crate::model::finding::Location;
use crate::model::fix::Fix;
use crate::model::hold::Hold;
use crate::model::policy::Policy;
use crate::model::root::Root;
use crate::value::path::FilePath;
use crate::value::release::Tool;

pub fn hold(model: &Model, policy: &Policy, fix: &Fix, root: &Root) -> Option<Hold> {
    if policy.target.is_some() {
        return None;
    }

    let needed = fix.since.of(Tool::Terraform)?;
    let (label, place) = installed_below(model, root, needed).next()?;
    let reason = format!(
        "the result needs Terraform {needed} or later, but a pipeline installs {label}; change that, or give \
        the release that you are moving to with --target"
    );
    Some(Hold::because(reason).at(place))
}

/// `after` is the model once the plan is carried out. `--move-pins` speaks for the `moved` roots.
pub fn notices(plan: &Plan, after: &Model, moved: &BTreeSet<FilePath>) -> BTreeSet<String> {
    let mut notices = BTreeSet::new();

    for root in after.roots.iter().filter(|root| !moved.contains(&root.dir)) {
        let Some(needed) = plan.needed_by(after, root) else {
            continue;
        };

        for (label, place) in installed_below(after, root, needed) {
            notices.insert(format!(
                "{place} installs Terraform {label}, but the repairs need {needed} or later"
            ));
        }
    }
    notices
}

/// The versions of Terraform below `needed` that the jobs of a root install, and where they say so.
fn installed_below(
    model: &Model,
    root: &Root,
    needed: &Version,
) -> impl Iterator<Item = (String, Location)> {
    model
        .jobs
        .pins_in(&root.dir)
        .filter(|pin| pin.tool == Tool::Terraform && pin.allowed.lowest_from(needed).is_none())
        .map(|pin| (pin.label().to_string(), Location::unquoted(&pin.span)))
}
