//! The source addresses of the providers that Terraform 0.12 knew by name alone.
//!
//! The data is in `providers.tsv`, whose header says where it came from. It has not been checked
//! against the live registry, so only some of its addresses count as certain.

use std::collections::HashMap;
use std::sync::LazyLock;

use semver::Version;

use crate::value::addr::{Provider, ProviderSource};
use crate::value::platform::Platform;
use crate::value::release::Tool;

/// The rows of `providers.tsv`, by provider name.
static TABLE: LazyLock<HashMap<&str, KnownProvider>> = LazyLock::new(|| {
    include_str!("providers.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(KnownProvider::parse_row)
        .map(|known| (known.name, known))
        .collect()
});

/// What stands in a cell that has no value.
const EMPTY_CELL: &str = "-";

/// What is known about the provider with one name.
pub struct KnownProvider {
    name: &'static str,
    class: ProviderClass,
    /// Its addresses on registry.terraform.io. There are none if it is gone, and several if
    /// publishers share the name.
    pub addresses: Vec<Provider>,
    /// The tools whose registry has `hashicorp/NAME`, as the provider itself or as an old copy.
    served_under_hashicorp: &'static [Tool],
    /// For an archived provider, the platforms for which no version was ever built.
    pub never_built_for: Vec<Platform>,
    /// For an archived provider, advice on what to use instead.
    pub replacement: Option<&'static str>,
    /// The oldest version at its address, if that is known. Older ones were published elsewhere.
    first_version: Option<Version>,
}

impl KnownProvider {
    /// The address, if it is sure enough to be written without asking.
    pub fn certain(&self) -> Option<&Provider> {
        use ProviderClass::{BuiltIn, HashiCorp, HashiCorpArchived, Moved};

        match self.class {
            HashiCorp | HashiCorpArchived | BuiltIn | Moved => self.addresses.first(),
            _ => None,
        }
    }

    /// Whether `hashicorp/NAME` installs from the registry of `tool`.
    pub fn installs_under_hashicorp(&self, tool: Tool) -> bool {
        self.served_under_hashicorp.contains(&tool)
    }

    pub fn is_hashicorps(&self) -> bool {
        matches!(
            self.class,
            ProviderClass::HashiCorp | ProviderClass::HashiCorpArchived
        )
    }

    fn is_archived(&self) -> bool {
        matches!(
            self.class,
            ProviderClass::Archived | ProviderClass::HashiCorpArchived
        )
    }

    /// Panics on a malformed row. The table is compiled in, and a test reads all of it.
    fn parse_row(row: &'static str) -> Self {
        let cells: Vec<&str> = row.split('\t').collect();
        let [
            name,
            class,
            addresses,
            installs,
            platforms,
            replacement,
            first,
        ] = cells[..]
        else {
            panic!("a row of providers.tsv does not have seven cells: {row}");
        };

        Self {
            name,
            class: ProviderClass::parse(class),
            addresses: list_items(addresses).map(parse_address).collect(),
            served_under_hashicorp: match installs {
                "yes" => &[Tool::Terraform, Tool::Tofu],
                "tofu" => &[Tool::Tofu],
                _ => &[],
            },
            never_built_for: list_items(platforms)
                .map(|text| text.parse().expect("checked by a test"))
                .collect(),
            replacement: (replacement != EMPTY_CELL).then_some(replacement),
            first_version: (first != EMPTY_CELL).then(|| first.parse().expect("checked by a test")),
        }
    }
}

fn list_items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(',').filter(|item| *item != EMPTY_CELL)
}

fn parse_address(text: &str) -> Provider {
    let source: ProviderSource = text.parse().expect("checked by a test");
    source.resolve(Tool::Terraform)
}

