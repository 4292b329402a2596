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
    let words = [
        "dynamodb",
        "put-item",
        "--table-name",
        table,
        "--item",
        &item,
    ];
    shell.command(aws(
        location,
        location.access.dynamodb_endpoint.as_deref(),
        &words,
    ))
}

/// The words of the command that deletes a state's lock in `table`, whoever holds it.
#[cfg(feature = "s3")]
pub fn delete_lock_item(location: &S3Location, table: &str, shell: Shell) -> Vec<String> {
    let key = dynamodb_item_argument(&[("LockID", &location.lock_id())], shell);
    let words = [
        "dynamodb",
        "delete-item",
        "--table-name",
        table,
        "--key",
        &key,
    ];
    aws(
        location,
        location.access.dynamodb_endpoint.as_deref(),
        &words,
    )
}

#[cfg(feature = "s3")]
pub fn delete_lock_file(location: &S3Location) -> Vec<String> {
    let key = format!("--key={}", location.lock_key());
    let words = ["s3api", "delete-object", "--bucket", &location.bucket, &key];
    aws(location, location.access.s3_endpoint.as_deref(), &words)
}

fn aws(location: &S3Location, endpoint: Option<&str>, words: &[&str]) -> Vec<String> {
    let mut all: Vec<String> = ["aws"]
        .iter()
        .chain(words)
        .map(|&word| word.to_owned())
        .collect();
    for (flag, value) in [
        ("--region", &location.access.region),
        ("--profile", &location.access.profile),
        ("--endpoint-url", &printable_endpoint(endpoint)),
    ] {
        if let Some(value) = value {
            all.extend([flag.to_owned(), value.clone()]);
        }
    }
    all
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
