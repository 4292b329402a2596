//! Checks the `import` blocks of a root against its tree of modules.

use crate::config::index::{BlockAddress, IndexedBlock};
use crate::config::module::Module;
use crate::known::features::{self, Feature, Situation};
use crate::model::finding::{Finding, Severity};
use crate::model::root::Root;
use crate::model::tree::ModuleLookup;
use crate::value::addr::ModulePath;

const IMPORT_BLOCK: Feature = Feature::Block {
    body: "config",
    name: "import",
};

pub fn check(root: &Root) -> Vec<Finding> {
    let release = &root.release;
    let mut findings = Vec::new();
    if features::refuses(IMPORT_BLOCK, release) {
        return findings;
    }

    if features::refuses(Situation::ImportIntoMissingModule.into(), release) {
        let imports = imports_of(root.module()).into_iter();
        findings.extend(imports.filter_map(|import| check_target(root, import)));
    }
    if features::refuses(Situation::ImportInCalledModule.into(), release) {
        for node in &root.tree.nodes[1..root.tree.called] {
            findings.extend(
                imports_of(&node.module)
                    .into_iter()
                    .map(report_in_called_module),
            );
        }
    }
    findings
}

fn imports_of(module: &Module) -> Vec<&IndexedBlock> {
    if !module.uses(IMPORT_BLOCK) {
        return Vec::new();
    }
    let index = module.index().of_files_mentioning(&["import"]);
    index.blocks_at(&BlockAddress::Import).collect()
}

fn check_target(root: &Root, import: &IndexedBlock) -> Option<Finding> {
    let to = import.argument("to")?;
    let steps = to.address_names.chunks_exact(2);
    let calls = steps.take_while(|step| step[0] == "module");
    let path = ModulePath(calls.map(|step| step[1].clone()).collect());
    if !matches!(root.tree.find(&path), ModuleLookup::Gone) {
        return None;
    }

    let message = format!("this imports into {path}, which is not called");
    let finding = Finding::new(
        Severity::error_if(import.argument("for_each").is_none()),
        &import.span,
        message,
    )
    .note("`plan` stops with \"Configuration for import target does not exist\"")
    .help("correct `to`, or delete the block if the import has been done");
    Some(finding)
}

fn report_in_called_module(import: &IndexedBlock) -> Finding {
    Finding::new(
        Severity::Error,
        &import.span,
        "this `import` block stands in a called module",
    )
    .note("`init` stops with \"Invalid import configuration\"")
    .help("move it to the root module, and start its `to` with the module's address")
}
