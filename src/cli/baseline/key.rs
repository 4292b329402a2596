//! What an entry of a baseline is matched by. Users have stored these keys, so they must not change.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::finding::{Finding, Location, Severity};
use crate::value::hash::sha256_hex;
use crate::value::path::{FilePath, relative, slashed};

/// The subject of an entry that accepts one root of a summary.
const ONE_ROOT: &str = "root";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    /// It counts from the baseline's own folder.
    pub path: String,
    pub rule: String,
    /// A warning that has become an error is new.
    pub severity: Severity,
    /// The start of a hash of [`Finding::subject`], which may hold code.
    subject: String,
}

impl Key {
    pub fn with_severity(&self, severity: Severity) -> Self {
        Self {
            severity,
            ..self.clone()
        }
    }
}

/// Makes the keys for the baseline in one folder.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub folder: &'a Path,
}

impl Keys<'_> {
    /// The entries that record a finding. A summary needs one for each of its roots.
    pub fn that_record(self, finding: &Finding) -> Vec<Key> {
        if finding.summary.is_none() {
            return vec![self.of(finding)];
        }
        let roots = finding.roots.iter();
        roots.map(|root| self.of_root(finding, root)).collect()
    }

    pub fn of(self, finding: &Finding) -> Key {
        self.key(finding, &finding.origin().path, &finding.subject())
    }

    pub fn of_root(self, summary: &Finding, root: &FilePath) -> Key {
        self.key(summary, root, ONE_ROOT)
    }

    /// Release 0.1.0 recorded a whole summary as one finding, at the place of its first root.
    pub fn of_whole_summary(self, summary: &Finding, place: &Location) -> Key {
        self.of(&Finding {
            rule: summary.rule,
            ..Finding::new(summary.severity, place.clone(), "")
        })
    }

    fn key(self, finding: &Finding, path: &FilePath, subject: &str) -> Key {
        Key {
            path: match path.on_disk() {
                Some(real) => slashed(&relative(real, self.folder)),
                None => path.shown().to_owned(),
            },
            rule: finding.rule.to_string(),
            severity: finding.severity,
            subject: sha256_hex(subject.as_bytes())[..16].to_owned(),
        }
    }
}