/// What became of a provider when Terraform 0.13 brought in namespaces.
#[derive(Clone, Copy)]
enum ProviderClass {
    /// HashiCorp publishes it as `hashicorp/NAME`.
    HashiCorp,
    /// It is at `hashicorp/NAME`, but is no longer maintained.
    HashiCorpArchived,
    /// It is part of Terraform itself.
    BuiltIn,
    /// It moved to the namespace of its vendor or maintainer.
    Moved,
    /// Another publisher carries it on, and compatibility with old states has not been checked.
    Successor,
    /// It is a third-party provider, and the address is only the usual one for that name.
    Community,
    /// Several publishers use the name.
    Ambiguous,
    /// It is no longer maintained, and may have no address at all.
    Archived,
}

impl ProviderClass {
    fn parse(cell: &str) -> Self {
        match cell {
            "hashicorp" => Self::HashiCorp,
            "hashicorp-archived" => Self::HashiCorpArchived,
            "builtin" => Self::BuiltIn,
            "moved" => Self::Moved,
            "successor" => Self::Successor,
            "community" => Self::Community,
            "ambiguous" => Self::Ambiguous,
            "archived" => Self::Archived,
            _ => panic!("providers.tsv has an unknown class: {cell}"),
        }
    }
}

/// What is known about the provider that 0.12 called `name`.
pub fn named(name: &str) -> Option<&'static KnownProvider> {
    TABLE.get(name)
}

/// What is known about `provider`, if it is no longer maintained. A fork in another namespace does
/// not count.
pub fn archived(provider: &Provider) -> Option<&'static KnownProvider> {
    let known = named(provider.name()).filter(|known| known.is_archived())?;

    let address = provider.on_registry_of(Tool::Terraform);
    known.addresses.contains(&address).then_some(known)
}

/// Whether the table has a provider at this address, on the registry of either tool.
pub fn is_listed(provider: &Provider) -> bool {
    let address = provider.on_registry_of(Tool::Terraform);
    named(provider.name()).is_some_and(|known| {
        known.addresses.contains(&address)
            || (provider.is_hashicorps() && wrongly_under_hashicorp(provider).is_none())
    })
}

/// The oldest version that `provider` has at this address, if that is known.
pub fn first_version(provider: &Provider) -> Option<&'static Version> {
    let known = named(provider.name())?;

    let address = provider.on_registry_of(Tool::Terraform);
    let is_its_address = known.addresses.contains(&address);
    known.first_version.as_ref().filter(|_| is_its_address)
}

/// What is known about `provider`, if it is a `hashicorp/NAME` that lives elsewhere and does not
/// install under that address.
pub fn wrongly_under_hashicorp(provider: &Provider) -> Option<&'static KnownProvider> {
    let known = named(provider.name())?;

    let is_on_tofus = provider.host() == Tool::Tofu.registry();
    let tool = if is_on_tofus {
        Tool::Tofu
    } else {
        Tool::Terraform
    };

    let lives_elsewhere = !known.installs_under_hashicorp(tool) && !known.addresses.is_empty();
    (provider.is_hashicorps() && lives_elsewhere).then_some(known)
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

    fn certain(name: &str) -> Option<String> {
        named(name)?.certain().map(Provider::short)
    }

    #[test]
    fn every_row_is_read() {
        assert_eq!(TABLE.len(), 173);
    }

    #[test]
    fn a_first_version_belongs_to_one_address() {
        assert_eq!(
            first_version(&parse_address("oracle/oci")),
            Some(&Version::new(4, 67, 3))
        );

        for unknown in ["hashicorp/oci", "example.com/oracle/oci", "datadog/datadog"] {
            assert_eq!(first_version(&parse_address(unknown)), None, "{unknown}");
        }
    }

    #[test]
    fn only_sure_addresses_are_certain() {
        assert_eq!(
            certain("openstack").unwrap(),
            "terraform-provider-openstack/openstack"
        );
        assert_eq!(
            certain("terraform").unwrap(),
            "terraform.io/builtin/terraform"
        );

        for name in ["kubectl", "libvirt", "mysql", "nonesuch"] {
            assert_eq!(certain(name), None, "{name}");
        }
    }
}
