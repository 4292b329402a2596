//! `.terraform-doctor.toml`. A pull request can edit it, so no key turns on the network or a write.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;

use crate::cli::arguments::LockfileMode;
use crate::io::files;
use crate::model::finding::{RuleId, Severity};
use crate::rules::{self, RULES};
use crate::value::addr::Mapping;
use crate::value::platform::Platform;
use crate::value::release::Release;
use crate::value::source::decode;
use crate::value::words::did_you_mean;

pub const NAME: &str = ".terraform-doctor.toml";
const KEYS: [&str; 6] = [
    "target",
    "platforms",
    "lockfile",
    "maps",
    "excludes",
    "severity",
];

#[derive(Deserialize, Default)]
#[serde(default)]
struct Written {
    target: Option<String>,
    platforms: Vec<String>,
    lockfile: Option<LockfileMode>,
    maps: BTreeMap<String, String>,
    excludes: Vec<String>,
    severity: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct SettingsFile {
    /// The folder from which `excludes` count.
    pub folder: PathBuf,
    pub target: Option<Release>,
    pub platforms: Vec<Platform>,
    pub lockfile: Option<LockfileMode>,
    pub maps: Vec<Mapping>,
    pub excludes: Vec<String>,
    /// None turns a rule off.
    pub severities: BTreeMap<RuleId, Option<Severity>>,
}

/// The nearest one at or above `start`.
pub fn find(start: &Path) -> Option<PathBuf> {
    start
        .ancestors()
        .map(|folder| folder.join(NAME))
        .find(|path| path.exists())
}

pub fn read(path: &Path) -> Result<SettingsFile> {
    let bytes = files::read_text(path)?;
    let text = decode(&bytes);
    let at_line = |error: toml::de::Error| {
        let line = error.span().map_or(1, |span| {
            text[..text.floor_char_boundary(span.start)]
                .matches('\n')
                .count()
                + 1
        });
        let hint = if error.message().contains("expected a string") {
            "; put it in quotes"
        } else {
            ""
        };
        anyhow!("line {line}: {}{hint}", error.message())
    };
    if let Some(key) = text
        .parse::<toml::Table>()
        .map_err(at_line)?
        .keys()
        .find(|key| !KEYS.contains(&key.as_str()))
    {
        let hint = Some(did_you_mean(key, KEYS)).filter(|hint| !hint.is_empty());
        bail!(
            "unknown key `{key}`{}",
            hint.unwrap_or(format!("; the keys are {}", KEYS.join(", ")))
        );
    }
    let written: Written = toml::from_str(&text).map_err(at_line)?;
    let maps = written
        .maps
        .iter()
        .map(|(from, to)| format!("{from}={to}").parse());
    Ok(SettingsFile {
        folder: path.parent().unwrap_or(path).to_owned(),
        target: written
            .target
            .map(|text| text.parse())
            .transpose()
            .map_err(anyhow::Error::msg)
            .context("target")?,
        platforms: written
            .platforms
            .iter()
            .map(|text| Platform::named(text))
            .collect::<Result<_, _>>()
            .map_err(anyhow::Error::msg)
            .context("platforms")?,
        lockfile: written.lockfile,
        maps: maps
            .collect::<Result<_, String>>()
            .map_err(anyhow::Error::msg)
            .context("maps")?,
        excludes: written.excludes,
        severities: written
            .severity
            .iter()
            .map(|(id, level)| severity(id, level))
            .collect::<Result<_>>()
            .context("severity")?,
    })
}

fn severity(id: &str, level: &str) -> Result<(RuleId, Option<Severity>)> {
    let rule = rules::named(id).with_context(|| {
        format!(
            "unknown rule `{id}`{}",
            did_you_mean(id, RULES.iter().map(|rule| rule.id.0))
        )
    })?;
    let known = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .find(|severity| severity.name() == level);
    if known.is_none() && level != "off" {
        bail!("`{level}` is not one of error, warning, note and off");
    }
    Ok((rule.id, known))
}
