//! Reports a module that gives a provider no `source`, where the implied `hashicorp/NAME` is not
//! the right address.
//!
//! Where that address does not install, the fix declares the source. Where it may, a new source
//! changes what `init` installs, so the provider moves only if the user asks for that.

use crate::known;
use crate::model::finding::{Finding, Severity};
use crate::model::fix::Fix;
use crate::model::hold::Hold;
use crate::model::implied::{self, ImpliedProvider};
use crate::model::moves;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::rule::RootCheck;
use crate::rules::state::{provider_move, sources};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::release::Tool;
use crate::value::words::join;

const NOT_FOUND: &str = "`init` stops with \"Failed to query available provider packages\"";

pub const RULE: Rule = Rule {
    id: moves::SOURCE_MISSING,
    severity: Severity::Error,
    fix: "where the address is known; for a warning, with --map or if selected by id",
    summary: "A module implies `hashicorp/NAME` for a provider that lives elsewhere",
    explanation: "The `source` in a module's `required_providers` block says who publishes a \
        provider. If a module gives no `source` for the provider NAME, Terraform assumes \
        `hashicorp/NAME`. Nothing is inherited from the calling module, so each module needs an \
        entry of its own. Without that entry, repairing the provider's address in the state \
        does not last, because `init` still looks for the wrong provider.\n\n\
        The finding is only a warning if `hashicorp/NAME` is known to install as well, or if \
        terraform-doctor does not know the provider's name. The root may then work as it is, so \
        `fix` leaves it alone unless you give `--map` or select this rule by its id. One fix \
        then moves the configuration, the lock entry and the states together, at the same \
        version. The lock entry needs the new hashes, from a mirror or `--online`.\n\n\
        No source is written that is known to lack the version that the root requires. \
        `oracle/oci`, for example, starts at 4.67.3, and older versions are only at \
        `hashicorp/oci`.\n\n\
        A `source` that spells out such a `hashicorp/NAME` is an error too, and moves with `--map`.\n\n\
        A filesystem mirror is a local folder from which `init` installs providers. If one \
        holds the provider under `hashicorp/`, the assumed address works, and nothing is \
        reported.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Prepared(prepare),
};

const EXAMPLE: Example = Example {
    problem: "This module gives no source for its provider, so Terraform looks for \
        `hashicorp/openstack`, which does not exist.",
    input: fixture!("provider-source-missing/example", ["main.tf"]),
    repair: Repair::Fix,
    solution: "The module gets a `required_providers` entry with the provider's real address.",
    repaired: fixture!("provider-source-missing/example-repaired", ["versions.tf"]),
};

fn prepare<'a>(cx: &'a Context<'a>) -> RootCheck<'a> {
    let roots = cx.model.roots.iter();
    let units: Vec<&Root> = roots
        .filter(|unit| unit.may_run_other_modules() && unit.adds_requirements())
        .collect();

    Box::new(move |root| check(cx, root, &units))
}

/// `units` may run a module that is not in their tree, and give it its sources.
fn check(cx: &Context, root: &Root, units: &[&Root]) -> Vec<Finding> {
    let mut findings = explicit_sources(cx, root);

    for implied in implied::providers_of(root) {
        let Some(mut finding) = check_provider(cx, &implied) else {
            continue;
        };

        let is_root_module = implied.node.path.0.is_empty();
        if is_root_module
            && root.unit.is_none()
            && let Some(unit) = units
                .iter()
                .find(|unit| unit.may_add_requirements_to(&root.dir))
        {
            finding.severity = Severity::Warning;
            finding = finding.related(
                &unit.dir,
                "this unit may run the module, and give the source",
            );
        }
        findings.push(finding);
    }
    findings
}

/// The sources that spell out a `hashicorp/NAME` at which nothing is published.
fn explicit_sources(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();

    for provider in root.needs.keys() {
        let Some(known) = known::providers::wrongly_under_hashicorp(provider) else {
            continue;
        };
        if root.mirrored.contains_key(provider) || root.lock_entry(provider).is_some() {
            continue;
        }

        let message = format!("nothing is published at {}", provider.short());
        let published = join(known.addresses.iter().map(Provider::short), " or ");
        let mapping = format!("{}={}", provider.short(), known.addresses[0].short());

        for (_, local) in root.uses(provider).filter(|(_, local)| local.has_source()) {
            let finding = Finding::new(Severity::Error, &local.span, &message)
                .provider(provider)
                .label(format!("it lives at {published}"))
                .note(NOT_FOUND)
                .help("move the configuration and the state to that address");

            findings.push(match root.move_from(provider) {
                Some(requested) => provider_move::offer(cx, finding, root, requested),
                None => finding.command(cx.policy.fix_command(&["--map", &mapping])),
            });
        }
    }
    findings
}

fn check_provider(cx: &Context, implied: &ImpliedProvider) -> Option<Finding> {
    match implied.actual_address(cx.model, cx.policy) {
        Some(actual) => Some(with_source(cx, implied, &actual.provider)),
        None if implied.installs(cx.model) => None,
        None => Some(with_suggestions(cx, report(cx, implied), implied.name)),
    }
}

/// The part of a finding that does not depend on whether the actual address is known.
fn report(cx: &Context, implied: &ImpliedProvider) -> Finding {
    let name = implied.name;
    let installs = implied.installs(cx.model);
    let is_in_table = known::providers::named(name).is_some();

    let consequence = if installs {
        format!(
            "hashicorp/{name} installs too, so the root may silently get an old or second provider"
        )
    } else if is_in_table {
        NOT_FOUND.to_owned()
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

/// The finding with the actual address, and with the way to get there.
fn with_source(cx: &Context, implied: &ImpliedProvider, actual: &Provider) -> Finding {
    let root = implied.root;
    let source = actual.short();
    let to = root.translate(actual.clone());

    let finding = report(cx, implied)
        .label(format!("it lives at {source}"))
        .replacement(actual);
    if implied.node.is_remote {
        return finding.help("move to a version of this module that gives the source; a new version can destroy objects, so read its plan");
    }
    if let Err(hold) = sources::check_version(root, implied.address, &to) {
        let help = format!("move to {source} only with a version that it has");
        return finding.help(help).hold(hold);
    }

    let move_help = format!("move the configuration, the lock entry and the state to {source}");
    match root.move_from(implied.address) {
        Some(requested) if implied.installs(cx.model) => {
            provider_move::offer(cx, finding.help(move_help), root, requested)
        }
        None if finding.severity != Severity::Error => finding
            .help(move_help)
            .command(cx.policy.fix_command(&["--select", RULE.id.0])),
        Some(_) | None => with_declaration(cx, finding, implied, &to),
    }
}

/// For a provider that does not install as it is, so that nothing but its `source` has to change.
fn with_declaration(
    cx: &Context,
    finding: Finding,
    implied: &ImpliedProvider,
    to: &Provider,
) -> Finding {
    let finding = finding.help(format!(
        "add `{} = {{ source = \"{}\" }}` to this module's `required_providers`",
        implied.name,
        to.short()
    ));

    match declare(cx, implied, to) {
        Ok(fix) => {
            sources::note_unchecked_version(finding, implied.root, implied.address, to).fix(fix)
        }
        Err(hold) => finding.hold(hold),
    }
}

fn declare(cx: &Context, implied: &ImpliedProvider, to: &Provider) -> Result<Fix, Hold> {
    sources::check_other_roots(cx, implied.root, implied.node, implied.name)?;

    let step = sources::change(implied.root, implied.node, implied.name, to)?;
    Ok(Fix::of(step, Since::PROVIDER_OBJECTS))
}
