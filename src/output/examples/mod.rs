//! An example for each rule: a small input on which it fires, and the repaired form.
//!
//! The files are the fixtures in `testdata/rules`, embedded at compile time. `tests/cli/examples.rs`
//! runs every one of them, so an example cannot go stale.

mod config;
mod example;
mod lock;
mod plugin;
mod provider;
mod releases;
mod resources;
mod state;
mod verify;
mod whereabouts;

pub use self::example::{Example, Fixture, Repair};
use crate::rules::Rule;

pub fn of(rule: &Rule) -> Option<&'static Example> {
    [
        state::EXAMPLES,
        lock::EXAMPLES,
        config::EXAMPLES,
        releases::EXAMPLES,
        resources::EXAMPLES,
        provider::EXAMPLES,
        plugin::EXAMPLES,
        verify::EXAMPLES,
        whereabouts::EXAMPLES,
    ]
    .into_iter()
    .flatten()
    .find(|example| example.rule == rule.id.0)
}
