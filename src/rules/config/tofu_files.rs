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
    let address = &block.address;
    let for_terraform = node.module.index();
    if for_terraform.blocks_at(address).next().is_some() {
        return None;
    }

    let (severity, consequence) = if for_terraform.references_to(address).next().is_some() {
        (
            Severity::Error,
            "another file refers to it, so `plan` stops",
        )
    } else if cx
        .model
        .states_of(root)
        .any(|file| has_objects_of(file, node, address))
    {
        (Severity::Error, "Terraform would destroy its objects")
    } else if may_have_objects(address) && cx.model.unread_state(root).is_some() {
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

fn may_have_objects(address: &BlockAddress) -> bool {
    match address {
        BlockAddress::Resource(resource) => resource.mode == Mode::Managed,
        other => matches!(other, BlockAddress::Module(_)),
    }
}

fn has_objects_of(file: &StateFile, node: &ModuleNode, address: &BlockAddress) -> bool {
    let entries = file.state().into_iter().flat_map(|state| &state.resources);
    let mut objects =
        entries.filter(|entry| entry.instances > 0 && entry.address.resource.mode == Mode::Managed);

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
