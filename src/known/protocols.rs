//! What the versions of some common providers can and cannot do with a release or a state.
//!
//! Each row comes from the provider's changelog or its source.

use semver::Version;

use crate::value::addr::Provider;

const FIRST_WITH_PROTOCOL_5: [(&str, Version); 11] = [
    ("archive", Version::new(1, 2, 0)),
    ("aws", Version::new(2, 7, 0)),
    ("azurerm", Version::new(1, 27, 0)),
    ("external", Version::new(1, 1, 0)),
    ("google", Version::new(2, 5, 0)),
    ("http", Version::new(1, 1, 0)),
    ("local", Version::new(1, 2, 0)),
    ("null", Version::new(2, 0, 0)),
    ("random", Version::new(2, 1, 0)),
    ("template", Version::new(2, 0, 0)),
    ("tls", Version::new(2, 0, 0)),
];

/// The providers that moved as a whole to the plugin framework, which reads no flat attributes.
const FIRST_ON_FRAMEWORK: [(&str, Version); 2] = [
    ("null", Version::new(3, 2, 0)),
    ("random", Version::new(3, 4, 0)),
];

/// The first version that releases from Terraform 0.12 on can start. Older ones speak only version 4
/// of the plugin protocol.
pub fn first_usable_version(provider: &Provider) -> Option<Version> {
    look_up(&FIRST_WITH_PROTOCOL_5, provider)
}

pub fn first_to_refuse_flat_attributes(provider: &Provider) -> Option<Version> {
    look_up(&FIRST_ON_FRAMEWORK, provider)
}

fn look_up(table: &[(&str, Version)], provider: &Provider) -> Option<Version> {
    let (_, version) = table.iter().find(|(name, _)| *name == provider.name())?;
    provider.is_hashicorps().then(|| version.clone())
}
