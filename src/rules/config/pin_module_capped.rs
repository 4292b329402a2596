use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("pin-module-capped"),
    severity: Severity::Note,
    fix: "no",
    summary: "A reusable module caps a provider's version",
    explanation: "All modules of a root share one version of each provider, so a cap in one holds back every root that calls \
        it. A reusable module should say only `>= 3.0`, and leave the cap to the root.",
    needs: &[],
    check: Check::Root(check),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let terms = root.needs.keys().flat_map(|provider| {
        root.terms(provider)
            .into_iter()
            .map(move |term| (provider, term))
    });
    let capped = terms.filter(|(_, term)| {
        term.constraint.is_capped()
            && !term.node.installed
            && (root.is_library() || !term.node.path.0.is_empty())
    });
    let findings = capped.map(|(provider, term)| {
        let floor = term
            .constraint
            .lowest()
            .map(|version| format!(", such as \">= {version}\""))
            .unwrap_or_default();
        Finding::new(
            Severity::Note,
            term.span,
            format!(
                "this module caps {} for every root that calls it",
                provider.short()
            ),
        )
        .provider(provider)
        .help(format!("set only a floor{floor}"))
    });
    findings.collect()
}
