//! Reports state entries whose provider is not the one that `--map` or their resource block names.
//!
//! Either the state or the configuration could be the one that is wrong. Entries are therefore
//! moved only when the user asks for it, and never to an address that is merely implied.

use std::collections::{BTreeMap, HashMap};

use super::grouping::{self, StateEntry};
use super::{commands, new_address, provider_move};
use crate::config::module::Module;
use crate::known;
use crate::model::finding::{Finding, Location, Severity, Tag};
use crate::model::moves;
use crate::model::resolve::{self, ResolvedProvider};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::Resource;
use crate::value::addr::Provider;
use crate::value::release::Tool;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: moves::STATE_MISMATCH,
    severity: Severity::Warning,
    fix: "with --map; or if selected by id, towards an explicit source",
    summary: "A resource's provider in state is not the one in its configuration",
    explanation: "The state records which provider manages each resource, and the configuration \
        names a provider for that resource too. Here the two differ. `init` installs the \
        providers of both, so it fails if the old one, in the state, is no longer available. If \
        both can be installed, the next `apply` hands the resource over to the new one.\n\n\
        OpenTofu by itself translates an address on Terraform's registry to the same address on \
        its own registry. That difference of host is only a note, since `tofu show` fails \
        until an apply has stored the new address. Terraform does \
        not translate in the other direction, and installs and locks a second provider.\n\n\
        The finding is an error if the address in the state is known not to install, as \
        `hashicorp/newrelic` is, and neither a mirror nor the lock file has it.\n\n\
        This rule also carries out the option `--map OLD/TYPE=NEW/TYPE`, which moves the \
        entries of a state from any provider address to another. The same fix changes the `source` \
        in each module that still means the old address, and moves the lock entry at the same \
        version, for which it needs the new hashes from a mirror or `--online`. If one of these \
        parts cannot move, none does.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "The configuration has moved to `integrations/github`, but the state still says \
        `hashicorp/github`.",
    input: fixture!(
        "state-provider-mismatch/example",
        ["main.tf", "terraform.tfstate"]
    ),
    repair: Repair::Fix,
    solution: "Because the rule is selected by its id, the entry moves to the source that the \
        configuration gives.",
    repaired: fixture!(
        "state-provider-mismatch/example-repaired",
        ["terraform.tfstate"]
    ),
};

/// The provider that an entry should have in place of the stored one.
#[derive(Clone)]
struct ExpectedProvider {
    resolved: ResolvedProvider,
    named_by: NamedBy,
}

/// What names the expected provider.
#[derive(Clone, Copy)]
enum NamedBy {
    MapOption,
    /// The `source` in the module's `required_providers`.
    ExplicitSource,
    /// The lack of a `source`, which means `hashicorp/NAME`.
    ImpliedSource,
    /// What the stored address itself shows, such as that it is on the other tool's registry.
    StoredAddress,
}

/// The entries that have the same stored provider and the same expected one. Each is one finding.
struct ProviderMismatch<'a> {
    stored: Provider,
    /// As it was found for the first of the entries.
    expected: ExpectedProvider,
    entries: Vec<StateEntry<'a>>,
}

/// Finds the module that holds a resource's block. That means parsing the module address, so each
/// answer is kept for the other entries of the same module.
struct ModulesByAddress<'a> {
    root: &'a Root,
    found: HashMap<&'a str, Option<&'a Module>>,
}

impl<'a> ModulesByAddress<'a> {
    fn new(root: &'a Root) -> Self {
        let found = HashMap::new();
        Self { root, found }
    }

    fn module_of(&mut self, resource: &'a Resource) -> Option<&'a Module> {
        let address = &resource.address;
        *self
            .found
            .entry(&address.module)
            .or_insert_with(|| self.root.module_at(&address.module_path()?))
    }
}

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let mut findings = Vec::new();

    for mut mismatch in find_mismatches(cx, file) {
        grouping::sort_in_file_order(&mut mismatch.entries);

        let mut finding = report(file, &mismatch);
        if cx
            .model
            .root(file.root)
            .is_some_and(|root| cannot_install(root, &mismatch.stored))
        {
            finding.severity = Severity::Error;
        }
        findings.push(with_next_step(cx, file, &mismatch, finding));
    }

    findings.extend(last_step_to_tofu(cx, file));

    findings
}

