//! Finds the binary for `--verify`, and settles the target together with it.
//!
//! Only a flag turns verifying on. The settings file may come from the same hands as the code that it
//! would run.

use std::time::Duration;

use anyhow::Result;

use crate::cli::arguments::VerifyArgs;
use crate::value::release::Target;
use crate::verify::{Binary, VerifyOptions};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);

pub fn verify_options(
    arguments: &VerifyArgs,
    target: Option<&Target>,
) -> Result<Option<VerifyOptions>> {
    let Some(depth) = arguments.verify else {
        return Ok(None);
    };

    Ok(Some(VerifyOptions {
        depth,
        binary: Binary::find(arguments.binary.as_deref(), target)?,
        time_limit: arguments.verify_timeout.unwrap_or(DEFAULT_TIME_LIMIT),
        shows_details: arguments.verify_details,
    }))
}

/// The binary's version settles whatever the target leaves open.
pub fn settled_target(target: Option<Target>, verify: Option<&VerifyOptions>) -> Option<Target> {
    match (target, verify) {
        (Some(target), Some(_)) if target.is_exact => Some(target),
        (_, Some(verify)) => Some(Target {
            release: verify.binary.release.clone(),
            is_exact: true,
        }),
        (target, None) => target,
    }
}
