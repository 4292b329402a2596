//! Tells whether a state entry certainly has no block in the configuration any longer.

use crate::config::index::BlockAddress;
use crate::config::module::Module;
use crate::model::root::Root;
use crate::model::tree::ModuleLookup;
use crate::state::Resource;
use crate::value::addr::{ModulePath, ResourceAddr};

/// Whether an entry has instances and no block, and no `moved` or `removed` block speaks of it.
pub fn is_orphan(root: &Root, resource: &Resource) -> bool {
    let address = &resource.address.resource;
    let Some(path) = resource.address.module_path() else {
        return false;
    };

    resource.instances > 0
        && has_no_block(root, &path, address)
        && !is_moved_or_removed(root, &path, address)
}

/// Whether the configuration certainly has no block for a resource.
pub fn has_no_block(root: &Root, path: &ModulePath, address: &ResourceAddr) -> bool {
    match root.tree.find(path) {
        ModuleLookup::Found(node) => {
            let module = &root.tree.nodes[node].module;
            root.tree.is_whole(node) && !module.resources.contains_key(address)
        }
        ModuleLookup::Gone => true,
        ModuleLookup::NotSeen => false,
    }
}

/// Whether a `moved` or `removed` block covers the resource. Such a block may stand in the
/// resource's own module or in any module above it, and names the resource from there.
pub fn is_moved_or_removed(root: &Root, path: &ModulePath, address: &ResourceAddr) -> bool {
    for depth in 0..=path.0.len() {
        let (calls_above, calls_below) = path.0.split_at(depth);
        let Some(module) = root.module_at(&ModulePath(calls_above.to_vec())) else {
            continue;
        };

        let names: Vec<&str> = calls_below
            .iter()
            .flat_map(|call| ["module", call])
            .chain([&*address.kind, &*address.name])
            .collect();
        if moves_or_removes(module, &names) {
            return true;
        }
    }
    false
}

/// Whether a `from` in `module` is the address that `names` spell, or that of a module above it.
fn moves_or_removes(module: &Module, names: &[&str]) -> bool {
    let index = module.index();
    let moved = index.blocks_at(&BlockAddress::Moved);
    let removed = index.blocks_at(&BlockAddress::Removed);

    moved
        .chain(removed)
        .filter_map(|block| block.argument("from"))
        .any(|from| from.address_names.iter().zip(names).all(|(a, b)| a == b))
}
