//! Releases of Terraform and OpenTofu, and the `--target` that names one.
//!
//! A series is all the releases with the same major and minor version. A target that names only a
//! series means the last known release in it that a root's pins allow.

use std::fmt;
use std::str::FromStr;

use semver::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tool {
    Terraform,
    Tofu,
}

/// The last known release of each series of Terraform, oldest first.
const TERRAFORM_RELEASES: &[Version] = &[
    Version::new(0, 11, 15),
    Version::new(0, 12, 31),
    Version::new(0, 13, 7),
    Version::new(0, 14, 11),
    Version::new(0, 15, 5),
    Version::new(1, 0, 11),
    Version::new(1, 1, 9),
    Version::new(1, 2, 9),
    Version::new(1, 3, 10),
    Version::new(1, 4, 7),
    Version::new(1, 5, 7),
    Version::new(1, 6, 6),
    Version::new(1, 7, 5),
    Version::new(1, 8, 5),
    Version::new(1, 9, 8),
    Version::new(1, 10, 5),
    Version::new(1, 11, 4),
    Version::new(1, 12, 2),
    Version::new(1, 13, 5),
    Version::new(1, 14, 9),
    Version::new(1, 15, 9),
];

/// The last known release of each series of OpenTofu, oldest first.
const TOFU_RELEASES: &[Version] = &[
    Version::new(1, 6, 3),
    Version::new(1, 7, 10),
    Version::new(1, 8, 11),
    Version::new(1, 9, 4),
    Version::new(1, 10, 10),
    Version::new(1, 11, 14),
    Version::new(1, 12, 6),
];

/// The first release that reads HCL 2, and writes states in format 4.
pub const V0_12: Version = Version::new(0, 12, 0);

/// The first release that understands provider source addresses.
pub const V0_13: Version = Version::new(0, 13, 0);

/// The release that removed `list()`, `map()` and quoted types.
pub const V0_15: Version = Version::new(0, 15, 0);

/// The first release of OpenTofu, which was forked from Terraform 1.5.
pub const FIRST_TOFU: Version = Version::new(1, 6, 0);

