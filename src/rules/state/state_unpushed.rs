//! Reports a file in a root's folder that has objects which the root's real state lacks.

use super::commands;
use crate::config::names::{DEFAULT_WORKSPACE, RECOVERY_STATE};
use crate::model::Model;
use crate::model::finding::{AffectedResource, Finding, RuleId, Severity, Tag};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, command};
use crate::state::State;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-unpushed"),
    severity: Severity::Error,
    fix: "no",
    summary: "A local file has objects that the state in the backend lacks",
    explanation: "An apply that cannot store its result leaves `errored.tfstate` in its folder. A root that was \
        given a remote backend keeps its `terraform.tfstate` until `init -migrate-state` moves it. A plan reads \
        neither file, and so creates their objects a second time.\n\n\
        It is an error if the backend has no state, or an older one of the same lineage. Otherwise the file may \
        just be out of date, and it is a warning, as it is where the backend was not read. A file whose objects \
        are all in the backend is not reported.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "An apply created `terraform_data.queue`, and then could not store the state.",
    input: fixture!("state-unpushed/fires", ["main.tf"], listed: ["errored.tfstate", "terraform.tfstate"]),
    repair: Repair::ByHand(&[
        "terraform-doctor restore --from errored.tfstate",
        "rm errored.tfstate",
    ]),
    solution: "Put the file in the state's place, and then delete it.",
    repaired: fixture!("state-unpushed/example-repaired", [], listed: ["terraform.tfstate"]),
};

/// The files beside a root that no plan reads, and that have objects.
fn local_files<'a>(
    model: &'a Model,
    root: &'a Root,
) -> impl Iterator<Item = (&'a StateFile, &'a State)> {
    let left_over = model
        .states_of(root)
        .filter(|file| !file.is_stray && !root.plans_from(file));
    let errored = root
        .errored_state
        .as_ref()
        .map(|errored| &model.states[errored.index]);
    let files = left_over
        .chain(errored)
        .filter_map(|file| Some((file, file.state()?)));
    files.filter(|(_, state)| state.objects().next().is_some())
}

pub fn has_local_objects(model: &Model, root: &Root) -> bool {
    local_files(model, root).next().is_some()
}

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    local_files(cx.model, root)
        .filter_map(|(file, state)| compare(cx, root, file, state))
        .collect()
}

fn compare(cx: &Context, root: &Root, file: &StateFile, local: &State) -> Option<Finding> {
    let selected = root
        .errored_state
        .as_ref()
        .and_then(|errored| errored.selected_workspace.as_deref());
    let workspace = file
        .workspace
        .as_deref()
        .or(selected)
        .unwrap_or(DEFAULT_WORKSPACE);
    let in_use = || {
        cx.model
            .planned_states(root)
            .filter(|other| other.path != file.path)
    };
    let real = in_use()
        .find(|other| {
            other
                .state()
                .is_some_and(|state| state.lineage == local.lineage)
        })
        .or_else(|| {
            in_use()
                .find(|other| !other.is_blank() && other.workspace.as_deref() == Some(workspace))
        });

    let is_unread = real.map_or(
        cx.model.unread_state_in_use(root).is_some(),
        StateFile::is_opaque,
    );
    let stored = real.and_then(StateFile::state);
    let lacking = local.objects_not_in(stored);
    if lacking.is_empty() {
        return None;
    }

    let objects = count(lacking.len(), "object");
    let is_newer =
        stored.is_none_or(|stored| stored.lineage == local.lineage && stored.serial < local.serial);
    let mut finding = match (is_unread, is_newer) {
        (true, _) => Finding::new(Severity::Warning, &file.path, format!("this file has {objects} that may not be in the backend"))
            .note("no plan reads it, and the state that a plan does read was not seen"),
        (false, true) => Finding::new(Severity::Error, &file.path, format!("this file has {objects} that the backend lacks"))
            .note("no plan reads it, so the next one creates them again"),
        (false, false) => Finding::new(Severity::Warning, &file.path, format!("this file has {objects} that the backend lacks"))
            .note("the backend's state was written since, or is another one, so they may be gone or may have been created again"),
    };
    finding.resources = lacking
        .iter()
        .map(|(entry, instance)| {
            AffectedResource::named(format!("{}{}", entry.address, instance.key), 1)
        })
        .collect();

    let dropped = stored.map_or(0, |stored| stored.objects_not_in(Some(local)).len());
    if is_newer && dropped > 0 {
        finding = finding.note(format!(
            "the backend has {} that this file lacks; if another run made them and the failed one did not destroy them, import them afterwards",
            count(dropped, "object")
        ));
    }

    Some(match real {
        Some(_) if is_unread => finding.help(
            "keep it until the state in use can be read; if that one is lost, `restore --from` puts this file in its place",
        ),
        None if is_unread => finding
            .help("compare it with the backend, and delete it if that lacks nothing")
            .command(cx.policy.scan_command(&["--remote"])),
        _ if !is_newer => finding.help("import those that still exist, and then delete the file"),
        None if !root.environments.is_empty() => finding.help(
            "no state shows which environment it is of; give it to `restore --from`, with that environment's --backend-config",
        ),
        // Once the backend is initialised, `init` no longer looks at the file.
        None if file.path.name() != RECOVERY_STATE && root.cached_backend.is_none() => finding
            .help("move it into the backend")
            .command(command::in_root(cx, root, &["init", "-migrate-state"])),
        _ => {
            let workspace = real
                .and_then(|real| real.workspace.as_deref())
                .unwrap_or(workspace);
            let words = ["restore", "--from", &file.path.argument()];
            let restore = commands::own_in_root(
                cx,
                root,
                real.and_then(|real| real.environment),
                workspace,
                &words,
            );
            finding
                .help("put it in the state's place, and then delete it")
                .command(restore)
        }
    })
}
