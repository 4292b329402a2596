//! A further report that `--report` writes, so that one run can serve a log, a summary and a code host.

use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::io::files::explain;
use crate::output::{self, Format, Report};
use crate::value::path::slashed;

#[derive(Clone)]
pub struct ReportFile {
    format: Format,
    path: PathBuf,
}

impl FromStr for ReportFile {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HINT: &str =
            "write one of text, json, sarif, github, gitlab and markdown, then `=` and a file";

        let (format, path) = text
            .split_once('=')
            .filter(|(_, path)| !path.is_empty())
            .ok_or(HINT)?;
        Ok(Self {
            format: Format::from_str(format, false).map_err(|_| HINT)?,
            path: path.into(),
        })
    }
}

impl ReportFile {
    pub fn write(&self, report: &Report, all: bool) -> Result<()> {
        colored::control::set_override(false);

        let text = output::render(report, self.format, all);
        let written = fs::write(&self.path, text).map_err(explain);
        written.with_context(|| slashed(&self.path))
    }
}
