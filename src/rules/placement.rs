//! Moves a finding from a file that the user cannot open to the place that they can change.
//!
//! Rules treat every module alike. Afterwards, a finding in a fetched module is put at the call that
//! brings the module in, and one in a generated file at its `generate` block. A finding in an
//! installed module stays where it is, and only learns of its calls.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use crate::model::finding::{Finding, Location, Related};
use crate::model::hold::Hold;
use crate::model::remote_finding::{CallInRoot, InRemoteModule};
use crate::model::root::Root;
use crate::value::path::FilePath;

const MOVE_ON: &str = "move to a version of the module that does not have this; a new version can destroy objects, so read its plan";

/// The finding as it is reported for `root`. If several remote modules lead to its file, each gets one.
pub fn place(mut finding: Finding, root: &Root) -> Vec<Finding> {
    if root.unit.is_some() {
        finding = out_of_generated_files(finding, root);
    }

    let mut calls_by_module: BTreeMap<&FilePath, Vec<CallInRoot>> = BTreeMap::new();
    for call in root.tree.remote_calls_to(&finding.location.path) {
        let called = &root.tree.nodes[call.callee].module.dir;
        calls_by_module.entry(called).or_default().push(CallInRoot {
            root: root.dir.clone(),
            call: Arc::clone(call),
            location: root.as_written(&call.span).into(),
        });
    }
    if calls_by_module.is_empty() {
        return vec![finding];
    }

    let mut related = finding.related.iter();
    let is_module_alone =
        related.all(|other| !root.tree.remote_calls_to(&other.location.path).is_empty());

    calls_by_module
        .into_iter()
        .map(|(called, calls)| Finding {
            remote: Some(Box::new(InRemoteModule {
                location: finding.location.clone(),
                called: called.clone(),
                calls,
                is_module_alone,
                upgrade_to: None,
            })),
            ..finding.clone()
        })
        .collect()
}

/// Points a finding in a fetched module at the first of its calls.
pub fn point_at_call(finding: &mut Finding) {
    if let Some(remote) = &finding.remote
        && remote.location.path.is_fetched()
        && let Some(first) = remote.calls.first()
    {
        finding.location = first.location.clone();
    }
}

/// Words a finding that points at a call for the user, who cannot follow the advice for the module's author.
pub fn reword(finding: &mut Finding) {
    let Some(remote) = finding
        .remote
        .as_ref()
        .filter(|remote| remote.location.path.is_fetched())
    else {
        return;
    };

    let own_line = Related {
        location: remote.location.clone(),
        message: match mem::take(&mut finding.label) {
            label if label.is_empty() => "it is here in the module".to_owned(),
            label => label,
        },
    };
    finding.related.insert(0, own_line);
    finding.message = format!("in {}, {}", remote.called, finding.message);

    if remote.is_module_alone {
        finding.help = MOVE_ON.to_owned();
        finding.commands.clear();
    }
    finding.fix = None;
    finding.hold = None;
}

fn out_of_generated_files(mut finding: Finding, root: &Root) -> Finding {
    let related = finding.related.iter_mut().map(|other| &mut other.location);
    let held_at = finding.hold.iter_mut().flat_map(|hold| &mut hold.place);
    for location in related.chain(held_at) {
        if let Some(block) = root.generator_of(&location.path) {
            *location = block.into();
        }
    }

    let Some(block) = root.generator_of(&finding.location.path) else {
        return finding;
    };
    let inside = mem::replace(&mut finding.location, Location::from(block));
    if finding.fix.take().is_some() {
        finding.hold = Some(Hold::because(
            "Terragrunt generates the file; change its contents",
        ));
    }

    let name = inside.path.name();
    finding.note(match inside.position {
        Some(position) => format!("it is in line {} of the contents for {name}", position.line),
        None => format!("it is in the contents for {name}"),
    })
}
