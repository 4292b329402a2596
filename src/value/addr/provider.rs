//! Provider addresses, both as they are written and in full.
//!
//! Parsing refuses what Terraform refuses and puts every part in its normal form, so two addresses
//! of one provider compare equal.

use std::fmt;
use std::str::FromStr;

use crate::value::release::Tool;

/// The namespace that Terraform 0.13 gives to a provider which an older state names by type alone.
const LEGACY_NAMESPACE: &str = "-";
const HTTPS_PORT: u16 = 443;

/// A full provider address in its normal form. Addresses sort as the entries of a lock file do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Provider {
    host: String,
    namespace: String,
    name: String,
}

impl Provider {
    /// The provider of `terraform_remote_state` and `terraform_data`.
    pub fn builtin() -> Self {
        Self {
            host: "terraform.io".into(),
            namespace: "builtin".into(),
            name: "terraform".into(),
        }
    }

    /// The provider that a local name means when no `source` is given for it.
    pub fn implied(name: &str, tool: Tool) -> Self {
        if name == "terraform" {
            return Self::builtin();
        }

        Self {
            host: tool.registry().into(),
            namespace: "hashicorp".into(),
            name: name.to_lowercase(),
        }
    }

    /// The provider that took over `template_cloudinit_config`.
    pub fn cloud_init(tool: Tool) -> Self {
        Self::implied("cloudinit", tool)
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is `hashicorp/NAME` on the registry of either tool.
    pub fn is_hashicorps(&self) -> bool {
        self.is_public() && self.namespace() == "hashicorp"
    }

    /// Whether it is the archived `hashicorp/template`.
    pub fn is_template(&self) -> bool {
        self.is_hashicorps() && self.name() == "template"
    }

    pub fn is_builtin(&self) -> bool {
        self.host == "terraform.io" && self.namespace == "builtin"
    }

    /// Whether the host is the public registry of either tool.
    pub fn is_public(&self) -> bool {
        self.host == Tool::Terraform.registry() || self.host == Tool::Tofu.registry()
    }

    /// The same provider on the registry of `tool`. One on a private registry stays where it is.
    pub fn on_registry_of(&self, tool: Tool) -> Self {
        let host = if self.is_public() {
            tool.registry()
        } else {
            &self.host
        };

        Self {
            host: host.into(),
            ..self.clone()
        }
    }

    /// The address as a `source` would give it, which leaves out a public host.
    pub fn short(&self) -> String {
        if self.is_public() {
            format!("{}/{}", self.namespace, self.name)
        } else {
            self.to_string()
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// An address of the form `[[HOST/]NAMESPACE/]TYPE`. If it has no host, the host that it means
/// depends on the tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderSource {
    host: Option<String>,
    namespace: String,
    name: String,
}

impl ProviderSource {
    /// The provider that `tool` takes this to mean.
    pub fn resolve(&self, tool: Tool) -> Provider {
        let host = self.host.as_deref().unwrap_or(tool.registry());
        Provider {
            host: host.into(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
    }

    /// The host, if one was written.
    pub fn host(&self) -> Option<&str> {
        self.host.as_deref()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether this stands for a provider from before 0.13, whose namespace is not known.
    pub fn is_legacy(&self) -> bool {
        self.namespace == LEGACY_NAMESPACE
    }

    /// Whether this names `provider`. With no host written, either public registry counts.
    pub fn names(&self, provider: &Provider) -> bool {
        let is_same_host = match &self.host {
            Some(host) => *host == provider.host,
            None => provider.is_public(),
        };
        is_same_host && self.namespace == provider.namespace && self.name == provider.name
    }
}

impl From<&Provider> for ProviderSource {
    fn from(provider: &Provider) -> Self {
        Self {
            host: Some(provider.host.clone()),
            namespace: provider.namespace.clone(),
            name: provider.name.clone(),
        }
    }
}

impl FromStr for ProviderSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.split('/').collect();
        let (host, namespace, name) = match parts[..] {
            [name] => (None, "hashicorp", name),
            [namespace, name] => (None, namespace, name),
            [host, namespace, name] => (Some(parse_host(host)?), namespace, name),
            _ => return Err("it has more than the three parts of HOST/NAMESPACE/TYPE".into()),
        };

        let source = Self {
            host,
            namespace: parse_namespace(namespace)?,
            name: parse_label(name, "type")?,
        };

        if source.name.starts_with("terraform-") {
            return Err("a provider type may not start with `terraform-`".into());
        }
        if source.is_legacy() && !source.resolve(Tool::Terraform).is_public() {
            return Err("the namespace `-` exists only on the public registry".into());
        }
        Ok(source)
    }
}

impl fmt::Display for ProviderSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(host) = &self.host {
            write!(f, "{host}/")?;
        }
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Whether text could be one of the parts between the dots of a host name.
fn is_label(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && !text.ends_with('-')
        && text.chars().all(|c| c.is_alphanumeric() || c == '-')
}

fn parse_namespace(text: &str) -> Result<String, String> {
    if text == LEGACY_NAMESPACE {
        return Ok(text.to_owned());
    }
    parse_label(text, "namespace")
}

/// A namespace or a type in its normal form. `part` says which of them it is, for the error.
fn parse_label(text: &str, part: &str) -> Result<String, String> {
    let lower = text.to_lowercase();
    if !is_label(&lower) || lower.contains("--") {
        return Err(format!(
            "the {part} may hold only letters, digits and single dashes between them"
        ));
    }
    Ok(lower)
}

/// A registry host in normal form: lower case, with a port unless that is 443.
pub fn parse_host(text: &str) -> Result<String, String> {
    const INVALID: &str = "the host is not a valid host name";

    let lower = text.to_lowercase();
    let (name, port) = match lower.split_once(':') {
        Some((name, port)) => (name, port.parse::<u16>().map_err(|_| INVALID)?),
        None => (lower.as_str(), HTTPS_PORT),
    };
    if !name.split('.').all(is_label) {
        return Err(INVALID.into());
    }

    if port == HTTPS_PORT {
        Ok(name.to_owned())
    } else {
        Ok(format!("{name}:{port}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn full(text: &str) -> String {
        let source: ProviderSource = text.parse().unwrap();
        source.resolve(Tool::Terraform).to_string()
    }

    #[test]
    fn sources_are_normalised() {
        assert_eq!(full("aws"), "registry.terraform.io/hashicorp/aws");
        assert_eq!(
            full("Registry.Terraform.IO:443/HashiCorp/AWS"),
            "registry.terraform.io/hashicorp/aws"
        );
        assert_eq!(full("localhost:5610/acme/demo"), "localhost:5610/acme/demo");
    }

    #[test]
    fn what_terraform_rejects_is_rejected() {
        for bad in [
            "",
            "a//b",
            "a/b/c/d",
            "my_org/aws",
            "a/b--c",
            "a/terraform-x",
            "example.com/-/aws",
            "../a/b",
            "a.b/c",
        ] {
            assert!(bad.parse::<ProviderSource>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn printing_and_parsing_agree(
            text in "([a-cA-Cİé0-9.:-]{1,5}/){0,2}[a-cA-Cİé_-]{1,4}",
        ) {
            if let Ok(source) = text.parse::<ProviderSource>() {
                prop_assert_eq!(source.to_string().parse::<ProviderSource>(), Ok(source));
            }
        }
    }
}
