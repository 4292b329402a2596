//! terraform-doctor finds and repairs what breaks a Terraform or OpenTofu upgrade.
//! `docs/architecture.md` shows how the modules fit together.

// What only the S3 backend uses is left unused in a build without it.
#![cfg_attr(not(feature = "s3"), allow(dead_code))]

mod backends;
mod cli;
mod config;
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

use std::process::ExitCode;

use clap::Parser;

use crate::cli::Exit;

/// Parsing is mostly small allocations on many threads, and a state is one huge one. Both are much
/// quicker with this than with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let exit = cli::run(&cli::arguments::Cli::parse().command).unwrap_or_else(|error| {
        cli::complain("", &value::words::printable(&format!("{error:#}")));
        Exit::Failed
    });
    ExitCode::from(exit as u8)
}
