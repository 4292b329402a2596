use crate::config::backend::BackendConfig;
use crate::known::removals::{self, Feature, Successor};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::Fix;
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule, command};
use crate::value::edit::Edit;
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("removed-backend"),
    severity: Severity::Error,
    fix: "where it is mechanical",
    summary: "A backend or backend argument that the target deprecates or no longer has",
    explanation: "Removed backends: `atlas` in 0.15; `artifactory`, `etcd`, `etcdv3`, `manta`, `swift` and the name `azure` \
        in 1.3. Move the state with the last release that has the backend.\n\n\
        Removed arguments: S3 `lock_table` in 0.13; gcs `path` and azurerm `arm_*` in 0.15; S3 \
        `use_legacy_workflow` in 1.8; the flat S3 role arguments in Terraform 1.10. S3 `dynamodb_table` is \
        deprecated from Terraform 1.11 and fine in OpenTofu. The backend pointer in `.terraform` is checked too, \
        since it holds what `-backend-config` supplied. After changing the block, run `init -reconfigure`.",
    needs: &[],
    check: Check::Root(check),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = root
        .backend
        .as_ref()
        .map(|backend| of_backend(root, backend))
        .unwrap_or_default();
    let is_covered = |pointer: &&BackendConfig| {
        root.backend
            .as_ref()
            .is_some_and(|backend| backend.kind == pointer.kind)
    };
    findings.extend(
        root.cached_backend
            .as_ref()
            .filter(|pointer| !is_covered(pointer))
            .map(|pointer| of_backend(root, pointer))
            .unwrap_or_default(),
    );

    // A pointer that lists removed names no longer matches its block, even if they were never set.
    let is_stale = |pointer: &&BackendConfig| {
        pointer.arguments.keys().any(|name| {
            removals::status(Feature::Argument(&pointer.kind, name), &root.release)
                .is_some_and(|change| change.removed)
        })
    };
    if let Some(pointer) = root.cached_backend.as_ref().filter(is_stale).filter(|_| {
        findings
            .iter()
            .all(|finding| finding.severity != Severity::Error)
    }) {
        let finding = Finding::new(
            Severity::Warning,
            Location::unquoted(&pointer.span),
            "an older release initialised this backend",
        )
        .note("in this working copy, `init` stops with \"Backend configuration changed\"; a clean checkout is fine")
        .help("initialise it afresh");
        findings.push(finding.command(command::in_root(cx, root, &["init", "-reconfigure"])));
    }
    findings
}

fn of_backend(root: &Root, backend: &BackendConfig) -> Vec<Finding> {
    let kind = backend.kind.as_str();
    let in_pointer = |span: &Span| {
        root.cached_backend
            .as_ref()
            .is_some_and(|pointer| pointer.span.source.path == span.source.path)
    };
    let is_editable =
        |span: &Span| !in_pointer(span) && !span.source.path.name().ends_with(".json");
    let place = |span: &Span| {
        if in_pointer(span) {
            Location::unquoted(span)
        } else {
            span.into()
        }
    };
    let mut findings = Vec::new();
    if let Some(change) = removals::status(Feature::Backend(kind), &root.release) {
        let finding = Finding::new(
            Severity::error_if(change.removed),
            place(&backend.span),
            format!("the {kind} backend {}", change.phrase()),
        );
        let finding = if change.removed {
            finding.note("`init` stops, because it does not know that backend")
        } else {
            finding
        };
        let label = backend
            .span
            .text()
            .find("azure")
            .map(|at| backend.span.range.start + at)
            .filter(|_| is_editable(&backend.span));
        findings.push(
            match change.last_release_before().filter(|_| change.removed) {
                _ if kind == "azure" => finding
                    .help("name it azurerm, and run `init -reconfigure`")
                    .fix(label.and_then(|at| {
                        Fix::edits(
                            &backend.span.source,
                            vec![Edit::replace(at..at + kind.len(), "azurerm")],
                        )
                    })),
                Some(last) => finding
                    .help(format!(
                        "configure another backend, and run `init -migrate-state` with {last}"
                    ))
                    .stop(last, "move the state to another backend"),
                None => finding.help("configure another backend, and run `init -migrate-state`"),
            },
        );
    }
    for (name, argument) in backend
        .arguments
        .iter()
        .filter(|(name, _)| backend.get(name).is_some())
    {
        let Some(change) = removals::status(
            Feature::Argument(if kind == "azure" { "azurerm" } else { kind }, name),
            &root.release,
        ) else {
            continue;
        };
        let span = argument
            .written
            .as_ref()
            .map_or(&backend.span, |(name, _)| name);
        let (help, edits) = match removals::successor(name) {
            Successor::Renamed(new) => (
                format!("rename it to `{new}`"),
                backend
                    .get(new)
                    .is_none()
                    .then(|| vec![Edit::replace(span.range.clone(), new)]),
            ),
            Successor::Role(key) => (
                format!("move it into `assume_role = {{ {key} = ... }}`"),
                fold_role(backend),
            ),
            Successor::Other(advice) => (advice.to_owned(), None),
        };
        let message = format!("the {kind} backend's `{name}` {}", change.phrase());
        let mut finding =
            Finding::new(Severity::error_if(change.removed), place(span), message).help(help);
        if in_pointer(span) {
            finding = finding.note("only the last `init` recorded it, so it comes from -backend-config or an earlier block; correct that and run `init -reconfigure`");
        } else if change.removed {
            finding = finding.note("`init` stops with \"Unsupported argument\"");
        }
        // While it is only deprecated, the release in use today may not know its successor.
        let edits =
            edits.filter(|_| change.removed && argument.written.is_some() && is_editable(span));
        findings.push(finding.fix(edits.and_then(|edits| Fix::edits(&span.source, edits))));
    }
    findings
}

/// Gathers the flat role arguments into one `assume_role` object, if each stands alone on its lines in one file.
fn fold_role(backend: &BackendConfig) -> Option<Vec<Edit>> {
    let mut parts = Vec::new();
    for (name, argument) in backend
        .arguments
        .iter()
        .filter(|(name, _)| backend.get(name).is_some())
    {
        if let Successor::Role(key) = removals::successor(name) {
            let (name, value) = argument.written.as_ref()?;
            let text = if key == "duration" {
                format!("\"{}s\"", argument.value.text().ok()?)
            } else {
                value.text().to_owned()
            };
            parts.push((
                name,
                name.source.whole_lines(name.range.start..value.range.end)?,
                key,
                text,
            ));
        }
    }
    parts.sort_by_key(|(_, lines, ..)| lines.start);
    let (first, ..) = parts.first()?;
    if backend.get("assume_role").is_some()
        || parts
            .iter()
            .any(|(name, ..)| name.source.path != first.source.path)
    {
        return None;
    }
    let (indent, newline) = (
        first.source.indent(first.range.start),
        first.source.newline(),
    );
    let width = parts.iter().map(|(_, _, key, _)| key.len()).max()?;
    let fields: String = parts
        .iter()
        .map(|(_, _, key, text)| format!("{indent}  {key:width$} = {text}{newline}"))
        .collect();
    let mut edits: Vec<Edit> = parts
        .iter()
        .map(|(_, lines, ..)| Edit::delete(lines.clone()))
        .collect();
    edits[0].text = format!("{indent}assume_role = {{{newline}{fields}{indent}}}{newline}");
    Some(edits)
}
