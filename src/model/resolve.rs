//! Chooses the address for a legacy provider name, and says when a state must not be written.
//!
//! A legacy name is a provider's type alone, such as `aws`, which is all that a state recorded up
//! to Terraform 0.12. It gets `hashicorp/NAME` only where that is known to install: a wrong address
//! makes Terraform hand resources to another plugin. A state with a name that has no address is
//! left as it is.

use std::collections::HashSet;

use super::policy::Policy;
use super::root::Root;
use super::since::Since;
use super::stored::StateFile;
use super::whole::Model;
use crate::config::module::LocalProvider;
use crate::known;
use crate::state::ProviderField;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::{MapFrom, ModulePath, Provider, ProviderSource};
use crate::value::release::Tool;
use crate::value::source::Span;

/// The basis of an address that comes from `known::providers`.
pub const TABLE: &str = "the built-in table";

/// A provider's address, and how it was chosen.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResolvedProvider {
    pub provider: Provider,
    /// Where the address came from, in words that can follow "from", such as "the built-in table".
    pub basis: String,
}

impl ResolvedProvider {
    pub fn new(provider: Provider, basis: impl Into<String>) -> Self {
        let basis = basis.into();
        Self { provider, basis }
    }

    /// The address in a `source` argument that was written at `span`.
    pub fn from_source(source: &ProviderSource, span: &Span) -> Self {
        let basis = format!("the source in {}", span.source.path);
        Self::new(source.resolve(Tool::Terraform), basis)
    }
}

/// The address for the legacy provider `name`, whose provider block is in `module`.
///
/// An address gets Terraform's registry as its host unless it names another, because both tools
/// accept that one.
pub fn legacy_name(
    model: &Model,
    policy: &Policy,
    root: Option<&Root>,
    module: &ModulePath,
    name: &str,
) -> Option<ResolvedProvider> {
    let found = mapped_name(policy, name).or_else(|| infer_address(model, root, module, name))?;

    // `--map hashicorp/github=integrations/github` also settles where a legacy `github` ends up.
    let moved = mapped_address(policy, &found.provider)
        .or_else(|| after_requested_move(root?, &found.provider));
    Some(moved.unwrap_or(found))
}

/// Where `provider` goes in a root in which the user asked to move it.
fn after_requested_move(root: &Root, provider: &Provider) -> Option<ResolvedProvider> {
    let requested = root.move_from(&root.translate(provider.clone()))?;
    let to = requested.to.on_registry_of(Tool::Terraform);
    Some(ResolvedProvider::new(to, &requested.basis))
}

/// The address that `--map` gives to a legacy name.
pub fn mapped_name(policy: &Policy, name: &str) -> Option<ResolvedProvider> {
    let map = policy.maps.iter().find(|map| match &map.from {
        MapFrom::Legacy(from) => from.eq_ignore_ascii_case(name),
        MapFrom::Address(_) => false,
    })?;

    let provider = map.to.resolve(Tool::Terraform);
    Some(ResolvedProvider::new(provider, "--map"))
}

/// Where `--map` moves a provider that already has a source address, if it moves it at all.
pub fn mapped_address(policy: &Policy, provider: &Provider) -> Option<ResolvedProvider> {
    let map = policy.maps.iter().find(|map| match &map.from {
        MapFrom::Address(from) => from.names(provider),
        MapFrom::Legacy(_) => false,
    })?;

    // A provider on OpenTofu's registry stays there, unless the new address names a host.
    let tool = if provider.host() == Tool::Tofu.registry() {
        Tool::Tofu
    } else {
        Tool::Terraform
    };
    let moved = map.to.resolve(tool);
    if moved == *provider {
        return None;
    }
    Some(ResolvedProvider::new(moved, "--map"))
}

