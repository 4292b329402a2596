//! Reports providers that are no longer maintained, whether the configuration or only a state needs
//! them.
//!
//! The finding is an error only if the provider certainly cannot be installed on a platform that
//! the user named.

use crate::config::module::Module;
use crate::known;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::platform::Platform;

pub const RULE: Rule = Rule {
    id: RuleId("provider-archived"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A provider is no longer maintained",
    explanation: "A provider is archived when its publisher has stopped maintaining it. It gets \
        no new builds, so it may be missing for a newer platform, which is a pair of an \
        operating system and a processor type.\n\n\
        The finding is usually a warning. It is an error when you name a platform, with \
        `--platform`, for which the provider was never built. Terraform's registry has no build \
        of `hashicorp/template` for `darwin_arm64`, the platform of Macs with Apple Silicon. The \
        finding stays a warning if a filesystem mirror, which is a local folder that Terraform \
        installs providers from, holds such a build.\n\n\
        To stop using the provider, remove its resources and data sources from the \
        configuration. Their entries must leave the state as well, because Terraform installs \
        every provider that the state mentions.",
    needs: &[],
    check: Check::Root(check),
};

const STATE_ONLY_HELP: &str =
    "only the state still needs it; apply once on a platform that it was built for";

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();

    for (provider, needed_by) in &root.needs {
        let Some(archived) = ArchivedProvider::look_up(cx, root, provider) else {
            continue;
        };
        for used in needed_by {
            let module = &root.tree.nodes[used.node].module;
            findings.push(archived.report_in_module(module, &used.local_name));
        }
    }

    let every_workspace = true;
    for provider in &cx.model.state_providers(root, every_workspace) {
        if !root.needs.contains_key(provider)
            && let Some(archived) = ArchivedProvider::look_up(cx, root, provider)
        {
            findings.push(
                archived
                    .report(Location::from(&root.dir))
                    .help(STATE_ONLY_HELP),
            );
        }
    }

    findings
}

struct ArchivedProvider<'a> {
    provider: &'a Provider,
    /// What to use in its place.
    advice: &'static str,
    /// The first of the user's platforms for which it cannot be installed.
    unbuilt_for: Option<&'a Platform>,
}

impl<'a> ArchivedProvider<'a> {
    /// None if the provider is still maintained.
    fn look_up(cx: &'a Context, root: &Root, provider: &'a Provider) -> Option<Self> {
        let known = known::providers::archived(provider)?;
        let unbuilt_for = cx.policy.platforms.iter().find(|platform| {
            known::providers::never_built(provider, platform)
                && !is_mirrored(root, provider, platform)
        });

        Some(Self {
            provider,
            advice: known.replacement.unwrap_or("move to a maintained provider"),
            unbuilt_for,
        })
    }

    fn report(&self, location: Location) -> Finding {
        let name = self.provider.short();
        let finding = match self.unbuilt_for {
            Some(platform) => {
                let message = format!("{name} is archived and has no build for {platform}");
                Finding::new(Severity::Error, location, message)
                    .note("on that platform, `init` stops with \"Incompatible provider version\"")
            }
            None => Finding::new(Severity::Warning, location, format!("{name} is archived")),
        };

        finding
            .provider(self.provider)
            .platform(self.unbuilt_for)
            .help(self.advice)
    }

    /// Reports the provider where a module names it, and points at each resource that uses it.
    fn report_in_module(&self, module: &Module, local_name: &str) -> Finding {
        let mut finding = self.report(Location::from(&module.providers[local_name].span));

        for block in module.files.iter().flat_map(|file| &file.resources) {
            if block.local_name() == local_name {
                finding = finding.related(&block.span, self.label_for(&block.address.kind));
            }
        }
        finding
    }

    /// What to say at a resource of this type.
    fn label_for(&self, resource_type: &str) -> String {
        match resource_type {
            "template_file" => "template_file: use templatefile()".into(),
            "template_cloudinit_config" => "template_cloudinit_config: use cloudinit_config".into(),
            "template_dir" => "template_dir: use fileset() and templatefile()".into(),
            _ => format!("{resource_type} belongs to {}", self.provider.short()),
        }
    }
}

/// Whether a filesystem mirror of the root holds a build of the provider for this platform.
fn is_mirrored(root: &Root, provider: &Provider, platform: &Platform) -> bool {
    root.mirrored
        .get(provider)
        .is_some_and(|platforms| platforms.contains(platform))
}
