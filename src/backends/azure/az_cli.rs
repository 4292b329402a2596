//! Asks the `az` program for the sign-in that its user has made.
//!
//! What it prints is never shown, since that holds a token.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::io::process::InTime;

const PROGRAM: &str = if cfg!(windows) { "az.cmd" } else { "az" };

/// What `az` is signed in to. It needs no network.
static ACCOUNT: LazyLock<Result<Value, String>> =
    LazyLock::new(|| run(&["account", "show"]).map_err(|error| format!("{error:#}")));

/// The subscription that `az` works in. It fails if nobody is signed in.
pub fn default_subscription() -> Result<Option<&'static str>, &'static String> {
    Ok(ACCOUNT.as_ref()?["id"].as_str())
}

/// In Cloud Shell and after `az login --identity` there is one tenant, and `az` refuses to be told it.
fn takes_tenant() -> bool {
    let Ok(account) = ACCOUNT.as_ref() else {
        return true;
    };
    let user = &account["user"];
    user["cloudShellID"] != true
        && !matches!(
            user["name"].as_str(),
            Some("systemAssignedIdentity" | "userAssignedIdentity")
        )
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
            .filter(|_| takes_tenant())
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
    let mut command = Command::new(PROGRAM);
    command
        .args(arguments)
        .arg("--output=json")
        .stdin(Stdio::null());

    let output = command.output_in_time().context("`az` could not be run")?;
    ensure!(
        output.status.success(),
        "`az {}` failed; run `az login`",
        arguments[..2].join(" ")
    );

    serde_json::from_slice(&output.stdout)
        .ok()
        .context("`az` did not print JSON")
}
