//! Provider, module and resource addresses.

use std::fmt;
use std::str::FromStr;

use super::release::Tool;

/// A provider address in its normal form. The order is that of a lock file.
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

    /// What a local name with no `source` means.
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

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_builtin(&self) -> bool {
        self.host == "terraform.io" && self.namespace == "builtin"
    }

    /// Whether the host is the public registry of either tool.
    pub fn is_public(&self) -> bool {
        [Tool::Terraform, Tool::Tofu]
            .iter()
            .any(|tool| tool.registry() == self.host)
    }

    /// The same provider on the registry of `tool`, if it is on a public one.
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

    /// The address as a `source` would give it: without a public host.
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

/// `[[HOST/]NAMESPACE/]TYPE` as it was written: the host it means depends on the tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderSource {
    host: Option<String>,
    namespace: String,
    name: String,
}

impl ProviderSource {
    pub fn resolve(&self, tool: Tool) -> Provider {
        let host = self.host.as_deref().unwrap_or(tool.registry());
        Provider {
            host: host.into(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
    }

    pub fn host(&self) -> Option<&str> {
        self.host.as_deref()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the namespace is `-`, which stands for a provider from before 0.13.
    pub fn is_legacy(&self) -> bool {
        self.namespace == "-"
    }

    /// Whether this names `provider`. With no host written, either public registry counts.
    pub fn names(&self, provider: &Provider) -> bool {
        let host = self
            .host
            .as_ref()
            .map_or(provider.is_public(), |host| *host == provider.host);
        host && self.namespace == provider.namespace && self.name == provider.name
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
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [name] => (None, "hashicorp", name),
            [namespace, name] => (None, namespace, name),
            [host, namespace, name] => (Some(parse_host(host)?), namespace, name),
            _ => return Err("it has more than the three parts of HOST/NAMESPACE/TYPE".into()),
        };
        let namespace = if namespace == "-" {
            "-".into()
        } else {
            parse_label(namespace, "namespace")?
        };
        let source = Self {
            host,
            namespace,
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

fn is_label(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && !text.ends_with('-')
        && text.chars().all(|c| c.is_alphanumeric() || c == '-')
}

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
    let invalid = || "the host is not a valid host name".to_owned();
    let lower = text.to_lowercase();
    let (name, port) = match lower.split_once(':') {
        Some((name, port)) => (name, port.parse::<u16>().map_err(|_| invalid())?),
        None => (lower.as_str(), 443),
    };
    if !name.split('.').all(is_label) {
        return Err(invalid());
    }
    Ok(if port == 443 {
        name.to_owned()
    } else {
        format!("{name}:{port}")
    })
}

/// The names of the module calls that lead to a module; empty for the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModulePath(pub Vec<String>);

impl ModulePath {
    pub fn child(&self, call: &str) -> Self {
        Self(self.0.iter().cloned().chain([call.to_owned()]).collect())
    }

    /// `module.a.module.b.`, or nothing for the root.
    pub fn prefix(&self) -> String {
        self.0
            .iter()
            .map(|call| format!("module.{call}."))
            .collect()
    }
}

impl fmt::Display for ModulePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.prefix().strip_suffix('.').unwrap_or("the root module"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
    Action,
}

/// A resource within its module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceAddr {
    pub mode: Mode,
    pub kind: Box<str>,
    pub name: Box<str>,
}

impl ResourceAddr {
    pub fn new(mode: Mode, kind: &str, name: &str) -> Self {
        Self {
            mode,
            kind: kind.into(),
            name: name.into(),
        }
    }

    /// The local provider name of a resource that gives none: its type up to the first `_`.
    pub fn implied_provider(&self) -> &str {
        self.kind.split('_').next().unwrap_or_default()
    }
}

impl fmt::Display for ResourceAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.mode {
            Mode::Managed => "",
            Mode::Data => "data.",
            Mode::Ephemeral => "ephemeral.",
            Mode::Action => "action.",
        };
        write!(f, "{prefix}{}.{}", self.kind, self.name)
    }
}

/// One `--map FROM=TO`.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub from: MapFrom,
    pub to: ProviderSource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MapFrom {
    /// Not validated, because 0.12 allowed names such as `my_thing` that no address can hold.
    Legacy(String),
    Address(ProviderSource),
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text
            .split_once('=')
            .ok_or("write FROM=TO, for example openstack=acme/openstack")?;
        let (from, to) = (from.trim(), to.trim());
        let address = |text: &str| {
            text.parse::<ProviderSource>()
                .map_err(|why| format!("`{text}` is not a provider address: {why}"))
        };
        let from = match from.split('/').collect::<Vec<_>>()[..] {
            [name] | ["-", name] | [_, "-", name] if !name.is_empty() => {
                MapFrom::Legacy(name.to_owned())
            }
            _ => MapFrom::Address(address(from)?),
        };
        let target = address(to)?;
        if !to.contains('/') || target.is_legacy() {
            return Err(format!(
                "`{to}` needs a namespace, as in NAMESPACE/{}",
                target.name()
            ));
        }
        Ok(Self { from, to: target })
    }
}

impl fmt::Display for Mapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.from {
            MapFrom::Legacy(name) => write!(f, "{name}={}", self.to),
            MapFrom::Address(source) => write!(f, "{source}={}", self.to),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sources_are_normalised() {
        let full = |text: &str| {
            text.parse::<ProviderSource>()
                .unwrap()
                .resolve(Tool::Terraform)
                .to_string()
        };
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

    #[test]
    fn a_map_never_guesses_the_namespace() {
        assert!("aws=aws".parse::<Mapping>().is_err());
        assert_eq!(
            "-/my_thing=acme/thing".parse::<Mapping>().unwrap().from,
            MapFrom::Legacy("my_thing".into())
        );
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn printing_and_parsing_agree(text in "([a-cA-Cİé0-9.:-]{1,5}/){0,2}[a-cA-Cİé_-]{1,4}") {
            if let Ok(source) = text.parse::<ProviderSource>() {
                prop_assert_eq!(source.to_string().parse::<ProviderSource>(), Ok(source));
            }
        }
    }
}
