//! Reports syntax that the target release deprecates or no longer accepts.
//!
//! A finding is an error only if the syntax is removed and Terraform is certain to reach it. A fix
//! is offered only where the rewrite is mechanical.

use std::sync::Arc;

use super::{block_argument, provider_version};
use crate::config::file::{ConfigFile, ProviderBlock};
use crate::config::module::{FeatureUseInFile, Module};
use crate::config::old_syntax::FeatureUse;
use crate::known::removals::{self, Construct, Feature};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::{Fix, Revival};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::tree::ModuleNode;
use crate::rules::{Check, Context, Rule, upgrade};
use crate::value::release::Release;
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("removed-syntax"),
    severity: Severity::Error,
    fix: "where it is mechanical",
    summary: "Syntax that the target deprecates or no longer accepts",
    explanation: "This rule reports syntax that the target, the release that you are checking \
        against, deprecates or has removed. Deprecated syntax still works, and is a warning. \
        Removed syntax stops Terraform, and is an error.\n\n\
        From Terraform 0.12, an argument can no longer be written as a block, so `config { ... \
        }` must become `config = { ... }`. Inside a resource or data source, only the provider \
        knows which names are arguments. The rule therefore checks only \
        `terraform_remote_state`, `null_resource`, `template_file` and `template_dir` among \
        those.\n\n\
        A destroy provisioner is a `provisioner` block with `when = destroy`. From Terraform \
        0.13, it may refer only to `self`, `count.index`, `each.key`, `path` and `terraform`.\n\n\
        Terraform 0.15 removed the functions `list()` and `map()`, although the types of the \
        same names remain. It also removed `ignore_changes = [\"*\"]`, and quotes around a type \
        constraint, which is the `type` argument of a variable. A call of a removed function \
        fails only when it is evaluated. A call inside `try`, `can`, a conditional, a loop or a \
        `dynamic` block may never be evaluated, so it is only a warning.\n\n\
        The `version` argument of a `provider` block is deprecated since Terraform 0.14, and \
        Terraform refuses it in test files from 1.9. OpenTofu 1.12 deprecates connections over \
        WinRM, the protocol by which provisioners reach Windows machines.\n\n\
        `fix` rewrites the forms that need no judgement. It turns the quoted types `\"list\"` \
        and `\"map\"` into `list(any)` and `map(any)`, which accept every value that the quoted \
        types did.\n\n\
        Inside `try` or `can`, a call that fails gives another value than one that works. `fix` \
        rewrites such a call only if it worked at the last apply, that is, if a release before \
        0.15 wrote every state of every root that uses it. A call in a conditional is held once a \
        later release has written one of those states.",
    needs: &[],
    check: Check::Root(check),
};

fn check(_cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::new();

    for (index, node) in root.tree.nodes.iter().enumerate() {
        let only_tests_call = index >= root.tree.called;
        findings.extend(old_syntax(root, node, only_tests_call));
        findings.extend(extra_required_providers(&node.module, &root.release));
        findings.extend(versions_in_provider_blocks(root, &node.module));
    }

    findings.extend(versions_in_tests(root));
    findings
}

/// Reports the uses of old syntax that were found when the module's files were parsed.
fn old_syntax(root: &Root, node: &ModuleNode, only_tests_call: bool) -> Vec<Finding> {
    let mut findings = Vec::new();

    for found in node.module.old_syntax() {
        let guard = guard_of(&node.module, &found, only_tests_call);
        if let Some(mut finding) = report_use(found.feature_use, guard, &root.release) {
            finding.hold = block_argument::hold(root, node, found.feature_use);
            findings.push(finding);
        }
    }
    findings
}

/// What may keep Terraform from evaluating a function call, in the words of a report.
fn guard_of(
    module: &Module,
    found: &FeatureUseInFile,
    only_tests_call: bool,
) -> Option<&'static str> {
    if let Some(guard) = found.feature_use.guard {
        return Some(guard);
    }
    let argument = found.feature_use.argument.as_ref()?;

    let mut override_files = module.files.iter().filter(|file| file.is_override);
    if !found.file.is_override && override_files.any(|file| file.seems_to_set(argument)) {
        return Some("an argument that an override file also sets");
    }
    only_tests_call.then_some("a module that only tests call")
}

fn report_use(feature_use: &FeatureUse, guard: Option<&str>, release: &Release) -> Option<Finding> {
    let Feature::Syntax(construct) = feature_use.feature else {
        return None;
    };

    // An expression in JSON lies somewhere in a string, whose other text must not be shown.
    let span = &feature_use.span;
    let location = if span.text().starts_with('"') && span.text().contains('{') {
        Location::unquoted(span)
    } else {
        Location::from(span)
    };

    let finding = report(construct, location, guard, release)?;
    Some(finding.fix(rewrite(feature_use)))
}

fn rewrite(feature_use: &FeatureUse) -> Option<Fix> {
    let revives = if feature_use.is_caught {
        Some(Revival::Caught)
    } else {
        feature_use.is_in_branch.then_some(Revival::InBranch)
    };

    // A call with no arguments failed in every release that has `try`.
    if feature_use.is_caught && feature_use.feature == Feature::Syntax(Construct::EmptyCall) {
        return None;
    }

    let edits = feature_use.edits.clone();
    let fix = Fix::edits(&feature_use.span.source, edits, Since::HCL_2)?;
    Some(Fix { revives, ..fix })
}

