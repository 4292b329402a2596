//! The first version of each common provider that releases from Terraform 0.12 on can start.
//!
//! Older versions speak only version 4 of the plugin protocol. Each row comes from the provider's
//! changelog, or is the first release whose source has version 5.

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

pub fn first_usable_version(provider: &Provider) -> Option<Version> {
    let (_, version) = FIRST_WITH_PROTOCOL_5
        .into_iter()
        .find(|(name, _)| *name == provider.name())?;
    provider.is_hashicorps().then_some(version)
}
