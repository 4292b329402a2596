//! Finds what a root needs from `.tofu` files, when it is judged against Terraform, which reads none.

use crate::config::index::{BlockAddress, IndexedBlock, ModuleIndex};
use crate::model::finding::{Finding, Severity};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::tree::ModuleNode;
use crate::rules::Context;
use crate::value::addr::Mode;
use crate::value::release::Tool;

const HELP: &str = "rename the file to end in .tf, or give --target tofu";

pub fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    // The folder has files for one tool only, and none of them was loaded for the target.
    if root.module().has_variants && root.module().files.is_empty() {
        let message = "this root has only .tofu files, which Terraform does not read";
        let finding = Finding::new(Severity::Error, &root.dir, message);
        return vec![finding.help("rename them to .tf, or give --target tofu")];
    }

    let mut findings = Vec::from_iter(check_backend(root));
    for (index, node) in root.tree.nodes.iter().enumerate() {
        let unread = &node.module.tofu_only_files;
        if unread.is_empty() || !root.tree.is_whole(index) {
            continue;
        }

        let for_tofu = ModuleIndex::new(unread.iter().map(|file| &file.index));
        let blocks = for_tofu.blocks();
        findings.extend(blocks.filter_map(|block| check_block(cx, root, node, block)));
    }
    findings
}

/// A root that Terraform runs already has its state where Terraform looks.
fn check_backend(root: &Root) -> Option<Finding> {
    let module = root.module();
    if module.backend.is_some() || root.tool != Tool::Tofu {
        return None;
    }

    let mut files = module.tofu_only_files.iter();
    let backend = files.find_map(|file| file.backend.as_ref())?;
    let message = "the backend is only in a .tofu file, which Terraform does not read";
    let finding = Finding::new(Severity::Error, &backend.span, message)
        .note("Terraform would start from an empty state, and create everything again");
    Some(finding.help(HELP))
}

fn check_block(
    cx: &Context,
    root: &Root,
    node: &ModuleNode,
    block: &IndexedBlock,
) -> Option<Finding> {
    let (severity, consequence) = if is_referred_to(root, node, block) {
        (
            Severity::Error,
            "another file refers to it, so `plan` stops",
        )
    } else if is_known_to_terraform(node, block) {
        return None;
    } else if cx
        .model
        .states_of(root)
        .any(|file| has_objects_of(file, node, &subject_of(block)))
    {
        (Severity::Error, "Terraform would destroy its objects")
    } else if may_have_objects(&subject_of(block)) && cx.model.unread_state(root).is_some() {
        (
            Severity::Warning,
            "Terraform would destroy any object that the state has for it",
        )
    } else {
        return None;
    };

    let message = "this block is only in a .tofu file, which Terraform does not read";
    Some(
        Finding::new(severity, &block.span, message)
            .note(consequence)
            .help(HELP),
    )
}

/// What tells a block from the others at its address.
fn identity(block: &IndexedBlock) -> Option<&[String]> {
    let argument = match block.address {
        BlockAddress::Moved | BlockAddress::Removed => "from",
        BlockAddress::Provider(_) => "alias",
        _ => return None,
    };
    Some(&block.argument(argument)?.address_names)
}

fn is_known_to_terraform(node: &ModuleNode, block: &IndexedBlock) -> bool {
    let index = node.module.index();
    let mut same_address = index.blocks_at(&block.address);
    same_address.any(|other| identity(other) == identity(block))
}

/// Whether Terraform lacks the block, and a file that it does read names it.
fn is_referred_to(root: &Root, node: &ModuleNode, block: &IndexedBlock) -> bool {
    if is_known_to_terraform(node, block) {
        return false;
    }

    let index = node.module.index();
    match (&block.address, identity(block)) {
        (BlockAddress::Provider(name), Some([alias])) => {
            let named = BlockAddress::resource(Mode::Managed, name, alias);
            index.references_to(&named).next().is_some()
        }
        (BlockAddress::Output(name), _) => root.tree.calls().any(|call| {
            let is_call_of_node = call
                .callee
                .is_some_and(|callee| root.tree.nodes[callee].path == node.path);
            let caller = root.tree.nodes[call.caller].module.index();
            let called = BlockAddress::Module(call.block.name.clone());
            is_call_of_node
                && caller
                    .references_to(&called)
                    .any(|found| found.attributes.first() == Some(name))
        }),
        (address, _) => index.references_to(address).next().is_some(),
    }
}

/// The resource or call whose objects the block keeps from being destroyed.
fn subject_of(block: &IndexedBlock) -> BlockAddress {
    match (&block.address, identity(block)) {
        (BlockAddress::Moved | BlockAddress::Removed, Some([keyword, call]))
            if keyword == "module" =>
        {
            BlockAddress::Module(call.clone())
        }
        (BlockAddress::Moved | BlockAddress::Removed, Some([kind, name])) => {
            BlockAddress::resource(Mode::Managed, kind, name)
        }
        (address, _) => address.clone(),
    }
}

fn may_have_objects(address: &BlockAddress) -> bool {
    match address {
        BlockAddress::Resource(resource) => resource.mode == Mode::Managed,
        other => matches!(other, BlockAddress::Module(_)),
    }
}

fn has_objects_of(file: &StateFile, node: &ModuleNode, address: &BlockAddress) -> bool {
    let entries = file.state().into_iter().flat_map(|state| &state.resources);
    let mut objects = entries.filter(|entry| entry.has_objects());

    !file.is_stray
        && objects.any(|entry| {
            let path = entry.address.module_path().unwrap_or_default();
            match (address, path.0.strip_prefix(node.path.0.as_slice())) {
                (BlockAddress::Resource(resource), Some([])) => *resource == entry.address.resource,
                (BlockAddress::Module(name), Some([call, ..])) => call == name,
                _ => false,
            }
        })
}
