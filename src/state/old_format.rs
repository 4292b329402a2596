//! The resources of formats 1 to 3, as Terraform sees them once it has converted the file.
//! These formats cannot hold a provider source address, so they are read and never rewritten.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{self, Cursor};
use super::parse::unparsable;
use super::{AbsResourceAddr, Damage, ProviderField, ProviderText, Resource};
use crate::value::addr::{Mode, ModulePath, ResourceAddr};

#[derive(Deserialize)]
struct Top<'a> {
    #[serde(borrow)]
    modules: Option<Vec<Module<'a>>>,
}

#[derive(Deserialize)]
struct Module<'a> {
    path: Option<Vec<String>>,
    #[serde(borrow)]
    resources: Option<BTreeMap<String, Instance<'a>>>,
}

#[derive(Deserialize)]
struct Instance<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<&'a RawValue>,
    #[serde(borrow)]
    provider: Option<&'a RawValue>,
}

pub fn resources(bytes: &[u8]) -> Result<Vec<Resource>, Damage> {
    let top: Top = serde_json::from_slice(bytes).map_err(|error| unparsable(bytes, &error))?;
    let mut cursor = Cursor::new(bytes);
    let mut resources: Vec<Resource> = Vec::new();
    for module in top.modules.unwrap_or_default() {
        let prefix = ModulePath(
            module
                .path
                .unwrap_or_default()
                .into_iter()
                .skip(1)
                .collect(),
        )
        .prefix();
        for (key, instance) in module.resources.unwrap_or_default() {
            let (mode, key) = key
                .strip_prefix("data.")
                .map_or((Mode::Managed, key.as_str()), |key| (Mode::Data, key));
            let mut parts = key.split('.');
            let resource = ResourceAddr::new(
                mode,
                parts.next().unwrap_or_default(),
                parts.next().unwrap_or_default(),
            );
            let address = AbsResourceAddr {
                module: prefix.trim_end_matches('.').into(),
                resource,
            };
            if let Some(last) = resources.last_mut().filter(|last| *last.address == address) {
                last.instances += 1;
                continue;
            }
            let text = match json::string(instance.provider).unwrap_or_default() {
                text if text.is_empty() => {
                    format!("provider.{}", address.resource.implied_provider())
                }
                text if text.contains("provider.") || text.contains('[') => text,
                text => format!("provider.{text}"),
            };
            let range = instance
                .provider
                .or(instance.kind)
                .map_or(0..0, |raw| json::range(bytes, raw));
            let position = cursor.advance(range.start);
            let providers = vec![ProviderField {
                value: ProviderText::new(text),
                position,
                on_instance: false,
                range,
            }];
            resources.push(Resource {
                index: resources.len(),
                address: Arc::new(address),
                instances: 1,
                providers,
            });
        }
    }
    Ok(resources)
}
