use std::sync::Arc;

use crate::config::declare::{self, Declaration};
use crate::known;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, Step};
use crate::model::resolve;
use crate::model::root::{ModuleNode, Root};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::{MapFrom, Provider};
use crate::value::release::Tool;
use crate::value::words::join;

pub const RULE: Rule = Rule {
    id: RuleId("provider-source-missing"),
    severity: Severity::Error,
    fix: "where the address is known",
    summary: "A module implies `hashicorp/NAME` for a provider that lives elsewhere",
    explanation: "A provider with no `source` means `hashicorp/NAME`. Each module needs its own `required_providers` entry: \
        nothing is inherited. Without it a repaired state does not last, because `init` looks for the wrong \
        provider. This is a warning where `hashicorp/NAME` is known to install as well, or where the name is \
        unknown. A provider that a filesystem mirror holds under `hashicorp/` is healthy.",
    needs: &[],
    check: Check::Root(check),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let uses = root.needs.iter().flat_map(|(provider, uses)| {
        uses.iter()
            .map(move |(node, name)| (provider, &root.tree.nodes[*node], name))
    });
    let implied = uses.filter(|(_, node, name)| !node.module.providers[*name].has_source());
    implied
        .filter_map(|(provider, node, name)| report(cx, root, node, name, provider))
        .collect()
}

/// Where the provider lives, if not at the implied address.
fn home(
    cx: &Context,
    root: &Root,
    node: &ModuleNode,
    name: &str,
    implied: &Provider,
) -> Option<Provider> {
    let is_elsewhere = |other: &Provider| {
        other.name() == name && other.on_registry_of(root.release.tool) != *implied
    };
    let as_for_state = resolve::legacy_name(cx.model, cx.policy, Some(root), &node.path, name)
        .map(|resolved| resolved.provider);
    let in_other_modules = || {
        let mut declared = root.needs.keys().filter(|other| is_elsewhere(other));
        declared
            .next()
            .filter(|_| declared.next().is_none())
            .cloned()
    };
    let in_table = || {
        known::providers::named(name)?
            .certain()
            .filter(|other| is_elsewhere(other))
            .cloned()
    };
    as_for_state
        .filter(|other| other.on_registry_of(root.release.tool) != *implied)
        .or_else(in_other_modules)
        .or_else(in_table)
}

fn report(
    cx: &Context,
    root: &Root,
    node: &ModuleNode,
    name: &str,
    implied: &Provider,
) -> Option<Finding> {
    let (known, local) = (known::providers::named(name), &node.module.providers[name]);
    let is_mapped = cx
        .policy
        .maps
        .iter()
        .any(|map| map.from == MapFrom::Legacy(name.into()))
        || resolve::mapped_address(cx.policy, implied).is_some();
    let is_right =
        known.is_some_and(|known| known.is_hashicorps()) || root.mirrored.contains_key(implied);
    if is_right && !is_mapped {
        return None;
    }
    let is_locked = root
        .lock
        .iter()
        .flat_map(|lock| &lock.entries)
        .any(|entry| entry.provider.on_registry_of(root.release.tool) == *implied);
    let installs = is_right || is_locked || known.is_some_and(|known| known.hashicorp_installs);
    let home = home(cx, root, node, name, implied);
    if home.is_none() && installs {
        return None;
    }
    let consequence = match (installs, known) {
        (true, _) => format!(
            "hashicorp/{name} installs too, so the root may silently get an old or second provider"
        ),
        (false, Some(_)) => {
            "`init` stops with \"Failed to query available provider packages\"".to_owned()
        }
        (false, None) => format!("`init` fails unless hashicorp/{name} exists"),
    };
    let finding = Finding::new(
        Severity::error_if(known.is_some() && !installs),
        &local.span,
        format!("the provider {name} has no source, which means hashicorp/{name}"),
    )
    .provider(implied.on_registry_of(Tool::Terraform))
    .note(consequence);
    let Some(home) = home else {
        let guesses = join(
            known
                .iter()
                .flat_map(|known| &known.addresses)
                .map(Provider::short),
            " or ",
        );
        let finding = if guesses.is_empty() {
            finding
        } else {
            finding.label(format!("it may be {guesses}"))
        };
        let command = cx
            .policy
            .fix_command(&["--map", &format!("{name}=NAMESPACE/{name}")]);
        return Some(
            finding
                .help("give its `source` in this module's `required_providers`")
                .command(command),
        );
    };
    let finding = finding
        .label(format!("it lives at {}", home.short()))
        .replacement(&home);
    if node.installed {
        return Some(finding.help("move to a version of this module that gives the source"));
    }
    // Releases before 0.12.26 reject `source`.
    let is_possible =
        declare::is_possible(&node.module, name) && root.pinned_before_0_13().is_none();
    let declaration = Declaration {
        source: Some(home.short()),
        versions: Vec::new(),
    };
    let fix = Fix::from(Step::Declare {
        module: Arc::clone(&node.module),
        name: name.to_owned(),
        declaration,
    });
    Some(
        finding
            .help(format!(
                "add `{name} = {{ source = \"{}\" }}` to this module's `required_providers`",
                home.short()
            ))
            .fix(is_possible.then_some(fix)),
    )
}
