//! Runs the binary as a user would. Nothing here needs Terraform or a network: `tests/real` has
//! the tests that do.

mod architecture;
mod backend_arguments;
mod backups;
mod baselines;
mod changes_with_git;
mod commands;
mod destroys;
mod docs;
mod each_rule;
mod edits;
mod environments;
mod examples;
#[cfg(unix)]
mod file_systems;
mod files;
mod formats;
mod holds;
mod inventory;
mod large_inputs;
mod modules;
mod move_pins;
mod moves;
mod old_states;
mod provider_edits;
mod provider_upgrades;
mod quiet_reports;
mod releases;
mod reports;
mod review;
mod rules;
mod samples;
mod secrets;
mod settings;
mod states;
mod support;
mod template_provider;
mod unfinished;
mod writing;
