//! Terraform and OpenTofu command lines that act on one state, for the user to paste.
//!
//! A command names its workspace and environment wherever they are known, and none is offered that would lose
//! entries of the state.

use crate::config::names::DEFAULT_WORKSPACE;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::rules::command::Invocation;
use crate::state::ProviderField;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;
use crate::value::path::{relative, slashed};
use crate::value::release::Tool;

const WOULD_LOSE_ENTRIES: &str =
    "it would drop or refuse the entries whose provider strings it cannot parse";

/// A command that acts on a state in its backend. It names the workspace, since it would otherwise
/// act on whichever is selected.
pub fn in_backend(cx: &Context, file: &StateFile, tool: Tool, arguments: &[&str]) -> String {
    let root = cx.model.root(file.root);
    let workspace = file
        .workspace
        .as_deref()
        .or(cx.policy.workspace.as_deref())
        .or(root.map(|_| DEFAULT_WORKSPACE));

    let mut invocation = invocation(root, tool);
    let Some((root, environment)) = root.zip(root.and_then(|root| root.environment_of(file)))
    else {
        return invocation.line(cx.policy.shell, arguments, workspace);
    };

    // The root's own `.terraform` may point at any environment. `init` fails on the very state that
    // is to be repaired, but only once it has recorded the backend.
    invocation.data_dir = Some(format!(".terraform/environments/{}", environment.name));
    let from_root = relative(environment.file.real(), root.dir.real());
    let option = format!("-backend-config={}", slashed(&from_root));
    format!(
        "{}; {}",
        invocation.line(cx.policy.shell, &["init", &option], None),
        invocation.line(cx.policy.shell, arguments, workspace)
    )
}

/// `history` or `restore` for a state, with `words` being the subcommand and its own arguments. None for stdin.
pub fn own(cx: &Context, file: &StateFile, words: &[&str]) -> Option<String> {
    match (cx.model.root(file.root), &file.workspace) {
        (Some(root), Some(workspace)) => {
            Some(own_in_root(cx, root, file.environment, workspace, words))
        }
        _ if file.path.is_remote() => Some(cx.policy.state_command(words, file.path.shown(), &[])),
        _ => Some(cx.policy.state_command(
            words,
            &file.path.on_disk().map(|_| file.path.argument())?,
            &[],
        )),
    }
}

/// The same for one workspace of a root.
pub fn own_in_root(
    cx: &Context,
    root: &Root,
    environment: Option<usize>,
    workspace: &str,
    words: &[&str],
) -> String {
    let settings = environment.map(|index| {
        slashed(&relative(
            root.environments[index].file.real(),
            root.dir.real(),
        ))
    });
    let mut more = Vec::from_iter(settings.iter().flat_map(|file| ["--backend-config", file]));

    // Without the flag, the command takes the workspace that is selected in the root.
    if workspace != DEFAULT_WORKSPACE || root.data_dir.is_some() || !root.cache_copies.is_empty() {
        more.extend(["--workspace", workspace]);
    }
    cx.policy.state_command(words, &root.dir.argument(), &more)
}

/// How to start `tool`, in the state's root if it has one.
fn invocation(root: Option<&Root>, tool: Tool) -> Invocation {
    let Some(root) = root else {
        return Invocation::in_working_folder(tool);
    };

    let mut invocation = Invocation::in_root(root, tool);
    if root.unit.is_some() {
        // Terragrunt would run `init` first, and stop at the very error that the command is meant
        // to repair. The flag goes after `terragrunt run`.
        invocation.words.insert(2, "--no-auto-init".into());
    }
    invocation
}

/// The `state replace-provider` command that moves `from` to `to`, or the reason why none is safe.
pub fn replace_provider(
    cx: &Context,
    file: &StateFile,
    from: &ProviderRef,
    to: &Provider,
) -> Result<String, &'static str> {
    let tool = tool_that_keeps_every_entry(cx, file).ok_or(WOULD_LOSE_ENTRIES)?;
    let from = from.address(tool);
    let to = to.to_string();

    match (&file.workspace, &file.snapshot.remote) {
        (None, Some(_)) => Err("it is not known which root and workspace own this object"),
        // This is a local state at the path where Terraform itself keeps it.
        (Some(_), None) => Ok(cx.policy.shell.command([
            tool.command(),
            "state",
            "replace-provider",
            "-auto-approve",
            &format!("-state={}", file.path),
            &from,
            &to,
        ])),
        // A file at any other path is taken for a copy of a state in a backend.
        (Some(_), Some(_)) | (None, None) => {
            let arguments = ["state", "replace-provider", "-auto-approve", &from, &to];
            Ok(in_backend(cx, file, tool, &arguments))
        }
    }
}

/// The tool that can load this state and write it back whole, if either can.
fn tool_that_keeps_every_entry(cx: &Context, file: &StateFile) -> Option<Tool> {
    // Each tool refuses, or drops, a legacy address that is spelled with the other's registry.
    let needs_tofu = has_legacy_address_on(file, Tool::Tofu.registry());
    let needs_terraform = has_legacy_address_on(file, Tool::Terraform.registry());
    let tool = match (needs_tofu, needs_terraform) {
        (true, true) => return None,
        (true, false) => Tool::Tofu,
        (false, true) => Tool::Terraform,
        (false, false) => cx.release_of(file).tool,
    };

    if file.fields().any(|(_, field)| is_lost_by(tool, field)) {
        return None;
    }
    Some(tool)
}

/// Whether the state spells out a legacy address as `REGISTRY/-/NAME`.
fn has_legacy_address_on(file: &StateFile, registry: &str) -> bool {
    file.fields()
        .filter_map(|(_, field)| field.reference())
        .any(|reference| reference.legacy_name().is_some() && reference.host() == Some(registry))
}

/// Whether `tool` would drop or refuse an entry with this provider field.
fn is_lost_by(tool: Tool, field: &ProviderField) -> bool {
    let Some(reference) = field.reference() else {
        return true;
    };

    // A name that 0.12 allowed need not be valid in a source address.
    let has_invalid_name = reference
        .legacy_name()
        .is_some_and(|name| name.contains(|c: char| c == '_' || c.is_uppercase()));

    // Only OpenTofu reads a provider that stands on an instance.
    has_invalid_name || (field.on_instance && tool == Tool::Terraform)
}
