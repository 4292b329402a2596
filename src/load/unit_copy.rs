//! Finds where Terragrunt's copy of a module differs from the folders that were read.
//!
//! Terragrunt copies the part of the source before `//`, without its hidden folders, and lays the
//! unit's own folder over the module. A call that works in the repository may not work there.

use std::path::Path;

use super::loader::Loader;
use crate::config::terragrunt::Unit;
use crate::model::tree::{Gap, GapKind, ModuleTree};
use crate::value::path::FilePath;

impl Loader<'_> {
    pub fn gaps_in_copy(&self, unit_dir: &FilePath, unit: &Unit, tree: &ModuleTree) -> Vec<Gap> {
        let mut gaps = Vec::new();

        for caller in tree.nodes.iter().filter(|node| !node.is_remote) {
            for (name, &index) in &caller.children {
                let callee = &tree.nodes[index];
                if !callee.is_remote
                    && let Some(call) = caller.module.calls.get(name)
                    && let Some(why) =
                        self.why_not_as_read(unit_dir, unit, tree, &callee.module.dir)
                {
                    gaps.push(Gap {
                        span: call.span.clone(),
                        kind: GapKind::Generated,
                        reason: format!("{} {why}", callee.path),
                    });
                }
            }
        }
        gaps
    }

    fn why_not_as_read(
        &self,
        unit_dir: &FilePath,
        unit: &Unit,
        tree: &ModuleTree,
        called: &FilePath,
    ) -> Option<&'static str> {
        let module_dir = tree.nodes[0].module.dir.on_disk()?;
        let depth = Path::new(unit.subfolder()).components().count();
        let copied = module_dir.ancestors().nth(depth)?;
        let called = called.on_disk()?;

        let in_copy = called.strip_prefix(copied);
        let Ok(in_copy) = in_copy.or_else(|_| called.strip_prefix(unit_dir.real())) else {
            return Some(
                "lies outside the folder that Terragrunt copies, which ends at the `//` in the unit's source",
            );
        };
        let mut names = in_copy.iter().map(|name| name.to_string_lossy());
        if !unit.copies_more && names.any(|name| name.starts_with('.')) {
            return Some("lies in a hidden folder, which Terragrunt does not copy");
        }

        let over_it = unit_dir.real().join(called.strip_prefix(module_dir).ok()?);
        let over_it = self.files.disk.resolve(&over_it)?;
        let is_overlaid =
            over_it.real() != called && self.files.folder(&over_it).has_configuration();
        is_overlaid.then_some("gets files from the unit's folder of the same name")
    }
}
