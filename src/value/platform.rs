//! The platforms for which providers are built, such as `linux_amd64`.
//!
//! A platform from a registry or a mirror may be any `OS_ARCH`. One that a user types must be a
//! known one.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::words::did_you_mean;

const SYSTEMS: [&str; 9] = [
    "linux", "darwin", "windows", "freebsd", "openbsd", "netbsd", "solaris", "illumos", "aix",
];
const ARCHITECTURES: [&str; 9] = [
    "amd64", "arm64", "arm", "386", "ppc64", "ppc64le", "s390x", "riscv64", "loong64",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Platform {
    os: String,
    arch: String,
}

impl Platform {
    /// The platform that this program runs on, in Go's words.
    pub fn current() -> Self {
        Self {
            os: go_name(std::env::consts::OS).into(),
            arch: go_name(std::env::consts::ARCH).into(),
        }
    }

    /// Parses a platform that a user typed. It must be a known one, because a misspelt one would
    /// otherwise be reported as never published.
    pub fn named(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let (os, arch) = lower.split_once(['_', '/', '-']).unwrap_or((&lower, ""));
        if SYSTEMS.contains(&os) && ARCHITECTURES.contains(&arch) {
            return Ok(Self {
                os: os.into(),
                arch: arch.into(),
            });
        }

        let known = known_platforms();
        let in_go_names = format!("{}_{}", go_name(os), go_name(arch));
        let hint = did_you_mean(&in_go_names, known.iter().map(String::as_str));
        Err(format!(
            "`{text}` is not a platform such as linux_amd64 or darwin_arm64{hint}"
        ))
    }

    pub fn os(&self) -> &str {
        &self.os
    }

    pub fn arch(&self) -> &str {
        &self.arch
    }
}

fn known_platforms() -> Vec<String> {
    SYSTEMS
        .iter()
        .flat_map(|os| ARCHITECTURES.map(|arch| format!("{os}_{arch}")))
        .collect()
}

/// Go's name for a system or an architecture that Rust and `uname` call something else.
fn go_name(name: &str) -> &str {
    match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('_') {
            Some((os, arch)) if is_word(os) && is_word(arch) => Ok(Self {
                os: os.into(),
                arch: arch.into(),
            }),
            _ => Err(format!("`{text}` is not of the form OS_ARCH")),
        }
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

impl TryFrom<String> for Platform {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Platform> for String {
    fn from(platform: Platform) -> Self {
        platform.to_string()
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.os, self.arch)
    }
}
