//! Reports a state that the target cannot read because of what a newer release wrote into it.

use crate::known::features::{self, Feature, Situation};
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::{Resource, State};
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("state-too-new"),
    severity: Severity::Error,
    fix: "no",
    summary: "The target refuses a state that a newer release wrote",
    explanation: "The `terraform_version` field of a state records the release that last wrote \
        it. Terraform 0.13 refuses a state that was written by a release newer than itself, \
        even if that is only a later patch release. From 0.14 on the field is not checked.\n\n\
        Later releases can still meet something in a state that they do not know. Terraform 1.3 \
        and 1.4 cannot read the results of a `check` block, even when the block is gone. They and \
        1.5 cannot read the results of a variable's validation, which are written from 1.7 on. The \
        last patch releases, 1.3.10, 1.4.7 and 1.5.7, skip both. No release before 1.4 can plan \
        with a `terraform_data` resource in the state.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "Terraform 0.13.7 wrote this state, and the target is the older 0.13.5.",
    input: fixture!("state-too-new/example", ["args", "terraform.tfstate"]),
    repair: Repair::ByHand(&[]),
    solution: "Leave the state as it is, and choose a release that is at least as new as the \
        one that wrote it.",
    repaired: fixture!("state-too-new/example-repaired", ["args"]),
};

const TERRAFORM_DATA: &str = "terraform_data";

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(state) = file.state() else {
        return Vec::new();
    };
    let release = cx.release_of(file);

    check_writer(file, &release)
        .or_else(|| check_results(file, state, &release))
        .or_else(|| check_terraform_data(file, state, &release))
        .into_iter()
        .collect()
}

fn check_writer(file: &StateFile, release: &Release) -> Option<Finding> {
    let writer = file
        .writer()
        .filter(|writer| release.is_0_13() && **writer > release.version)?;

    let message = format!("this state was written by {writer}, which is newer than {release}");
    let finding = Finding::new(Severity::Error, &file.path, message)
        .note(format!(
            "it stops with \"state snapshot was created by Terraform v{writer}, which is newer \
             than current\""
        ))
        .help("use that release, or any from 0.14 on");
    Some(finding)
}

fn check_results(file: &StateFile, state: &State, release: &Release) -> Option<Finding> {
    let kinds = state.checked_kinds;
    let (situation, what) = if kinds.has_variables {
        (Situation::StateValidationResults, "a variable's validation")
    } else if kinds.has_check_blocks {
        (Situation::StateCheckResults, "a check block")
    } else {
        return None;
    };
    let restored = features::retirement(situation.into(), release)?.restored_in?;

    let message = format!("this state has the results of {what}, which {release} cannot read");
    let finding = Finding::new(Severity::Error, &file.path, message)
        .note("it stops with \"unsupported checkable object kind\"")
        .help(format!("use {}, which skips them", restored.short_name()));
    Some(finding)
}

fn check_terraform_data(file: &StateFile, state: &State, release: &Release) -> Option<Finding> {
    let absence = features::absence(Feature::ResourceType(TERRAFORM_DATA), release)?;
    let resources: Vec<&Resource> = state
        .resources
        .iter()
        .filter(|entry| &*entry.address.resource.kind == TERRAFORM_DATA && entry.has_objects())
        .collect();

    let location = Location::provider_field(&file.path, resources.first()?.providers.first()?);
    let message = format!(
        "this state holds {TERRAFORM_DATA}, which {}",
        absence.phrase()
    );
    let finding = Finding::new(Severity::Error, location, message)
        .resources(resources)
        .note("`plan` fails, even if the resource is no longer in the configuration")
        .help("use such a release, or remove the resource with it first, which destroys it and runs its destroy provisioners");
    Some(finding)
}
