//! Which of a registry module's versions a `version` argument chooses.
//!
//! Terraform takes the highest release that the constraint allows. A prerelease is chosen only by a
//! few spellings of its exact number.

use std::fmt;

use semver::Version;

use super::term_list::Constraint;
use super::version::{Dialect, parse_version};
use crate::value::release::{Release, Tool};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VersionChoice {
    Exactly(Version),
    /// With no terms, it is the newest release.
    Highest(Constraint),
}

impl VersionChoice {
    pub fn newest() -> Self {
        Self::Highest(Constraint::all(Dialect::Core, []))
    }

    /// What `release` makes of a `version` argument. None if it is no valid constraint.
    pub fn parse(text: &str, release: &Release) -> Option<Self> {
        let constraint = Constraint::parse(text, Dialect::Core).ok()?;
        let number = text.trim().trim_start_matches('=').trim_start();

        Some(match parse_version(number) {
            Some(version) if version.pre.is_empty() || picks_prerelease(text.trim(), release) => {
                Self::Exactly(version)
            }
            _ => Self::Highest(constraint),
        })
    }

    pub fn allows(&self, version: &Version) -> bool {
        match self {
            Self::Exactly(wanted) => wanted.cmp_precedence(version).is_eq(),
            Self::Highest(constraint) => constraint.allows(version),
        }
    }

    /// The one of the published `versions` that `init` would install.
    pub fn choose<'a>(&self, versions: &'a [Version]) -> Option<&'a Version> {
        versions.iter().filter(|version| self.allows(version)).max()
    }
}

fn picks_prerelease(text: &str, release: &Release) -> bool {
    let after_sign = match text.strip_prefix('=') {
        Some(_) if release.is_0_13() => return false,
        Some(rest) => rest,
        None => text,
    };
    let number = match release.tool {
        Tool::Terraform => after_sign,
        Tool::Tofu => after_sign.trim_start_matches('v'),
    };
    number.starts_with(|c: char| c.is_ascii_digit())
}

impl fmt::Display for VersionChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(version) => version.fmt(f),
            Self::Highest(constraint) => constraint.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prerelease_is_chosen_only_by_its_bare_number() {
        let versions = ["1.2.0", "1.3.0", "2.0.0-rc1"].map(|text| text.parse().unwrap());

        for (release, text, expected) in [
            ("1.15", "~> 1", Some("1.3.0")),
            ("1.15", "v1.2", Some("1.2.0")),
            ("1.15", "=2.0.0-rc1", Some("2.0.0-rc1")),
            ("0.13", "=2.0.0-rc1", None),
            ("1.15", "= 2.0.0-rc1", None),
            ("1.15", ">= 2.0.0-rc1", None),
            ("1.15", "v2.0.0-rc1", None),
            ("tofu", "v2.0.0-rc1", Some("2.0.0-rc1")),
        ] {
            let choice = VersionChoice::parse(text, &release.parse().unwrap()).unwrap();
            let chosen = choice.choose(&versions).map(Version::to_string);
            assert_eq!(chosen.as_deref(), expected, "{release}: {text}");
        }
    }
}
