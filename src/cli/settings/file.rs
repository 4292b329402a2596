//! Reads `.terraform-doctor.toml`.
//!
//! A pull request can edit this file, so no key turns on the network or a write. Its keys are
//! released, so none may be removed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};
use serde::Deserialize;

use crate::cli::arguments::{FailOn, LockfileMode};
use crate::io::files;
use crate::model::finding::{RuleId, Severity};
use crate::rules::{self, RULES};
use crate::value::addr::Mapping;
use crate::value::path::normalize;
use crate::value::platform::Platform;
use crate::value::release::Target;
use crate::value::source::decode;
use crate::value::words::did_you_mean;

pub const NAME: &str = ".terraform-doctor.toml";
const KEYS: [&str; 9] = [
    "target",
    "platforms",
    "lockfile",
    "maps",
    "excludes",
    "environments",
    "severity",
    "baseline",
    "fail_on",
];

/// The file as TOML has it, before its values are checked.
#[derive(Deserialize, Default)]
#[serde(default)]
struct RawSettings {
    target: Option<String>,
    platforms: Vec<String>,
    lockfile: Option<LockfileMode>,
    maps: BTreeMap<String, String>,
    excludes: Vec<String>,
    environments: Option<Patterns>,
    severity: BTreeMap<String, String>,
    baseline: Option<PathBuf>,
    fail_on: Option<FailOn>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a pattern in quotes, or a list of them"
)]
enum Patterns {
    One(String),
    Several(Vec<String>),
}

#[derive(Default)]
pub struct SettingsFile {
    /// The folder from which `excludes` count.
    pub folder: PathBuf,
    pub target: Option<Target>,
    pub platforms: Vec<Platform>,
    pub lockfile: Option<LockfileMode>,
    pub maps: Vec<Mapping>,
    pub excludes: Vec<String>,
    pub environments: Vec<String>,
    pub levels: BTreeMap<RuleId, RuleLevel>,
    /// An absolute path.
    pub baseline: Option<PathBuf>,
    pub fail_on: Option<FailOn>,
}

/// A value in the `[severity]` table.
pub enum RuleLevel {
    Off,
    /// Every finding of the rule gets this severity.
    Fixed(Severity),
}

/// The nearest settings file at or above `start`.
pub fn find(start: &Path) -> Option<PathBuf> {
    start
        .ancestors()
        .map(|folder| folder.join(NAME))
        .find(|path| path.exists())
}

pub fn read(path: &Path) -> Result<SettingsFile> {
    let bytes = files::read_text(path)?;
    let raw = parse(&decode(&bytes))?;

    let target = raw.target.map(|text| text.parse()).transpose();
    let platforms: Result<_, String> = raw
        .platforms
        .iter()
        .map(|text| Platform::named(text))
        .collect();
    let maps: Result<_, String> = raw
        .maps
        .iter()
        .map(|(from, to)| format!("{from}={to}").parse())
        .collect();

    let folder = path.parent().unwrap_or(path);
    Ok(SettingsFile {
        folder: folder.to_owned(),
        baseline: raw.baseline.map(|file| normalize(&folder.join(file))),
        fail_on: raw.fail_on,
        target: target.map_err(Error::msg).context("target")?,
        platforms: platforms.map_err(Error::msg).context("platforms")?,
        lockfile: raw.lockfile,
        maps: maps.map_err(Error::msg).context("maps")?,
        excludes: raw.excludes,
        environments: match raw.environments {
            None => Vec::new(),
            Some(Patterns::One(pattern)) => vec![pattern],
            Some(Patterns::Several(patterns)) => patterns,
        },
        levels: rule_levels(&raw.severity).context("severity")?,
    })
}

fn parse(text: &str) -> Result<RawSettings> {
    // A misspelt key would otherwise be passed over, and its setting silently not apply.
    let table: toml::Table = text.parse().map_err(|error| with_line(&error, text))?;
    if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.as_str())) {
        let hint = did_you_mean(key, KEYS);
        if hint.is_empty() {
            bail!("unknown key `{key}`; the keys are {}", KEYS.join(", "));
        }
        bail!("unknown key `{key}`{hint}");
    }

    toml::from_str(text).map_err(|error| with_line(&error, text))
}

fn with_line(error: &toml::de::Error, text: &str) -> Error {
    let offset = error
        .span()
        .map_or(0, |span| text.floor_char_boundary(span.start));
    let line = text[..offset].matches('\n').count() + 1;

    // The usual cause is `target = 1.9`.
    let hint = if error.message().contains("expected a string") {
        "; put it in quotes"
    } else {
        ""
    };
    anyhow!("line {line}: {}{hint}", error.message())
}

fn rule_levels(written: &BTreeMap<String, String>) -> Result<BTreeMap<RuleId, RuleLevel>> {
    let mut levels = BTreeMap::new();
    for (id, level) in written {
        let Some(rule) = rules::named(id) else {
            bail!(
                "unknown rule `{id}`{}",
                did_you_mean(id, RULES.iter().map(|rule| rule.id.0))
            );
        };
        let level = match level.as_str() {
            "error" => RuleLevel::Fixed(Severity::Error),
            "warning" => RuleLevel::Fixed(Severity::Warning),
            "note" => RuleLevel::Fixed(Severity::Note),
            "off" => RuleLevel::Off,
            _ => bail!("`{level}` is not one of error, warning, note and off"),
        };
        levels.insert(rule.id, level);
    }
    Ok(levels)
}
