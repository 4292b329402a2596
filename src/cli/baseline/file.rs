//! Reads and writes a baseline. The file's format is released, so it must not change.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::key::{Key, Keys};
use crate::io::files::{self, explain};
use crate::model::finding::{Finding, Severity};
use crate::value::source::decode;
use crate::value::words::join;

const VERSION: u32 = 1;

/// How many findings have each key.
pub type Counts = BTreeMap<Key, usize>;

#[derive(Deserialize)]
struct StoredBaseline {
    baseline_version: u32,
    findings: Vec<StoredEntry>,
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    #[serde(flatten)]
    key: Key,
    count: usize,
}

#[derive(Clone)]
pub struct Baseline {
    /// The real path of the folder that holds the file.
    pub folder: PathBuf,
    pub counts: Counts,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        ensure!(
            path.exists(),
            "there is no such baseline; check the path, or make it with --write-baseline"
        );
        let bytes = files::read_text(path)?;

        // The parser's own message could quote the file, which may be a state given by mistake.
        let stored: StoredBaseline = serde_json::from_str(&decode(&bytes))
            .ok()
            .context("it is not a baseline; make one with --write-baseline")?;
        ensure!(
            stored.baseline_version == VERSION,
            "it has version {}; use the release that wrote it",
            stored.baseline_version
        );

        let entries = stored.findings.into_iter();
        Ok(Self {
            folder: folder_of(path)?,
            counts: entries.map(|entry| (entry.key, entry.count)).collect(),
        })
    }

    /// The baseline that would record `findings` at `path`. A note fails no gate, and so is left out.
    pub fn of(path: &Path, findings: &[Finding]) -> Result<Self> {
        let folder = folder_of(path)?;
        let keys = Keys { folder: &folder };

        let mut counts = Counts::new();
        for key in findings
            .iter()
            .filter(|finding| finding.severity != Severity::Note)
            .flat_map(|finding| keys.that_record(finding))
        {
            *counts.entry(key).or_default() += 1;
        }
        Ok(Self { folder, counts })
    }

    pub fn keys(&self) -> Keys<'_> {
        Keys {
            folder: &self.folder,
        }
    }

    /// It only ever overwrites an empty file or another baseline.
    pub fn write(&self, path: &Path) -> Result<()> {
        let has_contents = fs::metadata(path).is_ok_and(|metadata| metadata.len() > 0);
        ensure!(
            !has_contents || Self::read(path).is_ok(),
            "it exists and is not a baseline, so it was left alone"
        );

        let entries = self.counts.iter().map(|(key, count)| StoredEntry {
            key: key.clone(),
            count: *count,
        });
        // With a line for each entry, a change to the baseline can be reviewed.
        let lines = entries
            .filter(|entry| entry.count > 0)
            .map(|entry| Ok(format!("\n    {}", serde_json::to_string(&entry)?)));
        let lines = join(lines.collect::<Result<Vec<_>>>()?, ",");
        let text =
            format!("{{\n  \"baseline_version\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n");
        fs::write(path, text).map_err(explain)
    }
}

/// The real path of the folder that holds `path`, which need not exist itself.
fn folder_of(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    dunce::canonicalize(absolute.parent().unwrap_or(&absolute)).map_err(explain)
}
