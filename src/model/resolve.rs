//! Chooses the address for a legacy provider name, and says when a state must not be written.
//! `hashicorp/NAME` is never a fallback: a wrong address makes Terraform hand resources to another plugin.

use std::collections::HashSet;

use super::Model;
use super::policy::Policy;
use super::root::Root;
use super::stored::StateFile;
use crate::known;
use crate::state::ProviderField;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::{MapFrom, ModulePath, Provider, ProviderSource};
use crate::value::release::Tool;
use crate::value::source::Span;

/// An address, and where it came from in words that follow "from".
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResolvedProvider {
    pub provider: Provider,
    pub basis: String,
}

/// Why a state may not be written at all.
pub enum WriteBlocker<'a> {
    OldFormat,
    Pinned(&'a Span),
    /// A file that does not parse may hold a pin or a source.
    Unread(&'a Span),
    Unresolved(String),
    DigestMismatch,
}

/// Addresses are written with Terraform's host unless they name another: both tools accept it.
pub fn legacy_name(
    model: &Model,
    policy: &Policy,
    root: Option<&Root>,
    module: &ModulePath,
    name: &str,
) -> Option<ResolvedProvider> {
    let resolved = |provider: Provider, basis: &str| ResolvedProvider {
        provider,
        basis: basis.to_owned(),
    };
    let mapped = || {
        let map = policy.maps.iter().find(
            |map| matches!(&map.from, MapFrom::Legacy(from) if from.eq_ignore_ascii_case(name)),
        )?;
        Some(resolved(map.to.resolve(Tool::Terraform), "--map"))
    };
    let modules = root
        .into_iter()
        .flat_map(|root| root.module_at(module).into_iter().chain([&**root.module()]));
    let written = modules
        .filter_map(|module| module.providers.get(name))
        .find(|local| local.has_source());
    let generated = root.and_then(|root| root.unit.as_ref()?.sources.get(name));
    let from_source = |source: &ProviderSource, span: &Span| {
        resolved(
            source.resolve(Tool::Terraform),
            &format!("the source in {}", span.source.path),
        )
    };
    let locked = || {
        let lock = root?.lock.as_ref()?;
        let of_type = lock
            .entries
            .iter()
            .filter(|entry| entry.provider.name() == name);
        let providers: HashSet<Provider> = of_type
            .map(|entry| entry.provider.on_registry_of(Tool::Terraform))
            .collect();
        let [only] = Vec::from_iter(providers).try_into().ok()?;
        Some(resolved(only, lock.source.path.shown()))
    };
    // A module that gives the name another source shows that the usual address may not be meant.
    let is_undisputed = |provider: &&Provider| {
        let nodes = root.into_iter().flat_map(|root| &root.tree.nodes);
        let mut sources = nodes
            .filter_map(|node| node.module.providers.get(name)?.source())
            .peekable();
        sources.peek().is_none() || sources.any(|source| source.names(provider))
    };
    let built_in = || {
        Some(resolved(
            known::providers::named(name)?
                .certain()
                .filter(is_undisputed)?
                .clone(),
            "the built-in table",
        ))
    };
    let looked_up = || {
        Some(resolved(
            model
                .legacy_addresses
                .get(name)
                .filter(is_undisputed)?
                .clone(),
            "the registry's legacy look-up",
        ))
    };
    let found = mapped().or_else(|| match (written, generated) {
        // A source that is invalid still says that the usual address is not the one.
        (Some(local), _) => Some(from_source(local.source()?, &local.span)),
        (None, Some(source)) => Some(from_source(&source.value, &source.span)),
        (None, None) => locked().or_else(built_in).or_else(looked_up),
    })?;
    // `--map hashicorp/github=integrations/github` also settles where a legacy `github` ends up.
    Some(mapped_address(policy, &found.provider).unwrap_or(found))
}

/// Where `--map` moves a provider that already has a source address.
pub fn mapped_address(policy: &Policy, provider: &Provider) -> Option<ResolvedProvider> {
    let map = policy
        .maps
        .iter()
        .find(|map| matches!(&map.from, MapFrom::Address(from) if from.names(provider)))?;
    let tool = if provider.host() == Tool::Tofu.registry() {
        Tool::Tofu
    } else {
        Tool::Terraform
    };
    Some(ResolvedProvider {
        provider: map.to.resolve(tool),
        basis: "--map".into(),
    })
    .filter(|moved| moved.provider != *provider)
}

/// What a provider string means, or would mean if it were written correctly.
pub fn intended(field: &ProviderField) -> Option<&ProviderRef> {
    field
        .value
        .parsed
        .as_ref()
        .map_or_else(|invalid| invalid.meant.as_deref(), Some)
}

/// The legacy names in a state for which no address is known.
pub fn unresolved<'a>(model: &Model, policy: &Policy, file: &'a StateFile) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    let staying = file.fields().filter(|(resource, field)| {
        (resource.instances > 0 || !policy.prune_empty) && seen.insert(&field.value.text)
    });
    let legacy = staying
        .filter_map(|(_, field)| intended(field))
        .filter_map(|reference| Some((reference, reference.legacy_name()?)));
    let root = model.root(file.root);
    legacy
        .filter(|(reference, name)| {
            legacy_name(model, policy, root, &reference.module, name).is_none()
        })
        .map(|(_, name)| name)
        .collect()
}

pub fn write_blocker<'a>(
    model: &'a Model,
    policy: &Policy,
    file: &StateFile,
) -> Option<WriteBlocker<'a>> {
    if file.snapshot.digest_mismatch().is_some() {
        return Some(WriteBlocker::DigestMismatch);
    }
    if file.state()?.format < 4 {
        return Some(WriteBlocker::OldFormat);
    }
    let pinned = model
        .root(file.root)
        .and_then(Root::pinned_before_0_13)
        .map(WriteBlocker::Pinned);
    let may_matter =
        |span: &&Span| span.source.text.is_empty() || span.source.text.contains("required_");
    let unread = || {
        model
            .root(file.root)?
            .tree
            .unreadable_files()
            .map(|file| &file.span)
            .find(may_matter)
            .map(WriteBlocker::Unread)
    };
    pinned.or_else(unread).or_else(|| {
        unresolved(model, policy, file)
            .first()
            .map(|name| WriteBlocker::Unresolved((*name).to_owned()))
    })
}
