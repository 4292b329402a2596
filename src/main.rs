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
use std::{panic, thread};

/// The limits on nesting count on this much. Windows gives its first thread only 1 MiB.
const STACK_BYTES: usize = 8 << 20;

/// Parsing is mostly small allocations on many threads, and a state is one huge one. Both are much
/// quicker with this than with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if io::system::HAS_LARGE_FIRST_STACK {
        return cli::run().into();
    }

    let worker = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(cli::run);
    let ended = worker.expect("the first thread can be started").join();
    ended
        .unwrap_or_else(|panic| panic::resume_unwind(panic))
        .into()
}
