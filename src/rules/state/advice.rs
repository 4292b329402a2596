//! Fixes for states, and Terraform's own commands for them.

use std::collections::HashMap;
use std::sync::Arc;

use crate::config::names::DEFAULT_WORKSPACE;
use crate::model::finding::{Finding, Location};
use crate::model::fix::{Fix, ProviderReplacement, StateEdit};
use crate::model::resolve::{self, ResolvedProvider, WriteBlocker};
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::state::provider_ref::ProviderRef;
use crate::state::{ProviderField, ProviderText, Resource};
use crate::value::addr::Provider;
use crate::value::release::Tool;

pub type Entries<'a> = Vec<(&'a Resource, &'a ProviderField)>;

/// A state's entries by their provider string, each group with its first field.
pub fn by_string(file: &StateFile) -> Vec<(&ProviderField, Entries<'_>)> {
    let (mut groups, mut places) = (Vec::<(&ProviderField, Entries)>::new(), HashMap::new());
    for (resource, field) in file.fields() {
        let place = *places
            .entry((&field.value.text, field.on_instance))
            .or_insert(groups.len());
        if place == groups.len() {
            groups.push((field, Vec::new()));
        }
        groups[place].1.push((resource, field));
    }
    groups
}

pub fn in_file_order(mut entries: Entries) -> Entries {
    entries.sort_by_key(|(resource, _)| resource.index);
    entries
}

/// Gives entries another provider, and keeps the module and alias of each.
pub fn moves(entries: &Entries, to: &ResolvedProvider) -> StateEdit {
    let mut texts: HashMap<&str, Option<Arc<ProviderText>>> = HashMap::new();
    let moved = entries.iter().filter_map(|(resource, field)| {
        let new = || {
            Some(ProviderText::new(
                resolve::intended(field)?.moved_to(&to.provider).to_string(),
            ))
        };
        Some((
            resource.index,
            Arc::clone(&field.value),
            texts.entry(&field.value.text).or_insert_with(new).clone()?,
        ))
    });
    StateEdit::ReplaceProvider {
        replacements: moved
            .map(|(entry, from, to)| ProviderReplacement { entry, from, to })
            .collect(),
        basis: to.basis.clone(),
    }
}

/// Offers a fix to a state, or says why that state may not be written. `manual` is the move that
/// Terraform itself could make in a state of an old format.
pub fn unless_held(
    cx: &Context,
    file: &StateFile,
    finding: Finding,
    fix: StateEdit,
    manual: Option<(&ProviderField, &Provider)>,
) -> Finding {
    match resolve::write_blocker(cx.model, cx.policy, file) {
        None => finding.fix(Fix::state(&file.path, fix)),
        Some(WriteBlocker::DigestMismatch) => {
            finding.help("settle its digest mismatch first; until then the state is not written")
        }
        Some(WriteBlocker::Unresolved(name)) => {
            finding.help(format!("give an address for {name} with --map; until then the state is not written"))
        }
        Some(WriteBlocker::Unread(span)) => finding
            .related(Location::unquoted(span), "this may hold a pin or a source")
            .help(format!("make {} readable first; until then the state is not written", span.source.path)),
        Some(WriteBlocker::Pinned(span)) => finding.related(span, "this allows no release from 0.13 on").help(format!(
            "lift the pin in {} first: no release that it allows could read the rewritten state",
            span.source.path
        )),
        Some(WriteBlocker::OldFormat) => {
            let command = manual.and_then(|(field, to)| replace_provider(cx, file, field.reference()?, to).ok());
            command.into_iter().fold(
                finding
                    .help("this format is never rewritten; apply with 0.12.31 and 0.13.7, or let Terraform convert it"),
                Finding::command,
            )
        }
    }
}

/// A command of the root's tool that acts on one state in a backend. It names the workspace, since
/// it would otherwise act on whichever is selected.
pub fn on_state(cx: &Context, file: &StateFile, tool: Tool, arguments: &[&str]) -> String {
    let (shell, root) = (cx.policy.shell, cx.model.root(file.root));
    let mut words = root.map_or(vec![tool.command().to_owned()], |root| {
        root.command_words_of(tool)
    });
    if root.is_some_and(|root| root.unit.is_some()) {
        // Terragrunt would run `init` first, and stop at the very error that the command is to mend.
        words.insert(2, "--no-auto-init".into());
    }
    let command = shell.command(
        words
            .iter()
            .map(String::as_str)
            .chain(arguments.iter().copied()),
    );
    let workspace = file
        .workspace
        .as_deref()
        .or(cx.policy.workspace.as_deref())
        .or(root.map(|_| DEFAULT_WORKSPACE));
    workspace.map_or(command.clone(), |name| {
        shell.with_variable("TF_WORKSPACE", name, &command)
    })
}

/// The `state replace-provider` command for one move, or why none is safe. A file that is not at a
/// root's own path is taken for a copy of a state in a backend.
pub fn replace_provider(
    cx: &Context,
    file: &StateFile,
    from: &ProviderRef,
    to: &Provider,
) -> Result<String, &'static str> {
    let fields = || file.fields().map(|(_, field)| field);
    // Each tool refuses, or drops, the other's literal spelling of a legacy address.
    let has_literal = |tool: &Tool| {
        fields()
            .filter_map(ProviderField::reference)
            .any(|found| found.legacy_name().is_some() && found.host() == Some(tool.registry()))
    };
    let literal: Vec<Tool> = [Tool::Tofu, Tool::Terraform]
        .into_iter()
        .filter(has_literal)
        .collect();
    let tool = literal.first().copied().unwrap_or(cx.release_of(file).tool);
    let is_odd = |name: &str| name.contains(|c: char| c == '_' || c.is_uppercase());
    let is_lost = |field: &ProviderField| {
        field
            .reference()
            .is_none_or(|found| found.legacy_name().is_some_and(is_odd))
            || field.on_instance && tool == Tool::Terraform
    };
    if literal.len() > 1 || fields().any(is_lost) {
        return Err("it would drop or refuse the entries whose provider strings it cannot parse");
    }
    let (from, to, state) = (
        from.address(tool),
        to.to_string(),
        format!("-state={}", file.path),
    );
    match (&file.workspace, &file.snapshot.remote) {
        (None, Some(_)) => Err("it is not known which root and workspace own this object"),
        (Some(_), None) => Ok(cx.policy.shell.command([
            tool.command(),
            "state",
            "replace-provider",
            "-auto-approve",
            &state,
            &from,
            &to,
        ])),
        _ => Ok(on_state(
            cx,
            file,
            tool,
            &["state", "replace-provider", "-auto-approve", &from, &to],
        )),
    }
}
