use std::collections::BTreeMap;

use super::advice;
use crate::known;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::resolve::{self, ResolvedProvider};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};
use crate::state::provider_ref::ProviderRef;
use crate::value::release::{Release, Tool};
use crate::value::words::{and, count};

pub const RULE: Rule = Rule {
    id: RuleId("state-legacy-provider"),
    severity: Severity::Error,
    fix: "yes",
    summary: "A state names a provider as Terraform 0.12 did",
    explanation: "Up to 0.12 a state named providers by type alone (`provider.aws`). Later releases read that as `-/aws`, \
        and from 0.14 `init` stops at `Invalid legacy provider address`. Entries with no instances, which 0.12 \
        kept for every `count = 0`, trigger it too, though `state list` hides them and `state rm` refuses them. \
        For the target 0.13 this is a warning.\n\n\
        The new address is the first of: `--map`; an explicit `source` in the module that holds the provider \
        block, then in the root; the only provider of that type in the lock file; the built-in table; with \
        `--online`, the registry's legacy look-up. If there is none, or the root is pinned to 0.12 or older, the \
        state is not written at all.",
    needs: &[],
    check: Check::State(check),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let (release, root) = (cx.release_of(file), cx.model.root(file.root));
    let mut causes: BTreeMap<(&str, Option<ResolvedProvider>), advice::Entries> = BTreeMap::new();
    for (field, entries) in advice::by_string(file) {
        // Terraform does not even parse OpenTofu's spelling, which `state-invalid-provider` reports.
        let readable = |reference: &&ProviderRef| {
            release.tool == Tool::Tofu || reference.host() != Some(Tool::Tofu.registry())
        };
        let Some((reference, name)) = field
            .reference()
            .filter(readable)
            .and_then(|found| Some((found, found.legacy_name()?)))
        else {
            continue;
        };
        causes
            .entry((
                name,
                resolve::legacy_name(cx.model, cx.policy, root, &reference.module, name),
            ))
            .or_default()
            .extend(entries);
    }
    causes
        .into_iter()
        .map(|((name, to), entries)| {
            report(cx, file, &release, name, to, advice::in_file_order(entries))
        })
        .collect()
}

fn report(
    cx: &Context,
    file: &StateFile,
    release: &Release,
    name: &str,
    to: Option<ResolvedProvider>,
    entries: advice::Entries,
) -> Finding {
    let first = entries[0].1;
    let address = first
        .reference()
        .map(|reference| reference.address(Tool::Terraform))
        .unwrap_or_default();
    let empty = entries
        .iter()
        .filter(|(resource, _)| resource.instances == 0)
        .count();
    let message = format!(
        "legacy provider address -/{name} in {}",
        count(entries.len(), "state entry")
    );
    let is_literal = entries.iter().any(|(_, field)| {
        field.reference().and_then(ProviderRef::host) == Some(Tool::Terraform.registry())
    });
    let consequence = match release.tool {
        _ if release.is_0_13() => {
            format!("0.13 still runs if it can install -/{name}; from 0.14 on `init` stops")
        }
        Tool::Tofu if is_literal => {
            "OpenTofu cannot load this state: \"Invalid provider namespace\"".to_owned()
        }
        tool => format!(
            "`{} init` stops with \"Invalid legacy provider address\"",
            tool.command()
        ),
    };
    let mut finding = Finding::new(
        Severity::error_if(!release.is_0_13()),
        Location::provider_field(&file.path, first),
        message,
    )
    .provider(address)
    .resources(entries.iter().map(|(resource, _)| *resource))
    .note(consequence);
    if empty > 0 {
        finding = finding.note(
            "`state list` does not show entries with no instances (count = 0), but they count",
        );
    }
    match to {
        Some(to) => {
            let finding = finding
                .label(format!("should be {}, from {}", to.provider, to.basis))
                .replacement(&to.provider);
            advice::unless_held(
                cx,
                file,
                finding.help("rewrite the address"),
                advice::moves(&entries, &to),
                Some((first, &to.provider)),
            )
        }
        None => unknown(cx, file, finding, name),
    }
}

fn unknown(cx: &Context, file: &StateFile, finding: Finding, name: &str) -> Finding {
    let root = cx.model.root(file.root);
    let in_table = known::providers::named(name)
        .into_iter()
        .flat_map(|known| &known.addresses);
    let in_modules = root
        .into_iter()
        .flat_map(|root| root.needs.keys())
        .filter(|other| other.name() == name && other.namespace() != "hashicorp");
    let mut candidates: Vec<String> = in_modules
        .chain(in_table)
        .map(|provider| provider.short())
        .collect();
    candidates.dedup();
    let mut finding = finding.label("no address is known for it, so this state is not written");
    if !candidates.is_empty() {
        finding = finding.note(format!(
            "it may be {}; check which plugin made these resources",
            and(&candidates).replace(" and ", " or ")
        ));
    }
    let other_way = if root.is_none() {
        ", or its configuration with --config-dir"
    } else {
        ""
    };
    let to = if let [only] = &candidates[..] {
        only.clone()
    } else {
        format!("NAMESPACE/{name}")
    };
    finding
        .help(format!("give its address{other_way}"))
        .command(cx.policy.fix_command(&["--map", &format!("{name}={to}")]))
}
