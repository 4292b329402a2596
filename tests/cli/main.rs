//! Runs the binary as a user would. Nothing here needs Terraform or a network: `tests/real` has
//! the tests that do.

mod architecture;
mod baselines;
mod changes;
mod commands;
mod docs;
#[cfg(unix)]
mod each_rule;
mod edits;
mod environments;
#[cfg(unix)]
mod examples;
#[cfg(unix)]
mod file_systems;
mod files;
mod formats;
#[cfg(unix)]
mod holds;
mod modules;
mod move_pins;
mod moves;
mod old_states;
mod releases;
mod reports;
mod review;
#[cfg(unix)]
mod rules;
mod samples;
mod secrets;
mod settings;
mod states;
mod support;
mod template_provider;
#[cfg(unix)]
mod writing;
