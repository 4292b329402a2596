//! Reports a `removed` block that does not say whether to destroy, in a root that changes tools.
//!
//! Both tools load such a block, and they do opposite things with it.

use semver::Version;

use crate::config::index::{BlockAddress, IndexedBlock};
use crate::config::module::Module;
use crate::known::features::{self, Feature};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::Fix;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Tool;
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("removed-block-destroys"),
    severity: Severity::Error,
    fix: "for a move to Terraform",
    summary: "Terraform would destroy what OpenTofu was told to forget",
    explanation: "A `removed` block takes a resource out of the configuration. If it has no \
        `lifecycle { destroy = ... }`, OpenTofu forgets the object and leaves it running, whereas \
        Terraform destroys it.\n\n\
        That is an error when a root moves from OpenTofu to Terraform, unless every state was read \
        and none holds the resource any longer. A root counts as OpenTofu's if a version file, its \
        lock file, its configuration or a provider address in its state says so. `fix` adds \
        `destroy = false`, which both tools take to mean forget, OpenTofu from 1.10 on.\n\n\
        In the other direction nothing is lost, but an object that was to be destroyed would be \
        left running. That is a warning.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "OpenTofu runs this root, and is to forget a database. The root is checked \
        against Terraform.",
    input: fixture!(
        "removed-block-destroys/fires",
        ["args", ".opentofu-version", "main.tf"]
    ),
    repair: Repair::Fix,
    solution: "`fix` makes the block say that the database is to stay.",
    repaired: fixture!(
        "removed-block-destroys/example-repaired",
        ["args", "main.tf"]
    ),
};

const REMOVED_BLOCK: Feature = Feature::Block {
    body: "config",
    name: "removed",
};
const LIFECYCLE_SINCE: Since = Since::each_from(Version::new(1, 7, 0), Version::new(1, 10, 0));

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let called = &root.tree.nodes[..root.tree.called];
    let blocks: Vec<&IndexedBlock> = called
        .iter()
        .flat_map(|node| undecided_blocks(&node.module))
        .collect();
    if blocks.is_empty() || features::refuses(REMOVED_BLOCK, &root.release) {
        return Vec::new();
    }

    let target = root.release.tool;
    if !was_run_by(cx, root, target.other()) {
        return Vec::new();
    }
    blocks
        .into_iter()
        .filter(|block| may_be_pending(cx, root, block))
        .map(|block| match target {
            Tool::Terraform => report_destruction(block),
            Tool::Tofu => report_survival(block),
        })
        .collect()
}

/// The `removed` blocks that have no `lifecycle`.
fn undecided_blocks(module: &Module) -> Vec<&IndexedBlock> {
    if !module.uses(REMOVED_BLOCK) {
        return Vec::new();
    }

    let index = module.index().of_files_mentioning(&["removed"]);
    let blocks = index.blocks_at(&BlockAddress::Removed);
    blocks.filter(|block| !block.has("lifecycle")).collect()
}

/// Whether something shows that `tool` runs the root today. Terraform as a mere default does not.
fn was_run_by(cx: &Context, root: &Root, tool: Tool) -> bool {
    let fields = cx.model.states_of(root).flat_map(StateFile::fields);
    let mut hosts = fields.filter_map(|(_, field)| field.reference()?.host());
    let is_in_state = hosts.any(|host| host == tool.registry());

    match tool {
        Tool::Tofu => root.tool == tool || is_in_state,
        Tool::Terraform => {
            root.tool == tool && (is_in_state || root.is_tool_named || root.lock.is_some())
        }
    }
}

/// Whether some state may still hold what the block removes.
fn may_be_pending(cx: &Context, root: &Root, block: &IndexedBlock) -> bool {
    let is_block =
        |span: &Span| span.source.path == block.span.source.path && span.range == block.span.range;
    let mut outcomes = cx
        .model
        .states_of(root)
        .flat_map(|file| &file.outlook.outcomes);

    root.states.is_empty()
        || cx.model.unread_state(root).is_some()
        || root.faults.iter().any(|fault| fault.is_certain)
        || outcomes.any(|outcome| outcome.removed_by().is_some_and(is_block))
}

fn report_destruction(block: &IndexedBlock) -> Finding {
    let message = "Terraform would destroy what this block tells OpenTofu to forget";

    Finding::new(Severity::Error, &block.span, message)
        .note("with no `lifecycle`, OpenTofu leaves the object running and Terraform destroys it")
        .help("add `lifecycle { destroy = false }`, or apply with OpenTofu first and delete the block")
        .fix(add_lifecycle(block))
}

fn report_survival(block: &IndexedBlock) -> Finding {
    let message = "OpenTofu would forget what this block tells Terraform to destroy";

    Finding::new(Severity::Warning, &block.span, message)
        .note("with no `lifecycle`, Terraform destroys the object and OpenTofu leaves it running")
        .help(
            "to destroy the object, apply with Terraform first, or from OpenTofu 1.10 add `lifecycle { destroy = true }`",
        )
}

fn add_lifecycle(block: &IndexedBlock) -> Option<Fix> {
    // A provisioner suggests that the object is meant to be destroyed.
    if block.has("provisioner") {
        return None;
    }

    let edits = block.append(&["lifecycle {", "  destroy = false", "}"]);
    Fix::edits(&block.span.source, edits, LIFECYCLE_SINCE).map(Fix::changing_meaning)
}
