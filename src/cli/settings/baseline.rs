//! Findings that a team has accepted for now.
//!
//! An entry holds no line number and no wording, so it outlasts moved lines and new releases. Its
//! path counts from the baseline's own folder. The file's format is released, so it must not change.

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
struct BaselineFile {
    baseline_version: u32,
    findings: Vec<BaselineEntry>,
}

#[derive(Serialize, Deserialize)]
struct BaselineEntry {
    #[serde(flatten)]
    key: FindingKey,
    /// How many findings in one file have this key.
    count: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct FindingKey {
    path: String,
    rule: String,
    /// A warning that has become an error is new.
    severity: Severity,
    /// The start of a hash of [`Finding::subject`], which may hold code.
    subject: String,
}

pub struct Baseline {
    folder: PathBuf,
    counts: BTreeMap<FindingKey, usize>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read_text(path)?;
        // The parser's own message could quote the file, which may be a state given by mistake.
        let stored: BaselineFile = serde_json::from_str(&decode(&bytes))
            .ok()
            .context("it is not a baseline; make one with --write-baseline")?;
        ensure!(
            stored.baseline_version == VERSION,
            "it has version {}; use the release that wrote it",
            stored.baseline_version
        );

        let counts = stored
            .findings
            .into_iter()
            .map(|entry| (entry.key, entry.count))
            .collect();
        Ok(Self {
            folder: folder_of(path)?,
            counts,
        })
    }

    /// Records `findings` at `path`. It only ever overwrites an empty file or another baseline.
    pub fn write(path: &Path, findings: &[Finding]) -> Result<Self> {
        let has_contents = fs::metadata(path).is_ok_and(|metadata| metadata.len() > 0);
        ensure!(
            !has_contents || Self::read(path).is_ok(),
            "it exists and is not a baseline, so it was left alone"
        );

        let mut baseline = Self {
            folder: folder_of(path)?,
            counts: BTreeMap::new(),
        };
        for finding in findings {
            *baseline.counts.entry(baseline.key(finding)).or_default() += 1;
        }

        let entries = baseline.counts.iter().map(|(key, count)| BaselineEntry {
            key: key.clone(),
            count: *count,
        });
        let stored = BaselineFile {
            baseline_version: VERSION,
            findings: entries.collect(),
        };
        fs::write(path, serde_json::to_string_pretty(&stored)? + "\n").map_err(explain)?;
        Ok(baseline)
    }

    /// Removes the findings that it records, and returns how many that were. If a file has more
    /// findings with one key than were recorded, the later ones stay.
    pub fn remove_known(&self, findings: &mut Vec<Finding>) -> usize {
        let mut unused = self.counts.clone();
        let mut removed = 0;

        for finding in std::mem::take(findings) {
            match unused.get_mut(&self.key(&finding)) {
                Some(count) if *count > 0 => {
                    *count -= 1;
                    removed += 1;
                }
                _ => findings.push(finding),
            }
        }
        removed
    }

    fn key(&self, finding: &Finding) -> FindingKey {
        let path = &finding.origin().path;
        FindingKey {
            path: match path.on_disk() {
                Some(real) => slashed(&relative(real, &self.folder)),
                None => path.shown().to_owned(),
            },
            rule: finding.rule.to_string(),
            severity: finding.severity,
            subject: sha256_hex(finding.subject().as_bytes())[..16].to_owned(),
        }
    }
}

/// The real path of the folder that holds `path`, which need not exist itself.
fn folder_of(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    dunce::canonicalize(absolute.parent().unwrap_or(&absolute)).map_err(explain)
}
