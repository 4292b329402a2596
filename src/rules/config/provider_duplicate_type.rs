//! Reports a root that needs one provider type under several addresses, such as
//! `hashicorp/github` and `integrations/github`.
//!
//! The finding stands at the use that is most likely the mistake, and lists the others.

use std::collections::BTreeMap;

use crate::config::module::LocalProvider;
use crate::model::finding::{Finding, Severity};
use crate::model::moves;
use crate::model::root::Root;
use crate::model::tree::ModuleNode;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::state::provider_move;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::words::and;

pub const RULE: Rule = Rule {
    id: moves::DUPLICATE_TYPE,
    severity: Severity::Warning,
    fix: "with --map; or if selected by id, for a missing source",
    summary: "One root needs the same provider type under two addresses",
    explanation: "A provider's type is the last part of its address: `hashicorp/github` and \
        `integrations/github` both have the type `github`. Terraform treats two such addresses \
        as separate providers. A `provider` block configures only one of them, and the other \
        runs with no configuration.\n\n\
        Usually one module gives the provider a `source`, while another leaves the `source` out \
        or still gives the old one.\n\n\
        Both providers install, so `fix` changes nothing unless you ask. Select this rule by its \
        id for a `source` that is left out, or give `--map OLD/TYPE=NEW/TYPE` for an old one. One \
        fix then moves the configuration, the lock entry and the states together. It is held if \
        the two providers are locked at different versions.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "The root uses `integrations/github`. Its module gives no source, and so uses \
        `hashicorp/github`.",
    input: fixture!(
        "provider-duplicate-type/example",
        ["main.tf", "teams/main.tf"]
    ),
    repair: Repair::Fix,
    solution: "Because the rule is selected by its id, the module gets the root's source.",
    repaired: fixture!(
        "provider-duplicate-type/example-repaired",
        ["teams/versions.tf"]
    ),
};

/// The first module that needs a provider, and how that module declares it.
struct FirstUse<'a> {
    provider: &'a Provider,
    node: &'a ModuleNode,
    local: &'a LocalProvider,
}

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut by_type: BTreeMap<&str, Vec<&Provider>> = BTreeMap::new();
    for provider in root.needs.keys() {
        by_type.entry(provider.name()).or_default().push(provider);
    }

    by_type
        .iter()
        .filter_map(|(name, providers)| report(cx, root, name, providers))
        .collect()
}

/// The finding for the providers of the type `name`, if there are several.
fn report(cx: &Context, root: &Root, name: &str, providers: &[&Provider]) -> Option<Finding> {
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

    let requested = providers.iter().find_map(|from| root.move_from(from));
    Some(match requested {
        Some(requested) => provider_move::offer(cx, finding, root, requested),
        None if !suspect.local.has_source() && !needs_host => {
            // Selecting the rule moves nothing that a mirror has under `hashicorp/`.
            let mapping = format!(
                "{}={}",
                suspect.provider.short(),
                others[0].provider.short()
            );
            let flags = if root.mirrored.contains_key(suspect.provider) {
                ["--map", &mapping]
            } else {
                ["--select", RULE.id.0]
            };
            finding.command(cx.policy.fix_command(&flags))
        }
        None => finding,
    })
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
