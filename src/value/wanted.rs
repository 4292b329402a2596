//! A provider with the version to which `--upgrade` is to take it, as in `aws@6`.

use std::fmt;
use std::str::FromStr;

use semver::Version;

use super::addr::{Provider, ProviderSource};
use super::constraint::{Constraint, Dialect, parse_version};

#[derive(Clone, PartialEq, Eq)]
pub struct WantedVersion {
    source: ProviderSource,
    /// Whether only a name was given, which stands for that type in any namespace and on any host.
    is_bare_name: bool,
    /// As it was typed.
    number: String,
    pub lowest: Version,
    /// The major or minor series, or the one version.
    pub range: Constraint,
}

impl WantedVersion {
    pub fn names(&self, provider: &Provider) -> bool {
        if self.is_bare_name {
            self.source.name() == provider.name()
        } else {
            self.source.names(provider)
        }
    }

    /// Whether one provider may be meant by both.
    pub fn may_overlap(&self, other: &Self) -> bool {
        self.name() == other.name()
            && (self.is_bare_name || other.is_bare_name || self.source == other.source)
    }

    pub fn name(&self) -> &str {
        self.source.name()
    }

    /// As in "aws 6".
    pub fn label(&self) -> String {
        format!("{} {}", self.name(), self.number)
    }

    /// Whether `constraint` allows none of its versions.
    pub fn is_refused_by(&self, constraint: &Constraint) -> bool {
        Constraint::all(Dialect::Provider, [&self.range, constraint])
            .lowest()
            .is_none()
    }
}

impl FromStr for WantedVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "write a major, minor or exact version after the `@`, as in aws@6, aws@6.46 or aws@6.46.0";

        let (provider, number) = text.split_once('@').ok_or(FORM)?;
        let number = number.strip_prefix('v').unwrap_or(number);
        let lowest = parse_version(number).ok_or(FORM)?;
        let range = match number.matches('.').count() {
            0 | 1 => format!("~> {number}.0"),
            _ => number.to_owned(),
        };

        Ok(Self {
            source: provider.parse()?,
            is_bare_name: !provider.contains('/'),
            number: number.to_owned(),
            lowest,
            range: Constraint::parse(&range, Dialect::Provider).map_err(|_| FORM)?,
        })
    }
}

impl fmt::Display for WantedVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_bare_name {
            write!(f, "{}@{}", self.name(), self.number)
        } else {
            write!(f, "{}@{}", self.source, self.number)
        }
    }
}
