use std::collections::BTreeMap;

use super::advice;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::StateEdit;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-only-provider"),
    severity: Severity::Warning,
    fix: "with --prune-empty",
    summary: "Only entries with no instances keep a provider required",
    explanation: "`init` installs a provider for every entry in the state, even one with no instances. If the configuration \
        no longer uses that provider, it is downloaded for nothing, and `init` fails once it is withdrawn or has \
        no build for the platform. Dropping an empty entry loses nothing.",
    needs: &[],
    check: Check::State(check),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let (tool, root) = (cx.release_of(file).tool, cx.model.root(file.root));
    if root.is_some_and(|root| !root.tree.is_complete()) {
        return Vec::new();
    }
    // By type, since a legacy name and its source address are the same provider.
    let mut by_type: BTreeMap<String, advice::Entries> = BTreeMap::new();
    for (field, entries) in advice::by_string(file) {
        let address = field
            .reference()
            .map(|reference| reference.address(tool))
            .unwrap_or_default();
        by_type
            .entry(address.rsplit('/').next().unwrap_or_default().to_owned())
            .or_default()
            .extend(entries);
    }
    let is_needed = |name: &str| {
        let by_local_name = |root: &Root| {
            root.tree
                .nodes
                .iter()
                .any(|node| node.module.providers.contains_key(name))
        };
        ["", "terraform"].contains(&name)
            || root.is_some_and(|root| {
                by_local_name(root) || root.needs.keys().any(|need| need.name() == name)
            })
    };
    by_type.retain(|name, entries| {
        entries.iter().all(|(resource, _)| resource.instances == 0) && !is_needed(name)
    });
    let report = |(name, entries): (String, advice::Entries)| {
        let entries = advice::in_file_order(entries);
        let message = format!(
            "the provider {name} is in this state only for {}",
            count(entries.len(), "empty entry")
        );
        let finding = Finding::new(
            Severity::Warning,
            Location::provider_field(&file.path, entries[0].1),
            message,
        )
        .provider(
            entries[0]
                .1
                .reference()
                .map(|reference| reference.address(tool))
                .unwrap_or_default(),
        )
        .resources(entries.iter().map(|(resource, _)| *resource))
        .note("`init` has to install it even if the configuration no longer uses it")
        .help("drop the entries that have no instances");
        if cx.policy.prune_empty {
            advice::unless_held(cx, file, finding, StateEdit::Prune, None)
        } else {
            finding.command(cx.policy.fix_command(&["--prune-empty"]))
        }
    };
    by_type.into_iter().map(report).collect()
}
