//! Decides whether `name { ... }` in a `module` block can become `name = { ... }`.
//!
//! Terraform 0.11 read such a block as a map or as a list of one map, whichever the variable wanted.
//! Only the called module can tell which.

use crate::config::features::{FeatureUse, accepts_map};
use crate::config::index::BlockAddress;
use crate::model::hold::Hold;
use crate::model::root::Root;
use crate::model::tree::ModuleNode;
use crate::syntax::eval::Value;

/// A hold if `found`, which stands in the module `caller`, is such a block and may not mean a map.
pub fn hold(root: &Root, caller: &ModuleNode, found: &FeatureUse) -> Option<Hold> {
    let call = found.module_call.as_ref()?;
    let address = BlockAddress::Variable(found.span.text().to_owned());

    let variable = caller.children.get(call).and_then(|&child| {
        let callee = &root.tree.nodes[child].module;
        callee.index().blocks_at(&address).last()
    });
    let Some(variable) = variable else {
        return Some(Hold::because(
            "the module's variable was not seen, and it may want a list: `= [{ ... }]`",
        ));
    };

    let wants_map = match variable.argument("type") {
        Some(written) => accepts_map(written.span.text()),
        None => !variable
            .argument("default")
            .is_some_and(|default| matches!(default.value, Value::List(_))),
    };
    if wants_map {
        return None;
    }
    let reason = "the module's variable is not a map; for a list, write `= [{ ... }]`";
    Some(Hold::because(reason).at(&variable.span))
}