/// OpenTofu translates Terraform's addresses for a plan, and stores its own only at an apply.
fn last_step_to_tofu(cx: &Context, file: &StateFile) -> Option<Finding> {
    let root = cx.model.root(file.root)?;
    if root.release.tool != Tool::Tofu || file.workspace.is_none() {
        return None;
    }

    let groups = grouping::by_provider_string(file);
    let group = groups.iter().find(|group| {
        let stored = group
            .field
            .reference()
            .and_then(|found| found.provider(Tool::Tofu));
        stored.is_some_and(|stored| root.translate(stored.clone()) != stored)
    })?;

    let message = "this state still names Terraform's registry";
    let refresh = commands::in_backend(cx, file, Tool::Tofu, &["apply", "-refresh-only"]);
    let finding = Finding::new(
        Severity::Note,
        Location::provider_field(&file.path, group.field),
        message,
    )
    .note("`tofu plan` works, and `tofu show` stops with \"Failed to load plugin schemas\"")
    .help("end the move to OpenTofu with one apply that changes no resource");
    Some(finding.command(refresh))
}

/// The mismatches of a state, ordered by the stored provider and then by the expected one.
fn find_mismatches<'a>(cx: &Context, file: &'a StateFile) -> Vec<ProviderMismatch<'a>> {
    let tool = cx.release_of(file).tool;
    let mut modules = cx.model.root(file.root).map(ModulesByAddress::new);
    let mut mismatches = BTreeMap::new();

    for group in grouping::by_provider_string(file) {
        let reference = group.field.reference();
        let Some(stored) = reference.and_then(|reference| reference.provider(tool)) else {
            continue;
        };
        let mapped = expected_by_map(cx, &stored);
        let by_address = cx
            .model
            .root(file.root)
            .and_then(|root| expected_by_address(root, &stored));

        for entry in group.entries {
            let expected = match (&mapped, &mut modules) {
                (Some(mapped), _) => Some(mapped.clone()),
                (None, Some(modules)) => expected_by_block(modules, entry.resource, &stored)
                    .filter(|found| {
                        by_address.is_none() || matches!(found.named_by, NamedBy::ExplicitSource)
                    })
                    .or_else(|| by_address.clone()),
                (None, None) => None,
            };
            let Some(expected) = expected else {
                continue;
            };

            let key = (stored.clone(), expected.resolved.provider.clone());
            let mismatch = mismatches.entry(key).or_insert_with(|| ProviderMismatch {
                stored: stored.clone(),
                expected,
                entries: Vec::new(),
            });
            mismatch.entries.push(entry);
        }
    }

    mismatches.into_values().collect()
}

/// The provider to which `--map` moves the stored one, if it does.
fn expected_by_map(cx: &Context, stored: &Provider) -> Option<ExpectedProvider> {
    Some(ExpectedProvider {
        resolved: resolve::mapped_address(cx.policy, stored)?,
        named_by: NamedBy::MapOption,
    })
}

/// Where a provider belongs whose stored address is wrong for any resource.
fn expected_by_address(root: &Root, stored: &Provider) -> Option<ExpectedProvider> {
    let resolved = if cannot_install(root, stored) {
        let known = known::providers::named(stored.name())?;
        ResolvedProvider::new(known.addresses.first()?.clone(), resolve::TABLE)
    } else if is_on_other_registry(root, stored) {
        ResolvedProvider::new(stored.on_registry_of(Tool::Terraform), "the target")
    } else {
        return None;
    };

    let named_by = NamedBy::StoredAddress;
    Some(ExpectedProvider { resolved, named_by })
}

/// Whether only the state asks for `stored`, and `init` is known to find nothing there.
fn cannot_install(root: &Root, stored: &Provider) -> bool {
    let provider = root.translate(stored.clone());

    // `state-invalid-provider` reports a wrong address for the built-in provider.
    known::providers::wrongly_under_hashicorp(&provider).is_some()
        && provider.name() != Provider::builtin().name()
        && !root.needs.contains_key(&provider)
        && !root.mirrored.contains_key(&provider)
        && root.lock_entry(&provider).is_none()
}

fn is_on_other_registry(root: &Root, stored: &Provider) -> bool {
    root.release.tool == Tool::Terraform
        && stored.host() == Tool::Tofu.registry()
        && !root.needs.contains_key(stored)
}

