//! Reports backends and backend arguments that the target release deprecates or no longer has.
//!
//! It checks all the settings that `backend_uses` gathers.

use semver::Version;

use super::assume_role;
use super::backend_uses::{self, BackendUse, OLD_AZURE_NAME, SetArgument};
use crate::config::backend::BackendConfig;
use crate::config::edit;
use crate::known::features::{self, Feature, Retirement};
use crate::known::successors::{self, Successor};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::Fix;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, command};
use crate::value::edit::Edit;
use crate::value::release::{Release, Tool};

pub const RULE: Rule = Rule {
    id: RuleId("removed-backend"),
    severity: Severity::Error,
    fix: "where it is mechanical",
    summary: "A backend or backend argument that the target deprecates or no longer has",
    explanation: "A backend is the place where a root module keeps its state, and the `backend` \
        block configures it. This rule reports backends, and arguments of backends, that are \
        deprecated or removed in the target (the release that you check against). The \
        `terraform_remote_state` data source uses the same backends, so its `backend` and `config` \
        are checked and repaired in the same way.\n\n\
        The `atlas` backend was removed in Terraform 0.15. The `artifactory`, `etcd`, `etcdv3`, \
        `manta` and `swift` backends were removed in 1.3, and so was `azure`, the old name of \
        `azurerm`. To leave a removed backend, move the state with the last release that still \
        has it.\n\n\
        The S3 argument `lock_table` was removed in 0.13. The gcs argument `path` and the \
        azurerm arguments that start with `arm_` were removed in 0.15, and the gcs \
        arguments `project` and `region` in 0.12. The S3 argument \
        `use_legacy_workflow` was removed in 1.8. The flat S3 role arguments, which are those \
        such as `role_arn` that stand outside the `assume_role` object, were removed in \
        Terraform 1.10. The S3 argument `dynamodb_table` is deprecated from Terraform 1.11 on, \
        but is fine in OpenTofu.\n\n\
        `fix` moves the flat role arguments into `assume_role`, each with its comments. It \
        deletes those that are empty, which had no effect and which the object refuses. If \
        `role_arn` is empty or missing while others have values, they are left for you, since \
        the role may come from `-backend-config`.\n\n\
        `init` caches the backend's settings in the file `.terraform/terraform.tfstate`. That \
        file is checked too, since it also holds the settings that were given with \
        `-backend-config`. After you change the `backend` block, run `init -reconfigure`.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This backend gives `role_arn` as an argument of its own, which Terraform 1.10 \
        removed.",
    input: fixture!("removed-backend/example", ["main.tf"]),
    repair: Repair::Fix,
    solution: "The role moves into `assume_role`.",
    repaired: fixture!("removed-backend/example-repaired", ["main.tf"]),
};

const BOTH_LOCKS: &str = "both locks are on, so the table can go once no branch or pipeline locks only there; \
    `fix --locking lockfile --remote` removes it";

const MIGRATE_STATE: Feature = Feature::CommandOption {
    command: "init",
    name: "migrate-state",
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();
    for backend in backend_uses::all(root) {
        findings.extend(check_kind(&backend));
        for set in backend.arguments() {
            findings.extend(check_argument(&backend, &set));
        }
    }

    let Some(cached) = &root.cached_backend else {
        return findings;
    };
    for finding in &mut findings {
        if finding.location.path == cached.span.source.path {
            finding.help += ", wherever it is still set, and initialise the backend afresh";
            finding.commands = vec![command::in_root(cx, root, &["init", "-reconfigure"])];
        }
    }

    let has_error = findings
        .iter()
        .any(|finding| finding.severity == Severity::Error);
    if !has_error && lists_removed_argument(root, cached) {
        findings.push(report_stale_cache(cx, root, cached));
    }

    findings
}

/// The cached backend lists every argument of the release that wrote it, even those that were
/// never set. If the target has removed one, the cache no longer matches the block.
fn lists_removed_argument(root: &Root, cached: &BackendConfig) -> bool {
    cached
        .arguments
        .keys()
        .filter_map(|name| {
            features::retirement(
                Feature::BackendArgument {
                    backend: &cached.kind,
                    name,
                },
                &root.release,
            )
        })
        .any(|retirement| retirement.removed)
}

fn report_stale_cache(cx: &Context, root: &Root, cached: &BackendConfig) -> Finding {
    let location = Location::unquoted(&cached.span);
    let message = "an older release initialised this backend";

    Finding::new(Severity::Warning, location, message)
        .note(
            "in this working copy, `init` stops with \"Backend configuration changed\"; a clean \
             checkout is fine",
        )
        .help("initialise it afresh")
        .command(command::in_root(cx, root, &["init", "-reconfigure"]))
}

