//! Reports disagreement about which release of Terraform or OpenTofu runs a root.
//!
//! A pin is a version that a version file or a pipeline job installs. Each pin is compared with the
//! first pin of the same tool, with `required_version`, and with the release that last wrote the
//! state, and only its first disagreement is reported. Lines of pipeline files are never quoted.

use std::sync::Arc;

use semver::Version;

use crate::config::pins::Pin;
use crate::config::pipeline::Job;
use crate::known::features::{self, Situation};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::policy::Need;
use crate::model::root::{ModuleConstraint, Root};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::path::FilePath;
use crate::value::release::Release;
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("version-drift"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Version files, pipelines, `required_version` and the state disagree",
    explanation: "A root module that is run by different releases of Terraform or OpenTofu \
        flips between their behaviours, and a state that a newer release wrote may not suit an \
        older one. This rule reports the places that disagree about the release.\n\n\
        A pin is a setting that selects the release to install. The rule reads pins from the \
        nearest `.terraform-version`, `.opentofu-version` and `.tool-versions` files. It also \
        reads the versions that are written literally in GitHub, GitLab, Bitbucket and Azure \
        pipelines, and applies each to the folders that its job works in. The `terraform_version` of a \
        project in `atlantis.yaml` applies to that project's folder. The image that a Dockerfile builds on \
        applies to the roots at or below its folder, or below the one above `docker`, `ci` or `.devcontainer`, \
        unless Atlantis names their version, or the file has several releases of the tool. It compares the pins \
        with each other, with `required_version`, and with the release that last wrote the \
        state. A state that is merely older than the pin is normal, and is not reported.\n\n\
        With `--target`, it also reports a pin to another minor release than the target, since the \
        upgrade is not done until that pin has moved.\n\n\
        HashiCorp replaced its signing key in April 2021. Of the releases before 0.15.1, only \
        0.11.15, 0.12.31, 0.13.7 and 0.14.11 know the new key, and the others cannot install \
        HashiCorp's providers from the registry. A pin to one of those others is reported, and so \
        is such a target. The same goes for 1.6.0, which refuses a provider whose signing key has \
        expired.\n\n\
        A pipeline job that runs whichever release happens to be on its runner gets a note, \
        unless an exact `required_version` would catch the difference.",
    tags: &[],
    needs: &[Need::Pipelines],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The version file gives developers Terraform 1.9.8, while the pipeline runs \
        1.5.7.",
    input: fixture!(
        "version-drift/example",
        ["main.tf", ".terraform-version", ".gitlab-ci.yml"]
    ),
    repair: Repair::ByHand(&[]),
    solution: "Use one release everywhere.",
    repaired: fixture!("version-drift/example-repaired", [".gitlab-ci.yml"]),
};

/// A state that was last written by a release above all those that some constraint allows.
struct NewerState<'a> {
    path: &'a FilePath,
    writer: &'a Version,
}

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let jobs = jobs_that_run(cx, root);
    let certain_jobs = jobs.iter().filter(|job| job.runs_in(&root.dir));
    let job_pins = certain_jobs.flat_map(|job| &job.pins);
    let pins: Vec<&Pin> = root.pins.iter().chain(job_pins).collect();
    let required = root.core_terms();

    // With no pin, `required_version` is all that a state can be compared with.
    let mut findings: Vec<Finding> = if pins.is_empty() {
        required
            .iter()
            .filter_map(|term| check_required_version(cx, root, term))
            .collect()
    } else {
        pins.iter()
            .filter_map(|pin| check_pin(cx, root, pin, &pins))
            .collect()
    };

    // A version file for the other tool does nothing once the target's has one. A job still runs that tool.
    let has_own_file = root.pins.iter().any(|pin| pin.tool == root.release.tool);
    let files = root.pins.iter();
    let in_force = files.filter(|pin| pin.tool == root.release.tool || !has_own_file);
    for pin in in_force.chain(jobs.iter().flat_map(|job| &job.pins)) {
        findings.extend(check_target(cx, pin).or_else(|| check_signing_key_of(pin)));
    }
    if !pins
        .iter()
        .any(|pin| pin.allowed.allows(&root.release.version))
    {
        findings.extend(check_signing_key(&root.release, Location::from(&root.dir)));
    }

    // An exact `required_version` stops a job that has any other release.
    let is_exact = required.iter().any(|term| term.constraint.is_exact());
    for job in jobs {
        if job.floats && !is_exact {
            findings.push(report_unpinned_job(job));
        }
    }

    findings
}

/// The pipeline jobs that may work in the root's folder or above it. None runs a reusable module.
fn jobs_that_run<'a>(cx: &'a Context, root: &Root) -> Vec<&'a Job> {
    if root.is_library() {
        return Vec::new();
    }

    cx.model
        .jobs
        .near(&root.dir)
        .map(Arc::as_ref)
        .filter(|job| job.may_run_in(&root.dir))
        .collect()
}

