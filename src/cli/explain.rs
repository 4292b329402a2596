//! `explain`: one rule in full, or the list.

use anyhow::{Context, Result};

use super::Exit;
use super::console::Stream;
use crate::cli::arguments::ManualFormat;
use crate::output::manual;
use crate::rules::{self, RULES, Rule};
use crate::value::words::did_you_mean;

pub fn explain(id: Option<&str>, format: ManualFormat) -> Result<Exit> {
    let unknown = |id: &str| {
        format!(
            "no rule is named `{id}`{} (`explain` lists them)",
            did_you_mean(id, RULES.iter().map(|rule| rule.id.0))
        )
    };
    let one = id
        .map(|id| rules::named(id).with_context(|| unknown(id)))
        .transpose()?;
    let chosen: Vec<&Rule> = one.map_or_else(|| RULES.iter().collect(), |rule| vec![rule]);
    let text = match format {
        ManualFormat::Text => one.map_or_else(manual::list, manual::rule),
        ManualFormat::Json => manual::json(&chosen),
        ManualFormat::Markdown => manual::reference(&chosen),
    };
    Stream::Stdout.print(&text).map(|()| Exit::Clean)
}
