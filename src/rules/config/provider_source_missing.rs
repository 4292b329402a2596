//! Reports a module that gives a provider no `source`, where the implied `hashicorp/NAME` is not
//! the right address.
//!
//! The fix declares the source. It prefers the address that a legacy name in the state would get,
//! so that the repaired state and the repaired configuration agree.

use std::sync::Arc;

use crate::config::declare::{self, Declaration};
use crate::known;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, Step};
use crate::model::resolve;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::tree::ModuleNode;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::{MapFrom, Provider};
use crate::value::release::Tool;
use crate::value::words::join;

pub const RULE: Rule = Rule {
    id: RuleId("provider-source-missing"),
    severity: Severity::Error,
    fix: "where the address is known",
    summary: "A module implies `hashicorp/NAME` for a provider that lives elsewhere",
    explanation: "The `source` in a module's `required_providers` block says who publishes a \
        provider. If a module gives no `source` for the provider NAME, Terraform assumes \
        `hashicorp/NAME`. Nothing is inherited from the calling module, so each module needs an \
        entry of its own. Without that entry, repairing the provider's address in the state \
        does not last, because `init` still looks for the wrong provider.\n\n\
        The finding is only a warning if `hashicorp/NAME` is known to install as well, or if \
        terraform-doctor does not know the provider's name.\n\n\
        A filesystem mirror is a local folder from which `init` installs providers. If one \
        holds the provider under `hashicorp/`, the assumed address works, and nothing is \
        reported.",
    needs: &[],
    check: Check::Root(check),
};

/// A provider that a module uses with no `source`.
struct ImpliedProvider<'a> {
    root: &'a Root,
    node: &'a ModuleNode,
    /// Its local name in that module.
    name: &'a str,
    /// The address that the name implies: `hashicorp/NAME`, on the registry of the root's tool.
    address: &'a Provider,
}

impl ImpliedProvider<'_> {
    /// Whether `other` has the implied address, on the registry of either tool.
    fn is_same_as(&self, other: &Provider) -> bool {
        other.on_registry_of(self.root.release.tool) == *self.address
    }

    /// Whether `other` is a provider of the same type at another address.
    fn has_alternative(&self, other: &Provider) -> bool {
        other.name() == self.name && !self.is_same_as(other)
    }

    /// Whether HashiCorp publishes it, or a filesystem mirror holds it under `hashicorp/`.
    fn is_correct(&self) -> bool {
        known::providers::named(self.name).is_some_and(|known| known.is_hashicorps())
            || self.root.mirrored.contains_key(self.address)
    }

    /// Whether `init` is known to find something at the implied address, if only an old copy.
    fn installs(&self) -> bool {
        let mut lock_entries = self.root.lock.iter().flat_map(|lock| &lock.entries);

        self.is_correct()
            || lock_entries.any(|entry| self.is_same_as(&entry.provider))
            || known::providers::named(self.name).is_some_and(|known| known.hashicorp_installs)
    }
}

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();

    for (address, uses) in &root.needs {
        for used in uses {
            let node = &root.tree.nodes[used.node];
            let name = &used.local_name;
            if node.module.providers[name].has_source() {
                continue;
            }

            let implied = ImpliedProvider {
                root,
                node,
                name,
                address,
            };
            if let Some(finding) = check_provider(cx, &implied) {
                findings.push(finding);
            }
        }
    }

    findings
}

fn check_provider(cx: &Context, implied: &ImpliedProvider) -> Option<Finding> {
    if implied.is_correct() && !is_mapped(cx, implied) {
        return None;
    }

    match actual_address(cx, implied) {
        Some(actual) => Some(with_source(report(implied), implied, &actual)),
        None if implied.installs() => None,
        None => Some(with_suggestions(cx, report(implied), implied.name)),
    }
}

/// Whether `--map` mentions the provider, by its name or by its implied address.
fn is_mapped(cx: &Context, implied: &ImpliedProvider) -> bool {
    let maps_name = cx
        .policy
        .maps
        .iter()
        .any(|map| matches!(&map.from, MapFrom::Legacy(name) if name == implied.name));

    maps_name || resolve::mapped_address(cx.policy, implied.address).is_some()
}

/// Where the provider is published, if that is known and is not the implied address.
fn actual_address(cx: &Context, implied: &ImpliedProvider) -> Option<Provider> {
    let root = implied.root;
    let module = &implied.node.path;

    let as_in_state = resolve::legacy_name(cx.model, cx.policy, Some(root), module, implied.name);
    if let Some(resolved) = as_in_state
        && !implied.is_same_as(&resolved.provider)
    {
        return Some(resolved.provider);
    }

    let in_other_modules: Vec<&Provider> = root
        .needs
        .keys()
        .filter(|other| implied.has_alternative(other))
        .collect();
    if let [only] = in_other_modules[..] {
        return Some(only.clone());
    }

    known::providers::named(implied.name)?
        .certain()
        .filter(|in_table| implied.has_alternative(in_table))
        .cloned()
}

/// The part of a finding that does not depend on whether the actual address is known.
fn report(implied: &ImpliedProvider) -> Finding {
    let name = implied.name;
    let installs = implied.installs();
    let is_in_table = known::providers::named(name).is_some();

    let consequence = if installs {
        format!(
            "hashicorp/{name} installs too, so the root may silently get an old or second provider"
        )
    } else if is_in_table {
        "`init` stops with \"Failed to query available provider packages\"".to_owned()
    } else {
        format!("`init` fails unless hashicorp/{name} exists")
    };

    let severity = Severity::error_if(is_in_table && !installs);
    let span = &implied.node.module.providers[name].span;
    let message = format!("the provider {name} has no source, which means hashicorp/{name}");
    Finding::new(severity, span, message)
        .provider(implied.address.on_registry_of(Tool::Terraform))
        .note(consequence)
}

/// Asks the user for the address of `name`, and lists those that the built-in table has for it.
fn with_suggestions(cx: &Context, mut finding: Finding, name: &str) -> Finding {
    if let Some(known) = known::providers::named(name)
        && !known.addresses.is_empty()
    {
        let candidates = join(known.addresses.iter().map(Provider::short), " or ");
        finding = finding.label(format!("it may be {candidates}"));
    }

    let mapping = format!("{name}=NAMESPACE/{name}");
    finding
        .help("give its `source` in this module's `required_providers`")
        .command(cx.policy.fix_command(&["--map", &mapping]))
}

/// Adds the actual address, and the fix that declares it if the module can be edited.
fn with_source(finding: Finding, implied: &ImpliedProvider, actual: &Provider) -> Finding {
    let name = implied.name;
    let module = &implied.node.module;
    let source = actual.short();

    let finding = finding
        .label(format!("it lives at {source}"))
        .replacement(actual);
    if implied.node.installed {
        return finding.help("move to a version of this module that gives the source");
    }

    let finding = finding.help(format!(
        "add `{name} = {{ source = \"{source}\" }}` to this module's `required_providers`"
    ));
    // Releases before 0.12.26 reject `source`, so a root that is pinned below 0.13 is left alone.
    if !declare::is_possible(module, name) || implied.root.pinned_before_0_13().is_some() {
        return finding;
    }

    finding.fix(Fix::of(
        Step::Declare {
            module: Arc::clone(module),
            name: name.to_owned(),
            declaration: Declaration {
                source: Some(source),
                ..Declaration::default()
            },
        },
        Since::PROVIDER_OBJECTS,
    ))
}
