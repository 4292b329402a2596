//! Reports providers that are no longer maintained, whether the configuration or only a state needs
//! them.
//!
//! The finding is an error only if the provider certainly cannot be installed on a platform that
//! the user named. The fix for the template provider is worked out only if the rule was selected by
//! its id, since it reads every template.

use std::collections::HashMap;

use super::template_migration::{self, RootOutcome};
use crate::config::file::ResourceBlock;
use crate::known;
use crate::model::finding::{Finding, Location, Severity};
use crate::model::fix::Fix;
use crate::model::hold::Hold;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::tree::ModuleNode;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::rule::RootCheck;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::platform::Platform;

pub const RULE: Rule = Rule {
    id: template_migration::RULE_ID,
    severity: Severity::Warning,
    fix: "for the template provider, with --select provider-archived",
    summary: "A provider is no longer maintained",
    explanation: "A provider is archived when its publisher has stopped maintaining it. It gets \
        no new builds, so it may be missing for a newer platform, which is a pair of an \
        operating system and a processor type.\n\n\
        The finding is usually a warning. It is an error when you name a platform, with \
        `--platform`, for which the provider was never built. Terraform's registry has no build \
        of `hashicorp/template` for `darwin_arm64`, the platform of Macs with Apple Silicon. The \
        finding stays a warning if a filesystem mirror, which is a local folder that Terraform \
        installs providers from, holds such a build.\n\n\
        To stop using a provider, remove its resources and data sources from the \
        configuration. Their entries must leave the state as well, because Terraform installs \
        every provider that the state mentions.\n\n\
        For the template provider, `fix --select provider-archived` does that. It turns each \
        `template_file` into a local value and each `template_cloudinit_config` into a \
        `cloudinit_config`, if the text is certain to stay the same. The manual's page on the \
        template provider lists the forms that it leaves.",
    tags: &[],
    needs: &[Need::TemplateMigration],
    example: EXAMPLE,
    check: Check::Prepared(prepare),
};

const EXAMPLE: Example = Example {
    problem: "This data source belongs to the archived provider `hashicorp/template`.",
    input: fixture!("provider-archived/example", ["args", "main.tf", "motd.tpl"]),
    repair: Repair::Fix,
    solution: "A local value calls the built-in function `templatefile()`, which needs no provider.",
    repaired: fixture!("provider-archived/example-repaired", ["args", "main.tf"]),
};

const STATE_ONLY_HELP: &str = "only the state still needs it; apply once on a platform that it was built for, which \
    destroys its objects, or leave them running with `state rm`";
const STATE_ONLY_HELP_FOR_TEMPLATE: &str =
    "only the state still needs it; drop the results of its data sources";

fn prepare<'a>(cx: &'a Context<'a>) -> RootCheck<'a> {
    let mut outcomes = HashMap::new();
    if cx.policy.is_chosen(RULE.id) {
        outcomes = template_migration::work_out(cx);
    }
    Box::new(move |root| check(cx, root, outcomes.get(&root.dir)))
}

fn check(cx: &Context, root: &Root, outcome: Option<&RootOutcome>) -> Vec<Finding> {
    let mut findings = Vec::new();

    for (provider, needed_by) in &root.needs {
        let Some(archived) = ArchivedProvider::look_up(cx, root, provider, outcome) else {
            continue;
        };
        for used in needed_by {
            let node = &root.tree.nodes[used.node];
            findings.push(archived.report_in_module(cx, node, &used.local_name));
        }
    }

    for provider in &root.providers_in(cx.model.states_in_use(root)) {
        if !root.needs.contains_key(provider)
            && let Some(archived) = ArchivedProvider::look_up(cx, root, provider, outcome)
        {
            findings.push(archived.report_in_state(cx, root));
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
    /// What the migration would do, if it is the template provider and the user asked for that.
    outcome: Option<&'a RootOutcome>,
}

impl<'a> ArchivedProvider<'a> {
    /// None if the provider is still maintained.
    fn look_up(
        cx: &'a Context,
        root: &Root,
        provider: &'a Provider,
        outcome: Option<&'a RootOutcome>,
    ) -> Option<Self> {
        let known = known::providers::archived(provider)?;
        let unbuilt_for = cx.policy.platforms.iter().find(|platform| {
            known::providers::never_built(provider, platform)
                && !is_mirrored(root, provider, platform)
        });

        Some(Self {
            provider,
            advice: known.replacement.unwrap_or("move to a maintained provider"),
            unbuilt_for,
            outcome: outcome.filter(|_| provider.is_template()),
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
    fn report_in_module(&self, cx: &Context, node: &ModuleNode, local_name: &str) -> Finding {
        let module = &node.module;
        let mut finding = self.report(Location::from(&module.providers[local_name].span));

        for block in module.files.iter().flat_map(|file| &file.resources) {
            if block.local_name() == local_name {
                finding = finding.related(&block.span, self.label_for(block));
            }
        }

        if node.is_remote {
            return finding;
        }
        self.with_migration(cx, finding, |fix| {
            fix.steps.iter().any(|step| module.contains(step.path()))
        })
    }

    fn report_in_state(&self, cx: &Context, root: &Root) -> Finding {
        let finding = self.report(Location::from(&root.dir));
        if !self.provider.is_template() {
            return finding.help(STATE_ONLY_HELP);
        }

        let leaves = self
            .outcome
            .is_some_and(|outcome| outcome.why_it_stays.is_none());
        self.with_migration(cx, finding.help(STATE_ONLY_HELP_FOR_TEMPLATE), |_| leaves)
    }

    /// Adds the fix if it `helps` this finding, or else why it does not, or else how to ask for it.
    fn with_migration(
        &self,
        cx: &Context,
        finding: Finding,
        helps: impl Fn(&Fix) -> bool,
    ) -> Finding {
        if !self.provider.is_template() {
            return finding;
        }
        let Some(outcome) = self.outcome else {
            return finding.command(cx.policy.fix_command(&["--select", RULE.id.0]));
        };

        match (&*outcome.fix, &outcome.why_it_stays) {
            (Err(hold), _) => finding.hold(hold.clone()),
            (Ok(Some(fix)), None) if helps(fix) => finding.fix(fix.clone()),
            (Ok(Some(fix)), Some(why)) if helps(fix) => finding
                .note(format!(
                    "the provider stays after the repair, because {why}"
                ))
                .fix(fix.clone()),
            (Ok(_), Some(why)) => finding.hold(Hold::because(why)),
            (Ok(_), None) => finding,
        }
    }

    /// What to say at a resource or a data source.
    fn label_for(&self, block: &ResourceBlock) -> String {
        let resource_type = &*block.address.kind;
        if let Some(reason) = self
            .outcome
            .and_then(|outcome| outcome.why_left(&block.span))
        {
            return format!("{resource_type}: left as it is, because {reason}");
        }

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