/// Where `--map` moves a provider that a root needs. A map that names Terraform's registry also
/// applies where OpenTofu has put its own in that place.
pub fn mapped_need(policy: &Policy, root: &Root, provider: &Provider) -> Option<ResolvedProvider> {
    if let Some(mapped) = mapped_address(policy, provider) {
        return Some(mapped);
    }

    let as_stored = provider.on_registry_of(Tool::Terraform);
    if root.translate(as_stored.clone()) != *provider {
        return None;
    }
    let mut mapped = mapped_address(policy, &as_stored)?;
    mapped.provider = root.translate(mapped.provider);
    (mapped.provider != *provider).then_some(mapped)
}

/// Whether `init` is known to find something at `hashicorp/NAME` in this root, if only an old copy.
pub fn installs_without_source(root: &Root, name: &str) -> bool {
    let implied = Provider::implied(name, root.release.tool);

    known::providers::named(name)
        .is_some_and(|known| known.installs_under_hashicorp(root.release.tool))
        || root.mirrored.contains_key(&implied)
        || root.lock_entry(&implied).is_some()
}

/// The address for a legacy name that `--map` does not mention. What the root itself says comes
/// before what is usual for that name.
fn infer_address(
    model: &Model,
    root: Option<&Root>,
    module: &ModulePath,
    name: &str,
) -> Option<ResolvedProvider> {
    let Some(root) = root else {
        return usual_addresses(model, name).next();
    };

    if let Some(local) = requirement_with_source(root, module, name) {
        // An invalid source ends the search too: it still says that the usual address is not meant.
        let source = local.source()?;
        return Some(ResolvedProvider::from_source(source, &local.span));
    }

    only_locked_provider(root, name).or_else(|| {
        implied_address(root, name)
            .into_iter()
            .chain(usual_addresses(model, name))
            .find(|found| !is_contradicted(root, name, &found.provider))
    })
}

/// `hashicorp/NAME` for a provider that has a new home, if the configuration implies that address
/// and it still installs. The state then agrees with the configuration as it is.
fn implied_address(root: &Root, name: &str) -> Option<ResolvedProvider> {
    let is_hashicorps = known::providers::named(name).is_some_and(|known| known.is_hashicorps());
    let is_needed = root
        .needs
        .contains_key(&Provider::implied(name, root.release.tool));

    (!is_hashicorps && is_needed && installs_without_source(root, name)).then(|| {
        let provider = Provider::implied(name, Tool::Terraform);
        ResolvedProvider::new(provider, "what the configuration implies")
    })
}

/// The entry that gives `name` a `source`, in `module` or else in the root module.
fn requirement_with_source<'a>(
    root: &'a Root,
    module: &ModulePath,
    name: &str,
) -> Option<&'a LocalProvider> {
    [root.module_at(module), Some(root.module().as_ref())]
        .into_iter()
        .flatten()
        .filter_map(|module| module.providers.get(name))
        .find(|local| local.has_source())
        .map(AsRef::as_ref)
}

/// The provider of the type `name` in the root's lock file, if there is exactly one. The same
/// provider on the two tools' registries counts once.
fn only_locked_provider(root: &Root, name: &str) -> Option<ResolvedProvider> {
    let lock = root.lock.as_ref()?;
    let mut providers = lock
        .entries
        .iter()
        .filter(|entry| entry.provider.name() == name)
        .map(|entry| entry.provider.on_registry_of(Tool::Terraform));

    let first = providers.next()?;
    if providers.any(|other| other != first) {
        return None;
    }
    Some(ResolvedProvider::new(first, lock.source.path.shown()))
}

/// What `name` usually means: first by the built-in table, and then by the registry's answer.
fn usual_addresses(model: &Model, name: &str) -> impl Iterator<Item = ResolvedProvider> {
    let from_table = known::providers::named(name)
        .and_then(|known| known.certain())
        .map(|provider| ResolvedProvider::new(provider.clone(), TABLE));
    let from_registry = model
        .legacy_addresses
        .get(name)
        .map(|provider| ResolvedProvider::new(provider.clone(), "the registry's legacy look-up"));

    from_table.into_iter().chain(from_registry)
}