/// The provider of a resource's block, if it differs from the stored one.
fn expected_by_block<'a>(
    modules: &mut ModulesByAddress<'a>,
    resource: &'a Resource,
    stored: &Provider,
) -> Option<ExpectedProvider> {
    let root = modules.root;
    let module = modules.module_of(resource)?;
    let block = module.resources.get(&resource.address.resource)?;
    let name = block.local_name();
    let local = module.providers.get(name)?;

    let provider = module.provider(name, root.release.tool)?;

    // OpenTofu follows a module to its own registry even if another names Terraform's.
    let on_tofus_registry = stored.on_registry_of(Tool::Tofu);
    if provider == *stored || (root.release.tool == Tool::Tofu && provider == on_tofus_registry) {
        return None;
    }

    if let Some(source) = local.source() {
        return Some(ExpectedProvider {
            resolved: ResolvedProvider::from_source(source, &local.span),
            named_by: NamedBy::ExplicitSource,
        });
    }

    // The root's needs leave out what a module implies if the module was not wholly read, since
    // the unread part may give a source.
    if !root.needs.contains_key(&provider) {
        return None;
    }
    Some(ExpectedProvider {
        resolved: ResolvedProvider::new(provider, "the configuration, which gives no source,"),
        named_by: NamedBy::ImpliedSource,
    })
}

fn report(file: &StateFile, mismatch: &ProviderMismatch) -> Finding {
    let stored = &mismatch.stored;
    let expected = &mismatch.expected.resolved;
    let from = name_distinct_from(stored, &expected.provider);
    let to = name_distinct_from(&expected.provider, stored);

    let location = Location::provider_field(&file.path, mismatch.entries[0].field);
    let entries = count(mismatch.entries.len(), "state entry");
    let message = format!("{entries} should move from {from} to {to}");

    Finding::new(Severity::Warning, location, message)
        .label(format!("{} says {to}", expected.basis))
        .provider(stored)
        .replacement(&expected.provider)
        .resources(grouping::resources(&mismatch.entries))
}

/// A provider's short address, or its full one if `other` has the same short address.
fn name_distinct_from(provider: &Provider, other: &Provider) -> String {
    if provider.short() == other.short() {
        provider.to_string()
    } else {
        provider.short()
    }
}

/// Adds the help, and the fix if the user has asked for this move.
fn with_next_step(
    cx: &Context,
    file: &StateFile,
    mismatch: &ProviderMismatch,
    finding: Finding,
) -> Finding {
    let stored = mismatch.stored.short();
    let is_on_other_registry = cx
        .model
        .root(file.root)
        .is_some_and(|root| is_on_other_registry(root, &mismatch.stored));
    let consequence = if finding.severity == Severity::Error {
        format!("`init` fails, because nothing is published at {stored}")
    } else if is_on_other_registry {
        format!(
            "the state names {}, so Terraform installs and locks a second provider",
            Tool::Tofu.registry()
        )
    } else {
        format!("`init` fails unless {stored} can still be installed")
    };

    match mismatch.expected.named_by {
        NamedBy::MapOption => with_move(cx, file, mismatch, finding),
        NamedBy::ExplicitSource => {
            with_move_if_selected(cx, file, mismatch, finding.note(consequence))
        }
        NamedBy::StoredAddress => {
            let mapping = format!(
                "{}={}",
                mismatch.stored, mismatch.expected.resolved.provider
            );
            finding
                .note(consequence)
                .help("if that is the provider that made these resources, move the state to it")
                .command(cx.policy.fix_command(&["--map", &mapping]))
        }
        NamedBy::ImpliedSource => finding.note(consequence).help(format!(
            "add `source = \"{stored}\"` to the module's `required_providers`"
        )),
    }
}

/// Offers the move to an explicit `source`, as a fix only if this rule was selected by its id.
fn with_move_if_selected(
    cx: &Context,
    file: &StateFile,
    mismatch: &ProviderMismatch,
    finding: Finding,
) -> Finding {
    // `--map` would move the entries away again, so it is the configuration that has to change.
    if resolve::mapped_address(cx.policy, &mismatch.expected.resolved.provider).is_some() {
        return finding.help("change the `source` to agree with --map");
    }
    if cx.policy.is_chosen(RULE.id) {
        return with_move(cx, file, mismatch, finding);
    }

    finding
        .help("if the configuration is right, move the state to it")
        .command(cx.policy.fix_command(&["--select", RULE.id.0]))
}

fn with_move(
    cx: &Context,
    file: &StateFile,
    mismatch: &ProviderMismatch,
    finding: Finding,
) -> Finding {
    let finding = finding.help("rewrite the address");
    let expected = &mismatch.expected.resolved;

    if let Some(root) = cx.model.root(file.root)
        && let Some(requested) = root.move_from(&root.translate(mismatch.stored.clone()))
        && requested.to.short() == expected.provider.short()
        && provider_move::reaches_beyond_states(root, requested)
    {
        return provider_move::offer(cx, finding, root, requested);
    }
    new_address::offer(cx, file, finding, &mismatch.entries, expected)
}
