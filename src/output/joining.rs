//! Makes one report of those on the parts of a very large input.

use std::collections::HashSet;

use super::coverage;
use super::report::Report;
use crate::rules;

impl Report {
    /// None if there are no reports. They must come from one scan without `--remote`.
    pub fn join(parts: Vec<Self>) -> Option<Self> {
        let mut whole = parts.into_iter().reduce(Self::followed_by)?;

        whole.findings = rules::join_parts(whole.findings);
        whole.coverage = coverage::join_rows(whole.coverage);
        whole.roots.sort_by(|a, b| a.path.cmp(&b.path));
        whole.failures.sort();
        whole.failures.dedup();

        let mut seen = HashSet::new();
        whole.notices.retain(|notice| seen.insert(notice.clone()));
        Some(whole)
    }

    fn followed_by(mut self, next: Self) -> Self {
        self.findings.extend(next.findings);
        self.failures.extend(next.failures);
        self.notices.extend(next.notices);
        self.roots.extend(next.roots);
        self.coverage.extend(next.coverage);
        self.targets.extend(next.targets);
        self.states.extend(next.states);
        self.lock_files += next.lock_files;
        self
    }
}
