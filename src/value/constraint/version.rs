//! Version numbers as Terraform reads them, which is more leniently than semver allows.

use semver::{BuildMetadata, Prerelease, Version};

/// Terraform uses two libraries for versions and constraints, and they differ in many details.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Provider versions (apparentlymart/go-versions).
    Provider,
    /// `required_version` and module versions (hashicorp/go-version).
    Core,
}

/// Parses a version as leniently as Terraform reads the one in a state: `1.2` and `v1.2.3` pass.
pub fn parse_version(text: &str) -> Option<Version> {
    ParsedVersion::parse(text, Dialect::Core).map(|parsed| parsed.version)
}

/// A version, together with what is lost by turning it into three numbers.
pub(super) struct ParsedVersion {
    pub version: Version,
    /// The numbers that were written, which may be fewer or more than three.
    pub numbers: Vec<u64>,
}

impl ParsedVersion {
    /// Only [`Dialect::Core`] accepts a leading `v`, a fourth number, or a prerelease with no dash
    /// before it.
    pub fn parse(text: &str, dialect: Dialect) -> Option<Self> {
        let text = match dialect {
            Dialect::Core => text.strip_prefix('v').unwrap_or(text),
            Dialect::Provider => text,
        };
        let (text, build) = text.split_once('+').unwrap_or((text, ""));
        let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let dotted = &text[..text.len() - suffix.len()];

        let prerelease = match suffix.strip_prefix('-') {
            Some(prerelease) => prerelease,
            None if dialect == Dialect::Core || suffix.is_empty() => suffix,
            None => return None,
        };
        let numbers: Vec<u64> = dotted.split('.').map(parse_number).collect::<Option<_>>()?;
        if dialect == Dialect::Provider && numbers.len() > 3 {
            return None;
        }

        let version = Version {
            major: numbers.first().copied().unwrap_or(0),
            minor: numbers.get(1).copied().unwrap_or(0),
            patch: numbers.get(2).copied().unwrap_or(0),
            pre: Prerelease::new(prerelease).ok()?,
            build: BuildMetadata::new(build).ok()?,
        };
        Some(Self { version, numbers })
    }
}

/// A number must fit in an `i64`, which also means that adding 1 to it cannot overflow.
fn parse_number(digits: &str) -> Option<u64> {
    let number: i64 = digits.parse().ok()?;
    number.try_into().ok()
}
