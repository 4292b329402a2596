//! Where the providers of Terraform 0.12 live today.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::value::addr::{Provider, ProviderSource};
use crate::value::platform::Platform;
use crate::value::release::Tool;

pub struct Known {
    class: &'static str,
    /// On registry.terraform.io. None if it is gone, several if publishers share the name.
    pub addresses: Vec<Provider>,
    /// Whether `hashicorp/NAME` installs, be it the provider's home or an old copy.
    pub hashicorp_installs: bool,
    /// Of an archived provider: platforms for which no version was ever built.
    pub never_built_for: Vec<Platform>,
    pub replacement: Option<&'static str>,
}

impl Known {
    /// The address, if it is sure enough to be written without asking.
    pub fn certain(&self) -> Option<&Provider> {
        self.addresses.first().filter(|_| {
            matches!(
                self.class,
                "hashicorp" | "hashicorp-archived" | "builtin" | "moved"
            )
        })
    }

    pub fn is_hashicorps(&self) -> bool {
        self.class.starts_with("hashicorp")
    }
}

static TABLE: LazyLock<HashMap<&str, Known>> = LazyLock::new(|| {
    let rows = include_str!("providers.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'));
    rows.map(|row| {
        let cells: Vec<&str> = row.split('\t').collect();
        let list = |column: usize| cells[column].split(',').filter(|item| *item != "-");
        let address = |text: &str| {
            text.parse::<ProviderSource>()
                .expect("checked by a test")
                .resolve(Tool::Terraform)
        };
        let known = Known {
            class: cells[1],
            addresses: list(2).map(address).collect(),
            hashicorp_installs: cells[3] == "yes",
            never_built_for: list(4)
                .map(|text| text.parse().expect("checked by a test"))
                .collect(),
            replacement: Some(cells[5]).filter(|text| *text != "-"),
        };
        (cells[0], known)
    })
    .collect()
});

pub fn named(name: &str) -> Option<&'static Known> {
    TABLE.get(name)
}

/// The table's entry, if exactly this provider is no longer maintained.
pub fn archived(provider: &Provider) -> Option<&'static Known> {
    let known = named(provider.name()).filter(|known| known.class.ends_with("archived"))?;
    known
        .addresses
        .contains(&provider.on_registry_of(Tool::Terraform))
        .then_some(known)
}

/// Whether the Terraform registry is known to have no build of `provider` for `platform`.
/// OpenTofu builds HashiCorp's providers itself, so nothing is assumed about its registry.
pub fn never_built(provider: &Provider, platform: &Platform) -> bool {
    provider.host() == Tool::Terraform.registry()
        && archived(provider).is_some_and(|known| known.never_built_for.contains(platform))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sure_addresses_are_certain() {
        let certain = |name| named(name).and_then(Known::certain).map(Provider::short);
        assert_eq!(
            certain("openstack").unwrap(),
            "terraform-provider-openstack/openstack"
        );
        assert_eq!(
            certain("terraform").unwrap(),
            "terraform.io/builtin/terraform"
        );
        assert_eq!(
            [
                certain("kubectl"),
                certain("libvirt"),
                certain("mysql"),
                certain("nonesuch")
            ],
            [None, None, None, None]
        );
        assert_eq!(TABLE.len(), 173);
    }
}
