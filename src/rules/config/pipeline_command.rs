//! Reports the commands in pipeline files that the target does not have.
//!
//! Lines of pipeline files are never quoted.

use super::wording;
use crate::config::pipeline::{CommandUse, Job};
use crate::known::features::{self, Feature};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("pipeline-command"),
    severity: Severity::Error,
    fix: "no",
    summary: "A pipeline runs a command or option that the target does not have",
    explanation: "An upgrade can leave every root working and still break the pipeline that runs \
        them. Terraform 0.15 removed `init -verify-plugins`, `init -get-plugins`, `destroy -force`, \
        and the folder at the end of commands such as `plan DIR`. It also removed `init -lock` and \
        `validate -var-file`, which later releases brought back. Terraform 0.13 has no `-chdir`.\n\n\
        The rule reads the scripts in GitHub, GitLab, Bitbucket and Azure pipelines. It does not \
        follow variables or other files, and it takes a word for a folder only if that names a root.\n\n\
        The finding is an error if the job works in the root's folder or above it, and installs \
        either the target's minor release or whichever its runner has. For any other job it is a \
        warning, since that job may stay on its release.",
    tags: &[],
    needs: &[Need::Pipelines],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This job gives `plan` a folder, as releases before 0.15 allowed.",
    input: fixture!("pipeline-command/example", [".github/workflows/plan.yml"]),
    repair: Repair::ByHand(&[]),
    solution: "Name the folder with `-chdir`.",
    repaired: fixture!(
        "pipeline-command/example-repaired",
        [".github/workflows/plan.yml"]
    ),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    if root.is_library() {
        return Vec::new();
    }

    let mut findings = Vec::new();
    for job in cx
        .model
        .jobs
        .near(&root.dir)
        .filter(|job| !job.commands.is_empty() && job.may_run_in(&root.dir))
    {
        findings.extend(
            job.commands
                .iter()
                .filter_map(|command| report(root, job, command)),
        );
    }
    findings
}

fn report(root: &Root, job: &Job, command: &CommandUse) -> Option<Finding> {
    // A stray word may be anything that another shell or language puts there.
    if matches!(command.feature, Feature::CommandFolder(_))
        && !job.may_lead_to(&command.word, &root.dir)
    {
        return None;
    }

    let release = &root.release;
    let phrase = match features::retirement(command.feature, release) {
        Some(retirement) => retirement.phrase(),
        // A job that names the other tool will go on having what only that tool has.
        None if command.tool == release.tool => {
            features::absence(command.feature, release)?.phrase()
        }
        None => return None,
    };

    let is_certain = job.runs_in(&root.dir)
        && command.tool == release.tool
        && runs_target(job, release)
        && !command.may_fail
        && !job.is_template();
    let subject = wording::of_feature(command.feature, "").subject;
    let finding = Finding::new(
        Severity::error_if(is_certain),
        Location::unquoted(&command.span),
        format!("{subject} {phrase}"),
    )
    .note(format!("the job {} fails when it runs {release}", job.name))
    .help(help(command.feature));
    Some(finding)
}

fn runs_target(job: &Job, release: &Release) -> bool {
    job.floats || (!job.pins.is_empty() && job.pins.iter().all(|pin| pin.is_in_series_of(release)))
}

fn help(feature: Feature) -> &'static str {
    match feature {
        Feature::CommandFolder(_) => {
            "change to the folder first, or put `-chdir=DIR` before the subcommand"
        }
        Feature::CommandOption { name: "force", .. } => "write -auto-approve",
        Feature::CommandOption { name: "chdir", .. } => "change to the folder first",
        Feature::CommandOption {
            name: "get-plugins",
            ..
        } => {
            "leave it out; -plugin-dir or a `provider_installation` block keeps `init` from downloading"
        }
        Feature::CommandOption {
            name:
                "verify-plugins" | "lock" | "lock-timeout" | "var" | "var-file" | "check-variables",
            ..
        } => "leave it out",
        _ => "change the job as part of the upgrade",
    }
}
