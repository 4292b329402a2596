//! Takes the findings that a baseline records out of a list.

use std::collections::{BTreeMap, HashSet};
use std::mem;

use super::file::{Baseline, Counts};
use super::key::{Key, Keys};
use crate::model::finding::{Finding, Severity};
use crate::value::path::FilePath;

pub struct Matches {
    /// How many findings were taken out.
    pub hidden: usize,
    /// What is left of each entry.
    pub unused: Counts,
    /// The entries that hid a whole summary, each with the entries for the roots of that summary.
    pub whole_summaries: BTreeMap<Key, Vec<Key>>,
}

impl Matches {
    /// If a file has more findings with one key than were recorded, the later ones stay.
    pub fn remove(baseline: &Baseline, findings: &mut Vec<Finding>) -> Self {
        let keys = baseline.keys();
        let mut matches = Self {
            hidden: 0,
            unused: baseline.counts.clone(),
            whole_summaries: BTreeMap::new(),
        };

        for finding in mem::take(findings) {
            let left = if finding.summary.is_some() {
                matches.rest_of_summary(keys, finding)
            } else {
                (!matches.take(&keys.of(&finding))).then_some(finding)
            };
            matches.hidden += usize::from(left.is_none());
            findings.extend(left);
        }

        matches.unused.retain(|_, count| *count > 0);
        matches
    }

    /// The summary of those roots that the baseline does not accept, if there are any.
    fn rest_of_summary(&mut self, keys: Keys, summary: Finding) -> Option<Finding> {
        let roots = summary.roots.iter();
        let accepted: HashSet<FilePath> = roots
            .filter(|root| self.take(&keys.of_root(&summary, root)))
            .cloned()
            .collect();

        let places = summary.related.iter();
        let mut old_keys = places.map(|place| keys.of_whole_summary(&summary, &place.location));
        if let Some(key) = old_keys.find(|key| self.take(key)) {
            self.whole_summaries.insert(key, keys.that_record(&summary));
            return None;
        }

        summary.without_roots(|root| accepted.contains(root))
    }

    /// Uses up one finding of an entry, and says whether there was one left. An error that has become a
    /// warning is not new, so an entry for a graver finding serves too.
    fn take(&mut self, key: &Key) -> bool {
        [Severity::Note, Severity::Warning, Severity::Error]
            .into_iter()
            .filter(|severity| *severity >= key.severity)
            .any(|severity| self.take_exactly(&key.with_severity(severity)))
    }

    fn take_exactly(&mut self, key: &Key) -> bool {
        match self.unused.get_mut(key) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}