/// Whether some of the root's modules give `name` a source, and none of them gives it `provider`.
/// That shows that the usual address may not be meant.
fn is_contradicted(root: &Root, name: &str, provider: &Provider) -> bool {
    let mut sources = root
        .tree
        .nodes
        .iter()
        .filter_map(|node| node.module.providers.get(name)?.source())
        .peekable();

    sources.peek().is_some() && !sources.any(|source| source.names(provider))
}

/// What a provider string means, or would mean if it were written correctly.
pub fn intended(field: &ProviderField) -> Option<&ProviderRef> {
    match &field.value.parsed {
        Ok(reference) => Some(reference),
        Err(invalid) => invalid.meant.as_deref(),
    }
}

/// The legacy names in a state for which no address is known, one for each distinct provider
/// string. Entries that `--prune-empty` is going to drop need no address.
pub fn unresolved<'a>(model: &Model, policy: &Policy, file: &'a StateFile) -> Vec<&'a str> {
    let root = model.root(file.root);
    let mut seen_strings = HashSet::new();
    let mut names = Vec::new();

    for (resource, field) in file.fields() {
        if policy.prune_empty && resource.instances.is_empty() {
            continue;
        }
        if !seen_strings.insert(&field.value.text) {
            continue;
        }

        if let Some(reference) = intended(field)
            && let Some(name) = reference.legacy_name()
            && legacy_name(model, policy, root, &reference.module, name).is_none()
        {
            names.push(name);
        }
    }

    names
}

/// Why a state may not be written at all.
pub enum WriteBlocker<'a> {
    /// The backend's digest is not that of the state, which may therefore not be the latest.
    DigestMismatch,
    /// It has this format of Terraform 0.11 or older, and no change is made but a conversion.
    OldFormat(u64),
    /// This configuration file does not parse, and may hold a version constraint or a source.
    UnreadableFile(&'a Span),
    /// No address is known for this legacy name.
    UnresolvedName(String),
    /// This version constraint allows only releases that could not read the rewritten state. It
    /// comes last, so that it is given only where moving the pin is enough.
    PinnedBefore013(Span),
}

/// The first reason, in the order of [`WriteBlocker`], why a state may not be written.
pub fn write_blocker<'a>(
    model: &'a Model,
    policy: &Policy,
    file: &StateFile,
) -> Option<WriteBlocker<'a>> {
    match (conversion_blocker(model, policy, file), file.state()) {
        (Some(WriteBlocker::DigestMismatch), _) => Some(WriteBlocker::DigestMismatch),
        (_, Some(state)) if state.has_old_format() => Some(WriteBlocker::OldFormat(state.format)),
        (blocker, _) => blocker,
    }
}

/// The first reason apart from its format why a state may not be written.
pub fn conversion_blocker<'a>(
    model: &'a Model,
    policy: &Policy,
    file: &StateFile,
) -> Option<WriteBlocker<'a>> {
    if file.snapshot.digest_mismatch().is_some() {
        return Some(WriteBlocker::DigestMismatch);
    }

    // The other reasons are about addresses, so they apply only to a state that could be read.
    file.state()?;

    let root = model.root(file.root);
    if let Some(span) = root.and_then(unreadable_file_with_requirements) {
        return Some(WriteBlocker::UnreadableFile(span));
    }
    if let Some(name) = unresolved(model, policy, file).first() {
        return Some(WriteBlocker::UnresolvedName((*name).to_owned()));
    }

    root?
        .pin_below(&Since::SOURCE_ADDRESSES)
        .map(|pin| pin.span)
        .map(WriteBlocker::PinnedBefore013)
}

/// The first unreadable file that may hold `required_version` or `required_providers`. A file
/// that could not even be opened has no text, and may hold anything.
fn unreadable_file_with_requirements(root: &Root) -> Option<&Span> {
    root.tree
        .unreadable_files()
        .map(|file| &file.span)
        .find(|span| span.source.text.is_empty() || span.source.text.contains("required_"))
}
