//! Reads `features.tsv`, and answers questions about it.
//!
//! The table is compiled in. A malformed row is a panic, which every test would hit.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::feature::Feature;
use super::history::{Absence, History, Retirement};
use crate::value::release::Release;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("features.tsv")));

/// The name that stands for every name that has no row of its own.
const ANY_NAME: &str = "*";

#[derive(Default)]
struct Table {
    /// One for each row.
    histories: Vec<History>,
    /// Each feature, with the index of its row.
    entries: Vec<(Feature<'static>, usize)>,
    /// The index of each feature's entry.
    by_feature: HashMap<Feature<'static>, usize>,
    bodies: HashMap<&'static str, BodySchema>,
    /// The backends that have rows for their arguments.
    backends: HashSet<&'static str>,
}

/// What the table says about the inside of one kind of block.
#[derive(Clone, Copy)]
pub struct BodySchema {
    /// Such as `config.resource.lifecycle`.
    pub path: &'static str,
    /// Whether it also takes names that the table does not list, such as a provider's arguments.
    pub is_open: bool,
}

/// A feature that has a row.
pub struct KnownFeature {
    pub feature: Feature<'static>,
    /// Whether the releases differ about it.
    pub has_changed: bool,
}

impl Table {
    fn parse(text: &'static str) -> Self {
        let mut table = Self::default();
        let rows = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));

        for row in rows {
            if table.add_row(row).is_none() {
                panic!("a row of features.tsv is malformed or repeats a name: {row}");
            }
        }
        table
    }

    fn add_row(&mut self, row: &'static str) -> Option<()> {
        let cells: Vec<&str> = row.split('\t').collect();
        let [kind, places, names, terraform, tofu] = cells[..] else {
            return None;
        };

        let row_index = self.histories.len();
        self.histories.push(History::parse(terraform, tofu)?);

        for place in places.split(' ') {
            let place = if place == "-" { "" } else { place };
            for name in names.split(' ') {
                self.add_entry(Feature::from_row(kind, place, name)?, row_index)?;
            }
        }
        Some(())
    }

    fn add_entry(&mut self, feature: Feature<'static>, row_index: usize) -> Option<()> {
        if let Feature::Block { body, name } | Feature::Argument { body, name } = feature {
            let schema = self.bodies.entry(body).or_insert(BodySchema {
                path: body,
                is_open: false,
            });
            schema.is_open |= name == ANY_NAME;
        }

        if let Feature::BackendArgument { backend, .. } = feature {
            self.backends.insert(backend);
        }

        let earlier = self.by_feature.insert(feature, self.entries.len());
        self.entries.push((feature, row_index));
        earlier.is_none().then_some(())
    }

    fn entry(&self, feature: Feature) -> Option<(Feature<'static>, &History)> {
        let by_feature: &HashMap<Feature, usize> = &self.by_feature;
        let (feature, row_index) = self.entries[*by_feature.get(&feature)?];
        Some((feature, &self.histories[row_index]))
    }
}

/// The table's own copy of `feature`, if it has a row.
pub fn known(feature: Feature) -> Option<KnownFeature> {
    let (feature, history) = TABLE.entry(feature)?;
    Some(KnownFeature {
        feature,
        has_changed: !history.is_uneventful(),
    })
}

/// The schema of the body at `path`, if the table has rows for it.
pub fn body_schema(path: &str) -> Option<BodySchema> {
    TABLE.bodies.get(path).copied()
}

/// Whether the table lists the arguments of a backend. It does not for those that are gone.
pub fn lists_arguments_of(backend: &str) -> bool {
    TABLE.backends.contains(backend)
}

/// How `feature` stands in `target`, if it is deprecated or gone there.
pub fn retirement(feature: Feature, target: &Release) -> Option<Retirement> {
    TABLE.entry(feature)?.1.retirement(target)
}

/// Where `feature` is to be found, if it has a row and `target` does not have it yet.
pub fn absence(feature: Feature, target: &Release) -> Option<Absence> {
    TABLE.entry(feature)?.1.absence(target)
}

/// Whether `target` has removed `feature`, or does not have it yet.
pub fn refuses(feature: Feature, target: &Release) -> bool {
    retirement(feature, target).is_some_and(|retirement| retirement.removed)
        || absence(feature, target).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phrase(feature: Feature, target: &str) -> String {
        let target = target.parse().unwrap();
        let retired = retirement(feature, &target).map(|found| found.phrase());
        let absent = absence(feature, &target).map(|found| found.phrase());
        retired.or(absent).unwrap_or("accepted".into())
    }

    fn s3(name: &str) -> Feature<'_> {
        Feature::BackendArgument {
            backend: "s3",
            name,
        }
    }

    #[test]
    fn the_tools_part_ways_after_1_5() {
        assert_eq!(phrase(s3("role_arn"), "1.5"), "accepted");
        assert_eq!(
            phrase(s3("role_arn"), "1.10"),
            "was removed in Terraform 1.10"
        );
        assert_eq!(
            phrase(s3("role_arn"), "tofu"),
            "is deprecated since OpenTofu 1.6"
        );
        assert_eq!(phrase(s3("dynamodb_table"), "tofu"), "accepted");
        assert_eq!(
            phrase(Feature::Backend("swift"), "tofu"),
            "was removed in Terraform 1.3"
        );
    }

    #[test]
    fn a_missing_feature_names_the_release_that_has_it() {
        for (name, target, expected) in [
            ("strcontains", "1.4", "needs Terraform 1.5 or later"),
            ("strcontains", "tofu@1.6", "accepted"),
            ("issensitive", "tofu@1.6", "needs OpenTofu 1.7 or later"),
            ("convert", "tofu", "exists only in Terraform, from 1.15"),
            ("urldecode", "1.15", "exists only in OpenTofu, from 1.7"),
        ] {
            assert_eq!(phrase(Feature::Function(name), target), expected);
        }
    }

    #[test]
    fn patch_releases_and_restorations_count() {
        let chef = Feature::Provisioner("chef");
        assert_eq!(phrase(chef, "0.13.3"), "accepted");
        assert_eq!(
            phrase(chef, "0.13.4"),
            "is deprecated since Terraform 0.13.4"
        );

        let account_id = s3("skip_requesting_account_id");
        let gone = retirement(account_id, &"1.5".parse().unwrap()).unwrap();
        assert_eq!(gone.restored_in.unwrap().to_string(), "Terraform 1.6.1");
        assert_eq!(phrase(account_id, "1.6"), "accepted");
    }

    #[test]
    fn every_body_is_that_of_a_listed_block() {
        for path in TABLE.bodies.keys() {
            if let Some((body, name)) = path.rsplit_once('.') {
                assert!(known(Feature::Block { body, name }).is_some(), "{path}");
            }
        }
    }

    #[test]
    fn changes_that_are_out_of_order_are_refused() {
        assert!(History::parse("+1.6 -1.5", "same").is_none());
    }
}
