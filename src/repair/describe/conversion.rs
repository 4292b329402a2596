//! What a plan says about converting a state from format 3, and about unflattening attributes.

use super::description::{Description, Hunk};
use crate::model::root::Root;
use crate::model::tree::ModuleLookup;
use crate::state::difference::Difference;
use crate::state::{Attributes, Resource, State};
use crate::value::addr::Mode;
use crate::value::words::count;

const APPLY_FIRST: &str = "read the first plan, since newer providers may replace what 0.11 made; then apply once before you \
    remove any resource, since until then the state does not record the order in which to destroy them";

pub fn add_hunks(description: &mut Description, difference: &Difference) {
    for (heading, resources) in [
        (
            "the index 0 is added, since the block has `count`",
            &difference.indexed,
        ),
        ("flat attributes are unflattened", &difference.unflattened),
    ] {
        description
            .hunks
            .extend(Hunk::of_entries(heading, resources));
    }
}

/// `after` is the converted state.
pub fn add_notes(description: &mut Description, root: Option<&Root>, after: &State) {
    let objects = after
        .resources
        .iter()
        .map(|resource| resource.instances.len())
        .sum();
    description.notes.push(format!(
        "is converted from format 3 to format 4, with {} of {}; Terraform 0.11 cannot use it then",
        count(objects, "object"),
        count(after.resources.len(), "resource")
    ));

    let resources = after.resources.iter();
    let managed = resources.filter(|resource| resource.address.resource.mode == Mode::Managed);
    if managed.clone().next().is_some() {
        description.notes.push(APPLY_FIRST.to_owned());
    }

    let flat = managed
        .clone()
        .filter(|resource| resource.attributes != Attributes::Nested)
        .count();
    if flat > 0 {
        description.notes.push(format!(
            "the attributes of {} stay flat until that apply; see state-flat-attributes",
            count(flat, "resource")
        ));
    }

    let unseen = managed
        .filter(|resource| resource.lacks_index() && !is_block_seen(root, resource))
        .count();
    if unseen > 0 {
        description.notes.push(format!(
            "the configuration of {} was not read; where it has `count = 1`, the first plan shows a harmless move to the index 0",
            count(unseen, "resource")
        ));
    }
}

fn is_block_seen(root: Option<&Root>, resource: &Resource) -> bool {
    let (Some(root), Some(path)) = (root, resource.address.module_path()) else {
        return false;
    };

    match root.tree.find(&path) {
        ModuleLookup::Found(node) => root.tree.is_whole(node),
        ModuleLookup::Gone => true,
        ModuleLookup::NotSeen => false,
    }
}
