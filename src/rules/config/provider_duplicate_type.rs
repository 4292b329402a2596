//! Reports a root that needs one provider type under several addresses, such as
//! `hashicorp/github` and `integrations/github`.
//!
//! The finding stands at the use that is most likely the mistake, and lists the others.

use std::collections::BTreeMap;

use crate::config::module::LocalProvider;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::model::tree::ModuleNode;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::words::and;

pub const RULE: Rule = Rule {
    id: RuleId("provider-duplicate-type"),
    severity: Severity::Warning,
    fix: "no",
    summary: "One root needs the same provider type under two addresses",
    explanation: "A provider's type is the last part of its address: `hashicorp/github` and \
        `integrations/github` both have the type `github`. Terraform treats two such addresses \
        as separate providers. A `provider` block configures only one of them, and the other \
        runs with no configuration.\n\n\
        Usually one module gives the provider a `source`, while another leaves the `source` out \
        or still gives the old one.",
    needs: &[],
    check: Check::Root(check),
};

/// The first module that needs a provider, and how that module declares it.
struct FirstUse<'a> {
    provider: &'a Provider,
    node: &'a ModuleNode,
    local: &'a LocalProvider,
}

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let mut by_type: BTreeMap<&str, Vec<&Provider>> = BTreeMap::new();
    for provider in root.needs.keys() {
        by_type.entry(provider.name()).or_default().push(provider);
    }

    by_type
        .iter()
        .filter_map(|(name, providers)| report(root, name, providers))
        .collect()
}

/// The finding for the providers of the type `name`, if there are several.
fn report(root: &Root, name: &str, providers: &[&Provider]) -> Option<Finding> {
    let [first, second, ..] = providers else {
        return None;
    };
    let needs_host = first.short() == second.short();

    let uses = first_uses(root, providers);
    let (suspect, others) = uses.split_first()?;

    let addresses = providers
        .iter()
        .map(|provider| address(provider, needs_host));
    let message = format!("the provider {name} is needed as {}", and(addresses));
    let label = format!("this means {}", address(suspect.provider, needs_host));
    let mut finding = Finding::new(Severity::Warning, &suspect.local.span, message)
        .label(label)
        .provider(suspect.provider)
        .help("give the same `source` in every module");

    for other in others {
        let module = &other.node.path;
        let meaning = format!("{module} means {}", address(other.provider, needs_host));
        finding = finding.related(&other.local.span, meaning);
    }
    Some(finding)
}

/// The first use of each provider, with the likeliest mistake first: a use with no `source` comes
/// before one that has it, and a called module before the root module.
fn first_uses<'a>(root: &'a Root, providers: &[&'a Provider]) -> Vec<FirstUse<'a>> {
    let mut uses = Vec::new();
    for provider in providers {
        if let Some((node, local)) = root.uses(provider).next() {
            uses.push(FirstUse {
                provider,
                node,
                local,
            });
        }
    }

    uses.sort_by_key(|first| (first.local.has_source(), first.node.path.0.is_empty()));
    uses
}

fn address(provider: &Provider, with_host: bool) -> String {
    if with_host {
        provider.to_string()
    } else {
        provider.short()
    }
}
