use crate::known;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("provider-archived"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A provider is no longer maintained",
    explanation: "An archived provider gets no new builds. `hashicorp/template` has none for `darwin_arm64` on Terraform's \
        registry, so naming that platform makes this an error, unless a filesystem mirror holds such a build. Its \
        entries must leave the state as well as the configuration.",
    needs: &[],
    check: Check::Root(check),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();
    let in_state = cx.model.state_providers(root, true);
    for provider in root.needs.keys().chain(
        in_state
            .iter()
            .filter(|provider| !root.needs.contains_key(provider)),
    ) {
        let Some(known) = known::providers::archived(provider) else {
            continue;
        };
        let is_mirrored = |platform| {
            root.mirrored
                .get(provider)
                .is_some_and(|platforms| platforms.contains(platform))
        };
        let unbuilt = cx.policy.platforms.iter().find(|platform| {
            known::providers::never_built(provider, platform) && !is_mirrored(platform)
        });
        let new = |location: Location| {
            let without = unbuilt
                .map(|platform| format!(" and has no build for {platform}"))
                .unwrap_or_default();
            let finding = Finding::new(
                Severity::error_if(unbuilt.is_some()),
                location,
                format!("{} is archived{without}", provider.short()),
            )
            .provider(provider)
            .platform(unbuilt)
            .help(known.replacement.unwrap_or("move to a maintained provider"));
            if unbuilt.is_some() {
                finding
                    .note("on that platform, `init` stops with \"Incompatible provider version\"")
            } else {
                finding
            }
        };
        for (index, name) in root.needs.get(provider).into_iter().flatten() {
            let module = &root.tree.nodes[*index].module;
            let blocks = module
                .files
                .iter()
                .flat_map(|file| &file.resources)
                .filter(|block| block.local_name() == name);
            let finding = new((&module.providers[name].span).into());
            findings.push(blocks.fold(finding, |finding, block| {
                finding.related(&block.span, replacement(provider, &block.address.kind))
            }));
        }
        if !root.needs.contains_key(provider) {
            findings.push(new((&root.dir).into()).help(
                "only the state still needs it; apply once on a platform that it was built for",
            ));
        }
    }
    findings
}

fn replacement(provider: &Provider, kind: &str) -> String {
    match kind {
        "template_file" => "template_file: use templatefile()".into(),
        "template_cloudinit_config" => "template_cloudinit_config: use cloudinit_config".into(),
        "template_dir" => "template_dir: use fileset() and templatefile()".into(),
        _ => format!("{kind} belongs to {}", provider.short()),
    }
}
