//! A whole version constraint: a list of terms that must all hold.
//!
//! Whether any version satisfies a constraint is worked out from its terms alone, with no list of
//! the versions that were published.

use std::fmt;

use semver::Version;

use super::term::{ConstraintTerm, TermOperator};
use super::version::Dialect;
use crate::value::words::join;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    dialect: Dialect,
    terms: Vec<ConstraintTerm>,
}

impl Constraint {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        let terms = text
            .split(',')
            .map(|term| ConstraintTerm::parse(term, dialect))
            .collect::<Result<_, _>>()?;
        Ok(Self { dialect, terms })
    }

    /// All of `parts` at once, in the canonical order that a lock file demands.
    pub fn all<'a>(dialect: Dialect, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut terms: Vec<ConstraintTerm> = parts
            .into_iter()
            .flat_map(|part| part.terms.iter().cloned())
            .collect();

        terms.sort_by(|a, b| a.version.cmp(&b.version).then(a.operator.cmp(&b.operator)));
        terms.dedup();
        Self { dialect, terms }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.is_selectable(version)
            && self
                .terms
                .iter()
                .all(|term| term.allows(version, self.dialect))
    }

    /// Before Terraform 1.9, a term that names a prerelease overrode every other term.
    pub fn allows_before_1_9(&self, version: &Version) -> bool {
        self.allows(version) || (!version.pre.is_empty() && self.pins(version))
    }

    /// Whether the version can be chosen at all. A provider's prerelease can only if a term names
    /// it exactly, and its 0.0.0 never can, because go-versions uses that for "unspecified".
    fn is_selectable(&self, version: &Version) -> bool {
        let is_release = version.pre.is_empty();
        match self.dialect {
            Dialect::Core => is_release,
            Dialect::Provider => {
                *version != Version::new(0, 0, 0) && (is_release || self.pins(version))
            }
        }
    }

    fn pins(&self, version: &Version) -> bool {
        self.terms
            .iter()
            .any(|term| term.operator == TermOperator::Exactly && term.version == *version)
    }

    /// The lowest allowed version that is not below `floor`.
    pub fn lowest_from(&self, floor: &Version) -> Option<Version> {
        // The answer is at or just after `floor` or a term's version, so only those need trying.
        let bounds = self.terms.iter().map(|term| &term.version).chain([floor]);
        bounds
            .flat_map(versions_at_or_just_after)
            .filter(|version| version >= floor && self.allows(version))
            .min()
    }

    /// The lowest allowed version, or `None` if the terms contradict each other.
    pub fn lowest(&self) -> Option<Version> {
        self.lowest_from(&Version::new(0, 0, 0))
    }

    /// Whether some term keeps out all versions above a certain one.
    pub fn is_capped(&self) -> bool {
        use TermOperator::{Above, AtLeast, Not};

        self.terms
            .iter()
            .any(|term| !matches!(term.operator, Above | AtLeast | Not))
    }

    /// Whether some term allows only one version.
    pub fn is_exact(&self) -> bool {
        self.terms
            .iter()
            .any(|term| term.operator == TermOperator::Exactly)
    }

    pub fn names_prerelease(&self) -> bool {
        self.terms.iter().any(|term| !term.version.pre.is_empty())
    }
}

/// The version itself, the release with its three numbers, and the next patch release.
fn versions_at_or_just_after(version: &Version) -> [Version; 3] {
    [
        version.clone(),
        Version::new(version.major, version.minor, version.patch),
        Version::new(version.major, version.minor, version.patch + 1),
    ]
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&join(&self.terms, ", "))
    }
}

/// If no version satisfies the constraints of all `items`, returns the items that are to blame:
/// they still contradict each other, and would not if any one of them were left out.
pub fn clash<T>(
    dialect: Dialect,
    mut items: Vec<T>,
    constraint_of: impl Fn(&T) -> &Constraint,
) -> Option<Vec<T>> {
    if is_satisfiable(dialect, items.iter().map(&constraint_of)) {
        return None;
    }

    // Take out each item in turn, and put it back if the clash went with it.
    for index in (0..items.len()).rev() {
        let item = items.remove(index);
        if is_satisfiable(dialect, items.iter().map(&constraint_of)) {
            items.insert(index, item);
        }
    }
    Some(items)
}

fn is_satisfiable<'a>(dialect: Dialect, parts: impl Iterator<Item = &'a Constraint>) -> bool {
    Constraint::all(dialect, parts).lowest().is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CASES: &str = include_str!("../../../testdata/constraint-cases.tsv");

    /// What Terraform makes of a version and a constraint, in the words of [`CASES`].
    fn outcome(kind: &str, constraint: &Constraint, version: &Version) -> &'static str {
        if kind == "required_version" && constraint.names_prerelease() && version.major >= 1 {
            return "invalid";
        }

        let is_allowed = match kind {
            "provider_before_1.9" => constraint.allows_before_1_9(version),
            _ => constraint.allows(version),
        };
        if is_allowed { "allowed" } else { "denied" }
    }

    #[test]
    fn agrees_with_the_real_binaries() {
        let mut checked = 0;
        for row in CASES.lines().skip(1) {
            let cells: Vec<&str> = row.split('\t').collect();
            let [kind, text, version, expected, normalised, _] = cells[..] else {
                panic!("{row}")
            };
            let dialect = match kind {
                "provider" | "provider_before_1.9" => Dialect::Provider,
                "required_version" => Dialect::Core,
                // The `*_expr` rows need the configuration reader, and are checked with it.
                _ => continue,
            };

            let parsed = match text {
                "(none)" => Ok(Constraint::all(dialect, [])),
                _ => Constraint::parse(&text.replace("\\t", "\t"), dialect),
            };
            let found = match &parsed {
                Ok(constraint) => outcome(kind, constraint, &version.parse().unwrap()),
                Err(_) => "invalid",
            };

            assert_eq!(found, expected, "{row}");
            if !normalised.is_empty() {
                let canonical = Constraint::all(dialect, [&parsed.unwrap()]);
                assert_eq!(canonical.to_string(), normalised, "{row}");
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

    /// Enough releases, in order, to hold the answer for terms whose numbers are at most 2.
    fn small_versions() -> Vec<Version> {
        let mut versions = Vec::new();
        for major in 0..4 {
            for minor in 0..4 {
                versions.extend((0..5).map(|patch| Version::new(major, minor, patch)));
            }
        }
        versions
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn the_lowest_version_is_found(
            terms in prop::collection::vec(r"(|>|>=|<|<=|!=|~>) ?[0-2](\.[0-2]){0,2}", 1..5),
        ) {
            let constraint = Constraint::parse(&terms.join(","), Dialect::Provider).unwrap();

            let searched = small_versions().into_iter().find(|version| constraint.allows(version));

            prop_assert_eq!(constraint.lowest(), searched);
        }

        #[test]
        fn the_canonical_form_is_stable(
            text in r"[ ~>=<!v]{0,3}[0-9]{1,20}[0-9.a+é-]{0,6}(, ?[~>=]{0,2}[0-9.]{1,5})?",
        ) {
            if let Ok(constraint) = Constraint::parse(&text, Dialect::Provider) {
                let canonical = Constraint::all(Dialect::Provider, [&constraint]);
                let reparsed = Constraint::parse(&canonical.to_string(), Dialect::Provider);

                prop_assert_eq!(canonical.lowest(), constraint.lowest());
                prop_assert_eq!(reparsed, Ok(canonical));
            }
        }
    }
}
