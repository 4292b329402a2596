//! The report, and a renderer for each format. Whatever comes from the user's files stays inert text.

mod fingerprint;
mod github;
mod gitlab;
mod json;
pub mod manual;
mod markdown;
pub mod overview;
pub mod report;
mod sarif;
pub mod text;

use self::report::Report;
use crate::value::words::is_unprintable;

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
    /// A row for each root, for a job summary or a comment
    Markdown,
}

/// `all` keeps long lists whole in the formats that would cut them.
pub fn render(report: &Report, format: Format, all: bool) -> String {
    match format {
        Format::Text => text::render(report, all),
        Format::Json => json::render(report),
        Format::Sarif => sarif::render(report),
        Format::Github => github::render(report),
        Format::Gitlab => gitlab::render(report),
        Format::Markdown => markdown::render(report, all),
    }
}

/// JSON escapes the C0 controls only. The others are escaped too, since it may be read on a terminal.
pub fn to_json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value)
        .expect("reports hold only strings, numbers and lists")
        + "\n";
    let is_raw = |c: char| c != '\n' && is_unprintable(c);
    if !text.contains(is_raw) {
        return text;
    }
    text.chars()
        .map(|c| {
            if is_raw(c) {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.to_string()
            }
        })
        .collect()
}
