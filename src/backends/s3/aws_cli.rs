//! Pieces of `aws` commands for people to paste. They never hold a credential.

use serde_json::{Value, json};

use super::access::with_scheme;
use super::location::S3Location;
use crate::value::hash::StateDigest;
use crate::value::shell::Shell;
use crate::value::words::join;

/// The command that stores a state's digest in `table`.
pub fn put_digest_command(
    location: &S3Location,
    table: &str,
    digest: StateDigest,
    shell: Shell,
) -> String {
    let item = digest_item(location, digest, shell);
    let access = &location.access;
    let endpoint = printable_endpoint(access.dynamodb_endpoint.as_deref());

    let mut words = vec![
        "aws",
        "dynamodb",
        "put-item",
        "--table-name",
        table,
        "--item",
        &item,
    ];
    for (flag, value) in [
        ("--region", &access.region),
        ("--profile", &access.profile),
        ("--endpoint-url", &endpoint),
    ] {
        if let Some(value) = value {
            words.extend([flag, value]);
        }
    }
    shell.command(words)
}

/// An endpoint's URL. None if it contains `@`, since it may then hold a password.
pub fn printable_endpoint(endpoint: Option<&str>) -> Option<String> {
    endpoint.filter(|url| !url.contains('@')).map(with_scheme)
}

/// The DynamoDB item that holds a state's digest, as an argument.
pub fn digest_item(location: &S3Location, digest: StateDigest, shell: Shell) -> String {
    dynamodb_item_argument(
        &[
            ("LockID", &location.digest_id()),
            ("Digest", &digest.to_string()),
        ],
        shell,
    )
}

/// A DynamoDB item or key of string attributes, as an argument. Windows PowerShell drops the double
/// quotes of JSON on the way to a program, so it gets the CLI's shorthand.
pub fn dynamodb_item_argument(attributes: &[(&str, &str)], shell: Shell) -> String {
    match shell {
        Shell::Sh => json_item(attributes),
        Shell::Powershell => join(
            attributes
                .iter()
                .map(|(name, value)| shorthand(name, value)),
            ",",
        ),
    }
}

pub fn json_item(attributes: &[(&str, &str)]) -> String {
    let typed = attributes
        .iter()
        .map(|(name, value)| (*name, json!({ "S": value })));
    Value::from_iter(typed).to_string()
}

fn shorthand(name: &str, value: &str) -> String {
    let escaped = value.replace('\\', r"\\").replace('\'', r"\'");
    format!("{name}={{S='{escaped}'}}")
}
