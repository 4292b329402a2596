//! Releases of Terraform and OpenTofu, and the `--target` that names one.

use std::fmt;
use std::str::FromStr;

use semver::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tool {
    Terraform,
    Tofu,
}

/// The last known release of each series, oldest first.
#[rustfmt::skip]
const TERRAFORM: &[(u64, u64, u64)] = &[
    (0, 11, 15), (0, 12, 31), (0, 13, 7), (0, 14, 11), (0, 15, 5), (1, 0, 11), (1, 1, 9), (1, 2, 9), (1, 3, 10),
    (1, 4, 7), (1, 5, 7), (1, 6, 6), (1, 7, 5), (1, 8, 5), (1, 9, 8), (1, 10, 5), (1, 11, 4), (1, 12, 2),
    (1, 13, 5), (1, 14, 9), (1, 15, 9),
];
const TOFU: &[(u64, u64, u64)] = &[
    (1, 6, 3),
    (1, 7, 10),
    (1, 8, 11),
    (1, 9, 4),
    (1, 10, 10),
    (1, 11, 14),
    (1, 12, 6),
];

/// The first release that understands provider source addresses.
pub const V0_13: Version = Version::new(0, 13, 0);

impl Tool {
    pub fn command(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::Tofu => "tofu",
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
        let table = if self == Self::Tofu { TOFU } else { TERRAFORM };
        table
            .iter()
            .map(|&(major, minor, patch)| Version::new(major, minor, patch))
    }

    pub fn newest(self) -> Release {
        Release {
            tool: self,
            version: self
                .releases()
                .next_back()
                .expect("the tables are not empty"),
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Tofu {
            "OpenTofu"
        } else {
            "Terraform"
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub tool: Tool,
    pub version: Version,
}

impl Release {
    /// Whether this is `tool`, from the series `major.minor` on.
    pub fn is_from(&self, tool: Tool, major: u64, minor: u64) -> bool {
        self.tool == tool && (self.version.major, self.version.minor) >= (major, minor)
    }

    /// 0.13 has no lock files, accepts legacy addresses and refuses states from newer releases.
    pub fn is_0_13(&self) -> bool {
        (self.version.major, self.version.minor) == (0, 13)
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
        let usage =
            || format!("`{text}` is not a release such as 1.9, terraform@1.9.8, tofu or tofu@1.11");
        let lower = text.trim().to_lowercase();
        let (tool, number) = match lower.split_once('@').unwrap_or((&lower, "")) {
            ("terraform", number) => (Tool::Terraform, number),
            ("tofu" | "opentofu", number) => (Tool::Tofu, number),
            (number, "") if !number.is_empty() => (Tool::Terraform, number),
            _ => return Err(usage()),
        };
        if number.is_empty() {
            return Ok(tool.newest());
        }
        let parts: Result<Vec<u64>, _> = number
            .trim_start_matches('v')
            .split('.')
            .map(str::parse)
            .collect();
        let version = match parts.map_err(|_| usage())?[..] {
            [major] => tool
                .releases()
                .rfind(|v| v.major == major)
                .unwrap_or(Version::new(major, 0, 0)),
            [major, minor] => {
                let known = tool
                    .releases()
                    .find(|v| (v.major, v.minor) == (major, minor));
                known.unwrap_or(Version::new(major, minor, 0))
            }
            [major, minor, patch] => Version::new(major, minor, patch),
            _ => return Err(usage()),
        };
        let oldest = if tool == Tool::Tofu {
            Version::new(1, 6, 0)
        } else {
            V0_13
        };
        if version < oldest {
            return Err(format!(
                "the oldest {tool} target is {}.{}",
                oldest.major, oldest.minor
            ));
        }
        Ok(Self { tool, version })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.tool, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_part_means_the_newest() {
        let target = |text: &str| text.parse::<Release>().map(|release| release.to_string());
        assert_eq!(target("1.9").unwrap(), "Terraform 1.9.8");
        assert_eq!(target("tofu@1.11.5").unwrap(), "OpenTofu 1.11.5");
        assert_eq!(target("tofu").unwrap(), Tool::Tofu.newest().to_string());
        assert_eq!(target("terraform@0").unwrap(), "Terraform 0.15.5");
        for bad in ["0.12", "tofu@1.5", "pulumi", "1.x", "", "1.2.3.4"] {
            assert!(target(bad).is_err(), "{bad}");
        }
    }
}
