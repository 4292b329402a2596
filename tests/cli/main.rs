//! Runs the binary as a user would. Nothing here needs Terraform or a network; `tests/real` does that part.

mod commands;
mod docs;
mod files;
mod formats;
mod rules;
mod samples;
mod secrets;
mod settings;
mod support;
