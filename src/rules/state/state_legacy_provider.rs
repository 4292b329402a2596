//! Reports state entries that name their provider by type alone, as Terraform 0.12 did.
//!
//! There is one finding for each legacy name and the address that it resolves to. A name that
//! cannot be resolved gets suggestions but no fix. In a state of format 3, the fix is its conversion.

use super::grouping::{self, StateEntry};
use super::{conversion, legacy_entries, new_address, unbounded};
use crate::known;
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::resolve::ResolvedProvider;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::Resource;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;
use crate::value::release::{Release, Tool};
use crate::value::words::{and, count};

pub const RULE: Rule = Rule {
    id: RuleId("state-legacy-provider"),
    severity: Severity::Error,
    fix: "yes",
    summary: "A state names a provider as Terraform 0.12 did",
    explanation: "Up to Terraform 0.12, a state named each provider by its type alone, as in \
        `provider.aws`. Later releases need a source address, such as `hashicorp/aws`, which \
        also says who publishes the provider. They read the old name as the legacy address \
        `-/aws`, and from 0.14 on `init` stops with `Invalid legacy provider address`. If the \
        target (the release that you check against) is 0.13, this finding is only a warning, unless an \
        entry has no block in the configuration any longer. 0.13 cannot destroy such a resource.\n\n\
        A state entry with no instances causes the error too. Terraform 0.12 kept such an entry \
        for every resource with `count = 0`. They are hard to deal with by hand, because `state \
        list` hides them and `state rm` refuses them.\n\n\
        The fix takes the new address from the first of these places that has one: the `--map` \
        option; an explicit `source` in the module that holds the `provider` block; an explicit \
        `source` in the root module; the lock file, if it has only one provider of that type; \
        `hashicorp/NAME`, if the configuration implies that and it is known to install; \
        terraform-doctor's built-in table of providers; and, with `--online`, the registry's \
        look-up service for legacy names. The same fix writes the address as the `source` in each \
        module that needs one. It is held if that cannot be done, or if the address is known to \
        lack the version that the root requires.\n\n\
        If none of them has an address, the state is not written at all. Nor is it written if \
        `required_version` or a version file pins the root module to 0.12 or older, since those \
        releases could not read the result.\n\n\
        Later releases ignore the plugins that 0.12 installed. If a provider has no upper bound \
        and no lock entry, the fix bounds it at the major version that `.terraform` shows to be in use. \
        Without that folder, the report warns that the next `init` takes the newest.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "Terraform 0.12.31 wrote this state, so it names the provider by its type alone.",
    input: fixture!("state-legacy-provider/example", ["terraform.tfstate"]),
    repair: Repair::Fix,
    solution: "The provider gets its full address, `serial` goes up by one, and \
        `terraform_version` is raised to 0.13.0.",
    repaired: fixture!(
        "state-legacy-provider/example-repaired",
        ["terraform.tfstate"]
    ),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let release = cx.release_of(file);
    let legacy_entries = legacy_entries::of(cx, file);
    let conversion = conversion::of(cx, file, &legacy_entries);
    let mut findings = Vec::new();

    for (legacy, entries) in &legacy_entries {
        let finding = report(cx, file, &release, legacy.name, entries);
        let Some(to) = &legacy.resolved else {
            findings.push(with_suggestions(cx, file, finding, legacy.name));
            continue;
        };

        let finding = with_new_address(cx, file, finding, entries, to);
        findings.push(match conversion.clone() {
            Some(Ok(fix)) => finding.fix(fix),
            Some(Err(hold)) => finding.hold(hold),
            None => new_address::offer(cx, file, finding, entries, to),
        });
    }

    findings
}

