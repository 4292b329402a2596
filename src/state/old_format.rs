//! Reads the resources of formats 1 to 3, as Terraform sees them once it has converted the file.
//!
//! These formats cannot hold a provider source address, so they are read and never rewritten.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::cursor::Cursor;
use super::damage::Damage;
use super::json::{self, RawField};
use super::resources::{AbsResourceAddr, ProviderField, ProviderText, Resource};
use crate::value::addr::{Mode, ModulePath, ResourceAddr};

#[derive(Deserialize)]
struct OldState<'a> {
    #[serde(borrow)]
    modules: Option<Vec<OldModule<'a>>>,
}

#[derive(Deserialize)]
struct OldModule<'a> {
    /// `root`, and then the names of the module calls.
    path: Option<Vec<String>>,
    /// One entry for each instance, under a key such as `data.aws_ami.base.0`.
    #[serde(borrow)]
    resources: Option<BTreeMap<String, OldInstance<'a>>>,
}

#[derive(Deserialize)]
struct OldInstance<'a> {
    #[serde(borrow, rename = "type")]
    resource_type: RawField<'a>,
    #[serde(borrow)]
    provider: RawField<'a>,
}

pub fn resources(bytes: &[u8]) -> Result<Vec<Resource>, Damage> {
    let state: OldState =
        serde_json::from_slice(bytes).map_err(|error| Damage::diagnose(bytes, &error))?;

    let mut cursor = Cursor::new(bytes);
    let mut resources: Vec<Resource> = Vec::new();
    for module in state.modules.unwrap_or_default() {
        let module_address = module_address(module.path.unwrap_or_default());

        for (key, instance) in module.resources.unwrap_or_default() {
            let address = AbsResourceAddr {
                module: module_address.as_str().into(),
                resource: resource_address(&key),
            };

            // The keys are sorted, so the instances of a resource follow one another.
            if let Some(last) = resources.last_mut()
                && *last.address == address
            {
                last.instances += 1;
                continue;
            }

            let provider = provider_field(bytes, &mut cursor, &address.resource, &instance);
            resources.push(Resource {
                index: resources.len(),
                address: Arc::new(address),
                instances: 1,
                providers: vec![provider],
                sensitive_attributes: Vec::new(),
            });
        }
    }
    Ok(resources)
}

/// Turns `["root", "a", "b"]` into `module.a.module.b`.
fn module_address(path: Vec<String>) -> String {
    let calls = ModulePath(path.into_iter().skip(1).collect());
    calls.prefix().trim_end_matches('.').to_owned()
}

/// The resource in a key of the form `[data.]TYPE.NAME[.INDEX]`.
fn resource_address(key: &str) -> ResourceAddr {
    let (mode, rest) = match key.strip_prefix("data.") {
        Some(rest) => (Mode::Data, rest),
        None => (Mode::Managed, key),
    };

    let mut parts = rest.split('.');
    let resource_type = parts.next().unwrap_or_default();
    let name = parts.next().unwrap_or_default();
    ResourceAddr::new(mode, resource_type, name)
}

fn provider_field(
    bytes: &[u8],
    cursor: &mut Cursor,
    resource: &ResourceAddr,
    instance: &OldInstance,
) -> ProviderField {
    let written = json::string(instance.provider).unwrap_or_default();
    let offset = instance
        .provider
        .or(instance.resource_type)
        .map_or(0, |raw| json::range(bytes, raw).start);

    ProviderField {
        value: ProviderText::new(converted_provider(written, resource)),
        position: cursor.advance(offset),
        on_instance: false,
        range: instance.provider.map(|raw| json::range(bytes, raw)),
    }
}

/// The provider string after conversion. An old state may leave it empty, or write only `aws.west`.
fn converted_provider(written: String, resource: &ResourceAddr) -> String {
    if written.is_empty() {
        format!("provider.{}", resource.implied_provider())
    } else if written.contains("provider.") || written.contains('[') {
        written
    } else {
        format!("provider.{written}")
    }
}
