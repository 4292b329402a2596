//! Asks the `az` program for the sign-in that its user has made.
//!
//! What it prints is never shown, since that holds a token.

use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::io::process::run_watched;
use crate::io::timeouts;

const PROGRAM: &str = if cfg!(windows) { "az.cmd" } else { "az" };

/// The subscription that `az` works in. It fails if nobody is signed in, and needs no network.
pub fn default_subscription() -> Result<Option<String>> {
    let account = run(&["account", "show"])?;
    Ok(account["id"].as_str().map(str::to_owned))
}

pub fn access_token(
    resource: &str,
    tenant: Option<&str>,
    subscription: Option<&str>,
) -> Result<Value> {
    let mut arguments = vec![format!("--scope={resource}/.default")];
    let of_subscription = subscription.map(|id| format!("--subscription={id}"));
    arguments.extend(
        tenant
            .map(|id| format!("--tenant={id}"))
            .or(of_subscription),
    );

    // `az` reads a value that starts with `@` from a file, and on Windows it is a batch script.
    let mut characters = arguments.iter().flat_map(|argument| argument.chars());
    ensure!(
        characters.all(|c| c.is_ascii_alphanumeric() || "-=.:/".contains(c)),
        "`tenant_id`, `subscription_id` or the cloud's address has a character that cannot be given to `az`"
    );

    let mut words = vec!["account", "get-access-token"];
    words.extend(arguments.iter().map(String::as_str));
    run(&words)
}

fn run(arguments: &[&str]) -> Result<Value> {
    let mut output = tempfile::tempfile()?;
    let mut command = Command::new(PROGRAM);
    command
        .args(arguments)
        .arg("--output=json")
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(Stdio::null());

    let deadline = Instant::now() + timeouts::state_silence() * 2;
    let status = run_watched(&mut command, || {
        if Instant::now() > deadline {
            return Err(io::Error::other("it did not answer in time"));
        }
        Ok(())
    });
    let status = status.context("`az` could not be run")?;
    ensure!(
        status.success(),
        "`az {}` failed; run `az login`",
        arguments[..2].join(" ")
    );

    let mut printed = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut printed)?;
    serde_json::from_slice(&printed)
        .ok()
        .context("`az` did not print JSON")
}
