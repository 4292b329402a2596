//! Findings that a team has accepted for now. An entry holds no line number and no wording, so it
//! outlasts moved lines and new releases. Its path counts from the baseline's own folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::io::files::{self, explain};
use crate::model::finding::{Finding, Severity};
use crate::value::hash::sha256_hex;
use crate::value::path::{relative, slashed};
use crate::value::source::decode;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    baseline_version: u32,
    findings: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    count: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    path: String,
    rule: String,
    /// A warning that has become an error is new.
    severity: Severity,
    subject: String,
}

pub struct Baseline {
    folder: PathBuf,
    counts: BTreeMap<Key, usize>,
}

fn folder_of(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    dunce::canonicalize(absolute.parent().unwrap_or(&absolute)).map_err(explain)
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let stored: Stored = serde_json::from_str(&decode(&files::read_text(path)?))
            .ok()
            .context("it is not a baseline; make one with --write-baseline")?;
        ensure!(
            stored.baseline_version == VERSION,
            "it has version {}; use the release that wrote it",
            stored.baseline_version
        );
        Ok(Self {
            folder: folder_of(path)?,
            counts: stored
                .findings
                .into_iter()
                .map(|entry| (entry.key, entry.count))
                .collect(),
        })
    }

    pub fn write(path: &Path, findings: &[Finding]) -> Result<Self> {
        let is_other = fs::metadata(path).is_ok_and(|metadata| metadata.len() > 0)
            && Self::read(path).is_err();
        ensure!(
            !is_other,
            "it exists and is not a baseline, so it was left alone"
        );
        let mut baseline = Self {
            folder: folder_of(path)?,
            counts: BTreeMap::new(),
        };
        for finding in findings {
            *baseline.counts.entry(baseline.key(finding)).or_default() += 1;
        }
        let entries = baseline
            .counts
            .iter()
            .map(|(key, count)| Entry {
                key: key.clone(),
                count: *count,
            })
            .collect();
        fs::write(
            path,
            serde_json::to_string_pretty(&Stored {
                baseline_version: VERSION,
                findings: entries,
            })? + "\n",
        )
        .map_err(explain)?;
        Ok(baseline)
    }

    fn key(&self, finding: &Finding) -> Key {
        let path = &finding.location.path;
        Key {
            path: if path.real().is_absolute() {
                slashed(&relative(path.real(), &self.folder))
            } else {
                path.shown().to_owned()
            },
            rule: finding.rule.to_string(),
            severity: finding.severity,
            subject: sha256_hex(finding.subject().as_bytes())[..16].to_owned(),
        }
    }

    /// Removes the findings that it records, and returns how many that were.
    pub fn filter(&self, findings: &mut Vec<Finding>) -> usize {
        let (mut left, before) = (self.counts.clone(), findings.len());
        findings.retain(|finding| {
            left.get_mut(&self.key(finding))
                .filter(|count| **count > 0)
                .map(|count| *count -= 1)
                .is_none()
        });
        before - findings.len()
    }
}
