//! The formats of a report.

use super::report::Report;
use super::{github, gitlab, json, markdown, sarif, text};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// A GitLab code quality report
    Gitlab,
    /// The findings and the roots that need attention, for a job summary or a comment
    Markdown,
}

/// `all` keeps long lists whole in the formats that would cut them.
pub fn render(report: &Report, format: Format, all: bool) -> String {
    match format {
        Format::Text => text::render(report, all),
        Format::Json => json::render(report),
        Format::Sarif => sarif::render(report, all),
        Format::Github => github::render(report, all),
        Format::Gitlab => gitlab::render(report, all),
        Format::Markdown => markdown::render(report, all),
    }
}
