//! Terraform's two version constraint languages. Neither is Cargo's: a bare version is exact,
//! missing parts are zero, and `~>` frees only the last part that was written.

use std::cmp::Ordering;
use std::fmt;

use semver::{BuildMetadata, Prerelease, Version};

use super::words::join;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Provider versions (apparentlymart/go-versions).
    Provider,
    /// `required_version` and module versions (hashicorp/go-version).
    Core,
}

/// In the order in which a lock file lists terms with equal versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Op {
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    op: Op,
    version: Version,
    /// Whether a fourth or later part is above zero, which puts the version just past `version`.
    beyond: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    dialect: Dialect,
    terms: Vec<Term>,
}

/// Parses a version as leniently as Terraform reads the one in a state: `1.2` and `v1.2.3` pass.
pub fn parse_version(text: &str) -> Option<Version> {
    version_parts(text, Dialect::Core).map(|(version, _)| version)
}

fn version_parts(text: &str, dialect: Dialect) -> Option<(Version, Vec<u64>)> {
    let core = dialect == Dialect::Core;
    let text = if core {
        text.strip_prefix('v').unwrap_or(text)
    } else {
        text
    };
    let (text, build) = text.split_once('+').unwrap_or((text, ""));
    let (numbers, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let pre = match rest.strip_prefix('-') {
        Some(pre) => pre,
        None if core || rest.is_empty() => rest,
        None => return None,
    };
    let parts: Vec<u64> = numbers
        .split('.')
        .map(|n| n.parse::<i64>().ok()?.try_into().ok())
        .collect::<Option<_>>()?;
    let part = |index: usize| parts.get(index).copied().unwrap_or(0);
    let version = Version {
        pre: Prerelease::new(pre).ok()?,
        build: BuildMetadata::new(build).ok()?,
        ..Version::new(part(0), part(1), part(2))
    };
    (core || parts.len() <= 3).then_some((version, parts))
}

impl Term {
    fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() {
            return Err("a term is empty".into());
        }
        let (operator, rest) =
            text.split_at(text.find(|c| !"=!<>~^".contains(c)).unwrap_or(text.len()));
        let number = match dialect {
            Dialect::Core => rest.trim_start(),
            Dialect::Provider => rest.strip_prefix(' ').unwrap_or(rest),
        };
        let (version, parts) = version_parts(number, dialect).ok_or_else(|| match number {
            _ if number.starts_with(char::is_whitespace) => {
                "only one space may follow the operator".to_owned()
            }
            _ if number.contains(' ') => "terms must be separated by commas".to_owned(),
            _ if number.starts_with(['v', 'V']) => {
                "the version may not start with that `v`".to_owned()
            }
            _ => format!("`{number}` is not a version number"),
        })?;
        let op = match (operator, parts.len()) {
            ("" | "=", _) => Op::Exactly,
            ("!=", _) => Op::Not,
            (">", _) => Op::Above,
            (">=", _) => Op::AtLeast,
            ("<", _) => Op::Below,
            ("<=", _) => Op::AtMost,
            ("~>", 1) if dialect == Dialect::Core => Op::AtLeast,
            ("~>", 1 | 2) => Op::SameMajor,
            ("~>", 3) => Op::SameMinor,
            ("~>", _) => Op::Never,
            _ => {
                return Err(format!(
                    "`{operator}` is not one of =, !=, >, >=, <, <= and ~>"
                ));
            }
        };
        Ok(Self {
            op,
            version,
            beyond: parts.iter().skip(3).any(|&part| part > 0),
        })
    }

    fn holds(&self, candidate: &Version, dialect: Dialect) -> bool {
        let bound = &self.version;
        let order = candidate.cmp_precedence(bound).then(if self.beyond {
            Ordering::Less
        } else {
            Ordering::Equal
        });
        let equal = order.is_eq() && (dialect == Dialect::Core || candidate.build == bound.build);
        let below = |major, minor| {
            candidate
                .cmp_precedence(&Version::new(major, minor, 0))
                .is_lt()
        };
        match self.op {
            Op::Above => order.is_gt(),
            Op::AtLeast => order.is_ge(),
            Op::Exactly => equal,
            Op::Not => !equal,
            Op::AtMost => order.is_le(),
            Op::Below => order.is_lt(),
            Op::SameMinor | Op::SameMajor if dialect == Dialect::Core && !bound.pre.is_empty() => {
                false
            }
            Op::SameMinor => order.is_ge() && below(bound.major, bound.minor + 1),
            Op::SameMajor => order.is_ge() && below(bound.major + 1, 0),
            Op::Never => false,
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Version {
            major,
            minor,
            patch,
            ..
        } = self.version;
        let full = self.version.to_string();
        let operator = match self.op {
            Op::SameMajor => {
                return write!(
                    f,
                    "~> {major}.{minor}{}",
                    &full[format!("{major}.{minor}.{patch}").len()..]
                );
            }
            Op::Above => "> ",
            Op::AtLeast => ">= ",
            Op::Exactly => "",
            Op::SameMinor | Op::Never => "~> ",
            Op::AtMost => "<= ",
            Op::Below => "< ",
            Op::Not => "!= ",
        };
        write!(f, "{operator}{full}")
    }
}

impl Constraint {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        let terms = text
            .split(',')
            .map(|term| Term::parse(term, dialect))
            .collect::<Result<_, _>>()?;
        Ok(Self { dialect, terms })
    }

    /// All of `parts` at once, in the canonical order that a lock file demands.
    pub fn all<'a>(dialect: Dialect, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut terms: Vec<Term> = parts
            .into_iter()
            .flat_map(|part| part.terms.iter().cloned())
            .collect();
        terms.sort_by(|a, b| a.version.cmp(&b.version).then(a.op.cmp(&b.op)));
        terms.dedup();
        Self { dialect, terms }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn allows(&self, version: &Version) -> bool {
        let selectable = match self.dialect {
            Dialect::Core => version.pre.is_empty(),
            Dialect::Provider => {
                *version != Version::new(0, 0, 0) && (version.pre.is_empty() || self.pins(version))
            }
        };
        selectable
            && self
                .terms
                .iter()
                .all(|term| term.holds(version, self.dialect))
    }

    /// Before Terraform 1.9, a term that names a prerelease overrode every other term.
    pub fn allows_before_1_9(&self, version: &Version) -> bool {
        self.allows(version) || (!version.pre.is_empty() && self.pins(version))
    }

    fn pins(&self, version: &Version) -> bool {
        self.terms
            .iter()
            .any(|term| term.op == Op::Exactly && term.version == *version)
    }

    /// The lowest allowed version from `floor` on. It is `floor`, a term's version or the release
    /// after one, so those are all that need trying.
    pub fn lowest_from(&self, floor: &Version) -> Option<Version> {
        let near = |v: &Version| {
            [
                v.clone(),
                Version::new(v.major, v.minor, v.patch),
                Version::new(v.major, v.minor, v.patch + 1),
            ]
        };
        let candidates = self
            .terms
            .iter()
            .map(|term| &term.version)
            .chain([floor])
            .flat_map(near);
        candidates.filter(|v| v >= floor && self.allows(v)).min()
    }

    pub fn lowest(&self) -> Option<Version> {
        self.lowest_from(&Version::new(0, 0, 0))
    }

    /// Whether some term keeps out all versions above a certain one.
    pub fn is_capped(&self) -> bool {
        self.terms
            .iter()
            .any(|term| !matches!(term.op, Op::Above | Op::AtLeast | Op::Not))
    }

    pub fn is_exact(&self) -> bool {
        self.terms.iter().any(|term| term.op == Op::Exactly)
    }

    pub fn names_prerelease(&self) -> bool {
        self.terms.iter().any(|term| !term.version.pre.is_empty())
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&join(&self.terms, ", "))
    }
}

