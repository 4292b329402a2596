//! Renders a [`Report`] in each format. Nothing here decides anything or writes anywhere.
//!
//! Whatever comes from the user's files stays inert text in every format: it cannot move a
//! terminal's cursor, start a CI command, or become a link.

mod coverage;
mod finding_text;
mod fingerprint;
mod format;
mod github;
mod gitlab;
pub mod inventory;
mod json;
mod json_text;
pub mod manual;
mod markdown;
mod next_steps;
mod places;
mod report;
mod sarif;
pub mod text;
mod upgrades;
mod versions;

pub use self::coverage::coverage_table;
pub use self::format::{Format, render};
pub use self::json_text::to_json;
pub use self::places::Places;
pub use self::report::{Report, ReportedChange, Stage, UnusedEntries};
pub use self::versions::{HistoryReport, RestoreReport};
