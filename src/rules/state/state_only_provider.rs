//! Reports a provider that is required only because of state entries with no instances.
//!
//! Providers are compared by type, since a legacy name and its source address are the same
//! provider. Nothing is reported for a root that was not wholly read, where the provider may be
//! in use after all.

use std::collections::BTreeMap;

use super::advice;
use super::grouping::{self, StateEntry};
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::fix::{Fix, StateEdit};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::ProviderField;
use crate::value::release::Tool;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-only-provider"),
    severity: Severity::Warning,
    fix: "with --prune-empty",
    summary: "Only entries with no instances keep a provider required",
    explanation: "A state has an entry for each resource, and an entry may be empty, which \
        means that it has no instances. Terraform 0.12 kept such an entry for every resource \
        with `count = 0`. `init` installs the provider of every entry, even of an empty one.\n\n\
        If the configuration no longer uses that provider, it is downloaded for nothing. Worse, \
        `init` fails once the provider is withdrawn, or if it has no build for your platform. \
        `fix --prune-empty` drops the empty entries, which loses nothing.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "The configuration no longer uses the `template` provider, but an entry with no \
        instances still names it.",
    input: fixture!(
        "state-only-provider/example",
        ["args", "main.tf", "terraform.tfstate"]
    ),
    repair: Repair::Fix,
    solution: "The empty entry is dropped, and `serial` goes up by one.",
    repaired: fixture!(
        "state-only-provider/example-repaired",
        ["terraform.tfstate"]
    ),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let root = cx.model.root(file.root);
    if root.is_some_and(|root| !root.tree.is_complete()) {
        return Vec::new();
    }

    let tool = cx.release_of(file).tool;
    let mut findings = Vec::new();

    for (name, mut entries) in entries_by_type(file, tool) {
        // The built-in provider is never installed.
        if name == "terraform" {
            continue;
        }
        let has_instances = entries
            .iter()
            .any(|entry| !entry.resource.instances.is_empty());
        if has_instances || root.is_some_and(|root| is_in_configuration(root, &name)) {
            continue;
        }

        grouping::sort_in_file_order(&mut entries);
        findings.push(report(cx, file, tool, &name, &entries));
    }

    findings
}

/// The entries by their provider's type. Those whose string does not parse are left out.
fn entries_by_type(file: &StateFile, tool: Tool) -> BTreeMap<String, Vec<StateEntry<'_>>> {
    let mut by_type: BTreeMap<String, Vec<StateEntry>> = BTreeMap::new();

    for group in grouping::by_provider_string(file) {
        let address = address_of(group.field, tool);
        let name = address.rsplit('/').next().unwrap_or_default();
        if !name.is_empty() {
            let entries = by_type.entry(name.to_owned()).or_default();
            entries.extend(group.entries);
        }
    }

    by_type
}

/// The full address of a field's provider. It is empty if the string does not parse.
fn address_of(field: &ProviderField, tool: Tool) -> String {
    field
        .reference()
        .map(|reference| reference.address(tool))
        .unwrap_or_default()
}

/// Whether some module has `name` as the local name or as the type of a provider.
fn is_in_configuration(root: &Root, name: &str) -> bool {
    let mut modules = root.tree.nodes.iter().map(|node| &node.module);

    modules.any(|module| module.providers.contains_key(name))
        || root.needs.keys().any(|provider| provider.name() == name)
}

fn report(
    cx: &Context,
    file: &StateFile,
    tool: Tool,
    name: &str,
    entries: &[StateEntry],
) -> Finding {
    let first = entries[0].field;
    let location = Location::provider_field(&file.path, first);
    let message = format!(
        "the provider {name} is in this state only for {}",
        count(entries.len(), "empty entry")
    );
    let finding = Finding::new(Severity::Warning, location, message)
        .provider(address_of(first, tool))
        .resources(grouping::resources(entries))
        .note("`init` has to install it even if the configuration no longer uses it")
        .help("drop the entries that have no instances");

    if cx.policy.prune_empty {
        // Any rewrite marks the state as one of 0.13, which 0.12 refuses.
        let fix = Fix {
            since: Since::SOURCE_ADDRESSES,
            ..Fix::state(&file.path, StateEdit::Prune)
        };
        advice::fix_unless_blocked(cx, file, finding, fix)
    } else {
        finding.command(cx.policy.fix_command(&["--prune-empty"]))
    }
}