/// The finding for the first thing that `pin` disagrees with.
fn check_pin(cx: &Context, root: &Root, pin: &Pin, all_pins: &[&Pin]) -> Option<Finding> {
    let first = all_pins.iter().find(|other| other.tool == pin.tool)?;
    if disagree(&first.allowed, &pin.allowed) {
        let version = first.label();
        let finding = report_pin(pin, &format!("{version} elsewhere"));
        return Some(finding.related(Location::unquoted(&first.span), format!("pins {version}")));
    }

    if let Some(span) = required_version_that_excludes(root, pin) {
        let finding = report_pin(pin, &format!("required_version is {}", span.text()));
        return Some(finding.related(span, "excludes it"));
    }

    // The versions of the two tools cannot be compared, and it is the root's that wrote the state.
    if pin.tool != root.tool {
        return None;
    }
    let state = find_newer_state(cx, root, &pin.allowed)?;
    let finding = report_pin(pin, &format!("{} last wrote the state", state.writer));
    Some(finding.related(state.path, "this state"))
}

fn check_target(cx: &Context, pin: &Pin) -> Option<Finding> {
    let target = cx.policy.target.as_ref()?;
    if pin.is_in_series_of(target) {
        return None;
    }

    let finding = report_pin(pin, &format!("the target is {target}"));
    Some(finding.help(if cx.policy.move_pins {
        "change it once the roots that it applies to have moved"
    } else {
        "change it as part of the upgrade; --move-pins changes version files, and not pipelines"
    }))
}

/// A pin to a whole series gets the last release in it.
fn check_signing_key_of(pin: &Pin) -> Option<Finding> {
    let release = Release {
        tool: pin.tool,
        version: pin.lowest(),
    };
    check_signing_key(&release, Location::unquoted(&pin.span)).filter(|_| pin.allowed.is_exact())
}

fn check_signing_key(release: &Release, location: Location) -> Option<Finding> {
    if let Some(retirement) = features::retirement(Situation::ExpiredSigningKey.into(), release) {
        let message = format!("{release} refuses a provider whose signing key has expired");
        let finding = Finding::new(Severity::Warning, location, message)
            .note("`init` stops at such a provider with \"openpgp: key expired\"");
        return Some(finding.help(format!("use {}", retirement.restored_in?.version)));
    }

    let key = Situation::CurrentSigningKey.into();
    let first_with_key = match features::retirement(key, release) {
        Some(retirement) => retirement.restored_in?,
        None => features::absence(key, release)?.added_in?,
    };

    let message = format!("{release} predates the rotation of HashiCorp's signing key");
    let finding = Finding::new(Severity::Warning, location, message)
        .note("`init` cannot verify HashiCorp's providers from the registry")
        .help(format!("use {}", first_with_key.version));
    Some(finding)
}

/// The first `required_version` that the pinned release would check and fail.
fn required_version_that_excludes<'a>(root: &'a Root, pin: &Pin) -> Option<&'a Span> {
    let release = Release {
        tool: pin.tool,
        version: pin.lowest(),
    };

    for node in &root.tree.nodes {
        for written in node.module.core_constraints(&release) {
            if let Ok(required) = &written.value
                && disagree(required, &pin.allowed)
            {
                return Some(&written.span);
            }
        }
    }
    None
}

/// Whether no release satisfies both constraints.
fn disagree(a: &Constraint, b: &Constraint) -> bool {
    Constraint::all(Dialect::Core, [a, b]).lowest().is_none()
}

fn report_pin(pin: &Pin, disagreement: &str) -> Finding {
    let message = format!(
        "{} {} is pinned here, but {disagreement}",
        pin.tool,
        pin.label()
    );

    Finding::new(Severity::Warning, Location::unquoted(&pin.span), message)
        .help("use one version everywhere, and none older than the last that wrote the state")
}

fn check_required_version(cx: &Context, root: &Root, term: &ModuleConstraint) -> Option<Finding> {
    let state = find_newer_state(cx, root, term.constraint)?;

    let message = format!(
        "required_version {} excludes {}, which last wrote the state",
        term.span.text(),
        state.writer
    );
    let finding = Finding::new(Severity::Warning, term.span, message)
        .related(state.path, "this state")
        .help("find the run that uses the newer release");
    Some(finding)
}

/// The first of the root's states that is too new for `allowed`. A constraint that allows nothing
/// at all is left to `required-version`.
fn find_newer_state<'a>(
    cx: &'a Context,
    root: &'a Root,
    allowed: &Constraint,
) -> Option<NewerState<'a>> {
    for file in cx.model.states_of(root) {
        let Some(writer) = file.writer() else {
            continue;
        };
        if allowed.lowest().is_some() && allowed.lowest_from(writer).is_none() {
            let path = &file.path;
            return Some(NewerState { path, writer });
        }
    }
    None
}

fn report_unpinned_job(job: &Job) -> Finding {
    let message = format!("the job {} runs whichever release its runner has", job.name);

    Finding::new(Severity::Note, Location::unquoted(&job.span), message)
        .help("install a fixed version in the job, or set an exact `required_version`")
}
