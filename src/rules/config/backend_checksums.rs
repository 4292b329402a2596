//! Reports a store outside AWS that may refuse the checksums which a newer release sends with a state.

use semver::Version;

use crate::config::backend::BackendConfig;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::syntax::eval::Value;
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("backend-checksums"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A store outside AWS may refuse the checksums that a newer release sends",
    explanation: "From release 1.6, the `s3` backend sends a SHA-256 checksum with each state unless \
        `skip_s3_checksum` is set. From Terraform 1.11.2 it sends one even then, unless \
        `AWS_REQUEST_CHECKSUM_CALCULATION` is `when_required`. Some stores that speak S3 refuse these with \
        `XAmzContentSHA256Mismatch`. `init` and `plan` may still work, and the state then fails to be saved after an \
        apply.\n\n\
        A root that is shown to run such a release already is not reported, since its store has accepted them.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The state is in a store outside AWS, and nothing shows which release has written it.",
    input: fixture!("backend-checksums/fires", ["backend.tf"]),
    repair: Repair::ByHand(&["export AWS_REQUEST_CHECKSUM_CALCULATION=when_required"]),
    solution: "Turn the checksums off if the store refuses them, and require the release once it works.",
    repaired: fixture!("backend-checksums/example-repaired", ["backend.tf"]),
};

const UNLESS_SKIPPED: Version = Version::new(1, 6, 0);
const IN_ANY_CASE: Version = Version::new(1, 11, 2);

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let backends = root
        .backends_in_use()
        .filter(|(_, backend)| is_outside_aws(backend));
    backends
        .filter_map(|(_, backend)| report(cx, root, backend))
        .take(1)
        .collect()
}

fn report(cx: &Context, root: &Root, backend: &BackendConfig) -> Option<Finding> {
    let is_new =
        |first: &Version| root.release.version >= *first && !cx.model.shows_release(root, first);
    let needs_variable = root.release.tool == Tool::Terraform && is_new(&IN_ANY_CASE);
    let is_skipped = backend
        .get("skip_s3_checksum")
        .is_some_and(|value| value.as_bool() != Some(false));
    if !needs_variable && (is_skipped || !is_new(&UNLESS_SKIPPED)) {
        return None;
    }

    let steps = [
        (!is_skipped).then_some("set `skip_s3_checksum = true`"),
        needs_variable.then_some("run with AWS_REQUEST_CHECKSUM_CALCULATION=when_required"),
    ];
    let steps: Vec<&str> = steps.into_iter().flatten().collect();
    let message = format!(
        "this store is not Amazon's, and may refuse the checksums that {} sends",
        root.release
    );

    let finding = Finding::new(Severity::Warning, &backend.span, message)
        .note("a refusal shows only when the state is saved, after an apply")
        .help(format!(
            "try a state that you can spare first; if it is refused, {}",
            steps.join(" and ")
        ));
    Some(finding.for_all_places())
}

fn is_outside_aws(backend: &BackendConfig) -> bool {
    let named = match backend.get("endpoints") {
        Some(Value::Object(endpoints)) => endpoints.get("s3").and_then(|value| value.text().ok()),
        _ => None,
    };
    let endpoint = named.or_else(|| backend.text("endpoint"));

    backend.kind == "s3"
        && endpoint.is_some_and(|url| {
            !url.is_empty() && !url.contains(".amazonaws.com") && !url.contains(".api.aws")
        })
}
