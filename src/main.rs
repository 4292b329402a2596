//! terraform-doctor finds and repairs what breaks a Terraform or OpenTofu upgrade.
//! `docs/architecture.md` shows how the modules fit together.

// What only the S3 backend uses is left unused in a build without it.
#![cfg_attr(not(feature = "s3"), allow(dead_code))]

mod backend;
mod cli;
mod commands;
mod config;
mod known;
mod load;
mod lockfile;
mod model;
mod output;
mod progress;
mod registry;
mod repair;
mod rules;
mod settings;
mod state;
mod syntax;
mod system;
mod value;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Exit;

/// Parsing is mostly small allocations on many threads, and a state is one huge one. Both are much
/// quicker with this than with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    system::use_huge_pages(false);
    let exit = commands::run(&cli::Cli::parse().command).unwrap_or_else(|error| {
        commands::complain("", &value::words::printable(&format!("{error:#}")));
        Exit::Failed
    });
    ExitCode::from(exit as u8)
}
