use std::collections::BTreeMap;
use std::collections::HashMap;

use super::advice;
use crate::config::module::Module;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::resolve::{self, ResolvedProvider};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};
use crate::state::Resource;
use crate::value::addr::Provider;
use crate::value::release::Tool;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-provider-mismatch"),
    severity: Severity::Warning,
    fix: "with --map; or if selected by id, towards an explicit source",
    summary: "A resource's provider in state is not the one in its configuration",
    explanation: "`init` installs the providers of both the state and the configuration, so it fails if the old one is gone. \
        If both install, the next `apply` hands the resource to the new one. A host that OpenTofu translates by \
        itself is no mismatch.\n\n\
        This rule also carries out `--map OLD/TYPE=NEW/TYPE`, which moves any address.",
    needs: &[],
    check: Check::State(check),
};

enum Cause {
    Mapped,
    Explicit,
    Implied,
}

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let (tool, root) = (cx.release_of(file).tool, cx.model.root(file.root));
    let mut modules: HashMap<&str, Option<&Module>> = HashMap::new();
    let mut causes: BTreeMap<(Provider, Provider), (ResolvedProvider, Cause, advice::Entries)> =
        BTreeMap::new();
    for (field, entries) in advice::by_string(file) {
        let Some(stored) = field
            .reference()
            .and_then(|reference| reference.provider(tool))
        else {
            continue;
        };
        let mapped = resolve::mapped_address(cx.policy, &stored);
        for (resource, field) in entries {
            let configured = || {
                let module = *modules
                    .entry(&resource.address.module)
                    .or_insert_with(|| root?.module_at(&resource.address.module_path()?));
                configured(root?, module?, resource, &stored)
            };
            if let Some((to, cause)) = mapped
                .clone()
                .map(|to| (to, Cause::Mapped))
                .or_else(configured)
            {
                causes
                    .entry((stored.clone(), to.provider.clone()))
                    .or_insert((to, cause, Vec::new()))
                    .2
                    .push((resource, field));
            }
        }
    }
    let report = |((stored, _), (to, cause, entries)): (
        (Provider, Provider),
        (ResolvedProvider, Cause, advice::Entries),
    )| {
        let (entries, shown) = (
            advice::in_file_order(entries),
            if stored.short() == to.provider.short() {
                Provider::to_string
            } else {
                Provider::short
            },
        );
        let message = format!(
            "{} should move from {} to {}",
            count(entries.len(), "state entry"),
            shown(&stored),
            shown(&to.provider)
        );
        let finding = Finding::new(
            Severity::Warning,
            Location::provider_field(&file.path, entries[0].1),
            message,
        )
        .label(format!("{} says {}", to.basis, shown(&to.provider)))
        .provider(&stored)
        .replacement(&to.provider)
        .resources(entries.iter().map(|(resource, _)| *resource));
        let moved = |finding: Finding| {
            advice::unless_held(
                cx,
                file,
                finding.help("rewrite the address"),
                advice::moves(&entries, &to),
                None,
            )
        };
        let finding_with_note = || {
            finding.clone().note(format!(
                "`init` fails unless {} can still be installed",
                stored.short()
            ))
        };
        match cause {
            Cause::Mapped => moved(finding.clone()),
            Cause::Explicit if resolve::mapped_address(cx.policy, &to.provider).is_some() => {
                finding_with_note().help("change the `source` to agree with --map")
            }
            Cause::Explicit if cx.policy.is_chosen(RULE.id) => moved(finding_with_note()),
            Cause::Explicit => finding_with_note()
                .help("if the configuration is right, move the state to it")
                .command(cx.policy.fix_command(&["--select", RULE.id.0])),
            Cause::Implied => finding_with_note().help(format!(
                "add `source = \"{}\"` to the module's `required_providers`",
                stored.short()
            )),
        }
    };
    causes.into_iter().map(report).collect()
}

/// The provider of a resource's block, if it differs from the stored one.
fn configured(
    root: &Root,
    module: &Module,
    resource: &Resource,
    stored: &Provider,
) -> Option<(ResolvedProvider, Cause)> {
    let name = module
        .resources
        .get(&resource.address.resource)?
        .local_name();
    let (local, provider) = (
        module.providers.get(name)?,
        module.provider(name, root.release.tool)?,
    );
    if provider == root.translate(stored.clone())
        || !local.has_source() && !root.needs.contains_key(&provider)
    {
        return None;
    }
    Some(match local.source() {
        Some(source) => (
            ResolvedProvider {
                provider: source.resolve(Tool::Terraform),
                basis: format!("the source in {}", local.span.source.path),
            },
            Cause::Explicit,
        ),
        None => (
            ResolvedProvider {
                provider,
                basis: "the configuration, which gives no source,".into(),
            },
            Cause::Implied,
        ),
    })
}
