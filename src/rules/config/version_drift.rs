use crate::config::pins::Pin;
use crate::config::pipeline::Job;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::path::FilePath;
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("version-drift"),
    severity: Severity::Warning,
    fix: "no",
    summary: "Version files, pipelines, `required_version` and the state disagree",
    explanation: "A root that is run by different releases flips between their behaviours, and a state that a newer one \
        wrote may not suit an older one. Compared are the nearest `.terraform-version`, `.opentofu-version` and \
        `.tool-versions`; literal versions in GitHub, GitLab, Bitbucket and Azure pipelines, for the folders that \
        each job works in; `required_version`; and the release that last wrote the state. A state that is merely \
        older than the pin is normal.\n\n\
        A job that runs whichever binary its runner has gets a note, unless an exact `required_version` would \
        catch the difference.",
    needs: &[Need::Pipelines],
    check: Check::Root(check),
};

fn disagree(a: &Constraint, b: &Constraint) -> bool {
    Constraint::all(Dialect::Core, [a, b]).lowest().is_none()
}

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let applies = |job: &&Job| {
        !root.is_library()
            && job
                .folders
                .iter()
                .any(|folder| root.dir.real().starts_with(folder))
    };
    let jobs: Vec<&Job> = cx.model.jobs.iter().filter(applies).collect();
    let pins: Vec<&Pin> = root
        .pins
        .iter()
        .chain(jobs.iter().flat_map(|job| &job.pins))
        .collect();
    let mut findings: Vec<Finding> = pins
        .iter()
        .filter_map(|pin| drift(cx, root, pin, &pins))
        .collect();
    let required = root.core_terms();
    for term in required.iter().filter(|_| pins.is_empty()) {
        let message = |writer| {
            format!(
                "required_version {} excludes {writer}, which last wrote the state",
                term.span.text()
            )
        };
        findings.extend(
            newer_writer(cx, root, term.constraint).map(|(path, writer)| {
                Finding::new(Severity::Warning, term.span, message(writer))
                    .related(path, "this state")
                    .help("find the run that uses the newer release")
            }),
        );
    }
    let is_exact = required.iter().any(|term| term.constraint.is_exact());
    findings.extend(
        jobs.iter()
            .filter(|job| job.floats && !is_exact)
            .map(|job| {
                Finding::new(
                    Severity::Note,
                    Location::unquoted(&job.span),
                    format!("the job {} runs whichever release its runner has", job.name),
                )
                .help("install a fixed version in the job, or set an exact `required_version`")
            }),
    );
    findings
}

fn newer_writer<'a>(
    cx: &'a Context,
    root: &'a Root,
    allowed: &Constraint,
) -> Option<(&'a FilePath, &'a semver::Version)> {
    let mut writers = cx
        .model
        .states_of(root)
        .filter_map(|file| Some((&file.path, file.state()?.writer.as_ref()?)));
    writers.find(|(_, writer)| allowed.lowest().is_some() && allowed.lowest_from(writer).is_none())
}

/// The first thing that a pin disagrees with.
fn drift(cx: &Context, root: &Root, pin: &Pin, pins: &[&Pin]) -> Option<Finding> {
    let new = |other: String| {
        Finding::new(
            Severity::Warning,
            Location::unquoted(&pin.span),
            format!("{} {} is pinned here, but {other}", pin.tool, pin.label()),
        )
        .help("use one version everywhere")
    };
    let first = pins.iter().find(|first| first.tool == pin.tool)?;
    if disagree(&first.allowed, &pin.allowed) {
        return Some(new(format!("{} elsewhere", first.label())).related(
            Location::unquoted(&first.span),
            format!("pins {}", first.label()),
        ));
    }
    let release = Release {
        tool: pin.tool,
        version: pin.lowest(),
    };
    let mut required = root
        .tree
        .nodes
        .iter()
        .flat_map(|node| node.module.core_constraints(&release));
    if let Some(written) = required.find(|written| {
        written
            .value
            .as_ref()
            .is_ok_and(|allowed| disagree(allowed, &pin.allowed))
    }) {
        return Some(
            new(format!("required_version is {}", written.span.text()))
                .related(&written.span, "excludes it"),
        );
    }
    let (path, writer) = newer_writer(cx, root, &pin.allowed).filter(|_| pin.tool == root.tool)?;
    Some(new(format!("{writer} last wrote the state")).related(path, "this state"))
}