fn check_kind(backend: &BackendUse) -> Option<Finding> {
    let kind = backend.config.kind.as_str();
    let retirement = features::retirement(Feature::Backend(kind), &backend.root.release)?;

    let message = format!("the {kind} backend {}", retirement.phrase());
    let finding = if retirement.removed {
        backend.refused_kind(message)
    } else {
        Finding::new(
            Severity::Warning,
            backend.location(&backend.config.span),
            message,
        )
    };

    Some(match (kind, backend.data_source) {
        (OLD_AZURE_NAME, Some(_)) => finding
            .help("name it azurerm")
            .fix(rename_to_azurerm(backend)),
        (OLD_AZURE_NAME, None) => finding
            .help("name it azurerm, and run `init -reconfigure`")
            .fix(rename_to_azurerm(backend)),
        (_, Some(_)) => finding.help("move that state to another backend, and read it from there"),
        (_, None) => with_migration(finding, &retirement, &backend.root.release),
    })
}

/// Only a release that still has the backend can move the state out of it.
fn with_migration(finding: Finding, retirement: &Retirement, target: &Release) -> Finding {
    let Some(version) = retirement
        .last_release_before()
        .filter(|_| retirement.removed)
    else {
        return finding.help(format!(
            "configure another backend, and run {}",
            migration(target)
        ));
    };

    let last = Release {
        tool: Tool::Terraform,
        version,
    };
    finding
        .help(format!(
            "configure another backend, and run {} with {}",
            migration(&last),
            last.version
        ))
        .stop(last.version, "move the state to another backend")
}

/// The command with which `release` moves a state.
fn migration(release: &Release) -> &'static str {
    if features::refuses(MIGRATE_STATE, release) {
        "`init`"
    } else {
        "`init -migrate-state`"
    }
}

fn rename_to_azurerm(backend: &BackendUse) -> Option<Fix> {
    let span = &backend.config.span;
    if !backend.is_editable(span) {
        return None;
    }

    let start = span.range.start + span.text().find(OLD_AZURE_NAME)?;
    let edit = Edit::replace(start..start + OLD_AZURE_NAME.len(), "azurerm");
    Fix::edits(&span.source, vec![edit], Since::ALWAYS)
}

fn check_argument(backend: &BackendUse, set: &SetArgument) -> Option<Finding> {
    let feature = Feature::BackendArgument {
        backend: backend.kind(),
        name: set.name,
    };
    let retirement = features::retirement(feature, &backend.root.release)?;
    let successor = successors::successor(set.name);

    let kind = &backend.config.kind;
    let message = format!(
        "the {kind} backend's `{}` {}",
        set.name,
        retirement.phrase()
    );
    if !retirement.removed {
        // Reading a state takes no lock, so a data source has nothing to replace.
        if backend.data_source.is_some() && set.name == "dynamodb_table" {
            return None;
        }
        // The release in use today may not know the successor, so there is no fix yet.
        let finding = Finding::new(Severity::Warning, backend.location(set.span), message);
        let has_both_locks = set.name == "dynamodb_table"
            && backend.config.text("use_lockfile").as_deref() == Some("true");
        return Some(finding.help(if has_both_locks {
            BOTH_LOCKS.to_owned()
        } else {
            help_for(&successor)
        }));
    }

    let mut finding = match successor {
        // Up to 0.15.3 these had an error of their own.
        Successor::Nothing => backend.refusal(set.span, message, "", ""),
        _ => backend.refused_argument(set, message),
    };
    finding = finding.help(help_for(&successor));
    if let Some(restored) = &retirement.restored_in {
        finding = finding.note(format!("{} accepts it again", restored.short_name()));
    }
    if set.argument.written.is_some() && backend.is_editable(set.span) {
        finding = offer_successor(finding, backend, set, &successor);
    }
    Some(finding)
}

fn help_for(successor: &Successor) -> String {
    match successor {
        Successor::Renamed(new_name) => format!("rename it to `{new_name}`"),
        Successor::Role(key) => format!("move it into `assume_role = {{ {key} = ... }}`"),
        Successor::Nothing => "delete it, since the backend no longer creates buckets".to_owned(),
        Successor::Other(advice) => (*advice).to_owned(),
    }
}

/// Adds the fix that puts `successor` in the place of an argument.
fn offer_successor(
    finding: Finding,
    backend: &BackendUse,
    set: &SetArgument,
    successor: &Successor,
) -> Finding {
    let source = &set.span.source;
    if backend
        .data_source
        .is_some_and(|data_source| !data_source.shows_every_argument)
    {
        return finding;
    }

    match *successor {
        Successor::Renamed(new_name) if backend.config.get(new_name).is_none() => {
            finding.fix(Fix::edits(
                source,
                edit::rename(set.span, new_name),
                known_since(new_name),
            ))
        }
        Successor::Role(_) => match assume_role::fix(backend.config, source) {
            Ok(fix) => finding.fix(fix),
            Err(hold) => finding.hold(hold),
        },
        Successor::Nothing => finding.fix(Fix::edits(
            source,
            set.deletion().into_iter().collect(),
            Since::HCL_2,
        )),
        Successor::Renamed(_) | Successor::Other(_) => finding,
    }
}

/// The oldest releases that know the new name of an argument.
fn known_since(new_name: &str) -> Since {
    match new_name {
        "dynamodb_table" => Since::ALWAYS,
        "use_path_style" => Since::terraform(Version::new(1, 6, 0)),
        // The azurerm arguments lost their `arm_` in 0.12.
        _ => Since::HCL_2,
    }
}
