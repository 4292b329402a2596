use std::collections::BTreeMap;

use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::words::and;

pub const RULE: Rule = Rule {
    id: RuleId("provider-duplicate-type"),
    severity: Severity::Warning,
    fix: "no",
    summary: "One root needs the same provider type under two addresses",
    explanation: "Usually one module gives a `source` and another leaves it out, or still gives the old one. The two are \
        separate providers: a `provider` block configures only one of them, and the other runs unconfigured.",
    needs: &[],
    check: Check::Root(check),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let mut by_type: BTreeMap<&str, Vec<&Provider>> = BTreeMap::new();
    root.needs
        .keys()
        .for_each(|provider| by_type.entry(provider.name()).or_default().push(provider));
    let report = |(name, providers): (&str, Vec<&Provider>)| {
        let shown = if providers[0].short() == providers.get(1)?.short() {
            Provider::to_string
        } else {
            Provider::short
        };
        let mut uses: Vec<_> = providers
            .iter()
            .filter_map(|provider| Some((*provider, root.uses(provider).next()?)))
            .collect();
        uses.sort_by_key(|(_, (node, local))| (local.has_source(), node.path.0.is_empty()));
        let ((odd, (_, local)), others) = uses.split_first()?;
        let finding = Finding::new(
            Severity::Warning,
            &local.span,
            format!(
                "the provider {name} is needed as {}",
                and(providers.iter().copied().map(shown))
            ),
        )
        .label(format!("this means {}", shown(odd)))
        .provider(odd)
        .help("give the same `source` in every module");
        Some(
            others
                .iter()
                .fold(finding, |finding, (provider, (node, local))| {
                    finding.related(
                        &local.span,
                        format!("{} means {}", node.path, shown(provider)),
                    )
                }),
        )
    };
    by_type.into_iter().filter_map(report).collect()
}
