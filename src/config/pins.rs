//! Versions of the tool that version managers and pipelines are told to install.

use std::sync::Arc;

use semver::Version;

use crate::value::constraint::{Constraint, Dialect};
use crate::value::release::Tool;
use crate::value::source::{Source, Span};

pub const VERSION_FILES: [&str; 3] = [".terraform-version", ".opentofu-version", ".tool-versions"];

#[derive(Clone)]
pub struct Pin {
    pub tool: Tool,
    /// One version, or a series where only `1.5` was written.
    pub allowed: Constraint,
    pub span: Span,
}

impl Pin {
    /// Reads `1.5.7`, `v1.5.7`, `1.5`, `1.5.x` and tfenv's `latest:^1.5`. Words such as `latest` pin nothing.
    pub fn parse(tool: Tool, span: Span, text: &str) -> Option<Self> {
        let text = text
            .trim_start_matches("latest:^")
            .trim_start_matches('v')
            .replace('\\', "");
        let number = text.trim_end_matches(['x', '*', '.']);
        let constraint = match number
            .split('.')
            .map(str::parse::<u64>)
            .collect::<Result<Vec<_>, _>>()
            .ok()?
            .len()
        {
            2 => format!("~> {number}.0"),
            3 => number.to_owned(),
            _ => return None,
        };
        Some(Self {
            tool,
            allowed: Constraint::parse(&constraint, Dialect::Core).ok()?,
            span,
        })
    }

    /// The pinned release, or the first of the pinned series.
    pub fn lowest(&self) -> Version {
        self.allowed.lowest().unwrap_or(Version::new(0, 0, 0))
    }

    /// `1.5.7` or `1.5`.
    pub fn label(&self) -> String {
        let version = self.lowest();
        if self.allowed.is_exact() {
            version.to_string()
        } else {
            format!("{}.{}", version.major, version.minor)
        }
    }
}

/// The tools that a version file names, each with its pin if it has one.
pub fn parse_version_file(source: &Arc<Source>, name: &str) -> Vec<(Tool, Option<Pin>)> {
    let pin = |tool: Tool, word: &str| {
        let start = word.as_ptr().addr() - source.text.as_ptr().addr();
        (
            tool,
            Pin::parse(tool, source.span(start..start + word.len()), word),
        )
    };
    let lines = source
        .text
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default());
    let mut words = lines
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter(|words| !words.is_empty());
    if name != ".tool-versions" {
        let tool = if name == ".opentofu-version" {
            Tool::Tofu
        } else {
            Tool::Terraform
        };
        return words
            .next()
            .map(|words| pin(tool, words[0]))
            .into_iter()
            .collect();
    }
    let pins = words.filter_map(|words| match words[..] {
        ["terraform", version, ..] => Some(pin(Tool::Terraform, version)),
        ["opentofu", version, ..] => Some(pin(Tool::Tofu, version)),
        _ => None,
    });
    pins.collect()
}
