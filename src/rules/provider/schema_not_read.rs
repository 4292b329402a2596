//! Reports the roots for which the schema of some provider could not be had. All share one finding.

use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, summary};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("schema-not-read"),
    severity: Severity::Warning,
    fix: "no",
    summary: "The schema of a provider could not be had",
    explanation: "With `--schemas`, each root is compared with the schemas of its providers. A schema comes from \
        the cache, or from the provider's own program. That is looked for in mirrors, in the root's \
        `.terraform`, in the plugin cache, and with `--online` in its registry.\n\n\
        This rule reports a provider whose version is not known, whose package was not found or not verified, or \
        whose program hangs, crashes or sends too much. With `--schemas=cached` it reports one that is not in \
        the cache. The root is shown as \"not checked\", and its other providers are still checked.",
    tags: &[Tag::BlindSpot, Tag::Schema],
    needs: &[],
    example: EXAMPLE,
    check: Check::Summary(check, summarise),
};

const EXAMPLE: Example = Example {
    problem: "The root is pinned to helm 2.9.0, and the cache has only the schemas of 2.17.0 and 3.1.2.",
    input: fixture!("schema-not-read/fires", ["args", "versions.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Fill the cache with `--schemas --online`, or, as here, use a version that it has.",
    repaired: fixture!("schema-not-read/example-repaired", ["args", "versions.tf"]),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let lacking = root.versions.iter().filter_map(|(provider, versions)| {
        let reason = versions.lack()?;
        let version = versions
            .wanted()
            .unwrap_or(&versions.present)
            .version
            .as_ref();
        let version = version
            .map(|version| format!(" {version}"))
            .unwrap_or_default();

        let location = match root.uses(provider).find(|(node, _)| !node.is_remote) {
            Some((_, local)) => Location::from(root.as_written(&local.span)),
            None => Location::from(&root.dir),
        };
        Some(summary::part(
            root,
            location,
            &format!("{}{version}: {reason}", provider.short()),
        ))
    });
    lacking.collect()
}

fn summarise(_: &Context, parts: Vec<summary::Part>) -> Finding {
    summary::join(parts, |roots| {
        format!(
            "not every provider's schema was read for {}",
            count(roots, "root")
        )
    })
    .help("mend each cause, and scan again")
}
