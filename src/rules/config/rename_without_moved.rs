//! Under `--changed-since`, reports a block that has a new name and no `moved` block, where no state can tell more.

use crate::config::index::BlockAddress;
use crate::config::refactoring::moved_block;
use crate::config::renames::Rename;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::policy::Need;
use crate::model::refactoring::Statements;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::{Endpoint, InstanceAddr, InstanceKey, ModuleInstance};

pub const RULE: Rule = Rule {
    id: RuleId("rename-without-moved"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A change renames a resource or a call, and adds no `moved` block",
    explanation: "Terraform knows an object only by the name of its block. If that name changes, the next plan \
        destroys the object and creates another, unless a `moved` block connects the two names.\n\n\
        Under `--changed-since`, each changed module is compared with its earlier version, so no state is needed. \
        A block counts as renamed if just one new block of its type has the same body, or the same identifying \
        argument, such as `name` or `bucket`. Where every state of a root was read, `state-would-destroy` reports \
        what is really lost, and this rule is silent.",
    tags: &[],
    needs: &[Need::Renames],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "A pull request renames `aws_db_instance.db` to `aws_db_instance.database`, and changes nothing else.",
    input: None,
    repair: Repair::BeyondFiles {
        scan: "terraform-doctor scan --changed-since origin/main",
    },
    solution: "Paste the `moved` block that the finding shows into the same module.",
    repaired: None,
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let model = cx.model;
    let has_all_states =
        model.planned_states(root).next().is_some() && model.unread_state(root).is_none();
    if model.renames.is_empty() || has_all_states {
        return Vec::new();
    }

    let statements = Statements::of(root);
    let mut findings = Vec::new();
    for node in &root.tree.nodes[..root.tree.called] {
        for rename in model.renames.get(&node.module.dir).into_iter().flatten() {
            if let Some((from, to)) = endpoint(&rename.from).zip(endpoint(&rename.to))
                && !statements.speak_of(&node.path, &from)
            {
                findings.push(report(rename, &from, &to));
            }
        }
    }
    findings
}

fn endpoint(block: &BlockAddress) -> Option<Endpoint> {
    match block {
        BlockAddress::Module(name) => Some(Endpoint::Module(
            ModuleInstance::default().child(name, InstanceKey::None),
        )),
        _ => Some(Endpoint::Resource(InstanceAddr {
            module: ModuleInstance::default(),
            resource: block.as_resource()?.clone(),
            key: InstanceKey::None,
        })),
    }
}

fn report(rename: &Rename, from: &Endpoint, to: &Endpoint) -> Finding {
    let message = format!("{from} was renamed to {to}, and no `moved` block says so");
    let finding = Finding::new(Severity::Warning, &rename.span, message)
        .about(format_args!("{from}\n{to}"))
        .note("wherever the old name was applied, the next plan destroys its objects and creates new ones");

    // A `moved` block turns off the move that `count` implies.
    let first = |whole: &Endpoint| whole.with_key(InstanceKey::Index(0));
    let commands = match rename.repetitions {
        [old, new] if old == new => moved_block(from, to),
        [None, Some("count")] => moved_block(from, &first(to)),
        [Some("count"), None] => moved_block(&first(from), to),
        _ => return finding.help("its keys have changed too, so add a `moved` block from each old instance to its new one"),
    };
    Finding {
        commands,
        ..finding.help("add this block to the same module")
    }
}