/// The part of a finding that does not depend on whether a new address is known.
fn report(
    cx: &Context,
    file: &StateFile,
    release: &Release,
    name: &str,
    entries: &[StateEntry],
) -> Finding {
    let first = entries[0].field;
    let address = first
        .reference()
        .map(|reference| reference.address(Tool::Terraform))
        .unwrap_or_default();

    let orphan = cx
        .model
        .root(file.root)
        .filter(|_| release.is_0_13())
        .and_then(|root| {
            entries.iter().find(|entry| {
                let Resource {
                    address, instances, ..
                } = entry.resource;
                !instances.is_empty()
                    && address
                        .module_path()
                        .is_some_and(|path| root.lacks_block(&path, &address.resource))
            })
        });
    let consequence = match orphan {
        Some(entry) => format!(
            "{} has no block, so `plan` stops with \"Provider configuration not present\"",
            entry.resource.address
        ),
        None => consequence(release, name, entries),
    };

    let severity = Severity::error_if(!release.is_0_13() || orphan.is_some());
    let location = Location::provider_field(&file.path, first);
    let message = format!(
        "legacy provider address -/{name} in {}",
        count(entries.len(), "state entry")
    );
    let mut finding = Finding::new(severity, location, message)
        .provider(address)
        .resources(grouping::resources(entries))
        .note(consequence);

    if entries
        .iter()
        .any(|entry| entry.resource.instances.is_empty())
    {
        finding = finding.note(
            "`state list` does not show entries with no instances (count = 0), but they count",
        );
    }
    finding
}

/// What the user will see `release` do with these entries.
fn consequence(release: &Release, name: &str, entries: &[StateEntry]) -> String {
    if release.is_0_13() {
        return format!("0.13 still runs if it can install -/{name}; from 0.14 on `init` stops");
    }
    if release.tool == Tool::Tofu && entries.iter().any(names_terraform_registry) {
        return "OpenTofu cannot load this state: \"Invalid provider namespace\"".to_owned();
    }

    format!(
        "`{} init` stops with \"Invalid legacy provider address\"",
        release.tool.command()
    )
}

/// Whether the entry's string spells out Terraform's host, as `registry.terraform.io/-/aws` does.
fn names_terraform_registry(entry: &StateEntry) -> bool {
    entry.field.reference().and_then(ProviderRef::host) == Some(Tool::Terraform.registry())
}

/// Adds the new address, and what to know before it is written.
fn with_new_address(
    cx: &Context,
    file: &StateFile,
    finding: Finding,
    entries: &[StateEntry],
    to: &ResolvedProvider,
) -> Finding {
    let mut finding = finding
        .label(format!("should be {}, from {}", to.provider, to.basis))
        .replacement(&to.provider)
        .help("rewrite the address");

    if let Some(from) = entries[0].field.reference() {
        let warning = unbounded::warning(cx, file, from, &to.provider);
        finding.notes.extend(warning);
    }
    finding
}

/// Asks the user for the address of `name`, and lists those that it might be.
fn with_suggestions(cx: &Context, file: &StateFile, finding: Finding, name: &str) -> Finding {
    let root = cx.model.root(file.root);
    let candidates = candidate_addresses(root, name);

    let mut finding = finding.label("no address is known for it, so this state is not written");
    if !candidates.is_empty() {
        let alternatives = and(&candidates).replace(" and ", " or ");
        finding = finding.note(format!(
            "it may be {alternatives}; check which plugin made these resources"
        ));
    }

    let help = match root {
        Some(_) => "give its address",
        None => "give its address, or its configuration with --config-dir",
    };
    let mapping = match candidates.as_slice() {
        [only] => format!("{name}={only}"),
        _ => format!("{name}=NAMESPACE/{name}"),
    };
    finding
        .help(help)
        .command(cx.policy.fix_command(&["--map", &mapping]))
}

/// The providers of this type that the root needs, and then those in the built-in table.
fn candidate_addresses(root: Option<&Root>, name: &str) -> Vec<String> {
    // `hashicorp/NAME` is what a missing `source` implies, so a need for it shows nothing.
    let in_root = root
        .into_iter()
        .flat_map(|root| root.needs.keys())
        .filter(|provider| provider.name() == name && provider.namespace() != "hashicorp");
    let in_table = known::providers::named(name)
        .into_iter()
        .flat_map(|known| &known.addresses);

    let mut candidates: Vec<String> = in_root.chain(in_table).map(Provider::short).collect();
    candidates.dedup();
    candidates
}