impl Tool {
    /// The name of the executable.
    pub fn command(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::Tofu => "tofu",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Terraform => Self::Tofu,
            Self::Tofu => Self::Terraform,
        }
    }

    /// The host of a provider source that names none.
    pub fn registry(self) -> &'static str {
        match self {
            Self::Terraform => "registry.terraform.io",
            Self::Tofu => "registry.opentofu.org",
        }
    }

    /// The last known release of each series, oldest first.
    pub fn releases(self) -> impl DoubleEndedIterator<Item = Version> {
        let releases = match self {
            Self::Terraform => TERRAFORM_RELEASES,
            Self::Tofu => TOFU_RELEASES,
        };
        releases.iter().cloned()
    }

    /// The newest known release.
    pub fn newest(self) -> Release {
        let version = self.releases().next_back();
        Release {
            tool: self,
            version: version.expect("the tables are not empty"),
        }
    }

    fn oldest_target(self) -> Version {
        match self {
            Self::Terraform => V0_13,
            Self::Tofu => FIRST_TOFU,
        }
    }

    /// Reads a version of up to three numbers. Those that are left out are taken from the last
    /// known release that fits, or are zero if none does.
    fn complete_version(self, text: &str) -> Option<Version> {
        if text.is_empty() {
            return Some(self.newest().version);
        }

        let numbers: Vec<u64> = text
            .trim_start_matches('v')
            .split('.')
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;

        let mut releases = self.releases();
        match numbers[..] {
            [major] => {
                let known = releases.rfind(|known| known.major == major);
                Some(known.unwrap_or(Version::new(major, 0, 0)))
            }
            [major, minor] => {
                let known = releases.rfind(|known| known.major == major && known.minor == minor);
                Some(known.unwrap_or(Version::new(major, minor, 0)))
            }
            [major, minor, patch] => Some(Version::new(major, minor, patch)),
            _ => None,
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Terraform => "Terraform",
            Self::Tofu => "OpenTofu",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub tool: Tool,
    pub version: Version,
}

impl Release {
    /// Whether this is a release of `tool` in the series `major.minor` or a later one.
    pub fn is_from(&self, tool: Tool, major: u64, minor: u64) -> bool {
        self.tool == tool && (self.version.major, self.version.minor) >= (major, minor)
    }

    pub fn is_in_series_of(&self, other: &Self) -> bool {
        let (own, others) = (&self.version, &other.version);
        (self.tool, own.major, own.minor) == (other.tool, others.major, others.minor)
    }

    /// Whether this is in the 0.13 series, which has no lock files, accepts legacy addresses and
    /// refuses states from newer releases.
    pub fn is_0_13(&self) -> bool {
        (self.version.major, self.version.minor) == (0, 13)
    }

    /// Such as `1.5` for the first release of a series, and `1.6.1` for a later one.
    pub fn short_version(&self) -> String {
        let version = self.version.to_string();
        version.strip_suffix(".0").unwrap_or(&version).to_owned()
    }

    /// Such as `Terraform 1.5`.
    pub fn short_name(&self) -> String {
        format!("{} {}", self.tool, self.short_version())
    }

    /// Whether the series is newer than any whose changes this program knows.
    pub fn is_unknown(&self) -> bool {
        let newest = self.tool.newest().version;
        self.is_from(self.tool, newest.major, newest.minor + 1)
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(release) = parse_target(&text.trim().to_lowercase()) else {
            return Err(format!(
                "`{text}` is not a release such as 1.9, terraform@1.9.8, tofu or tofu@1.11"
            ));
        };

        let oldest = release.tool.oldest_target();
        if release.version < oldest {
            return Err(format!(
                "the oldest {} target is {}.{}",
                release.tool, oldest.major, oldest.minor
            ));
        }
        Ok(release)
    }
}

/// What `--target` or the settings file names.
#[derive(Clone)]
pub struct Target {
    pub release: Release,
    /// Whether all three numbers were written.
    pub is_exact: bool,
}

impl Target {
    /// The value of `--target` that means the same.
    pub fn argument(&self) -> String {
        let Release { tool, version } = &self.release;
        let series = format!("{}@{}.{}", tool.command(), version.major, version.minor);
        if self.is_exact {
            format!("{series}.{}", version.patch)
        } else {
            series
        }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self {
            release: text.parse()?,
            is_exact: text.split('.').count() == 3,
        })
    }
}

/// Parses `TOOL`, `TOOL@VERSION`, or a `VERSION` of Terraform. `text` is in lower case.
fn parse_target(text: &str) -> Option<Release> {
    let (tool, version) = match text.split_once('@').unwrap_or((text, "")) {
        ("terraform", version) => (Tool::Terraform, version),
        ("tofu" | "opentofu", version) => (Tool::Tofu, version),
        (version, "") if !version.is_empty() => (Tool::Terraform, version),
        _ => return None,
    };

    let version = tool.complete_version(version)?;
    Some(Release { tool, version })
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.tool, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(text: &str) -> Result<String, String> {
        text.parse::<Release>().map(|release| release.to_string())
    }

    #[test]
    fn a_missing_part_means_the_newest() {
        assert_eq!(target("1.9").unwrap(), "Terraform 1.9.8");
        assert_eq!(target("tofu@1.11.5").unwrap(), "OpenTofu 1.11.5");
        assert_eq!(target("tofu").unwrap(), Tool::Tofu.newest().to_string());
        assert_eq!(target("terraform@0").unwrap(), "Terraform 0.15.5");
    }

    #[test]
    fn malformed_and_unsupported_targets_are_refused() {
        for bad in ["0.12", "tofu@1.5", "pulumi", "1.x", "", "1.2.3.4"] {
            assert!(target(bad).is_err(), "{bad}");
        }
    }
}
