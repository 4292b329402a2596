//! One term of a version constraint, such as `>= 1.2`.
//!
//! A term prints in the only spelling that Terraform accepts in a lock file.

use std::cmp::Ordering;
use std::fmt;

use semver::Version;

use super::version::{Dialect, ParsedVersion};

/// The variants are in the order in which a lock file lists terms that have equal versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TermOperator {
    Above,
    AtLeast,
    Exactly,
    /// `~> 1.2.3`
    SameMinor,
    /// `~> 1.2`
    SameMajor,
    AtMost,
    Below,
    Not,
    /// `~> 1.2.3.4` in `required_version`, which no release matches.
    Never,
}

impl TermOperator {
    /// What `~>` means depends on how many numbers the version after it has.
    fn parse(symbol: &str, number_count: usize, dialect: Dialect) -> Option<Self> {
        Some(match symbol {
            "" | "=" => Self::Exactly,
            "!=" => Self::Not,
            ">" => Self::Above,
            ">=" => Self::AtLeast,
            "<" => Self::Below,
            "<=" => Self::AtMost,
            "~>" => match number_count {
                1 if dialect == Dialect::Core => Self::AtLeast,
                1 | 2 => Self::SameMajor,
                3 => Self::SameMinor,
                _ => Self::Never,
            },
            _ => return None,
        })
    }

    /// What stands before the version when a term is printed.
    fn prefix(self) -> &'static str {
        match self {
            Self::Above => "> ",
            Self::AtLeast => ">= ",
            Self::Exactly => "",
            Self::SameMinor | Self::SameMajor | Self::Never => "~> ",
            Self::AtMost => "<= ",
            Self::Below => "< ",
            Self::Not => "!= ",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstraintTerm {
    pub operator: TermOperator,
    pub version: Version,
    /// Whether a fourth or later number is above zero, which puts the bound just past `version`.
    is_past_version: bool,
}

impl ConstraintTerm {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() {
            return Err("a term is empty".into());
        }

        let after_symbol = text.trim_start_matches(['=', '!', '<', '>', '~', '^']);
        let symbol = &text[..text.len() - after_symbol.len()];
        let version_text = match dialect {
            Dialect::Core => after_symbol.trim_start(),
            Dialect::Provider => after_symbol.strip_prefix(' ').unwrap_or(after_symbol),
        };

        let Some(parsed) = ParsedVersion::parse(version_text, dialect) else {
            return Err(why_not_a_version(version_text));
        };
        let Some(operator) = TermOperator::parse(symbol, parsed.numbers.len(), dialect) else {
            return Err(format!(
                "`{symbol}` is not one of =, !=, >, >=, <, <= and ~>"
            ));
        };

        Ok(Self {
            operator,
            version: parsed.version,
            is_past_version: parsed.numbers.iter().skip(3).any(|&number| number > 0),
        })
    }

    pub fn allows(&self, candidate: &Version, dialect: Dialect) -> bool {
        let bound = &self.version;
        let order = match candidate.cmp_precedence(bound) {
            Ordering::Equal if self.is_past_version => Ordering::Less,
            order => order,
        };

        // Build metadata has no order, but it does tell two versions of a provider apart.
        let is_equal =
            order.is_eq() && (dialect == Dialect::Core || candidate.build == bound.build);

        match self.operator {
            TermOperator::Above => order.is_gt(),
            TermOperator::AtLeast => order.is_ge(),
            TermOperator::Exactly => is_equal,
            TermOperator::Not => !is_equal,
            TermOperator::AtMost => order.is_le(),
            TermOperator::Below => order.is_lt(),
            // In go-version, `~>` with a prerelease matches no release.
            TermOperator::SameMinor | TermOperator::SameMajor
                if dialect == Dialect::Core && !bound.pre.is_empty() =>
            {
                false
            }
            TermOperator::SameMinor => {
                let next_minor = Version::new(bound.major, bound.minor + 1, 0);
                order.is_ge() && candidate.cmp_precedence(&next_minor).is_lt()
            }
            TermOperator::SameMajor => {
                let next_major = Version::new(bound.major + 1, 0, 0);
                order.is_ge() && candidate.cmp_precedence(&next_major).is_lt()
            }
            TermOperator::Never => false,
        }
    }
}

fn why_not_a_version(text: &str) -> String {
    if text.starts_with(char::is_whitespace) {
        "only one space may follow the operator".to_owned()
    } else if text.contains(' ') {
        "terms must be separated by commas".to_owned()
    } else if text.starts_with(['v', 'V']) {
        "the version may not start with that `v`".to_owned()
    } else {
        format!("`{text}` is not a version number")
    }
}

impl fmt::Display for ConstraintTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = &self.version;
        f.write_str(self.operator.prefix())?;
        write!(f, "{}.{}", version.major, version.minor)?;

        // A third number would turn `~> 1.2` into a different term.
        if self.operator != TermOperator::SameMajor {
            write!(f, ".{}", version.patch)?;
        }
        if !version.pre.is_empty() {
            write!(f, "-{}", version.pre)?;
        }
        if !version.build.is_empty() {
            write!(f, "+{}", version.build)?;
        }
        Ok(())
    }
}
