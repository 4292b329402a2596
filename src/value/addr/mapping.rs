//! The `--map FROM=TO` option, with which a user says where a provider has moved.
//!
//! `TO` must name its namespace, so that a repair never writes one that was only guessed.

use std::fmt;
use std::str::FromStr;

use super::provider::ProviderSource;

/// One `--map FROM=TO`: the address that the user wants a provider to have.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub from: MapFrom,
    pub to: ProviderSource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MapFrom {
    /// A name from before 0.13. It is not validated, because 0.12 allowed names such as `my_thing`
    /// that no address can hold.
    Legacy(String),
    Address(ProviderSource),
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text
            .split_once('=')
            .ok_or("write FROM=TO, for example openstack=acme/openstack")?;

        Ok(Self {
            from: parse_from(from.trim())?,
            to: parse_to(to.trim())?,
        })
    }
}

fn parse_from(text: &str) -> Result<MapFrom, String> {
    let parts: Vec<&str> = text.split('/').collect();
    match parts[..] {
        [name] | ["-", name] | [_, "-", name] if !name.is_empty() => {
            Ok(MapFrom::Legacy(name.to_owned()))
        }
        _ => parse_address(text).map(MapFrom::Address),
    }
}

fn parse_to(text: &str) -> Result<ProviderSource, String> {
    let address = parse_address(text)?;
    if !text.contains('/') || address.is_legacy() {
        let name = address.name();
        return Err(format!(
            "`{text}` needs a namespace, as in NAMESPACE/{name}"
        ));
    }
    Ok(address)
}

fn parse_address(text: &str) -> Result<ProviderSource, String> {
    text.parse()
        .map_err(|why| format!("`{text}` is not a provider address: {why}"))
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
    use super::*;

    #[test]
    fn a_map_never_guesses_the_namespace() {
        assert!("aws=aws".parse::<Mapping>().is_err());
        assert_eq!(
            "-/my_thing=acme/thing".parse::<Mapping>().unwrap().from,
            MapFrom::Legacy("my_thing".into())
        );
    }
}
