use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("pin-root-unbounded"),
    severity: Severity::Note,
    fix: "no",
    summary: "A root does not cap a provider's major version",
    explanation: "`init -upgrade`, or any `init` without a lock file, may move to a new major version with breaking changes. \
        A root should say `~> 3.0`, which allows every 3.x.",
    needs: &[],
    check: Check::Root(check),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    if root.is_library() || !root.tree.is_whole(0) {
        return Vec::new();
    }
    let report = |provider: &Provider| {
        let own = root.uses(provider).find(|(node, _)| node.path.0.is_empty());
        let terms = root.terms(provider);
        // A provider that only modules use may be capped by one that was not read.
        let is_capped = terms.iter().any(|term| {
            term.constraint.is_capped() && (own.is_none() || term.node.path.0.is_empty())
        });
        if is_capped || own.is_none() && !root.tree.is_complete() {
            return None;
        }
        let locked = root
            .lock
            .as_ref()
            .and_then(|lock| lock.entry(provider))
            .map(|entry| entry.version.clone());
        let base = locked.or(root
            .constraint(provider)
            .lowest()
            .filter(|_| !terms.is_empty()));
        let example = base.map_or("MAJOR.0".to_owned(), |version| {
            format!("{}.{}", version.major, version.minor)
        });
        let location = own.map_or(Location::from(&root.dir), |(_, local)| {
            Location::from(&local.span)
        });
        let finding = Finding::new(
            Severity::Note,
            location,
            format!("this root sets no upper bound for {}", provider.short()),
        );
        Some(finding.provider(provider).help(format!(
            "set `version = \"~> {example}\"` in the root's `required_providers`"
        )))
    };
    root.needs.keys().filter_map(report).collect()
}
