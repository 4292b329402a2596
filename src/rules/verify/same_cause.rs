//! Keeps the binary's error from being reported beside a finding of ours that has the same cause.
//!
//! Our finding stays, because it has the advice and the repair. If it was a warning only for want of
//! certainty, the binary has now given that.

use std::collections::HashMap;

use super::verify_failed;
use crate::config::terragrunt::is_configuration;
use crate::model::Model;
use crate::model::finding::{Finding, Severity, Tag};
use crate::model::hold::HoldKind;
use crate::model::policy::Policy;
use crate::model::verification::{Refusal, Stage, Verification};
use crate::value::path::FilePath;

/// The errors that so many causes share that the same words prove nothing.
const COMMON_ERRORS: [&str; 8] = [
    "Call to unknown function",
    "Error in function call",
    "Invalid function argument",
    "Invalid reference",
    "Missing required argument",
    "Unsupported argument",
    "Unsupported attribute",
    "Unsupported block type",
];

/// How sure it is that a finding and a refusal have one cause.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    None,
    Likely,
    Certain,
}

/// Takes each root out of those of `failures` that `own` explains.
pub fn remove_explained(
    model: &Model,
    policy: &Policy,
    own: &mut [Finding],
    failures: &mut Vec<Finding>,
) {
    let mut own_by_root: HashMap<FilePath, Vec<usize>> = HashMap::new();
    for (index, finding) in own.iter_mut().enumerate() {
        if is_confirmed(model, policy, finding) {
            finding.severity = Severity::Error;
        }
        for root in &finding.roots {
            own_by_root.entry(root.clone()).or_default().push(index);
        }
    }

    failures.retain_mut(|failure| {
        if failure.rule != verify_failed::RULE.id {
            return true;
        }

        let mut roots = failure.roots.clone();
        roots.retain(|root| {
            let mut candidates = own_by_root.get(root).into_iter().flatten();
            let verification = &model.verifications[root];
            !candidates.any(|&index| explains(policy, &own[index], verification, failure))
        });
        failure.roots = roots;
        !failure.roots.is_empty()
    });
}

/// Whether the binary has refused every root of a warning for just that cause.
fn is_confirmed(model: &Model, policy: &Policy, finding: &Finding) -> bool {
    finding.severity == Severity::Warning
        && !has_fixed_severity(policy, finding)
        && !finding.roots.is_empty()
        && finding.roots.iter().all(|root| {
            model.verifications.get(root).is_some_and(|verification| {
                let mut refusals = verification.refusals.iter();
                refusals
                    .any(|refusal| likeness(finding, verification, refusal) == Likeness::Certain)
            })
        })
}

fn has_fixed_severity(policy: &Policy, finding: &Finding) -> bool {
    let setting = policy.rules.get(&finding.rule);
    setting.is_some_and(|setting| setting.severity.is_some())
}

fn explains(
    policy: &Policy,
    own: &Finding,
    verification: &Verification,
    failure: &Finding,
) -> bool {
    let needed = if own.severity == Severity::Error {
        Likeness::Likely
    } else if has_fixed_severity(policy, own) {
        Likeness::Certain
    } else {
        return false;
    };

    let mut refusals = verification.refusals.iter();
    refusals.any(|refusal| {
        is_reported_by(failure, verification, refusal)
            && likeness(own, verification, refusal) >= needed
    })
}

/// The finding may have been moved to a call or to a `generate` block, and reworded for that.
fn is_reported_by(failure: &Finding, verification: &Verification, refusal: &Refusal) -> bool {
    let message = verify_failed::message(verification, refusal);
    let (origin, place) = (failure.origin(), &refusal.location);

    failure.message.ends_with(&message)
        && (place.path.is_generated()
            || (origin.path == place.path && origin.position == place.position))
}

fn likeness(own: &Finding, verification: &Verification, refusal: &Refusal) -> Likeness {
    if verification.is_rehearsal && was_rehearsed(own) {
        return Likeness::None;
    }

    let is_same_file = own.origin().path == refusal.location.path;
    if own.rule.0 == "config-unreadable" && is_same_file && refusal.stage == Stage::Init {
        return Likeness::Certain;
    }

    let is_quoted = quotes(own, &refusal.summary);
    let is_same_place = is_at(own, refusal);
    // The binary puts an error in a template at the call that reads it.
    let is_telling = !COMMON_ERRORS.contains(&refusal.summary.as_str())
        || !is_configuration(own.origin().path.shown());

    if is_quoted && is_same_place {
        Likeness::Certain
    } else if is_same_place || (is_quoted && is_telling) || may_follow_from(own, refusal) {
        Likeness::Likely
    } else {
        Likeness::None
    }
}

/// Whether the copy had this finding's repair, so that it cannot be the cause.
fn was_rehearsed(own: &Finding) -> bool {
    match &own.hold {
        Some(hold) => hold.kind == HoldKind::Unverified,
        None => own.fix.is_some(),
    }
}

/// Whether one of the finding's notes quotes the error, or the start of it.
fn quotes(own: &Finding, summary: &str) -> bool {
    let parts = own.notes.iter().filter_map(|note| note.split('"').nth(1));
    let mut quoted = parts.filter(|part| !part.is_empty() && !summary.is_empty());
    quoted.any(|part| part.starts_with(summary) || summary.starts_with(part))
}

fn is_at(own: &Finding, refusal: &Refusal) -> bool {
    let Some(lines) = &refusal.lines else {
        let is_same_provider = refusal.provider.as_ref().map(ToString::to_string) == own.provider;
        return match &refusal.state {
            Some(state) => own.states.contains(state),
            None => refusal.provider.is_some() && is_same_provider,
        };
    };

    let related = own.related.iter().map(|other| &other.location);
    let mut places = [&own.location, own.origin()].into_iter().chain(related);
    places.any(|place| {
        place.path == refusal.location.path
            && place.position.is_some_and(|at| lines.contains(&at.line))
    })
}

/// Whether the refusal is too vague to be told from the finding.
fn may_follow_from(own: &Finding, refusal: &Refusal) -> bool {
    match &refusal.lines {
        None if refusal.provider.is_some() => own.provider.is_none() && own.states.is_empty(),
        None => refusal.state.is_none() && own.states.is_empty(),
        Some(_) => own.tags.contains(&Tag::Lock) && own.location.path == refusal.location.path,
    }
}
