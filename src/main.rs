//! terraform-doctor finds and repairs what breaks a Terraform or OpenTofu upgrade.
//! `docs/architecture.md` shows how the modules fit together.

// What only the AWS SDK's callers use is left unused in a build without it.
#![cfg_attr(not(feature = "s3"), allow(dead_code))]

mod backends;
mod cli;
mod config;
mod hosts;
mod io;
mod known;
mod load;
mod lockfile;
mod model;
mod modules;
mod output;
mod providers;
mod repair;
mod rules;
mod state;
mod syntax;
mod value;
mod verify;

use std::process::ExitCode;

/// Parsing is mostly small allocations on many threads, and a state is one huge one. Both are much
/// quicker with this than with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::run().into()
}