fn extra_required_providers(module: &Module, release: &Release) -> Vec<Finding> {
    module
        .extra_requirement_blocks()
        .filter_map(|span| report_at(Construct::SecondRequiredProviders, &span, release))
        .collect()
}

fn versions_in_tests(root: &Root) -> Vec<Finding> {
    root.tree
        .tests
        .iter()
        .flat_map(|test| &test.provider_blocks)
        .filter_map(|block| block.version_argument.as_ref())
        .filter_map(|span| report_at(Construct::TestProviderVersion, span, &root.release))
        .collect()
}

fn versions_in_provider_blocks(root: &Root, module: &Arc<Module>) -> Vec<Finding> {
    let mut findings = Vec::new();

    for file in &module.files {
        for block in &file.provider_blocks {
            if let Some(finding) = report_provider_version(root, module, file, block) {
                findings.push(finding);
            }
        }
    }
    findings
}

fn report_provider_version(
    root: &Root,
    module: &Arc<Module>,
    file: &ConfigFile,
    block: &ProviderBlock,
) -> Option<Finding> {
    let argument = block.version_argument.as_ref()?;
    let version = block.version.as_ref()?;
    let finding =
        report_at(Construct::ProviderVersion, argument, &root.release)?.provider(&block.name);

    if !provider_version::can_move(module, file, &block.name) {
        return Some(finding);
    }
    Some(finding.fix(provider_version::fix(
        module,
        &block.name,
        argument,
        version,
    )))
}

/// Reports a construct that Terraform is certain to reach.
fn report_at(construct: Construct, span: &Span, release: &Release) -> Option<Finding> {
    report(construct, Location::from(span), None, release)
}

/// Reports a construct, unless `release` still accepts it without complaint. `guard` names what may
/// keep Terraform from evaluating it.
fn report(
    construct: Construct,
    location: Location,
    guard: Option<&str>,
    release: &Release,
) -> Option<Finding> {
    let retirement = removals::status(Feature::Syntax(construct), release)?;
    let wording = wording(construct);

    let severity = Severity::error_if(retirement.removed && guard.is_none());
    let message = format!("{} {}", wording.subject, retirement.phrase());
    let mut finding = Finding::new(severity, location, message).help(wording.help);

    if retirement.removed {
        finding = finding.note(match guard {
            Some(guard) => format!(
                "it stands in {guard}, so a plan can still pass, or silently get another value"
            ),
            None => format!("Terraform stops with \"{}\"", wording.terraform_error),
        });
    }
    if construct == Construct::BlockForArgument {
        finding = upgrade::through_0_12(finding);
    }
    Some(finding)
}

/// What a finding says about one construct.
struct Wording {
    /// The start of the message, which goes on with "was removed in" or "is deprecated since".
    subject: &'static str,
    /// The error that Terraform prints for it. Empty if no release has removed it yet.
    terraform_error: &'static str,
    help: &'static str,
}

fn wording(construct: Construct) -> Wording {
    match construct {
        Construct::ListFunction => Wording {
            subject: "the list() function",
            terraform_error: "Error in function call",
            help: "write tolist([...])",
        },
        Construct::MapFunction => Wording {
            subject: "the map() function",
            terraform_error: "Error in function call",
            help: "write tomap({ key = value })",
        },
        Construct::EmptyCall => Wording {
            subject: "calling list() or map() with no arguments",
            terraform_error: "Error in function call",
            help: "write [] or {}",
        },
        Construct::QuotedType => Wording {
            subject: "quoting a type constraint",
            terraform_error: "Invalid quoted type constraints",
            help: "write string, list(any) or map(any)",
        },
        Construct::UnknownQuotedType => Wording {
            subject: "quoting this type constraint",
            terraform_error: "Invalid legacy variable type hint",
            help: "leave the quotes out",
        },
        Construct::IgnoreChangesStar => Wording {
            subject: "\"*\" in ignore_changes",
            terraform_error: "Invalid ignore_changes wildcard",
            help: "write ignore_changes = all",
        },
        Construct::IgnoreChangesMixed => Wording {
            subject: "\"*\" beside other names in ignore_changes",
            terraform_error: "Invalid ignore_changes ruleset",
            help: "write ignore_changes = all",
        },
        Construct::SecondRequiredProviders => Wording {
            subject: "having two required_providers blocks",
            terraform_error: "Duplicate required providers configuration",
            help: "join them into one",
        },
        Construct::DestroyReference => Wording {
            subject: "referring to other objects from a destroy provisioner",
            terraform_error: "Invalid reference from destroy provisioner",
            help: "keep the value in the resource, for example in `triggers`, and read it through `self`",
        },
        Construct::BlockForArgument => Wording {
            subject: "writing this argument as a block",
            terraform_error: "Unsupported block type",
            help: "put `=` before the `{`",
        },
        Construct::ProviderVersion => Wording {
            subject: "`version` in a provider block",
            terraform_error: "",
            help: "move it to `required_providers`",
        },
        Construct::TestProviderVersion => Wording {
            subject: "`version` in a test's provider block",
            terraform_error: "Version constraints are not allowed in test files",
            help: "move it to the configuration's `required_providers`",
        },
        Construct::WinrmConnection => Wording {
            subject: "the winrm connection type",
            terraform_error: "",
            help: "connect with SSH",
        },
    }
}
