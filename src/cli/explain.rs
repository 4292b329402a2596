//! `explain`: describes one rule in full, or lists them all.

use anyhow::{Result, bail};

use super::arguments::ManualFormat;
use super::console::Stream;
use super::exit::Exit;
use crate::output::manual;
use crate::rules::{self, RULES, Rule};
use crate::value::words::did_you_mean;

pub fn explain(id: Option<&str>, format: ManualFormat) -> Result<Exit> {
    let text = match id {
        Some(id) => describe_one(find_rule(id)?, format),
        None => describe_all(format),
    };

    Stream::Stdout.print(&text)?;
    Ok(Exit::Clean)
}

fn find_rule(id: &str) -> Result<&'static Rule> {
    let Some(rule) = rules::named(id) else {
        let hint = did_you_mean(id, RULES.iter().map(|rule| rule.id.0));
        bail!("no rule is named `{id}`{hint} (`explain` lists them)");
    };
    Ok(rule)
}

fn describe_one(rule: &Rule, format: ManualFormat) -> String {
    match format {
        ManualFormat::Text => manual::text(rule),
        ManualFormat::Json => manual::json(std::slice::from_ref(rule)),
        ManualFormat::Markdown => manual::markdown(std::slice::from_ref(rule)),
    }
}

fn describe_all(format: ManualFormat) -> String {
    match format {
        ManualFormat::Text => manual::list(RULES),
        ManualFormat::Json => manual::json(RULES),
        ManualFormat::Markdown => manual::markdown(RULES),
    }
}
