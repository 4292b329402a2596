//! Reports a provider whose version has no upper bound in a root.
//!
//! A provider that the root module uses must be capped there. For one that only called modules
//! use, a cap in any of them will do. Nothing is reported if the cap could be in an unread file.

use crate::config::module::LocalProvider;
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;

pub const RULE: Rule = Rule {
    id: RuleId("pin-root-unbounded"),
    severity: Severity::Note,
    fix: "no",
    summary: "A root does not cap a provider's major version",
    explanation: "A cap is an upper bound on a provider's version. If a root module sets none, \
        `init -upgrade` may move to a new major version of the provider, with breaking changes. \
        So may any `init` where there is no lock file (`.terraform.lock.hcl`) to record the \
        version in use.\n\n\
        A root module should give a constraint such as `~> 3.0`, which allows every 3.x release \
        but not 4.0.",
    tags: &[Tag::Advice],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This root allows every future major version of the AWS provider.",
    input: fixture!("pin-root-unbounded/fires", ["main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Allow only the major version that you have tested.",
    repaired: fixture!("pin-root-unbounded/example-repaired", ["main.tf"]),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    // The root module is the first node of the tree.
    if root.is_library() || !root.tree.is_whole(0) {
        return Vec::new();
    }

    root.needs
        .keys()
        .filter(|provider| is_unbounded(root, provider))
        .map(|provider| report(root, provider))
        .collect()
}

fn is_unbounded(root: &Root, provider: &Provider) -> bool {
    let terms = root.terms(provider);
    let mut caps = terms.iter().filter(|term| term.constraint.is_capped());

    if use_in_root_module(root, provider).is_some() {
        return !caps.any(|cap| cap.node.path.0.is_empty());
    }

    // A provider that only modules use may be capped by one that was not read.
    caps.next().is_none() && root.tree.is_complete()
}

/// The provider as the root module declares or uses it, unless only called modules do.
fn use_in_root_module<'a>(root: &'a Root, provider: &Provider) -> Option<&'a LocalProvider> {
    root.uses(provider)
        .find(|(node, _)| node.path.0.is_empty())
        .map(|(_, local)| local)
}

fn report(root: &Root, provider: &Provider) -> Finding {
    let location = match use_in_root_module(root, provider) {
        Some(local) => Location::from(&local.span),
        None => Location::from(&root.dir),
    };
    // A constraint's floor may be far below the version in use, and a pin to it would go back there.
    let help = match root.lock_entry(provider).map(|entry| &entry.version) {
        Some(locked) => format!(
            "set `version = \"~> {}.{}\"` in the root's `required_providers`",
            locked.major, locked.minor
        ),
        None => format!(
            "in the root's `required_providers`, cap it at the major version that `{} version` shows where it was last applied",
            root.tool.command()
        ),
    };

    let message = format!("this root sets no upper bound for {}", provider.short());
    Finding::new(Severity::Note, location, message)
        .provider(provider)
        .help(help)
}
