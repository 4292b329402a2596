//! Single `aws` commands for people to paste.

use serde_json::json;

use crate::backends::s3::location::Location;
use crate::value::hash::StateDigest;
use crate::value::shell::Shell;
use crate::value::words::join;

/// An `aws` command with the backend's region, profile and endpoint, unless that holds a password.
pub fn aws(location: &Location, shell: Shell, service: &str, words: &[&str]) -> String {
    let access = &location.access;
    let endpoint = if service == "dynamodb" {
        &access.dynamodb_endpoint
    } else {
        &access.s3_endpoint
    };
    let endpoint = endpoint
        .as_ref()
        .filter(|url| !url.contains('@'))
        .map(|url| with_scheme(url));
    let options = [
        ("--region", &access.region),
        ("--profile", &access.profile),
        ("--endpoint-url", &endpoint),
    ];
    let options = options
        .iter()
        .filter_map(|(flag, value)| Some([(*flag).to_owned(), value.as_ref()?.clone()]));
    let arguments = words
        .iter()
        .map(|word| (*word).to_owned())
        .chain(options.flatten());
    format!("aws {service} {}", shell.command(arguments))
}

/// The S3 backend takes an endpoint with no scheme to mean HTTPS.
pub fn with_scheme(endpoint: &str) -> String {
    if endpoint.contains("://") {
        endpoint.to_owned()
    } else {
        format!("https://{endpoint}")
    }
}

/// String attributes. Windows PowerShell drops the double quotes of JSON, so it gets the CLI's shorthand.
pub fn item(shell: Shell, attributes: &[(&str, &str)]) -> String {
    match shell {
        Shell::Sh => serde_json::Value::from_iter(
            attributes
                .iter()
                .map(|(name, value)| (*name, json!({ "S": value }))),
        )
        .to_string(),
        Shell::Powershell => join(
            attributes.iter().map(|(name, value)| {
                format!(
                    "{name}={{S='{}'}}",
                    value.replace('\\', r"\\").replace('\'', r"\'")
                )
            }),
            ",",
        ),
    }
}

pub fn put_digest(location: &Location, table: &str, digest: StateDigest, shell: Shell) -> String {
    let item = item(
        shell,
        &[
            ("LockID", &location.digest_id()),
            ("Digest", &digest.to_string()),
        ],
    );
    aws(
        location,
        shell,
        "dynamodb",
        &["put-item", "--table-name", table, "--item", &item],
    )
}
