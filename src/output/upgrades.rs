//! Groups the roots by what it takes to bring them to the provider versions that `--upgrade` names.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::upgrade_verdict::Takes;
use crate::model::verdict::RootVerdict;
use crate::value::path::FilePath;
use crate::value::words::and;

pub struct UpgradeGroup<'a> {
    /// As in "aws 6".
    pub wanted: &'a str,
    pub takes: Takes,
    pub roots: Vec<&'a FilePath>,
    /// The most frequent first, each with its roots.
    pub causes: Vec<(&'a str, Vec<&'a FilePath>)>,
    /// The versions whose schemas accept its roots.
    judges: BTreeSet<&'a str>,
}

impl UpgradeGroup<'_> {
    /// As in "accepted by aws 6.46.0", where nothing is in the way.
    pub fn acceptance(&self) -> Option<String> {
        (!self.judges.is_empty()).then(|| format!("accepted by {}", and(&self.judges)))
    }
}

pub fn groups(roots: &[RootVerdict]) -> Vec<UpgradeGroup<'_>> {
    // A root that is there already may not have been checked, and so is not listed with those that were.
    let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for root in roots {
        for upgrade in &root.upgrades {
            let is_accepted = upgrade.takes <= Takes::Pin && upgrade.judge.is_some();
            members
                .entry((upgrade.wanted.as_str(), upgrade.takes, is_accepted))
                .or_default()
                .push((&root.path, upgrade));
        }
    }

    let groups = members
        .into_iter()
        .map(|((wanted, takes, is_accepted), members)| {
            let mut causes: BTreeMap<&str, Vec<&FilePath>> = BTreeMap::new();
            for (root, upgrade) in &members {
                for cause in &upgrade.causes {
                    causes.entry(cause).or_default().push(root);
                }
            }
            let mut causes = Vec::from_iter(causes);
            causes.sort_by_key(|(_, roots)| Reverse(roots.len()));

            let judges = members
                .iter()
                .filter_map(|(_, upgrade)| upgrade.judge.as_deref());
            UpgradeGroup {
                wanted,
                takes,
                roots: members.iter().map(|(root, _)| *root).collect(),
                causes,
                judges: judges.filter(|_| is_accepted).collect(),
            }
        });
    groups.collect()
}
