//! The address of a module in a registry: `[HOST/]NAMESPACE/NAME/SYSTEM`.

use std::fmt;

use super::provider::parse_host;

const LONGEST_PART: usize = 64;

/// Hosts whose addresses are shorthands for git, and so can be no registries.
const GIT_HOSTS: [&str; 2] = ["github.com", "bitbucket.org"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegistryModule {
    pub host: String,
    /// `NAMESPACE/NAME/SYSTEM`, which holds nothing that a URL would have to escape.
    pub path: String,
}

impl RegistryModule {
    /// None if the text has not the form of a registry address, and so may be another kind of source.
    pub fn parse(text: &str, default_host: &str) -> Option<Self> {
        if text.split('/').count() != 4 {
            return Self::on_host(default_host, text);
        }

        let (host, path) = text.split_once('/')?;
        Self::on_host(host, path).filter(|module| {
            module.host.contains('.') && !GIT_HOSTS.contains(&module.host.as_str())
        })
    }

    pub fn on_host(host: &str, path: &str) -> Option<Self> {
        let [namespace, name, system] = path.split('/').collect::<Vec<_>>()[..] else {
            return None;
        };
        if !is_name(namespace) || !is_name(name) || !is_system(system) {
            return None;
        }

        Some(Self {
            host: parse_host(host).ok()?,
            path: path.to_owned(),
        })
    }
}

fn is_name(text: &str) -> bool {
    (1..=LONGEST_PART).contains(&text.len())
        && text.trim_matches(['-', '_']) == text
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

fn is_system(text: &str) -> bool {
    (1..=LONGEST_PART).contains(&text.len())
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || c.is_ascii_lowercase())
}

impl fmt::Display for RegistryModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.path)
    }
}
