//! Reads pins: the versions of Terraform or OpenTofu that a version manager or a pipeline is told
//! to install.
//!
//! Only a literal release, such as `1.5.7`, or a series, such as `1.5`, is a pin. A word such as
//! `latest` pins nothing.

use std::sync::Arc;

use semver::Version;

use crate::value::constraint::{Constraint, Dialect};
use crate::value::release::{Release, Tool};
use crate::value::source::{Source, Span};

/// The files that tfenv, tofuenv and asdf read.
pub const VERSION_FILES: [&str; 3] = [".terraform-version", ".opentofu-version", ".tool-versions"];

/// The words in a version file that add nothing to `required_version`.
const NO_LIMIT: [&str; 5] = [
    "latest",
    "latest-allowed",
    "latest-stable",
    "latest-pre",
    "system",
];

#[derive(Clone)]
pub struct Pin {
    pub tool: Tool,
    /// One version, or a whole series where only `1.5` was written.
    pub allowed: Constraint,
    pub span: Span,
}

impl Pin {
    /// Reads `1.5.7`, `v1.5.7`, `1.5`, `1.5.x` and tfenv's `latest:^1.5`.
    pub fn parse(tool: Tool, span: Span, text: &str) -> Option<Self> {
        // What follows `latest:` is a regular expression, in which the dots may be escaped.
        let text = text
            .trim_start_matches("latest:^")
            .trim_start_matches('v')
            .replace('\\', "");
        // A prerelease counts as the release that it leads to.
        let release = text.split('-').next().unwrap_or_default();
        let number = release.trim_end_matches(['x', '*', '.', '$']);
        if number.split('.').any(|part| part.parse::<u64>().is_err()) {
            return None;
        }

        let constraint = match number.split('.').count() {
            2 => format!("~> {number}.0"),
            3 => number.to_owned(),
            _ => return None,
        };
        let allowed = Constraint::parse(&constraint, Dialect::Core).ok()?;
        Some(Self {
            tool,
            allowed,
            span,
        })
    }

    /// The pinned release, or the first of the pinned series.
    pub fn lowest(&self) -> Version {
        self.allowed.lowest().unwrap_or(Version::new(0, 0, 0))
    }

    /// Whether it names the tool and the minor release of `release`.
    pub fn is_in_series_of(&self, release: &Release) -> bool {
        let version = self.lowest();
        self.tool == release.tool
            && (version.major, version.minor) == (release.version.major, release.version.minor)
    }

    /// The pin as a report shows it: `1.5.7` or `1.5`.
    pub fn label(&self) -> String {
        let version = self.lowest();
        if self.allowed.is_exact() {
            version.to_string()
        } else {
            format!("{}.{}", version.major, version.minor)
        }
    }
}

/// What a version file says about one tool.
pub struct ToolVersion {
    pub tool: Tool,
    /// None for a word such as `latest`.
    pub pin: Option<Pin>,
    /// Set if it limits the release in a way that cannot be read, as `min-required` does.
    pub unclear: Option<Span>,
}

/// Reads the version file called `name`.
pub fn parse_version_file(source: &Arc<Source>, name: &str) -> Vec<ToolVersion> {
    let tool = match name {
        ".tool-versions" => return parse_tool_versions(source),
        ".opentofu-version" => Tool::Tofu,
        _ => Tool::Terraform,
    };

    match source.text.lines().flat_map(words_before_comment).next() {
        Some(version) => vec![tool_version(source, tool, version)],
        None => Vec::new(),
    }
}

/// Reads `.tool-versions`, in which each line holds the name of a tool and then its version.
fn parse_tool_versions(source: &Arc<Source>) -> Vec<ToolVersion> {
    let mut pins = Vec::new();

    for line in source.text.lines() {
        let mut words = words_before_comment(line);
        let tool = match words.next() {
            Some("terraform") => Tool::Terraform,
            Some("opentofu") => Tool::Tofu,
            _ => continue,
        };
        if let Some(version) = words.next() {
            pins.push(tool_version(source, tool, version));
        }
    }
    pins
}

fn words_before_comment(line: &str) -> impl Iterator<Item = &str> {
    line.split('#')
        .next()
        .unwrap_or_default()
        .split_whitespace()
}

/// Parses `word`, which must be a slice of the text of `source`, because that gives its span.
fn tool_version(source: &Arc<Source>, tool: Tool, word: &str) -> ToolVersion {
    let start = word.as_ptr().addr() - source.text.as_ptr().addr();
    let span = source.span(start..start + word.len());

    let pin = Pin::parse(tool, span.clone(), word);
    let is_unclear = pin.is_none() && !NO_LIMIT.contains(&word);
    ToolVersion {
        tool,
        pin,
        unclear: is_unclear.then_some(span),
    }
}
