//! Writes a pin for the target in the style of the one that it replaces.

use semver::Version;

use crate::value::constraint::{Constraint, Dialect};

/// What a reusable module gets, so that it holds none of its callers back again.
pub fn floor(target: &Version) -> String {
    format!(">= {}.{}.0", target.major, target.minor)
}

/// Moves each term of a constraint, and keeps its operator, spacing and number of digits. None if the
/// result would not allow the target, as with `!= TARGET`.
pub fn constraint(old: &str, target: &Version) -> Option<String> {
    move_terms(old, target, target, Dialect::Core)
}

/// The same for a provider. A floor that names only a major version, as `~> 5.0` does, becomes `asked`.
pub fn provider_constraint(old: &str, target: &Version, asked: &Version) -> Option<String> {
    move_terms(old, target, asked, Dialect::Provider)
}

fn move_terms(old: &str, target: &Version, asked: &Version, dialect: Dialect) -> Option<String> {
    let terms: Option<Vec<String>> = old
        .split(',')
        .map(|term| move_term(term, target, asked))
        .collect();
    let new = terms?.join(",");

    let allowed = Constraint::parse(&new, dialect).ok()?;
    allowed.allows(target).then_some(new)
}

fn move_term(term: &str, target: &Version, asked: &Version) -> Option<String> {
    let written = WrittenVersion::within(term)?;
    let series = [target.major, target.minor, 0];

    let numbers = match written.before.trim().trim_end_matches('v').trim() {
        "!=" => return Some(term.to_owned()),
        ">" => {
            let at_least = WrittenVersion {
                before: &written.before.replace('>', ">="),
                ..written
            };
            return Some(at_least.with_numbers(&series[..at_least.length()]));
        }
        ">=" if written.is_major_release() => [asked.major, asked.minor, 0],
        "~>" if written.is_major_release() && written.length() == 2 => {
            [asked.major, asked.minor, 0]
        }
        ">=" | "~>" => series,
        "<" if written.is_major_release() => [target.major + 1, 0, 0],
        "<" => [target.major, target.minor + 1, 0],
        _ => return Some(written.with_numbers(&[target.major, target.minor, target.patch])),
    };
    Some(written.with_numbers(&numbers[..written.length()]))
}

/// Moves the version in a version file: `1.5.7`, `v1.5.7`, `1.5`, `1.5.x` or `latest:^1\.5`.
pub fn version_word(old: &str, target: &Version) -> Option<String> {
    let written = WrittenVersion::within(old)?;
    let numbers = [target.major, target.minor, target.patch];
    Some(written.with_numbers(&numbers[..written.length()]))
}

/// A version from its first digit to its last, with the text around it.
#[derive(Clone, Copy)]
struct WrittenVersion<'a> {
    before: &'a str,
    number: &'a str,
    after: &'a str,
}

impl<'a> WrittenVersion<'a> {
    fn within(text: &'a str) -> Option<Self> {
        let start = text.find(|c: char| c.is_ascii_digit())?;
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        Some(Self {
            before: &text[..start],
            number: &text[start..end],
            after: &text[end..],
        })
    }

    /// How many numbers its successor gets. One alone could not name a series.
    fn length(&self) -> usize {
        self.number.split('.').count().clamp(2, 3)
    }

    /// Such as `2`, `2.0` or `2.0.0`.
    fn is_major_release(&self) -> bool {
        self.number.split('.').skip(1).all(|part| part == "0")
    }

    fn with_numbers(&self, numbers: &[u64]) -> String {
        let dot = if self.number.contains('\\') {
            "\\."
        } else {
            "."
        };
        let numbers: Vec<String> = numbers.iter().map(u64::to_string).collect();
        format!("{}{}{}", self.before, numbers.join(dot), self.after)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TARGET: Version = Version::new(1, 15, 5);

    #[test]
    fn a_constraint_keeps_its_style() {
        for (old, new) in [
            ("0.12.31", "1.15.5"),
            ("= 1.5", "= 1.15.5"),
            ("~> 0.12.26", "~> 1.15.0"),
            ("~>0.12", "~>1.15"),
            (">= 0.12, < 0.14", ">= 1.15, < 1.16"),
            ("> 0.12.0,< 1.0.0", ">= 1.15.0,< 2.0.0"),
            ("<= 1.5.7", "<= 1.15.5"),
            ("~> 1.5.0, != 1.5.3", "~> 1.15.0, != 1.5.3"),
        ] {
            assert_eq!(constraint(old, &TARGET).as_deref(), Some(new), "{old}");
        }
    }

    #[test]
    fn a_constraint_that_rules_out_the_target_by_name_is_not_moved() {
        assert_eq!(constraint(">= 1.0, != 1.15.5", &TARGET), None);
    }

    #[test]
    fn a_version_file_keeps_its_style() {
        for (old, new) in [
            ("0.12.31", "1.15.5"),
            ("v1.5.7", "v1.15.5"),
            ("1.5", "1.15"),
            ("1.5.x", "1.15.x"),
            ("latest:^0\\.12", "latest:^1\\.15"),
        ] {
            assert_eq!(version_word(old, &TARGET).as_deref(), Some(new), "{old}");
        }
    }
}
