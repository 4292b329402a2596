//! Reports backends and backend arguments that the target release deprecates or no longer has.
//!
//! Besides the `backend` block, it checks the cached backend: the settings that the last `init`
//! saved in `.terraform/terraform.tfstate`. That file may hold credentials, so it is never quoted,
//! and it belongs to Terraform, so it is never edited.

use semver::Version;

use super::assume_role;
use crate::config::backend::{Argument, BackendConfig};
use crate::known::removals::{self, Feature, Successor};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::Fix;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::{Check, Context, Rule, command};
use crate::value::edit::Edit;
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("removed-backend"),
    severity: Severity::Error,
    fix: "where it is mechanical",
    summary: "A backend or backend argument that the target deprecates or no longer has",
    explanation: "A backend is the place where a root module keeps its state, and the `backend` \
        block configures it. This rule reports backends, and arguments of backends, that are \
        deprecated or removed in the target (the release that you check against).\n\n\
        The `atlas` backend was removed in Terraform 0.15. The `artifactory`, `etcd`, `etcdv3`, \
        `manta` and `swift` backends were removed in 1.3, and so was `azure`, the old name of \
        `azurerm`. To leave a removed backend, move the state with the last release that still \
        has it.\n\n\
        The S3 argument `lock_table` was removed in 0.13. The gcs argument `path` and the \
        azurerm arguments that start with `arm_` were removed in 0.15. The S3 argument \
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
    needs: &[],
    check: Check::Root(check),
};

/// The name that the `azurerm` backend also had until Terraform 1.3.
const OLD_AZURE_NAME: &str = "azure";

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = match &root.backend {
        Some(backend) => check_backend(root, backend),
        None => Vec::new(),
    };
    let Some(cached) = &root.cached_backend else {
        return findings;
    };

    // Cached arguments that apply to a backend of the same kind were merged into it when it was
    // loaded, so they have been checked with it.
    let is_checked = root
        .backend
        .as_ref()
        .is_some_and(|backend| backend.kind == cached.kind);
    if !is_checked {
        findings.extend(check_backend(root, cached));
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
        .filter_map(|name| removals::status(Feature::Argument(&cached.kind, name), &root.release))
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

/// Checks the kind of a backend, and then each argument that has a value.
fn check_backend(root: &Root, backend: &BackendConfig) -> Vec<Finding> {
    let for_arguments = backend
        .arguments
        .iter()
        .filter(|(name, _)| backend.get(name).is_some())
        .filter_map(|(name, argument)| check_argument(root, backend, name, argument));

    check_kind(root, backend)
        .into_iter()
        .chain(for_arguments)
        .collect()
}

fn check_kind(root: &Root, backend: &BackendConfig) -> Option<Finding> {
    let kind = backend.kind.as_str();
    let retirement = removals::status(Feature::Backend(kind), &root.release)?;

    let severity = Severity::error_if(retirement.removed);
    let message = format!("the {kind} backend {}", retirement.phrase());
    let mut finding = Finding::new(severity, safe_location(root, &backend.span), message);
    if retirement.removed {
        finding = finding.note("`init` stops, because it does not know that backend");
    }

    if kind == OLD_AZURE_NAME {
        let finding = finding.help("name it azurerm, and run `init -reconfigure`");
        return Some(finding.fix(rename_to_azurerm(root, &backend.span)));
    }

    // Only a release that still has the backend can move the state out of it.
    if retirement.removed
        && let Some(last) = retirement.last_release_before()
    {
        let help = format!("configure another backend, and run `init -migrate-state` with {last}");
        let finding = finding.help(help);
        return Some(finding.stop(last, "move the state to another backend"));
    }

    Some(finding.help("configure another backend, and run `init -migrate-state`"))
}

/// The fix for the label in `backend "azure"`, which is the text of `header`.
fn rename_to_azurerm(root: &Root, header: &Span) -> Option<Fix> {
    if !is_editable(root, header) {
        return None;
    }

    let start = header.range.start + header.text().find(OLD_AZURE_NAME)?;
    let edit = Edit::replace(start..start + OLD_AZURE_NAME.len(), "azurerm");
    Fix::edits(&header.source, vec![edit], Since::ALWAYS)
}

fn check_argument(
    root: &Root,
    backend: &BackendConfig,
    name: &str,
    argument: &Argument,
) -> Option<Finding> {
    let kind = backend.kind.as_str();
    let kind_in_table = match kind {
        OLD_AZURE_NAME => "azurerm",
        other => other,
    };
    let retirement = removals::status(Feature::Argument(kind_in_table, name), &root.release)?;
    let successor = removals::successor(name);

    // An argument that was not written in a file is reported at its backend.
    let span = match &argument.written {
        Some(spans) => &spans.name,
        None => &backend.span,
    };
    let severity = Severity::error_if(retirement.removed);
    let message = format!("the {kind} backend's `{name}` {}", retirement.phrase());
    let mut finding =
        Finding::new(severity, safe_location(root, span), message).help(help_for(&successor));

    if is_in_cached_backend(root, span) {
        finding = finding.note(
            "only the last `init` recorded it, so it comes from -backend-config or an earlier \
             block; correct that and run `init -reconfigure`",
        );
    } else if retirement.removed {
        finding = finding.note("`init` stops with \"Unsupported argument\"");
    }

    // While it is only deprecated, the release in use today may not know its successor.
    if retirement.removed && argument.written.is_some() && is_editable(root, span) {
        finding = offer_successor(finding, backend, span, &successor);
    }
    Some(finding)
}

fn help_for(successor: &Successor) -> String {
    match successor {
        Successor::Renamed(new_name) => format!("rename it to `{new_name}`"),
        Successor::Role(key) => format!("move it into `assume_role = {{ {key} = ... }}`"),
        Successor::Other(advice) => (*advice).to_owned(),
    }
}

/// Adds the fix that puts `successor` in the place of the argument whose name is at `name_span`.
fn offer_successor(
    finding: Finding,
    backend: &BackendConfig,
    name_span: &Span,
    successor: &Successor,
) -> Finding {
    match *successor {
        Successor::Renamed(new_name) if backend.get(new_name).is_none() => {
            let edit = Edit::replace(name_span.range.clone(), new_name);
            finding.fix(Fix::edits(
                &name_span.source,
                vec![edit],
                known_since(new_name),
            ))
        }
        Successor::Role(_) => match assume_role::fix(backend, &name_span.source) {
            Ok(fix) => finding.fix(fix),
            Err(hold) => finding.hold(hold),
        },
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

fn is_in_cached_backend(root: &Root, span: &Span) -> bool {
    root.cached_backend
        .as_ref()
        .is_some_and(|cached| cached.span.source.path == span.source.path)
}

/// The fixes are written in the native syntax, so JSON files are not edited either.
fn is_editable(root: &Root, span: &Span) -> bool {
    !is_in_cached_backend(root, span) && !span.source.path.name().ends_with(".json")
}

/// The location of a span, with its line shown unless it is in the cached backend.
fn safe_location(root: &Root, span: &Span) -> Location {
    if is_in_cached_backend(root, span) {
        Location::unquoted(span)
    } else {
        Location::from(span)
    }
}