/// If no version satisfies all of `items`, a subset that still clashes and has none to spare.
pub fn clash<T>(
    dialect: Dialect,
    items: Vec<T>,
    constraint: impl Fn(&T) -> &Constraint,
) -> Option<Vec<T>> {
    let impossible = |items: &[T]| {
        Constraint::all(dialect, items.iter().map(&constraint))
            .lowest()
            .is_none()
    };
    if !impossible(&items) {
        return None;
    }
    let mut kept = items;
    for index in (0..kept.len()).rev() {
        let item = kept.remove(index);
        if !impossible(&kept) {
            kept.insert(index, item);
        }
    }
    Some(kept)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The `*_expr` rows need the configuration reader and are checked with it.
    #[test]
    fn agrees_with_the_real_binaries() {
        let mut checked = 0;
        for row in include_str!("../../testdata/constraint-cases.tsv")
            .lines()
            .skip(1)
        {
            let [kind, text, version, expected, normalised, _] =
                row.split('\t').collect::<Vec<_>>()[..]
            else {
                panic!("{row}")
            };
            let dialect = match kind {
                "provider" | "provider_before_1.9" => Dialect::Provider,
                "required_version" => Dialect::Core,
                _ => continue,
            };
            let version: Version = version.parse().unwrap();
            let parsed = match text {
                "(none)" => Ok(Constraint::all(dialect, [])),
                _ => Constraint::parse(&text.replace("\\t", "\t"), dialect),
            };
            let result = match &parsed {
                Err(_) => "invalid",
                Ok(c) if dialect == Dialect::Core && c.names_prerelease() && version.major >= 1 => {
                    "invalid"
                }
                Ok(c)
                    if c.allows(&version)
                        || (kind == "provider_before_1.9" && c.allows_before_1_9(&version)) =>
                {
                    "allowed"
                }
                Ok(_) => "denied",
            };
            assert_eq!(result, expected, "{row}");
            if !normalised.is_empty() {
                assert_eq!(
                    Constraint::all(dialect, [&parsed.unwrap()]).to_string(),
                    normalised,
                    "{row}"
                );
            }
            checked += 1;
        }
        assert_eq!(checked, 401);
    }

    #[test]
    fn a_clash_names_only_the_terms_responsible() {
        let parts = [">= 1.0", "~> 2.0", "!= 2.1.0", ">= 3.0"]
            .map(|text| Constraint::parse(text, Dialect::Provider).unwrap());
        let clashing = clash(Dialect::Provider, parts.to_vec(), |part| part).unwrap();
        assert_eq!(join(clashing, " | "), "~> 2.0 | >= 3.0.0");
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn the_lowest_version_is_found(terms in prop::collection::vec(r"(|>|>=|<|<=|!=|~>) ?[0-2](\.[0-2]){0,2}", 1..5)) {
            let constraint = Constraint::parse(&terms.join(","), Dialect::Provider).unwrap();
            let grid = (0..4).flat_map(|a| (0..4).flat_map(move |b| (0..5).map(move |c| Version::new(a, b, c))));
            prop_assert_eq!(constraint.lowest(), grid.into_iter().find(|v| constraint.allows(v)));
        }

        #[test]
        fn the_canonical_form_is_stable(text in r"[ ~>=<!v]{0,3}[0-9]{1,20}[0-9.a+é-]{0,6}(, ?[~>=]{0,2}[0-9.]{1,5})?") {
            if let Ok(constraint) = Constraint::parse(&text, Dialect::Provider) {
                let canonical = Constraint::all(Dialect::Provider, [&constraint]);
                prop_assert_eq!(canonical.lowest(), constraint.lowest());
                prop_assert_eq!(Constraint::parse(&canonical.to_string(), Dialect::Provider), Ok(canonical));
            }
        }
    }
}
