//! Reports resources in a state that Terraform must destroy, but whose provider configuration has
//! been removed together with them.
//!
//! The finding is an error, so both absences must be certain. A module that was not read whole
//! proves nothing.

use std::borrow::Cow;

use super::grouping::{self, EntryGroup, StateEntry};
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::outlook::Loss;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::Resource;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::InstanceAddr;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-provider-config-missing"),
    severity: Severity::Error,
    fix: "no",
    summary: "Resources that are to be destroyed need a provider block that is gone",
    explanation: "A provider configuration is a `provider` block, which holds settings such as a \
        region and credentials. For each resource, the state records the provider configuration \
        that created it. When you remove the resource from your files, Terraform uses that same \
        provider configuration to destroy it.\n\n\
        The root module always has a default configuration for each provider, even without a \
        block. That is not true of a block that has an `alias`, which is a name that tells it \
        from other blocks of the same provider, or of a block inside a called module. If you \
        remove such a block together with its resources, `plan` stops with `Provider \
        configuration not present`.\n\n\
        If the resources have only moved to another module, add `moved` blocks, which keep them. \
        Otherwise put the `provider` block back, run `apply` to destroy the resources, and remove the \
        block afterwards.",
    tags: &[Tag::State],
    needs: &[Need::Pairing],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "`aws_vpc.europe` was deleted from the configuration together with its provider \
        block, which had the alias `eu`. The VPC is still in the state.",
    input: fixture!(
        "state-provider-config-missing/example",
        ["main.tf", "terraform.tfstate"]
    ),
    repair: Repair::ByHand(&[]),
    solution: "Put the provider block back. You can remove it again after an `apply` has \
        destroyed the VPC.",
    repaired: fixture!(
        "state-provider-config-missing/example-repaired",
        ["main.tf"]
    ),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(root) = cx.model.root(file.root) else {
        return Vec::new();
    };

    grouping::by_provider_string(file)
        .into_iter()
        .filter_map(|group| report(root, file, group))
        .collect()
}

/// Reports the orphans among entries that all name the same provider configuration.
fn report(root: &Root, file: &StateFile, group: EntryGroup) -> Option<Finding> {
    let EntryGroup { field, mut entries } = group;
    let reference = field.reference()?;
    if !root.lacks_configuration(reference) {
        return None;
    }

    entries.retain(|entry| {
        losses_without_block(root, file, entry.resource)
            .next()
            .is_some()
    });
    let first = entries.first()?;

    let location = Location::provider_field(&file.path, first.field);
    let orphans = count(entries.len(), "removed resource");
    let message = format!("the provider configuration of {orphans} is gone");

    let finding = Finding::new(Severity::Error, location, message)
        .provider(reference)
        .resources(grouping::resources(&entries))
        .note("`plan` stops with \"Provider configuration not present\"")
        .help(help(root, file, reference, &entries));
    Some(finding)
}

fn help(root: &Root, file: &StateFile, reference: &ProviderRef, entries: &[StateEntry]) -> String {
    let with_alias = match &reference.alias {
        Some(alias) => format!(" with alias = \"{alias}\""),
        None => String::new(),
    };
    let module = &reference.module;

    let destroy = format!(
        "put the provider block{with_alias} back in {module}, apply to destroy them, and then remove it"
    );

    let lost =
        || grouping::resources(entries).flat_map(|entry| losses_without_block(root, file, entry));
    let proved = lost().find_map(|(_, loss)| {
        let proposal = &file.outlook.proposals[loss.saved_at.as_ref()?.1];
        Some((proposal.from.to_string(), proposal.to.to_string()))
    });
    let likely = || {
        lost().find_map(|(from, loss)| {
            let to = loss
                .candidates
                .iter()
                .find(|to| to.resource == from.resource)?;
            Some((from.to_string(), to.to_string()))
        })
    };

    match proved.or_else(likely) {
        Some((from, to)) => format!(
            "to keep them, add a `moved` block for each, such as one with `from = {from}` and `to = {to}`; if \
             they are to go, {destroy}"
        ),
        None => destroy,
    }
}

/// The objects of an entry that are to be destroyed, and that no block gives another provider configuration.
fn losses_without_block<'a>(
    root: &'a Root,
    file: &'a StateFile,
    entry: &Resource,
) -> impl Iterator<Item = (Cow<'a, InstanceAddr>, &'a Loss)> + use<'a> {
    let outcomes = file.outlook.of_entry(entry.index).iter();
    let lost =
        outcomes.filter_map(|outcome| Some((outcome.address(file.state()?)?, outcome.loss()?)));
    lost.filter(|(address, _)| root.lacks_block(&address.module.path(), &address.resource))
}
